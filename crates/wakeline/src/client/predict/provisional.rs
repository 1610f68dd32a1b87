//! Lets an actor that prediction spawned keep its handle when the server spawns it too.
//!
//! Each gets a handle that is reserved in the confirmed world, so that no other actor takes it and the server's actor
//! can. Two are the same if their first elements are of one kind, and their [causes](Cause) agree.

use super::guess::{Guess, Settled, pair_up};
use crate::{
    client::replica::Replica,
    ids::{KindId, NetId},
    input::Input,
    replication::cause::{Cause, Likeness},
    world::ActorId,
};

/// How many can be spawned between two frames from the server.
const SPARE_HANDLES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// The current run of prediction has yet to spawn it.
    Unclaimed,
    Claimed,
    /// The last run did not spawn it, so it has gone from the picture. A later run or the server still may.
    Withdrawn,
}

struct Pending {
    actor: ActorId,
    net_id: NetId,
    kind: KindId,
    guess: Guess,
    state: State,
}

/// The guess that a spawn turned out to be.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub(super) actor: ActorId,
    pub(super) net_id: NetId,
    /// How many ticks later it is spawned than it last was.
    pub(super) shift: i64,
}

#[derive(Default)]
pub(in crate::client) struct Provisional {
    spare: Vec<ActorId>,
    pending: Vec<Pending>,
    count: u64,
}

impl Provisional {
    /// Whether the server may yet spawn the actor that has this id.
    pub(in crate::client) fn is_pending(&self, net_id: NetId) -> bool {
        self.pending.iter().any(|pending| pending.net_id == net_id)
    }

    pub(in crate::client) fn has_any_made(&self) -> bool {
        self.count > 0
    }

    /// Call it before prediction copies the confirmed world.
    pub(super) fn rewind<I: Input>(&mut self, replica: &mut Replica<I>) {
        self.spare.resize_with(SPARE_HANDLES, || replica.reserve_handle());
        for pending in self.pending.iter_mut().filter(|it| it.state == State::Claimed) {
            pending.state = State::Unclaimed;
        }
    }

    /// Gives nothing if it is new, and no handle is left for it.
    pub(super) fn predict(
        &mut self,
        kind: KindId,
        cause: Cause,
        slack_ticks: u64,
    ) -> Option<Found> {
        let unclaimed =
            self.pending.iter_mut().filter(|it| it.kind == kind && it.state != State::Claimed);
        let alike =
            unclaimed.filter_map(|it| Some((cause.likeness(it.guess.cause, slack_ticks)?, it)));
        if let Some((_, pending)) = alike.min_by_key(|(likeness, _)| *likeness) {
            let found = pending.found(cause);
            pending.guess = Guess::new(cause);
            pending.state = State::Claimed;
            return Some(found);
        }
        self.count += 1;
        let (actor, net_id) = (self.spare.pop()?, NetId::provisional(self.count));
        self.pending.push(Pending {
            actor,
            net_id,
            kind,
            guess: Guess::new(cause),
            state: State::Claimed,
        });
        Some(Found { actor, net_id, shift: 0 })
    }

    /// Takes the guess that each of a frame's spawns bears out. The frame ends with `tick`.
    pub(super) fn confirm(
        &mut self,
        spawns: &[(KindId, Cause)],
        tick: u64,
        slack_ticks: u64,
    ) -> Vec<Option<Found>> {
        let candidates = |_| 0..self.pending.len();
        let pairs = pair_up(spawns.len(), Likeness::ALL, candidates, |level, item, index| {
            let ((kind, cause), Pending { guess, kind: guessed, .. }) =
                (spawns[item], &self.pending[index]);
            kind == *guessed
                && cause.likeness(guess.cause, slack_ticks) == Some(level)
                && (level < Likeness::Shifted || guess.cause.tick <= tick)
        });
        let found = |(pair, (_, cause)): (Option<usize>, &(_, Cause))| {
            Some(self.pending[pair?].found(*cause))
        };
        let found: Vec<_> = pairs.into_iter().zip(spawns).map(found).collect();
        self.pending.retain(|pending| found.iter().flatten().all(|it| it.actor != pending.actor));
        found
    }

    /// `went` hears of those that the run of prediction which has just ended did not spawn.
    pub(in crate::client) fn withdraw_unclaimed(&mut self, mut went: impl FnMut(ActorId)) {
        for pending in self.pending.iter_mut().filter(|it| it.state == State::Unclaimed) {
            pending.state = State::Withdrawn;
            went(pending.actor);
        }
    }

    /// Takes the handles of the guesses that the server can no longer bear out.
    pub(super) fn take_expired(&mut self, settled: Settled, slack_ticks: u64) -> Vec<ActorId> {
        let expired = self.pending.extract_if(.., |it| !it.guess.outlives(settled, slack_ticks));
        expired.map(|pending| pending.actor).collect()
    }
}

impl Pending {
    fn found(&self, cause: Cause) -> Found {
        Found {
            actor: self.actor,
            net_id: self.net_id,
            shift: cause.tick as i64 - self.guess.cause.tick as i64,
        }
    }
}
