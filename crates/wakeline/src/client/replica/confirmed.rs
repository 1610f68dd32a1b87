//! Replays the server's ticks on the actors that the client has. Step runs here as it did there, and the frame's
//! script supplies all else, so the result is the server's bit for bit.

use std::{cell::RefCell, collections::BTreeSet, time::Duration};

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
    ids::NetId,
    input::Input,
    protocol::frame::{block::Relayed, change::Differ},
    replication::{held_input::Held, history::History},
    rules::rulebook::Rulebook,
    simulation::{side_effects::SideEffects, tick::Tick},
    world::{ActorId, World},
};

/// How far back the picture can show an actor, unless shots are judged further back.
const HISTORY: Duration = Duration::from_secs(1);

pub(super) struct Confirmed<I> {
    /// The frame's operations change it too, between one frame's ticks and the next's.
    pub(super) world: World,
    tick: u64,
    seed: u64,
    history: History,
    /// What the controlled actor spawned as predicted. These stay predicted, even if they are of a sort that is shown late.
    own: BTreeSet<ActorId>,
    side_effects: RefCell<SideEffects<I>>,
    /// The actors whose input changed in this tick: only those can hold a one-shot.
    steered: Vec<ActorId>,
    differ: Differ,
}

impl<I: Input> Confirmed<I> {
    pub(super) fn new(rules: &Rulebook<I>) -> Self {
        Self {
            world: rules.template.plain_world(),
            tick: 0,
            seed: 0,
            history: History::new(
                &rules.kinds,
                rules.timing.ticks_in(HISTORY).max(rules.timing.rewind_ticks().into()),
            ),
            own: BTreeSet::new(),
            side_effects: RefCell::default(),
            steered: Vec::new(),
            differ: Differ::default(),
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

    pub(super) fn is_own(&self, actor: ActorId) -> bool {
        self.own.contains(&actor)
    }

    /// Gives a predicted actor's handle to the server's, which is about to arrive.
    pub(super) fn promise(&mut self, net_id: NetId, handle: ActorId) {
        self.world.promise(net_id, handle);
        self.own.insert(handle);
    }

    /// Whether an actor is drawn from the history.
    pub(super) fn is_late(&self, actor: ActorId, loose: &LooseActors) -> bool {
        let is_own = |actor| self.is_own(actor) || loose.is_controlled(actor);
        self.history.is_late_for(&self.world, actor, is_own) && !loose.is_loose(actor)
    }

    /// Takes an actor out of the world. One that is shown late keeps its handle, because it is still being drawn.
    pub(super) fn remove(
        &mut self,
        actor: ActorId,
        reason: Reason,
        loose: &LooseActors,
        sink: &mut impl Sink,
    ) {
        let Some(net_id) = self.world.net_id(actor).filter(|_| !self.world.is_globals(actor))
        else {
            return;
        };
        if self.is_late(actor, loose) && self.history.keep(actor, net_id, self.tick) {
            self.world.retire(actor);
        } else {
            self.world.destroy(actor);
        }
        self.own.remove(&actor);
        sink.actor_event(ActorEvent::Went(actor, reason));
    }

    /// Gives up the handles of the actors that were spawned as predicted, and did not last to the end of the frame.
    pub(super) fn break_promises(&mut self, sink: &mut impl Sink) {
        while let Some(actor) = self.world.take_promised(None) {
            self.world.release(actor);
            self.own.remove(&actor);
            sink.actor_event(ActorEvent::Went(actor, Reason::Destroyed));
        }
    }

    /// The actors stay, so that those which come again keep their handles.
    pub(super) fn start_afresh(&mut self, tick: u64, seed: u64) {
        self.world.chunks.retain(|_| false);
        self.history.clear();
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
                self.finish_tick(rules, loose, sink);
            }
            self.tick += 1;
            stats.confirmed_ticks += 1;
            for stage in [Stage::BeforeStep, Stage::Inputs, Stage::AfterStep] {
                if stage == Stage::AfterStep {
                    self.step(rules, sink);
                }
                while let Some((actor, change)) = script.next_at(tick, stage) {
                    self.change(rules, actor, change, loose, stats, sink);
                }
            }
            for edit in script.edits_at(tick) {
                if edit.is_first || self.world.chunks.get(edit.cell).is_some() {
                    self.world.chunks.apply_to(edit.cell, &edit.bytes, self.seed);
                    sink.edited(edit.cell, &edit.bytes);
                }
            }
            for actor in self.steered.drain(..) {
                Held::<I>::end_tick(&mut self.world, actor);
            }
        }
    }

    pub(super) fn finish_tick(
        &mut self,
        rules: &Rulebook<I>,
        loose: &LooseActors,
        sink: &mut impl Sink,
    ) {
        self.history.record(self.tick, &self.world, &rules.kinds, &rules.locator);
        if rules.kinds.has_shown_late() {
            loose.frozen().for_each(|actor| self.history.note_inexact(actor));
        }
        for actor in self.history.take_expired() {
            self.world.release(actor);
        }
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
        loose: &LooseActors,
        stats: &mut ClientStats,
        sink: &mut impl Sink,
    ) {
        match change {
            Change::Input(input) => {
                let input = match input {
                    Relayed::Whole(input) => Ok(input),
                    Relayed::Changed(change) => {
                        self.differ.apply(&rules.axes, &Held::of(&self.world, actor), &change)
                    }
                };
                // It fails only against a past that is already wrong, which the checksum heals.
                if let Ok(input) = input {
                    Held::set(&mut self.world, &rules.axes, actor, &input);
                    self.steered.push(actor);
                }
            }
            Change::Correction { kind, mut bits } => {
                stats.corrections += 1;
                // It fails only against a base that is already wrong, which the checksum heals.
                _ = rules.kinds[kind].codec.read_change(&mut self.world, actor, &mut bits);
            }
            Change::Destruction => self.remove(actor, Reason::Destroyed, loose, sink),
        }
    }
}
