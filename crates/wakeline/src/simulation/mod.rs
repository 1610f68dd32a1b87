//! The three-phase tick.

mod finder;
mod history;
mod interact;
mod notes;
mod players;
mod referee;
mod step;

use std::{cell::RefCell, fmt, mem, sync::Arc};

pub(crate) use finder::Finder;
pub use finder::Pair;
pub(crate) use history::{History, Snapshot};
pub use interact::Interact;
pub(crate) use interact::Side;
pub(crate) use notes::{Effect, MAX_EFFECT_BYTES, Notes};
pub use players::PlayerId;
pub(crate) use players::{Player, Players};
pub(crate) use referee::{Audience, MAX_MESSAGE_BYTES};
pub use referee::{Owner, Referee, SendError};
pub use step::Step;
pub(crate) use step::{Tick, step_all};

use crate::{
    ActorId, Input, Point, Rules, RulesError, Wire, World,
    grid::Cell,
    protocol::plain_text,
    rules::{FieldEdit, Rulebook},
    wire::{self, BitWriter},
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

    /// Gives an actor a new input, which wakes it, and says whether that was a change.
    pub(crate) fn change(world: &mut World, actor: ActorId, input: &I) -> bool {
        let is_change = world.contains(actor) && !input.same(&Self::of(world, actor));
        if is_change {
            world.insert(actor, Self(input.clone()));
            world.set_asleep(actor, false);
        }
        is_change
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
    /// It is new, or has stopped updating, so it may not be where it is seated.
    fn placed(&mut self, _actor: ActorId) {}
    fn edited(&mut self, _chunk: Cell, _is_first: bool, _edit: &[u8]) {}
    fn effect(&mut self, _effect: &Effect) {}
    /// Where an actor was when the frame began. It gives nothing for one that no client knows yet.
    fn anchor(&self, _actor: ActorId) -> Option<Option<Point>> {
        None
    }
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
    finder: &mut Finder,
    observer: &mut impl Observer,
) {
    if let Some(journal) = world.journal() {
        journal.destroyed.iter().chain(&journal.spawned).for_each(|&actor| finder.note(actor));
        journal.destroyed.drain(..).for_each(|actor| observer.destroyed(moment, actor));
        journal.spawned.drain(..).for_each(|actor| observer.placed(actor));
    }
    for (index, kind) in rules.kinds.iter().enumerate() {
        kind.settle(world, rules.space, scratch, &mut |actor, change| {
            finder.note(actor);
            observer.corrected(moment, actor, index, change)
        });
    }
    finder.begin_phase();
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
    history: History,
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
            history: History::default(),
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
        self.admit(Player { name: name.into(), ..Player::default() })
    }

    /// Runs the leave hooks, and removes the player with the actor that they still control.
    pub fn leave(&mut self, player: PlayerId) {
        if self.referee.players.all.contains_key(&player) {
            self.rules.hooks.leave.iter().for_each(|hook| hook(&mut self.referee, player));
            self.referee.players.remove(player).map(|actor| self.referee.destroy(actor));
        }
    }

    /// Runs the hooks for a message, as if the player's client had sent it.
    #[track_caller]
    pub fn receive<M: Wire + 'static>(&mut self, player: PlayerId, message: &M) {
        self.deliver(player, self.rules.message_type::<M>(), &wire::to_bytes(message));
    }

    /// Runs one tick.
    pub fn tick(&mut self) {
        mem::take(&mut self.referee.players.kicked)
            .into_iter()
            .for_each(|(player, _)| self.leave(player));
        self.tick_observed(&mut ());
        self.referee.outbox.clear();
        self.referee.players.changed.clear();
        self.referee.players.caused.clear();
    }

    pub(crate) fn admit(&mut self, player: Player) -> PlayerId {
        let player = Player { name: plain_text(&player.name, MAX_NAME_BYTES), ..player };
        let player = self.referee.players.add(player);
        self.referee.players.changed.push(player);
        self.rules.hooks.join.iter().for_each(|hook| hook(&mut self.referee, player));
        player
    }

    /// The type after the game's last is an admin's edit.
    pub(crate) fn deliver(&mut self, player: PlayerId, message_type: usize, bytes: &[u8]) {
        let handlers =
            self.rules.hooks.message.iter().filter(|(handled, _)| *handled == message_type);
        handlers.for_each(|(_, handler)| handler(&mut self.referee, player, bytes));
        if message_type == self.rules.message_types()
            && self.referee.is_admin(player)
            && let Ok(edit) = wire::from_bytes::<FieldEdit>(bytes)
        {
            self.rules.edit_field(&mut self.referee.world, &edit);
        }
    }

    pub(crate) fn tick_observed(&mut self, observer: &mut impl Observer) {
        self.referee.tick += 1;
        self.settle(Moment::BeforeStep, observer);
        for (actor, input) in self.referee.next_inputs.drain() {
            if Held::change(&mut self.referee.world, actor, &input) {
                observer.input(actor, &input);
                self.steered.push(actor);
            }
        }
        let notes = RefCell::new(mem::take(&mut self.referee.notes));
        self.step(&notes, observer);

        let (rules, referee) = (&*self.rules, &mut self.referee);
        let tick = Tick::replayed(rules, referee.tick, referee.seed, &notes);
        tick.interact(&mut referee.world, &mut referee.finder, &self.history, &mut referee.players);
        referee.notes = notes.into_inner();
        referee.finder.begin_phase();
        mem::take(&mut referee.notes.deferred).into_iter().for_each(|action| action(referee));
        rules.hooks.tick.iter().for_each(|hook| hook(referee, ()));
        self.settle(Moment::AfterStep, observer);

        let Referee { world, notes, seed, tick, .. } = &mut self.referee;
        for edit in notes.edits.drain(..) {
            world.chunks.apply(&edit, *seed, |chunk, is_first| {
                observer.edited(chunk, is_first, &edit.bytes)
            });
        }
        notes.effects.drain(..).for_each(|effect| observer.effect(&effect));
        self.steered.drain(..).for_each(|actor| Held::<I>::end_tick(world, actor));
        self.history.record(&self.rules, *tick, world);
    }

    fn step(&mut self, notes: &RefCell<Notes<I>>, observer: &mut impl Observer) {
        let Referee { world, finder, tick, seed, .. } = &mut self.referee;
        let (mut dozed, earlier_effects) = (Vec::new(), notes.borrow().effects.len());
        let anchors = |actor| observer.anchor(actor);
        let tick =
            Tick { anchors: Some(&anchors), ..Tick::replayed(&self.rules, *tick, *seed, notes) };
        tick.step(world, |actor| dozed.push(actor));
        for actor in dozed {
            finder.note(actor);
            observer.placed(actor);
        }
        let mut notes = notes.borrow_mut();
        // Clients raise a step's effects themselves.
        notes.effects.truncate(earlier_effects);
        for actor in notes.overreached.drain(..) {
            self.rules.overwrite(world, actor, &mut self.scratch, |kind, change| {
                observer.corrected(Moment::AfterStep, actor, kind, change)
            });
        }
    }

    fn settle(&mut self, moment: Moment, observer: &mut impl Observer) {
        let Referee { world, finder, .. } = &mut self.referee;
        assert_own_world(world);
        settle(&self.rules, world, moment, &mut self.scratch, finder, observer);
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
