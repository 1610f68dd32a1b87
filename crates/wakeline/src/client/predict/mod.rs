//! Runs the confirmed world ahead to the present, so that the player's input shows at once. It starts over whenever a
//! frame arrives, and keeps track of its guesses so that the game meets each of them once.

mod effects;
mod provisional;

use std::{cell::RefCell, sync::Arc};

use effects::PredictedEffects;
use provisional::Provisional;

use super::{inbox::Inbox, replica::Replica};
use crate::{
    ids::{KindId, PlayerId},
    input::Input,
    replication::{held_input::Held, message::Command, tracking::Half},
    rules::rulebook::Rulebook,
    simulation::{
        changes::flush_changes, finder::Finder, interact::Side, side_effects::SideEffects,
        tick::Tick,
    },
    wire::BitWriter,
    world::{ActorId, ActorMap, World},
};

/// The picture stands still once it is this many seconds ahead of the server's last word.
const MAX_AHEAD_SECONDS: u64 = 2;

/// Where prediction gets the time, and what the player did. A connection is one source, and a recording could be another.
pub(super) trait Timeline<I> {
    /// The tick that it is now, with its fraction, once that is known.
    fn present(&self) -> Option<f64>;

    fn input_at(&self, tick: u64) -> I;

    /// The commands to apply in `tick`, on a world that is confirmed up to `confirmed_tick`.
    fn commands_at(&self, tick: u64, confirmed_tick: u64) -> impl Iterator<Item = &Command>;
}

/// What prediction has shown the game that the server has yet to bear out. It outlasts each run of prediction.
#[derive(Default)]
pub(super) struct Guesses {
    pub(super) actors: Provisional,
    pub(super) effects: PredictedEffects,
}

/// All that prediction starts from, and reports to.
pub(super) struct Context<'a, I, T> {
    pub(super) replica: &'a mut Replica<I>,
    pub(super) timeline: &'a T,
    pub(super) guesses: &'a mut Guesses,
    pub(super) inbox: &'a mut Inbox,
}

/// Interact as a client runs it.
struct Guessing<'a> {
    /// This client's player, and their actor.
    me: Option<(PlayerId, ActorId)>,
    /// The actor whose spawns and edits are predicted.
    acting: Option<ActorId>,
    unpredicted: &'a ActorMap<()>,
    provisional: &'a mut Provisional,
    tick: u64,
    lag: u32,
}

impl Side for Guessing<'_> {
    fn is_server(&self) -> bool {
        false
    }

    fn acts_for(&self, cause: ActorId) -> bool {
        self.acting == Some(cause)
    }

    fn actor_of(&self, player: PlayerId) -> Option<ActorId> {
        self.me.filter(|(me, _)| *me == player).map(|(_, actor)| actor)
    }

    fn spawn(&mut self, world: &mut World, _cause: ActorId, kind: KindId) -> Option<ActorId> {
        self.provisional.spawn(world, kind, self.tick)
    }

    fn lag(&self, actor: ActorId) -> u32 {
        if self.acts_for(actor) { self.lag } else { 0 }
    }

    fn is_read_only(&self, actor: ActorId) -> bool {
        self.unpredicted.contains(actor)
    }
}

/// The replica as it was when a run of prediction was copied from it.
#[derive(Clone, Copy)]
struct Basis {
    frames: u64,
    tick: u64,
    seed: u64,
    resets: u32,
    controlled: Option<ActorId>,
}

pub(super) struct Prediction<I> {
    rules: Arc<Rulebook<I>>,
    basis: Option<Basis>,
    tick: u64,
    world: World,
    previous: World,
    /// The actors that stay as they were confirmed: those that are shown late, and those that come as snapshots.
    unpredicted: ActorMap<()>,
    shown_late: Vec<ActorId>,
    side_effects: RefCell<SideEffects<I>>,
    finder: Finder,
    scratch: BitWriter,
}

impl<I: Input> Prediction<I> {
    pub(super) fn new(rules: Arc<Rulebook<I>>) -> Self {
        Self {
            basis: None,
            tick: 0,
            world: rules.template.tracked_world(),
            previous: rules.template.plain_world(),
            unpredicted: ActorMap::default(),
            shown_late: Vec::new(),
            side_effects: RefCell::default(),
            finder: Finder::default(),
            scratch: BitWriter::new(),
            rules,
        }
    }

    pub(super) fn tick(&self) -> u64 {
        self.tick
    }

    pub(super) fn world(&self) -> &World {
        &self.world
    }

    /// The world one tick earlier, to draw between the two.
    pub(super) fn previous(&self) -> &World {
        &self.previous
    }

    pub(super) fn shown_late(&self) -> &[ActorId] {
        &self.shown_late
    }

    /// The nearest tick to `present` that can be predicted.
    pub(super) fn reachable(&self, replica: &Replica<I>, present: u64) -> u64 {
        present.clamp(
            replica.tick(),
            replica.tick() + MAX_AHEAD_SECONDS * u64::from(self.rules.timing.tick_rate()),
        )
    }

    pub(super) fn is_based_on(&self, replica: &Replica<I>) -> bool {
        self.basis.is_some_and(|basis| basis.frames == replica.frames())
    }

    /// Whether running on to `tick` continues the picture, which after a jump in time or a reset it does not.
    pub(super) fn leads_to(&self, tick: u64, replica: &Replica<I>) -> bool {
        let half_a_second = u64::from(self.rules.timing.tick_rate()).div_ceil(2);
        self.basis.is_some_and(|basis| basis.resets == replica.standing().resets)
            && (self.tick..=self.tick + half_a_second).contains(&tick)
    }

    pub(super) fn rewind(&mut self, replica: &mut Replica<I>, guesses: &mut Guesses) {
        guesses.actors.rewind(replica);
        guesses.effects.rewind(replica.tick());
        let controlled = replica.controlled();
        self.basis = Some(Basis {
            frames: replica.frames(),
            tick: replica.tick(),
            seed: replica.seed(),
            resets: replica.standing().resets,
            controlled,
        });
        self.tick = replica.tick();
        self.world.copy_from(replica.world());
        self.previous.copy_from(replica.world());
        self.finder.forget();
        self.unpredicted.clear();
        self.shown_late.clear();
        for actor in replica.loose().frozen() {
            self.unpredicted.push(actor, ());
        }
        for &actor in
            self.rules.kinds.shown_late().flat_map(|kind| kind.codec.actors(replica.world()))
        {
            if Some(actor) != controlled && self.unpredicted.insert(actor, ()).is_none() {
                self.shown_late.push(actor);
                self.world.set_updating(actor, false);
            }
        }
    }

    /// Other actors keep the input that they were last known to hold. `lag` is how many ticks late others are shown.
    pub(super) fn run_to(
        &mut self,
        target: u64,
        lag: u32,
        context: &mut Context<'_, I, impl Timeline<I>>,
    ) {
        while self.tick < target {
            self.tick += 1;
            if self.tick == target {
                self.previous.copy_from(&self.world);
            }
            self.run_tick(lag, context);
        }
    }

    fn run_tick(&mut self, lag: u32, context: &mut Context<'_, I, impl Timeline<I>>) {
        let Context { replica, timeline, guesses, inbox } = context;
        let basis = self.basis.expect("prediction rewinds before it runs");
        // A run that a frame has outdated only shows what would have been drawn, and must leave no trace.
        let is_current = self.is_based_on(replica);
        let player = replica.standing().player;
        if let Some(actor) = basis.controlled {
            Held::set_in_full(&mut self.world, actor, timeline.input_at(self.tick));
        }
        let tick = Tick::new(&self.rules, self.tick, basis.seed, &self.side_effects);
        tick.step(&mut self.world, |actor| self.finder.note(actor));
        let mut side = Guessing {
            me: player.zip(basis.controlled),
            acting: basis.controlled.filter(|_| is_current),
            unpredicted: &self.unpredicted,
            provisional: &mut guesses.actors,
            tick: self.tick,
            lag,
        };
        let commands = timeline
            .commands_at(self.tick, basis.tick)
            .filter_map(|command| Some((player?, command)));
        tick.interact(&mut self.world, &mut self.finder, replica.history(), &mut side, commands);
        if !self.unpredicted.is_empty() {
            for kind in self.rules.kinds.iter() {
                kind.tracker.revert(&mut self.world, &self.unpredicted);
            }
        }
        flush_changes(
            &self.rules,
            &mut self.world,
            Half::AfterStep,
            &mut self.scratch,
            &mut self.finder,
            &mut (),
        );
        let side_effects = self.side_effects.get_mut();
        for edit in side_effects.take_edits() {
            self.world.chunks.apply(&edit, basis.seed, |_, _| {});
        }
        for effect in side_effects.take_effects(0) {
            if is_current {
                guesses.effects.predict(effect, self.tick, inbox);
            }
        }
    }
}
