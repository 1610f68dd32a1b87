//! Runs the confirmed world ahead to the present, so that the player's input shows at once. It starts over whenever a
//! frame arrives, and keeps track of its guesses so that the game meets each of them once.

mod effects;
mod guess;
pub(super) mod guesses;
mod provisional;

use std::{cell::RefCell, sync::Arc};

use guesses::{Guesses, occurrence_of};

use super::{controlled::Controlled, inbox::Inbox, notes::Occurrence, replica::Replica};
use crate::{
    ids::{KindId, PlayerId},
    input::Input,
    replication::{
        cause::{Cause, Maker, Press},
        held_input::Held,
        message::{Act, Command, Given},
        moment::Lag,
        tracking::Half,
    },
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

    /// What the player does in `tick`, on a world that is confirmed up to `confirmed_tick`.
    fn act_at(&self, tick: u64, confirmed_tick: u64) -> Act<I>;

    /// The commands to apply then.
    fn commands_at(&self, tick: u64, confirmed_tick: u64) -> impl Iterator<Item = Given<&Command>>;
}

/// All that prediction starts from, and reports to.
pub(super) struct Context<'a, I, T> {
    pub(super) replica: &'a mut Replica<I>,
    pub(super) timeline: &'a T,
    pub(super) guesses: &'a mut Guesses,
    pub(super) inbox: &'a mut Inbox,
}

/// Interact as a client runs it.
struct Guessing<'a, I> {
    rules: &'a Rulebook<I>,
    player: Option<PlayerId>,
    controlled: Controlled<ActorId>,
    /// Whether the spawns and edits of those are predicted.
    is_acting: bool,
    unpredicted: &'a ActorMap<()>,
    guesses: &'a mut Guesses,
    inbox: &'a mut Inbox,
    press: Option<Press>,
    lag: Lag,
}

impl<I> Side for Guessing<'_, I> {
    fn is_server(&self) -> bool {
        false
    }

    fn acts_for(&self, cause: ActorId) -> bool {
        self.is_acting && self.controlled.has(cause)
    }

    fn actor_of(&self, player: PlayerId) -> Option<ActorId> {
        self.controlled.0[0].filter(|_| self.player == Some(player))
    }

    fn player_of(&self, actor: ActorId) -> Option<PlayerId> {
        self.player.filter(|_| self.controlled.has(actor))
    }

    fn spawn(
        &mut self,
        world: &mut World,
        _: ActorId,
        kind: KindId,
        maker: Maker,
        tick: u64,
    ) -> Option<ActorId> {
        self.guesses.spawn(
            self.rules,
            world,
            (kind, Cause::of_spawn(maker.origin, tick, self.press)),
            self.inbox,
        )
    }

    fn lag(&self, actor: ActorId) -> Lag {
        if self.acts_for(actor) { self.lag } else { Lag::default() }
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
    controlled: Controlled<ActorId>,
}

pub(super) struct Prediction<I> {
    rules: Arc<Rulebook<I>>,
    basis: Option<Basis>,
    tick: u64,
    world: World,
    previous: World,
    /// The actors that stay as they were confirmed: those that are shown late, and those that come as snapshots.
    unpredicted: ActorMap<()>,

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

    /// It takes the picture's worlds, because every copy of the confirmed one must hear what has changed there.
    pub(super) fn rewind(
        &mut self,
        replica: &mut Replica<I>,
        guesses: &mut Guesses,
        [shown, before]: [&mut World; 2],
    ) {
        guesses.rewind(replica);
        replica.rebase(&mut [&mut self.world, &mut self.previous, shown, before]);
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
        self.unpredicted.clear();

        for actor in replica.loose().frozen() {
            // The player's own is predicted from its snapshot, which comes in every frame.
            if controlled.has(actor) {
                let is_awake = !self.world.is_asleep(actor);
                self.world.set_updating(actor, is_awake);
            } else {
                self.unpredicted.push(actor, ());
            }
        }
        for (actor, _) in replica.history().lives() {
            if replica.is_late(actor) && self.world.contains(actor) {
                self.unpredicted.push(actor, ());
                self.world.set_updating(actor, false);
            }
        }
    }

    pub(super) fn is_predicted(&self, actor: ActorId) -> bool {
        !self.unpredicted.contains(actor)
    }

    /// Other actors keep the input that they were last known to hold.
    pub(super) fn run_to(&mut self, target: u64, context: &mut Context<'_, I, impl Timeline<I>>) {
        let mut occurrences = Vec::new();
        while self.tick < target {
            self.tick += 1;
            if self.tick == target {
                self.previous.copy_from(&self.world);
            }
            self.run_tick(context, &mut occurrences);
        }
        if self.is_based_on(context.replica) {
            context.guesses.effects.predict(
                &self.rules,
                occurrences,
                context.replica,
                context.inbox,
            );
        }
    }

    fn run_tick(
        &mut self,
        context: &mut Context<'_, I, impl Timeline<I>>,
        occurrences: &mut Vec<Occurrence>,
    ) {
        let Context { replica, timeline, guesses, inbox } = context;
        let basis = self.basis.expect("prediction rewinds before it runs");
        // A run that a frame has outdated only shows what would have been drawn, and must leave no trace.
        let is_current = self.is_based_on(replica);
        let player = replica.standing().player;
        let Act { inputs, lag, press } = timeline.act_at(self.tick, basis.tick);
        for (seat, actor) in basis.controlled.0.into_iter().enumerate() {
            if let Some(actor) = actor {
                Held::set_in_full(&mut self.world, &self.rules.axes, actor, inputs.seat(seat));
            }
        }
        let tick = Tick::new(&self.rules, self.tick, basis.seed, &self.side_effects);
        tick.step(&mut self.world, |actor| self.finder.note(actor));
        let mut side = Guessing {
            player,
            controlled: basis.controlled,
            is_acting: is_current,
            unpredicted: &self.unpredicted,
            rules: &self.rules,
            guesses,
            inbox,
            press,
            lag,
        };
        let commands = timeline
            .commands_at(self.tick, basis.tick)
            .filter(|given| !given.command.is_stale(basis.resets))
            .filter_map(|given| Some((player?, given)));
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
            &mut self.side_effects.get_mut().warnings,
        );
        let side_effects = self.side_effects.get_mut();
        for edit in side_effects.take_edits() {
            self.world.chunks.apply(&edit, basis.seed, |_, _| {});
        }
        for effect in side_effects.take_effects(0) {
            // An actor that is not predicted is on another clock, and so are its effects.
            if self
                .world
                .resolve(effect.actor)
                .is_none_or(|actor| !self.unpredicted.contains(actor))
            {
                occurrences.push(occurrence_of(
                    effect,
                    self.tick,
                    press,
                    replica.standing().controlled,
                ));
            }
        }
    }
}
