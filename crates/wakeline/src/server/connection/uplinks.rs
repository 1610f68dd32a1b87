//! Finds, among all the clients, the few whose input changes in a tick. Most ticks bring most players nothing new, and
//! visiting them all would be most of a large server's time.

use std::{
    mem,
    ops::{Index, IndexMut},
    time::Duration,
};

use super::uplink::{DueCommand, HOLD, News, Packet, Pressed, Uplink};
use crate::{
    ids::PlayerId,
    input::{Input, LocalInputs},
    replication::{
        message::{Command, Given},
        moment::Lag,
    },
    rules::timing::Timing,
    stable_vec::{Id, StableVec},
};

/// They are in the order of the [`Connections`](super::Connections), and under the same ids. They are apart from those
/// because every packet visits an uplink, and a large server's time goes on cache misses.
#[derive(Default)]
pub(in crate::server) struct Uplinks<I> {
    all: StableVec<Uplink<I>>,
    /// The uplinks whose input may change.
    busy: Vec<Id>,
    /// Commands that arrived before the tick in which they apply.
    commands: Vec<(Id, DueCommand)>,
    /// Every client has been heard since then, so that most frames need not look for silent ones.
    all_heard_since: Duration,
}

impl<I: Input> Uplinks<I> {
    pub(in crate::server) fn insert(&mut self, player: PlayerId, now: Duration) -> Id {
        self.all_heard_since = self.all_heard_since.min(now);
        self.all.insert(Uplink::new(player, now))
    }

    pub(in crate::server) fn remove(&mut self, id: Id) {
        self.all.remove(id).expect("each connection has an uplink");
    }

    #[inline]
    pub(in crate::server) fn as_mut_slice(&mut self) -> &mut [Uplink<I>] {
        self.all.as_mut_slice()
    }

    /// Takes a packet, and gives its news if it has any. Its commands wait here for their ticks.
    #[inline]
    pub(in crate::server) fn receive(
        &mut self,
        id: Id,
        now: Duration,
        next_tick: u64,
        timing: Timing,
        packet: Packet<I>,
    ) -> Option<News> {
        let uplink = &mut self.all[id];
        let mut news = uplink.receive(now, next_tick, timing, packet);
        if uplink.has_change(now) {
            list(uplink, id, &mut self.busy);
        }
        if let Some(News { commands, .. }) = &mut news {
            self.commands.extend(commands.drain(..).map(|command| (id, command)));
        }
        news
    }

    /// Has the next tick take this client's input, although it has not changed.
    pub(in crate::server) fn repeat_input(&mut self, id: Id) {
        list(&mut self.all[id], id, &mut self.busy);
    }

    /// Gives the clients that are away, or have been silent for longer than `patience`. It also notices those whose
    /// input is to be released.
    pub(in crate::server) fn find_silent(&mut self, now: Duration, patience: Duration) -> Vec<Id> {
        let mut silent = Vec::new();
        if now <= self.all_heard_since + HOLD.min(patience) {
            return silent;
        }
        self.all_heard_since = now;
        for (id, uplink) in &mut self.all {
            self.all_heard_since = self.all_heard_since.min(uplink.last_heard());
            if uplink.has_change(now) {
                list(uplink, id, &mut self.busy);
            }
            if uplink.is_away() || uplink.silence(now) > patience {
                silent.push(id);
            }
        }
        silent
    }

    /// Gives `take` the input for `tick` of each player whose input may have changed.
    #[inline]
    pub(in crate::server) fn take_inputs(
        &mut self,
        now: Duration,
        tick: u64,
        mut take: impl FnMut(Id, PlayerId, (LocalInputs<I>, Option<Pressed>)),
    ) {
        self.busy.retain(|&id| {
            let Some(uplink) = self.all.get_mut(id) else { return false };
            take(id, uplink.player(), uplink.take(now, tick));
            uplink.is_listed = uplink.has_change(now);
            uplink.is_listed
        });
    }

    /// Takes the commands that apply in `tick`. Those of a client that has gone are dropped.
    pub(in crate::server) fn take_commands(
        &mut self,
        tick: u64,
    ) -> impl Iterator<Item = (Id, PlayerId, Given<Command>)> {
        let (all, due) = (&self.all, self.commands.extract_if(.., move |(_, it)| it.tick <= tick));
        due.filter_map(move |(id, DueCommand { number, seen, command, .. })| {
            let given = Given { number, lag: Lag::of_parts(seen.parts_to(tick)), command };
            Some((id, all.get(id)?.player(), given))
        })
    }
}

#[inline]
fn list<I>(uplink: &mut Uplink<I>, id: Id, busy: &mut Vec<Id>) {
    if !mem::replace(&mut uplink.is_listed, true) {
        busy.push(id);
    }
}

impl<I> Index<Id> for Uplinks<I> {
    type Output = Uplink<I>;

    fn index(&self, id: Id) -> &Uplink<I> {
        &self.all[id]
    }
}

impl<I> IndexMut<Id> for Uplinks<I> {
    fn index_mut(&mut self, id: Id) -> &mut Uplink<I> {
        &mut self.all[id]
    }
}
