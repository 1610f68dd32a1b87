//! The three-phase tick.

mod interact;
mod referee;
mod step;

use std::{cell::RefCell, fmt, mem, sync::Arc};

pub(crate) use interact::PairFinder;
pub use interact::{Interact, Pair};
pub(crate) use referee::MAX_MESSAGE_BYTES;
pub use referee::{Owner, PlayerId, Referee, SendError};
pub use step::Step;
pub(crate) use step::{Tick, step_all};

use crate::{
    ActorId, Input, Rules, RulesError, Wire, World, protocol::plain_text, rules::Rulebook,
    wire::BitWriter,
};

/// The longest name of a player, in bytes.
pub(crate) const MAX_NAME_BYTES: usize = 32;

/// The input that an actor steps with, until another replaces it.
#[derive(Wire, Clone)]
pub(crate) struct Held<I>(pub(crate) I);

impl<I: Input> Held<I> {
    pub(crate) fn of(world: &World, actor: ActorId) -> I {
        world.get::<Self>(actor).map_or_else(I::default, |held| held.0.clone())
    }

    /// Clears the one-shot fields of the actor's input.
    pub(crate) fn end_tick(world: &mut World, actor: ActorId) {
        if let Some(held) = world.get_mut::<Self>(actor) {
            held.0.end_tick();
        }
    }
}

/// When in a tick a change takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Moment {
    /// Host code and hooks made it since the last tick.
    BeforeStep,
    AfterStep,
}

/// Hears all that a client cannot work out for itself.
pub(crate) trait Observer {
    fn input(&mut self, _actor: ActorId, _input: &impl Wire) {}
    fn spawned(&mut self, _actor: ActorId) {}
    fn corrected(&mut self, _moment: Moment, _actor: ActorId, _kind: usize, _change: &BitWriter) {}
    fn destroyed(&mut self, _moment: Moment, _actor: ActorId) {}
}

/// Nobody is listening.
impl Observer for () {}

/// Quantises what was edited since the last call, and tells `observer` what changed.
pub(crate) fn settle<I>(
    rules: &Rulebook<I>,
    world: &mut World,
    moment: Moment,
    scratch: &mut BitWriter,
    observer: &mut impl Observer,
) {
    if let Some(journal) = world.journal() {
        journal.destroyed.drain(..).for_each(|actor| observer.destroyed(moment, actor));
        journal.spawned.drain(..).for_each(|actor| observer.spawned(actor));
    }
    for (index, kind) in rules.kinds.iter().enumerate() {
        kind.settle(world, rules.space, scratch, &mut |actor, change| {
            observer.corrected(moment, actor, index, change)
        });
    }
}

/// A game's rules at work, with no network: for tests, tools and games for one.
///
/// ```
/// use wakeline::{Point, Rules, Simulation, Step, Stick, Wire};
///
/// #[derive(Wire, Clone, Default)]
/// struct Walker { #[wire(position)] at: Point }
///
/// fn walk(me: &mut Walker, step: &Step<Stick>) {
///     me.at += step.input().direction();
/// }
///
/// let mut game = Simulation::new(Rules::new("walk", 1).component(walk), 0)?;
/// let walker = game.world_mut().spawn(Walker::default());
/// game.world_mut().set_input(walker, Stick::new(1.0, 0.0));
/// game.tick();
/// game.tick();
/// assert_eq!(game.world().get::<Walker>(walker).unwrap().at, Point::new(2.0, 0.0));
/// # Ok::<(), wakeline::RulesError>(())
/// ```
pub struct Simulation<I> {
    referee: Referee<I>,
    rules: Arc<Rulebook<I>>,
    /// The actors whose input changed in this tick: only those can hold a one-shot.
    steered: Vec<ActorId>,
    deferred: RefCell<Vec<step::Deferred<I>>>,
    scratch: BitWriter,
}

impl<I: Input> Simulation<I> {
    /// Makes a world, and runs the rules' start hooks in it.
    pub fn new(rules: Rules<I>, seed: u64) -> Result<Self, RulesError> {
        let rules = Rulebook::new(rules)?;
        let mut referee = Referee::new(rules.clone(), seed);
        rules.hooks.start.iter().for_each(|hook| hook(&mut referee, ()));
        Ok(Self {
            referee,
            rules,
            steered: Vec::new(),
            deferred: RefCell::default(),
            scratch: BitWriter::new(),
        })
    }

    /// The world.
    pub fn world(&self) -> &Referee<I> {
        &self.referee
    }

    /// The world, to change between ticks.
    pub fn world_mut(&mut self) -> &mut Referee<I> {
        &mut self.referee
    }

    /// Adds a player, and runs the join hooks.
    pub fn join(&mut self, name: &str) -> PlayerId {
        let player = self.referee.add_player(plain_text(name, MAX_NAME_BYTES));
        self.rules.hooks.join.iter().for_each(|hook| hook(&mut self.referee, player));
        player
    }

    /// Runs the leave hooks, and removes the player with the actor that they still control.
    pub fn leave(&mut self, player: PlayerId) {
        if self.referee.has_player(player) {
            self.rules.hooks.leave.iter().for_each(|hook| hook(&mut self.referee, player));
            self.referee.remove_player(player);
        }
    }

    /// Runs one tick.
    pub fn tick(&mut self) {
        self.tick_observed(&mut ());
        self.referee.outbox.clear();
        self.referee.reassigned.clear();
    }

    pub(crate) fn tick_observed(&mut self, observer: &mut impl Observer) {
        let (rules, referee) = (&*self.rules, &mut self.referee);
        referee.tick += 1;
        assert_own_world(&mut referee.world);
        settle(rules, &mut referee.world, Moment::BeforeStep, &mut self.scratch, observer);
        for (actor, input) in referee.next_inputs.drain() {
            if referee.world.contains(actor) && !input.same(&Held::of(&referee.world, actor)) {
                observer.input(actor, &input);
                referee.world.insert(actor, Held(input));
                self.steered.push(actor);
            }
        }

        let tick = Tick {
            rules,
            number: referee.tick,
            seed: referee.seed,
            deferred: Some(&self.deferred),
        };
        tick.step(&mut referee.world);
        tick.interact(&mut referee.world, &mut referee.finder);
        mem::take(self.deferred.get_mut()).into_iter().for_each(|action| action(referee));
        rules.hooks.tick.iter().for_each(|hook| hook(referee, ()));
        assert_own_world(&mut referee.world);

        settle(rules, &mut referee.world, Moment::AfterStep, &mut self.scratch, observer);
        self.steered.drain(..).for_each(|actor| Held::<I>::end_tick(&mut referee.world, actor));
    }
}

/// A copy of a world tracks no changes, so nothing would replicate from it.
fn assert_own_world(world: &mut World) {
    assert!(
        world.journal().is_some(),
        "the server's world was replaced: destroy and spawn actors instead"
    );
}

impl<I> fmt::Debug for Simulation<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation").field("tick", &self.referee.tick).finish_non_exhaustive()
    }
}
