//! Runs the confirmed world ahead to the present, and starts over whenever a frame arrives.

use std::sync::Arc;

use super::{inputs::Inputs, replica::Replica};
use crate::{
    ActorId, Input, World,
    rules::Rulebook,
    simulation::{Held, Moment, PairFinder, Tick, settle},
    wire::BitWriter,
};

/// The picture stands still once it is this many seconds ahead of the server's last word.
const MAX_AHEAD_SECONDS: u64 = 2;

pub(super) struct Prediction<I> {
    rules: Arc<Rulebook<I>>,
    pub(super) world: World,
    /// The world one tick earlier, to draw between the two.
    pub(super) previous: World,
    pub(super) tick: u64,
    seed: u64,
    controlled: Option<ActorId>,
    /// How many frames the replica had applied when this was copied from it.
    basis: Option<u64>,
    finder: PairFinder,
    scratch: BitWriter,
}

impl<I: Input> Prediction<I> {
    pub(super) fn new(rules: Arc<Rulebook<I>>) -> Self {
        Self {
            world: rules.new_world(true),
            previous: rules.new_world(false),
            rules,
            tick: 0,
            seed: 0,
            controlled: None,
            basis: None,
            finder: PairFinder::default(),
            scratch: BitWriter::new(),
        }
    }

    /// The nearest tick to `present` that can be predicted.
    pub(super) fn reachable(&self, replica: &Replica<I>, present: u64) -> u64 {
        present.clamp(
            replica.tick,
            replica.tick + MAX_AHEAD_SECONDS * u64::from(self.rules.ticks_per_second()),
        )
    }

    pub(super) fn is_based_on(&self, replica: &Replica<I>) -> bool {
        self.basis == Some(replica.frames)
    }

    /// Whether running on to `tick` continues the picture, which after a jump in time it does not.
    pub(super) fn leads_to(&self, tick: u64) -> bool {
        let half_a_second = u64::from(self.rules.ticks_per_second()).div_ceil(2);
        self.basis.is_some() && (self.tick..=self.tick + half_a_second).contains(&tick)
    }

    pub(super) fn rewind(&mut self, replica: &Replica<I>) {
        self.world.copy_from(&replica.world);
        self.previous.copy_from(&replica.world);
        (self.tick, self.seed, self.controlled) =
            (replica.tick, replica.seed, replica.controlled());
        self.basis = Some(replica.frames);
    }

    /// Other actors keep the input that they were last known to hold.
    pub(super) fn run_to(&mut self, target: u64, inputs: &Inputs<I>) {
        while self.tick < target {
            self.tick += 1;
            if self.tick == target {
                self.previous.copy_from(&self.world);
            }
            if let Some(actor) = self.controlled {
                self.world.insert(actor, Held(inputs.at(self.tick)));
            }
            let tick = Tick::replayed(&self.rules, self.tick, self.seed);
            tick.step(&mut self.world);
            tick.interact(&mut self.world, &mut self.finder);
            settle(&self.rules, &mut self.world, Moment::AfterStep, &mut self.scratch, &mut ());
        }
    }
}
