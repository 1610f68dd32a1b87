//! Actors that prediction spawned, and the server has yet to.
//!
//! Each gets a handle that is reserved in the confirmed world, so that no other actor takes it and the
//! server's actor can. They are matched by kind and order and not by tick, which a late input changes.

use crate::{ActorId, NetId, World};

/// How many can be spawned between two frames from the server.
const SPARE_HANDLES: usize = 64;

struct Guess {
    actor: ActorId,
    net_id: NetId,
    kind: usize,
    tick: u64,
    /// Whether the current run of prediction has spawned it.
    is_claimed: bool,
}

#[derive(Default)]
pub(super) struct Provisional {
    spare: Vec<ActorId>,
    guesses: Vec<Guess>,
    count: u64,
}

impl Provisional {
    /// Call it before prediction copies the confirmed world.
    pub(super) fn rewind(&mut self, confirmed: &mut World) {
        self.spare.resize_with(SPARE_HANDLES, || confirmed.reserve());
        self.guesses.iter_mut().for_each(|guess| guess.is_claimed = false);
    }

    pub(super) fn spawn(
        &mut self,
        predicted: &mut World,
        kind: usize,
        tick: u64,
    ) -> Option<ActorId> {
        if !self.guesses.iter().any(|guess| !guess.is_claimed && guess.kind == kind) {
            self.count += 1;
            let (actor, net_id) = (self.spare.pop()?, NetId::provisional(self.count));
            self.guesses.push(Guess { actor, net_id, kind, tick, is_claimed: false });
        }
        let guess =
            self.guesses.iter_mut().find(|guess| !guess.is_claimed && guess.kind == kind)?;
        (guess.tick, guess.is_claimed) = (tick, true);
        predicted.promise(guess.net_id, guess.actor);
        Some(predicted.spawn_as(guess.net_id))
    }

    /// Takes the guess that a spawn of the server's bears out, as of the confirmed `tick`.
    pub(super) fn confirm(&mut self, kind: usize, tick: u64) -> Option<(ActorId, NetId)> {
        let index =
            self.guesses.iter().position(|guess| guess.kind == kind && guess.tick <= tick)?;
        let Guess { actor, net_id, .. } = self.guesses.remove(index);
        Some((actor, net_id))
    }

    /// Takes the handles of those that a confirmed tick, or the last run of prediction, did not spawn.
    pub(super) fn take_wrong(&mut self, confirmed_tick: u64) -> impl Iterator<Item = ActorId> {
        let is_wrong = move |guess: &mut Guess| !guess.is_claimed || guess.tick <= confirmed_tick;
        self.guesses.extract_if(.., is_wrong).map(|guess| guess.actor)
    }
}
