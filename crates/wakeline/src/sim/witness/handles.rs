//! Checks that an actor keeps one handle: from frame to frame, and from its prediction to its confirmation.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    client::notes::FrameNote,
    ids::KindId,
    replication::cause::{Cause, Origin},
    world::ActorId,
};

/// A command, or the number of a press.
pub(super) type Act = (Origin, Option<u64>);

pub(super) fn act_of(cause: Cause) -> Option<Act> {
    cause.is_act().then_some((cause.origin, cause.press.map(|press| press.number)))
}

/// The actors of one kind that one act has spawned.
#[derive(Default)]
struct Spawns {
    handles: BTreeSet<ActorId>,
    /// The server's that took no guess's handle.
    unguessed: usize,
    /// How many the latest run or frame has spawned, and the most that any has.
    batch: ((u64, bool), usize),
    most: usize,
}

#[derive(Default)]
pub(super) struct HandleCheck {
    by_act: BTreeMap<(Act, usize), Spawns>,
    /// What last spawned each handle, if that was an act.
    acts: BTreeMap<ActorId, Act>,
}

impl HandleCheck {
    /// Says whether the handle is not another act's, and this act has had no more handles than actors.
    pub(super) fn spawn(
        &mut self,
        kind: KindId,
        cause: Cause,
        handle: Option<ActorId>,
        batch: (u64, bool),
    ) -> bool {
        let earlier = handle.and_then(|handle| self.acts.remove(&handle));
        let Some(act) = act_of(cause) else { return true };
        let spawns = self.by_act.entry((act, kind.0)).or_default();
        match handle {
            Some(handle) => {
                self.acts.insert(handle, act);
                spawns.handles.insert(handle);
            }
            None => spawns.unguessed += 1,
        }
        spawns.batch = (batch, if spawns.batch.0 == batch { spawns.batch.1 + 1 } else { 1 });
        spawns.most = spawns.most.max(spawns.batch.1);
        // One that has gone on to what no act spawned, as when a cooldown put it off, is no longer this act's.
        let own =
            spawns.handles.iter().filter(|handle| self.acts.get(handle) == Some(&act)).count();
        earlier.is_none_or(|earlier| earlier == act) && own + spawns.unguessed <= spawns.most
    }
}

/// Whether each actor that two frames in a row both have is under the same handle in both.
pub(super) fn are_kept(before: &FrameNote, after: &FrameNote) -> bool {
    after.actors.iter().all(|&(net_id, handle, _)| {
        let earlier = before.actors.binary_search_by_key(&net_id, |it| it.0);
        earlier.map_or(true, |index| before.actors[index].1 == handle)
    })
}
