//! Replays the server's ticks on the actors that the client has. Step runs here as it did there, and the frame's
//! script supplies all else, so the result is the server's bit for bit.

use std::cell::RefCell;

use super::{
    loose::LooseActors,
    script::{Change, Script, Stage},
    sink::Sink,
};
use crate::{
    client::{
        actor_event::{ActorEvent, Reason},
        stats::ClientStats,
    },
    input::Input,
    replication::{held_input::Held, history::History},
    rules::rulebook::Rulebook,
    simulation::{side_effects::SideEffects, tick::Tick},
    world::{ActorId, World},
};

pub(super) struct Confirmed<I> {
    /// The frame's operations change it too, between one frame's ticks and the next's.
    pub(super) world: World,
    tick: u64,
    seed: u64,
    history: History,
    side_effects: RefCell<SideEffects<I>>,
    /// The actors whose input changed in this tick: only those can hold a one-shot.
    steered: Vec<ActorId>,
}

impl<I: Input> Confirmed<I> {
    pub(super) fn new(rules: &Rulebook<I>) -> Self {
        Self {
            world: rules.template.plain_world(),
            tick: 0,
            seed: 0,
            history: rules.kinds.history(rules.timing.history_ticks()),
            side_effects: RefCell::default(),
            steered: Vec::new(),
        }
    }

    pub(super) fn tick(&self) -> u64 {
        self.tick
    }

    pub(super) fn seed(&self) -> u64 {
        self.seed
    }

    pub(super) fn history(&self) -> &History {
        &self.history
    }

    /// The actors stay, so that those which come again keep their handles.
    pub(super) fn start_afresh(&mut self, tick: u64, seed: u64) {
        self.world.chunks.retain(|_| false);
        self.tick = tick;
        self.seed = seed;
    }

    /// Runs a frame's ticks. The last is left to be [finished](Self::finish_tick) once the frame's arrivals are in.
    pub(super) fn replay(
        &mut self,
        rules: &Rulebook<I>,
        mut script: Script<'_, I>,
        loose: &LooseActors,
        stats: &mut ClientStats,
        sink: &mut impl Sink,
    ) {
        for tick in 0..rules.timing.ticks_per_frame() {
            if tick > 0 {
                self.finish_tick(loose, sink);
            }
            self.tick += 1;
            stats.confirmed_ticks += 1;
            for stage in [Stage::BeforeStep, Stage::Inputs, Stage::AfterStep] {
                if stage == Stage::AfterStep {
                    self.step(rules, sink);
                }
                while let Some((actor, change)) = script.next_at(tick, stage) {
                    self.change(rules, actor, change, stats, sink);
                }
            }
            for edit in script.edits_at(tick) {
                if edit.is_first || self.world.chunks.get(edit.cell).is_some() {
                    self.world.chunks.apply_to(edit.cell, &edit.bytes, self.seed);
                }
            }
            for actor in self.steered.drain(..) {
                Held::<I>::end_tick(&mut self.world, actor);
            }
        }
    }

    pub(super) fn finish_tick(&mut self, loose: &LooseActors, sink: &mut impl Sink) {
        self.history.record(self.tick, &self.world);
        sink.confirmed(self.tick, &self.world, loose);
    }

    fn step(&mut self, rules: &Rulebook<I>, sink: &mut impl Sink) {
        Tick::new(rules, self.tick, self.seed, &self.side_effects).step(&mut self.world, |_| {});
        for effect in self.side_effects.get_mut().take_effects(0) {
            sink.effect(effect, self.tick);
        }
    }

    fn change(
        &mut self,
        rules: &Rulebook<I>,
        actor: ActorId,
        change: Change<'_, I>,
        stats: &mut ClientStats,
        sink: &mut impl Sink,
    ) {
        match change {
            Change::Input(input) => {
                Held::set(&mut self.world, actor, &input);
                self.steered.push(actor);
            }
            Change::Correction { kind, mut bits } => {
                stats.corrections += 1;
                // It fails only against a base that is already wrong, which the checksum heals.
                _ = rules.kinds[kind].codec.read_change(&mut self.world, actor, &mut bits);
            }
            Change::Destruction => {
                self.world.destroy(actor);
                sink.actor_event(ActorEvent::Went(actor, Reason::Destroyed));
            }
        }
    }
}
