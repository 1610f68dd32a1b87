//! Runs the two phases that the server and its clients share, so that both run the very same code.

use std::cell::RefCell;

use super::side_effects::SideEffects;
use crate::{
    math::{Point, Random},
    rules::rulebook::Rulebook,
    world::{ActorId, World},
};

/// See [`Observer::anchor`](super::output::Observer::anchor).
pub(super) type Anchors<'a> = &'a dyn Fn(ActorId) -> Option<Option<Point>>;

/// What is the same for every actor in one tick.
pub(crate) struct Tick<'a, I> {
    pub(super) rules: &'a Rulebook<I>,
    pub(super) number: u64,
    pub(super) seed: u64,
    pub(super) side_effects: &'a RefCell<SideEffects<I>>,
    /// Only the server's Step has them.
    pub(super) anchors: Option<Anchors<'a>>,
}

impl<'a, I> Tick<'a, I> {
    pub(crate) fn new(
        rules: &'a Rulebook<I>,
        number: u64,
        seed: u64,
        side_effects: &'a RefCell<SideEffects<I>>,
    ) -> Self {
        Self { rules, number, seed, side_effects, anchors: None }
    }

    /// Runs Step. `fell_asleep` hears of each actor that put itself to sleep.
    pub(crate) fn step(&self, world: &mut World, mut fell_asleep: impl FnMut(ActorId)) {
        for update in &self.rules.updates {
            update(world, self);
        }
        for actor in self.side_effects.borrow_mut().take_falling_asleep() {
            world.set_asleep(actor, true);
            fell_asleep(actor);
        }
    }

    pub(super) fn random(&self) -> Random {
        Random::new(self.seed).keyed(self.number)
    }
}
