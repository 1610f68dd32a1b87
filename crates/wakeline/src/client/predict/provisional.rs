//! Lets an actor that prediction spawned keep its handle when the server spawns it too.
//!
//! Each gets a handle that is reserved in the confirmed world, so that no other actor takes it and the
//! server's actor can. They are matched by kind and order and not by tick, which a late input changes.

use std::mem;

use crate::{
    client::replica::Replica,
    ids::{KindId, NetId},
    input::Input,
    world::{ActorId, World},
};

/// How many can be spawned between two frames from the server.
const SPARE_HANDLES: usize = 64;
/// A spawn whose input came late keeps its handle if the server makes it within this many ticks.
const GRACE_TICKS: u64 = 9;

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// The current run of prediction has yet to spawn it.
    Unclaimed,
    Claimed,
    /// Its tick is confirmed, and it has gone from the picture.
    Overdue,
}

struct Guess {
    actor: ActorId,
    net_id: NetId,
    kind: KindId,
    tick: u64,
    state: State,
}

#[derive(Default)]
pub(in crate::client) struct Provisional {
    spare: Vec<ActorId>,
    guesses: Vec<Guess>,
    count: u64,
}

impl Provisional {
    /// Call it before prediction copies the confirmed world.
    pub(super) fn rewind<I: Input>(&mut self, replica: &mut Replica<I>) {
        self.spare.resize_with(SPARE_HANDLES, || replica.reserve_handle());
        for guess in self.guesses.iter_mut().filter(|it| it.state == State::Claimed) {
            guess.state = State::Unclaimed;
        }
    }

    pub(super) fn spawn(
        &mut self,
        predicted: &mut World,
        kind: KindId,
        tick: u64,
    ) -> Option<ActorId> {
        if !self.guesses.iter().any(|guess| (guess.state, guess.kind) == (State::Unclaimed, kind)) {
            self.count += 1;
            let (actor, net_id) = (self.spare.pop()?, NetId::provisional(self.count));
            self.guesses.push(Guess { actor, net_id, kind, tick, state: State::Unclaimed });
        }
        let guess = self
            .guesses
            .iter_mut()
            .find(|guess| (guess.state, guess.kind) == (State::Unclaimed, kind))?;
        guess.tick = tick;
        guess.state = State::Claimed;
        predicted.promise(guess.net_id, guess.actor);
        Some(predicted.spawn_as(guess.net_id))
    }

    /// Takes the guess that a spawn of the server's bears out, as of the confirmed `tick`.
    pub(in crate::client) fn confirm(
        &mut self,
        kind: KindId,
        tick: u64,
    ) -> Option<(ActorId, NetId)> {
        let due =
            self.guesses.iter().enumerate().filter(|(_, it)| it.kind == kind && it.tick <= tick);
        let (index, _) = due.min_by_key(|(_, guess)| guess.state == State::Overdue)?;
        let Guess { actor, net_id, .. } = self.guesses.remove(index);
        Some((actor, net_id))
    }

    /// `went` hears of those that a confirmed tick, or the last run of prediction, did not spawn.
    pub(in crate::client) fn drop_wrong<I: Input>(
        &mut self,
        replica: &mut Replica<I>,
        mut went: impl FnMut(ActorId),
    ) {
        let tick = replica.tick();
        self.guesses.retain_mut(|guess| {
            let is_wrong = guess.state == State::Unclaimed || guess.tick <= tick;
            if is_wrong && mem::replace(&mut guess.state, State::Overdue) != State::Overdue {
                went(guess.actor);
            }
            let is_kept = !is_wrong || (guess.tick..guess.tick + GRACE_TICKS).contains(&tick);
            if !is_kept {
                replica.release_handle(guess.actor);
            }
            is_kept
        });
    }
}
