//! Runs the confirmed world ahead to the present, and starts over whenever a frame arrives.

use std::{cell::RefCell, sync::Arc};

use super::{link::Link, provisional::Provisional, replica::Replica};
use crate::{
    ActorId, Input, PlayerId, World,
    rules::Rulebook,
    simulation::{Finder, Held, Moment, Notes, Side, Tick, settle},
    wire::BitWriter,
    world::ActorMap,
};

/// The picture stands still once it is this many seconds ahead of the server's last word.
const MAX_AHEAD_SECONDS: u64 = 2;

/// Interact as a client runs it.
struct Guessing<'a> {
    /// This client's player, and their actor.
    me: Option<(PlayerId, ActorId)>,
    controlled: Option<ActorId>,
    late: &'a ActorMap<()>,
    provisional: &'a mut Provisional,
    tick: u64,
    lag: u32,
}

impl Side for Guessing<'_> {
    fn is_server(&self) -> bool {
        false
    }

    fn acts_for(&self, cause: ActorId) -> bool {
        self.controlled == Some(cause)
    }

    fn actor_of(&self, player: PlayerId) -> Option<ActorId> {
        self.me.filter(|(me, _)| *me == player).map(|(_, actor)| actor)
    }

    fn spawn(&mut self, world: &mut World, _cause: ActorId, kind: usize) -> Option<ActorId> {
        self.provisional.spawn(world, kind, self.tick)
    }

    fn lag(&self, actor: ActorId) -> u32 {
        if self.acts_for(actor) { self.lag } else { 0 }
    }

    fn is_read_only(&self, actor: ActorId) -> bool {
        self.late.row(actor).is_some()
    }
}

pub(super) struct Prediction<I> {
    rules: Arc<Rulebook<I>>,
    pub(super) world: World,
    /// The world one tick earlier, to draw between the two.
    pub(super) previous: World,
    pub(super) tick: u64,
    seed: u64,
    resets: u32,
    controlled: Option<ActorId>,
    /// How many frames the replica had applied when this was copied from it.
    basis: Option<u64>,
    /// The tick that it started from.
    basis_tick: u64,
    /// The actors that stay as they were confirmed: those that are shown late, and those that come as snapshots.
    late: ActorMap<()>,
    pub(super) shown_late: Vec<ActorId>,
    notes: RefCell<Notes<I>>,
    finder: Finder,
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
            resets: 0,
            controlled: None,
            basis: None,
            finder: Finder::default(),
            late: ActorMap::default(),
            shown_late: Vec::new(),
            basis_tick: 0,
            notes: RefCell::default(),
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

    /// Whether running on to `tick` continues the picture, which after a jump in time or a reset it does not.
    pub(super) fn leads_to(&self, tick: u64, replica: &Replica<I>) -> bool {
        let half_a_second = u64::from(self.rules.ticks_per_second()).div_ceil(2);
        self.basis.is_some()
            && self.resets == replica.resets
            && (self.tick..=self.tick + half_a_second).contains(&tick)
    }

    pub(super) fn rewind(&mut self, replica: &mut Replica<I>) {
        replica.rewind();
        self.world.copy_from(&replica.world);
        self.previous.copy_from(&replica.world);
        (self.tick, self.seed, self.controlled) =
            (replica.tick, replica.seed, replica.controlled());
        (self.basis, self.basis_tick) = (Some(replica.frames), replica.tick);
        self.resets = replica.resets;
        self.finder.forget();
        self.late.retain(|_| false);
        self.shown_late.clear();
        replica.crowd.frozen().for_each(|actor| self.late.push(actor, ()));
        for &actor in self.rules.late.iter().flat_map(|kind| kind.actors(&replica.world)) {
            if Some(actor) != self.controlled && self.late.insert(actor, ()).is_none() {
                self.shown_late.push(actor);
                self.world.set_updating(actor, false);
            }
        }
    }

    /// Other actors keep the input that they were last known to hold.
    pub(super) fn run_to(
        &mut self,
        target: u64,
        link: &Link<I>,
        lag: u32,
        replica: &mut Replica<I>,
    ) {
        // A run that a frame has outdated only shows what would have been drawn, and must leave no trace.
        let is_current = self.is_based_on(replica);
        while self.tick < target {
            self.tick += 1;
            if self.tick == target {
                self.previous.copy_from(&self.world);
            }
            self.controlled
                .map(|actor| Held::steer(&mut self.world, actor, link.inputs.at(self.tick)));
            let tick = Tick::replayed(&self.rules, self.tick, self.seed, &self.notes);
            tick.step(&mut self.world, |actor| self.finder.note(actor));
            let mut side = Guessing {
                me: replica.player.zip(self.controlled),
                controlled: self.controlled.filter(|_| is_current),
                late: &self.late,
                provisional: &mut replica.provisional,
                tick: self.tick,
                lag,
            };
            let commands = link
                .commands
                .due(self.tick, self.basis_tick)
                .filter_map(|it| Some((replica.player?, it)));
            tick.interact(&mut self.world, &mut self.finder, &replica.history, &mut side, commands);
            if !self.late.actors().is_empty() {
                self.rules.kinds.iter().for_each(|kind| kind.revert(&mut self.world, &self.late));
            }
            settle(
                &self.rules,
                &mut self.world,
                Moment::AfterStep,
                &mut self.scratch,
                &mut self.finder,
                &mut (),
            );
            let notes = self.notes.get_mut();
            notes
                .edits
                .drain(..)
                .for_each(|edit| self.world.chunks.apply(&edit, self.seed, |_, _| {}));
            let effects = notes.effects.drain(..).filter(|_| is_current);
            effects.for_each(|effect| replica.mailbox.predict(effect, self.tick));
        }
    }
}
