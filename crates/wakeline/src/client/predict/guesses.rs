//! What prediction has shown the game that the server has yet to bear out. It outlasts each run of prediction.

use super::{
    effects::PredictedEffects,
    guess::{SLACK, Settled},
    provisional::Provisional,
};
use crate::{
    client::{
        controlled::Controlled,
        inbox::Inbox,
        notes::{ClientNote, Occurrence},
        replica::Replica,
    },
    ids::{KindId, NetId},
    input::Input,
    replication::{
        cause::{Cause, Maker, Origin, Press},
        message::Effect,
    },
    rules::rulebook::Rulebook,
    world::{ActorId, World},
};

#[derive(Default)]
pub(in crate::client) struct Guesses {
    pub(in crate::client) actors: Provisional,
    pub(super) effects: PredictedEffects,
    /// The effects of the frame that is being applied, with their ticks. Their presses are told later in the frame.
    confirmed: Vec<(Effect, u64)>,
    /// Counts the runs of prediction and the frames, for the auditor.
    batch: u64,
}

/// A spawn of the server's that has borne a guess out.
pub(in crate::client) struct Confirmed {
    pub(in crate::client) handle: ActorId,
    pub(in crate::client) provisional: NetId,
    pub(in crate::client) real: NetId,
}

impl Guesses {
    /// Call it before prediction copies the confirmed world.
    pub(super) fn rewind<I: Input>(&mut self, replica: &mut Replica<I>) {
        self.actors.rewind(replica);
        self.effects.rewind();
        self.batch = replica.frames();
    }

    pub(super) fn spawn<I>(
        &mut self,
        rules: &Rulebook<I>,
        predicted: &mut World,
        (kind, cause): (KindId, Cause),
        inbox: &mut Inbox,
    ) -> Option<ActorId> {
        let found = self.actors.predict(kind, cause, rules.timing.ticks_in(SLACK))?;
        self.effects.shift(found.net_id, found.shift, inbox);
        inbox.probe.note(|| ClientNote::Spawned {
            kind,
            cause,
            handle: Some(found.actor),
            batch: (self.batch, false),
        });
        predicted.promise(found.net_id, found.actor);
        Some(predicted.spawn_as(found.net_id))
    }

    /// Takes what the controlled actor spawned in the frame that ends with `tick`.
    pub(in crate::client) fn confirm_spawns<I>(
        &mut self,
        rules: &Rulebook<I>,
        (ids, spawns): (Vec<NetId>, Vec<(KindId, Cause)>),
        tick: u64,
        inbox: &mut Inbox,
    ) -> Vec<Confirmed> {
        let found = self.actors.confirm(&spawns, tick, rules.timing.ticks_in(SLACK));
        let mut confirmed = Vec::new();
        for ((real, (kind, cause)), found) in ids.into_iter().zip(spawns).zip(found) {
            let handle = found.map(|found| found.actor);
            inbox.probe.note(|| ClientNote::Spawned { kind, cause, handle, batch: (tick, true) });
            let Some(found) = found else { continue };
            self.effects.shift(found.net_id, found.shift, inbox);
            self.effects.rename(found.net_id, real);
            inbox.probe.note(|| ClientNote::Renamed { provisional: found.net_id, real });
            confirmed.push(Confirmed { handle: found.actor, provisional: found.net_id, real });
        }
        confirmed
    }

    pub(in crate::client) fn confirm_effect(&mut self, effect: Effect, tick: u64) {
        self.confirmed.push((effect, tick));
    }

    /// Lets a frame's effects through, and gives up what the frame has shown to be wrong. Gives the provisional
    /// actors among that. `press_by` gives the last press that the server had applied by a tick.
    pub(in crate::client) fn end_frame<I: Input>(
        &mut self,
        rules: &Rulebook<I>,
        replica: &mut Replica<I>,
        next_press: Option<u64>,
        press_by: impl Fn(u64) -> Option<Press>,
        inbox: &mut Inbox,
    ) -> Vec<ActorId> {
        let standing = replica.standing();
        self.confirmed.sort_by_key(|(_, tick)| *tick);
        let occurrences = self
            .confirmed
            .drain(..)
            .map(|(effect, tick)| occurrence_of(effect, tick, press_by(tick), standing.controlled));
        self.effects.confirm(rules, occurrences, replica, inbox);
        let settled = Settled { tick: replica.tick(), commands: standing.commands, next_press };
        let slack_ticks = rules.timing.ticks_in(SLACK);
        let expired = self.actors.take_expired(settled, slack_ticks);
        for &actor in &expired {
            replica.release_handle(actor);
        }
        self.effects.expire(settled, slack_ticks, |actor| self.actors.is_pending(actor), inbox);
        expired
    }
}

/// A press can have a part in anything that Interact does, but in no step except those of the player's own actors.
pub(super) fn occurrence_of(
    effect: Effect,
    tick: u64,
    press: Option<Press>,
    controlled: Controlled<NetId>,
) -> Occurrence {
    let Effect { actor, maker: Maker { origin, .. }, message_type, bytes, .. } = effect;
    let press = press.filter(|_| {
        origin == Origin::Interact || (origin == Origin::Step && controlled.has(actor))
    });
    Occurrence { actor, message_type, bytes, cause: Cause { origin, tick, press } }
}
