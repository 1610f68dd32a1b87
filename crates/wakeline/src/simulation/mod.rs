//! The three-phase tick.

mod buckets;
mod finder;
mod held;
mod history;
mod interact;
mod notes;
mod outbox;
mod players;
mod referee;
mod resources;
mod step;

use std::{cell::RefCell, fmt, mem, sync::Arc};

pub(crate) use finder::Finder;
pub use finder::Pair;
pub(crate) use held::{Held, Unredacted};
pub(crate) use history::{History, Snapshot};
pub use interact::Interact;
pub(crate) use interact::Side;
pub(crate) use notes::{Effect, MAX_EFFECT_BYTES, Notes};
pub(crate) use outbox::{Outbox, Recipients};
pub use outbox::{Owner, SendError};
pub use players::PlayerId;
pub(crate) use players::{Membership, Player, Players};
pub use referee::Referee;
pub(crate) use resources::ResourceType;
pub use step::Step;
pub(crate) use step::{Tick, step_all};

use crate::{
    ActorId, Input, Point, Rules, RulesError, Wire, World,
    grid::Cell,
    protocol::{packet::Command, plain_text},
    rules::{Circles, FieldEdit, Rulebook},
    wire::{self, BitWriter},
};

/// The longest name of a player, in bytes.
pub(crate) const MAX_NAME_BYTES: usize = 32;

/// When in a tick a change takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Moment {
    /// Host code and hooks made it since the last tick.
    BeforeStep,
    AfterStep,
}

/// Hears all that a client cannot work out for itself.
pub(crate) trait Observer<I> {
    fn input(&mut self, _actor: ActorId, _input: I) {}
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
    /// An actor leaves the circles that are not among these, before the moment's corrections.
    fn parted(&mut self, _moment: Moment, _actor: ActorId, _kept: Circles) {}
    /// It joins those that it was not in, after them.
    fn joined(&mut self, _moment: Moment, _world: &World, _actor: ActorId, _circles: Circles) {}
}

/// Nobody is listening.
impl<I> Observer<I> for () {}

/// Quantises what was edited since the last call, and tells `observer` what changed.
pub(crate) fn settle<I>(
    rules: &Rulebook<I>,
    world: &mut World,
    moment: Moment,
    scratch: &mut BitWriter,
    finder: &mut Finder,
    observer: &mut impl Observer<I>,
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

/// A game's rules at work, with no network: for tests, tools and games for one. With no views and no door, it runs
/// no `admit` or cell hooks.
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
    /// Those that the next tick applies.
    commands: Vec<(PlayerId, Command)>,
    /// How many steps have read ground beyond their reach, and of which components.
    pub(crate) overreaches: u64,
    pub(crate) overreachers: Vec<&'static str>,
    history: History,
    scratch: BitWriter,
}

impl<I: Input> Simulation<I> {
    /// Makes a world, and runs the rules' start hooks in it.
    pub fn new(rules: Rules<I>, seed: u64) -> Result<Self, RulesError> {
        let rules = Rulebook::new(rules)?;
        let mut referee = Referee::new(rules.clone(), seed);
        rules.hooks.start.iter().for_each(|hook| hook(&mut referee, ()));
        referee.is_starting = false;
        Ok(Self {
            referee,
            rules,
            steered: Vec::new(),
            commands: Vec::new(),
            overreaches: 0,
            overreachers: Vec::new(),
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
        self.admit(Player { name: plain_text(name, MAX_NAME_BYTES), ..Player::default() })
    }

    /// Runs the leave hooks, and removes the player with the actor that they still control.
    pub fn leave(&mut self, player: PlayerId) {
        if self.referee.players.all.contains_key(&player) {
            self.rules.hooks.leave.iter().for_each(|hook| hook(&mut self.referee, player));
            self.referee.players.remove(player).map(|actor| self.referee.destroy(actor));
        }
    }

    /// Runs the hooks for a message, as if the player's client had sent it.
    ///
    /// # Panics
    /// Unless the rules handle `M` with [`Rules::on_message`].
    #[track_caller]
    pub fn send<M: Wire + 'static>(&mut self, player: PlayerId, message: &M) {
        let message_type = self.rules.message_type::<M>();
        assert!(
            !self.rules.message_types()[message_type].handlers.is_empty(),
            "nothing in this game's rules handles `{}`: add `on_message`",
            std::any::type_name::<M>()
        );
        self.deliver(player, message_type, &wire::to_bytes(message));
    }

    /// Has the next tick apply a command, as if the player's client had given it.
    #[track_caller]
    pub fn command<C: Wire + 'static>(
        &mut self,
        player: PlayerId,
        command: &C,
    ) -> Result<(), SendError> {
        self.rules.encode_command(command).map(|command| self.obey(player, command))
    }

    /// Runs one tick.
    pub fn tick(&mut self) {
        mem::take(&mut self.referee.players.kicked)
            .into_iter()
            .for_each(|(player, _)| self.leave(player));
        self.reset_if_asked();
        self.tick_observed(&mut ());
        self.referee.outbox = Outbox::default();
        self.referee.players.changed.clear();
        self.referee.players.caused.clear();
    }

    pub(crate) fn admit(&mut self, player: Player) -> PlayerId {
        let player = self.referee.players.add(player);
        self.rules.hooks.join.iter().for_each(|hook| hook(&mut self.referee, player));
        player
    }

    /// Hands a player over to a new client.
    pub(crate) fn readmit(&mut self, player: PlayerId, login: Player) {
        if let Some(entry) = self.referee.players.change(player) {
            *entry = Player {
                actor: entry.actor,
                group: entry.group,
                viewpoint: entry.viewpoint,
                ..login
            };
        }
        self.rules.hooks.rejoin.iter().for_each(|hook| hook(&mut self.referee, player));
    }

    #[inline]
    pub(crate) fn obey(&mut self, player: PlayerId, command: Command) {
        self.commands.push((player, command));
    }

    pub(crate) fn reset_if_asked(&mut self) {
        let referee = &mut self.referee;
        let Some((seed, prepare)) = referee.next_reset.take() else { return };
        referee.empty(seed);
        self.history = History::default();
        prepare(referee);
        self.rules.hooks.start.iter().for_each(|hook| hook(referee, ()));
        referee.is_starting = false;
        for player in referee.players().collect::<Vec<_>>() {
            self.rules.hooks.join.iter().for_each(|hook| hook(referee, player));
        }
    }

    /// The type after the game's last is an admin's edit.
    pub(crate) fn deliver(&mut self, player: PlayerId, message_type: usize, bytes: &[u8]) {
        let handlers = self.rules.message_types().get(message_type).map(|it| &it.handlers);
        handlers
            .into_iter()
            .flatten()
            .for_each(|handler| handler(&mut self.referee, player, bytes));
        if message_type == self.rules.message_types().len()
            && self.referee.is_admin(player)
            && let Ok(edit) = wire::from_bytes::<FieldEdit>(bytes)
        {
            self.rules.edit_field(&mut self.referee.world, &edit);
        }
    }

    pub(crate) fn tick_observed(&mut self, observer: &mut impl Observer<I>) {
        self.referee.tick += 1;
        self.settle(Moment::BeforeStep, observer);
        for (actor, input) in self.referee.next_inputs.drain() {
            let relayed = Held::steer(&mut self.referee.world, actor, input);
            self.steered.extend((relayed.is_some() || I::HAS_PRIVATE).then_some(actor));
            relayed.into_iter().for_each(|input| observer.input(actor, input));
        }
        let notes = RefCell::new(mem::take(&mut self.referee.notes));
        self.step(&notes, observer);

        let (rules, referee) = (&*self.rules, &mut self.referee);
        let tick = Tick::replayed(rules, referee.tick, referee.seed, &notes);
        let commands = self.commands.iter().map(|(player, command)| (*player, command));
        tick.interact(
            &mut referee.world,
            &mut referee.finder,
            &self.history,
            &mut referee.players,
            commands,
        );
        self.commands.clear();
        referee.notes = notes.into_inner();
        referee.finder.begin_phase();
        mem::take(&mut referee.notes.deferred).into_iter().for_each(|action| action(referee));
        rules.hooks.tick.iter().for_each(|hook| hook(referee, ()));
        self.settle(Moment::AfterStep, observer);

        let Referee { world, notes, seed, tick, edited_chunks, .. } = &mut self.referee;
        for edit in notes.edits.drain(..) {
            world.chunks.apply(&edit, *seed, |chunk, is_first| {
                edited_chunks.insert(chunk);
                observer.edited(chunk, is_first, &edit.bytes)
            });
        }
        notes.effects.drain(..).for_each(|effect| observer.effect(&effect));
        self.steered.drain(..).for_each(|actor| Held::<I>::end_tick(world, actor));
        self.history.record(&self.rules, *tick, world);
    }

    fn step(&mut self, notes: &RefCell<Notes<I>>, observer: &mut impl Observer<I>) {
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
        for (actor, component) in notes.overreached.drain(..) {
            self.overreaches += 1;
            if !self.overreachers.contains(&component) {
                self.overreachers.push(component);
            }
            self.rules.overwrite(world, actor, &mut self.scratch, |kind, change| {
                observer.corrected(Moment::AfterStep, actor, kind, change)
            });
        }
    }

    fn settle(&mut self, moment: Moment, observer: &mut impl Observer<I>) {
        let Referee { world, finder, players, .. } = &mut self.referee;
        assert_own_world(world);
        let mut regrouped = mem::take(&mut players.regrouped);
        regrouped.retain(|&actor| world.contains(actor));
        regrouped
            .iter()
            .for_each(|&actor| observer.parted(moment, actor, players.circles(world, actor)));
        settle(&self.rules, world, moment, &mut self.scratch, finder, observer);
        for actor in regrouped {
            observer.joined(moment, world, actor, players.circles(world, actor));
        }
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
