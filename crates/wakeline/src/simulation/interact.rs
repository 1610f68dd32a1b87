//! The second phase of a tick, in which actors affect each other. A client sees only some of them, so it can run this
//! phase only as a guess.

use std::{any::type_name, ops::Deref};

use super::{
    finder::{Finder, Pair},
    referee::Referee,
    tick::Tick,
};
use crate::{
    flags::{FlagSet, from_bits},
    ids::{KindId, NetId, PlayerId},
    input::{Input, Private},
    limits::MAX_REASON_BYTES,
    math::{Point, Random},
    replication::{
        cause::{Maker, Origin},
        held_input::Held,
        history::History,
        message::{Command, Given, Refused},
        moment::{Lag, Moment},
    },
    text::plain_text,
    wire::Wire,
    world::{
        ActorId, Element, World,
        attach::AttachError,
        ground::{EditError, Ground},
        location::Location,
    },
};

/// What the server and a predicting client do differently in this phase.
pub(crate) trait Side {
    fn is_server(&self) -> bool;
    /// Whether what this actor sets off happens on this machine.
    fn acts_for(&self, cause: ActorId) -> bool;
    fn actor_of(&self, player: PlayerId) -> Option<ActorId>;
    fn player_of(&self, actor: ActorId) -> Option<PlayerId>;
    /// Creates an actor with no elements. `kind` is that of the first that it will get.
    fn spawn(
        &mut self,
        world: &mut World,
        cause: ActorId,
        kind: KindId,
        maker: Maker,
        tick: u64,
    ) -> Option<ActorId>;
    fn lag(&self, actor: ActorId) -> Lag;
    fn is_read_only(&self, actor: ActorId) -> bool;
}

/// The world, as collisions, shots and shovels see it. It reads as a [`World`], and can change it.
///
/// A client runs this phase on the actors that it sees, as a guess. The server's result wins.
/// Its writes to actors that are [shown late](crate::Rules::shown_late) are undone.
///
/// ```
/// use wakeline::{Interact, Point, Rules, Simulation, Stick, Wire};
///
/// #[derive(Wire, Clone, Default)]
/// struct Ball { #[wire(position)] at: Point }
///
/// fn part(world: &mut Interact<Stick>) {
///     for pair in world.pairs::<Ball>(1.0) {
///         world.get_mut::<Ball>(pair.b).unwrap().at += [2.0, 0.0];
///     }
/// }
///
/// let mut game = Simulation::new(Rules::new("balls", 1).container::<Ball>().interact(part), 0)?;
/// let [_, younger] = [(); 2].map(|()| game.world_mut().spawn(Ball::default()));
/// game.tick();
/// assert_eq!(game.world().get::<Ball>(younger).unwrap().at.x(), 2.0);
/// # Ok::<(), wakeline::RulesError>(())
/// ```
pub struct Interact<'a, I> {
    world: &'a mut World,
    tick: &'a Tick<'a, I>,
    finder: &'a mut Finder,
    history: &'a History,
    side: &'a mut dyn Side,
    /// The command that is being applied.
    running: Option<(PlayerId, Given<&'a Command>)>,
}

impl<I: Input> Tick<'_, I> {
    pub(crate) fn interact<'c>(
        &self,
        world: &mut World,
        finder: &mut Finder,
        history: &History,
        side: &mut dyn Side,
        commands: impl Iterator<Item = (PlayerId, Given<&'c Command>)>,
    ) {
        finder.begin_phase();
        let mut phase = Interact { world, tick: self, finder, history, side, running: None };
        for (player, given) in commands {
            let command = given.command;
            phase.running = Some((player, given));
            let Some(known) = self.rules.messages.get(command.message_type()) else { continue };
            for apply in &known.commands {
                apply(&mut phase, player, &command.bytes);
            }
        }
        phase.running = None;
        for interact in &self.rules.interactions {
            interact(&mut phase);
        }
    }
}

impl<'a, I: Input> Interact<'a, I> {
    /// Each two actors whose `T` are at most `distance` apart, in the same order on every machine.
    /// Two that are both asleep are no pair, and cost nothing. Nor are two in different instances.
    /// Height counts, and an attached actor is found at its place in the world.
    pub fn pairs<T: Element + Wire>(&mut self, distance: f32) -> Vec<Pair> {
        self.finder.pairs::<T>(self.world, &self.tick.rules.locator, distance)
    }

    /// The actors whose `T` is at most `distance` from a point, oldest first. It looks in the open world, at any height.
    pub fn near<T: Element + Wire>(&mut self, at: Point, distance: f32) -> Vec<ActorId> {
        self.tick.side_effects.borrow_mut().note_search(self.tick.rules);
        self.finder.near::<T>(
            self.world,
            &self.tick.rules.locator,
            Location::new(at, None),
            (distance, true),
        )
    }

    /// The same in three dimensions, and in the location's instance.
    pub fn around<T: Element + Wire>(&mut self, centre: Location, distance: f32) -> Vec<ActorId> {
        self.finder.near::<T>(self.world, &self.tick.rules.locator, centre, (distance, false))
    }

    /// The actors that are awake and whose component `T` passes a test, oldest first.
    pub fn awake_where<T: Element>(&self, test: impl Fn(&T) -> bool) -> Vec<ActorId> {
        let passing = self.world.awake::<T>().filter(|(_, element)| test(element));
        let mut actors: Vec<_> = passing.map(|(actor, _)| actor).collect();
        actors.sort_by_cached_key(|&actor| self.world.net_id(actor));
        actors
    }

    /// The shortest way from one point to another, across an edge if the world wraps.
    pub fn offset(&self, from: Point, to: Point) -> [f32; 2] {
        self.tick.rules.locator.offset(from, to)
    }

    /// See [`World::get_mut`].
    pub fn get_mut<T: Element>(&mut self, actor: ActorId) -> Option<&mut T> {
        self.world.get_mut(actor)
    }

    /// See [`World::global_mut`].
    #[track_caller]
    pub fn global_mut<T: Element>(&mut self) -> &mut T {
        self.world.global_mut()
    }

    /// The actor that a player controls, in their first local seat. A client knows only its own player's.
    pub fn actor_of(&self, player: PlayerId) -> Option<ActorId> {
        self.side.actor_of(player).filter(|&actor| self.world.contains(actor))
    }

    /// The player who controls an actor, in any local seat. A client knows only its own player's.
    pub fn player_of(&self, actor: ActorId) -> Option<PlayerId> {
        self.side.player_of(actor).filter(|_| self.world.contains(actor))
    }

    /// See [`World::get_many_mut`].
    pub fn get_many_mut<T: Element, const N: usize>(
        &mut self,
        actors: [ActorId; N],
    ) -> Option<[&mut T; N]> {
        self.world.get_many_mut(actors)
    }

    /// Creates an actor because of what `cause` did, as a shot comes from its shooter. It is in `cause`'s instance.
    ///
    /// A client does so only for an actor that it controls. The new one shows at once, and then
    /// becomes the server's under the same handle, or vanishes.
    ///
    /// # Panics
    /// Unless `T` is a component or a container.
    #[track_caller]
    pub fn spawn_from<T: Element>(&mut self, cause: ActorId, element: T) -> Option<ActorId> {
        let Some(kind) = self.tick.rules.kinds.id_of::<T>() else {
            panic!(
                "Interact cannot spawn `{}`: register it with `component` or `container`",
                type_name::<T>()
            )
        };
        if !self.side.acts_for(cause) {
            return None;
        }
        let maker = self.maker();
        let actor = self.side.spawn(self.world, cause, kind, maker, self.tick.number)?;
        self.world.insert(actor, element);
        if let Some(instance) = self.world.instance(cause) {
            self.world.set_own_instance(actor, Some(instance));
        }
        Some(actor)
    }

    /// Edits the chunks within `radius` of a point as the tick ends, because of what `cause` did.
    ///
    /// A client does so only for an actor that it controls, and undoes it unless the server agrees.
    #[track_caller]
    pub fn edit_ground_from<G: Ground>(
        &mut self,
        cause: ActorId,
        at: Point,
        radius: f32,
        edit: &G::Edit,
    ) -> Result<(), EditError> {
        if !self.side.acts_for(cause) {
            return Ok(());
        }
        self.tick.side_effects.borrow_mut().plan_edit::<G>(self.world, at, radius, edit)
    }

    /// See [`World::insert`].
    #[track_caller]
    pub fn insert<T: Element>(&mut self, actor: ActorId, element: T) -> Option<T> {
        self.writable(actor)?.insert(actor, element)
    }

    /// See [`World::remove`].
    pub fn remove<T: Element>(&mut self, actor: ActorId) -> Option<T> {
        self.writable(actor)?.remove(actor)
    }

    /// See [`World::untag`].
    pub fn untag(&mut self, actor: ActorId, tags: impl FlagSet) {
        if let Some(world) = self.writable(actor) {
            world.untag(actor, tags);
        }
    }

    /// See [`World::tag`].
    pub fn tag(&mut self, actor: ActorId, tags: impl FlagSet) {
        if let Some(world) = self.writable(actor) {
            world.tag(actor, tags);
        }
    }

    /// See [`World::wake`].
    pub fn wake(&mut self, actor: ActorId) {
        if let Some(world) = self.writable(actor) {
            world.wake(actor);
        }
    }

    /// See [`World::attach`].
    #[track_caller]
    pub fn attach(&mut self, actor: ActorId, parent: ActorId) -> Result<(), AttachError> {
        if self.side.is_read_only(actor) {
            return self.world.check_attach(actor, parent).map(|_| ());
        }
        self.world.attach(actor, parent)
    }

    /// See [`World::detach`].
    pub fn detach(&mut self, actor: ActorId) -> bool {
        self.writable(actor).is_some_and(|world| world.detach(actor))
    }

    /// See [`World::destroy`].
    pub fn destroy(&mut self, actor: ActorId) -> bool {
        // Its riders would be detached, which is a write to them.
        if self.tick.rules.locator.has_attaching() {
            self.world.index_children();
            if self.world.children(actor).iter().any(|&rider| self.side.is_read_only(rider)) {
                return false;
            }
        }
        self.writable(actor).is_some_and(|world| world.destroy(actor))
    }

    /// Raises a message on every client that sees `cause`: at once on those that predict it, and
    /// from the server on the others. See [`Step::effect`](crate::Step::effect).
    #[track_caller]
    pub fn effect<M: Wire + 'static>(&mut self, cause: ActorId, message: &M) {
        self.tick.side_effects.borrow_mut().raise(
            self.tick.rules,
            self.world,
            cause,
            self.maker(),
            message,
        );
    }

    /// Tells the player whose command is being applied that it is refused, for a reason of up to 300 bytes. They
    /// get it from [`Client::take_refusals`](crate::Client::take_refusals). Only the server's refusal counts, and it
    /// undoes nothing, so refuse before you change anything.
    ///
    /// # Panics
    /// Outside a [command](crate::Rules::command).
    #[track_caller]
    pub fn refuse(&mut self, reason: &str) {
        let Some((player, given)) = &self.running else {
            panic!(
                "only a command can be refused: call `refuse` in what `Rules::command` was given"
            )
        };
        if self.side.is_server() {
            let refused = Refused {
                command: given.command.clone(),
                reason: plain_text(reason, MAX_REASON_BYTES),
            };
            self.tick.side_effects.borrow_mut().refuse(*player, refused);
        }
    }

    /// Has the server run `action` as the tick's Referee phase begins, as for damage.
    pub fn defer<R>(&mut self, action: impl FnOnce(&mut Referee<I>) -> R + Send + 'static) {
        if self.side.is_server() {
            self.tick.side_effects.borrow_mut().defer(Box::new(move |world| _ = action(world)));
        }
    }

    /// How many ticks in the past an actor's player saw what is [shown late](crate::Rules::shown_late), with the
    /// fraction. In a command, and in the tick of a press, it leads back to the very picture that the player acted on.
    ///
    /// The rules' [cap](crate::Rules::max_rewind) limits it, and so does the round trip that the server measures.
    /// It is zero for an AI. Keep it in a shot, for [`rewound_exact`](Self::rewound_exact). It is a multiple of 1/64.
    pub fn lag_exact(&self, actor: ActorId) -> f32 {
        let lag = match &self.running {
            Some((player, given)) if self.player_of(actor) == Some(*player) => given.lag,
            _ => self.side.lag(actor),
        };
        lag.ticks().min(self.tick.rules.timing.rewind_ticks() as f32)
    }

    /// The whole number that is nearest to [`lag_exact`](Self::lag_exact), for [`rewound`](Self::rewound).
    pub fn lag(&self, actor: ActorId) -> u32 {
        (self.lag_exact(actor) + 0.5) as u32
    }

    /// An element as a player with this lag saw it drawn, up to the rules' cap. It gives nothing if the actor lacked
    /// the element then. An actor that is not shown late has no past, and is as it is now. One that is newer than the
    /// lag is as it began.
    pub fn rewound_exact<T: Element + Wire>(&self, actor: ActorId, lag: f32) -> Option<T> {
        let locator = &self.tick.rules.locator;
        let then =
            self.moment(actor, lag).and_then(|moment| self.history.at(actor, moment, locator));
        then.unwrap_or_else(|| self.world.get(actor).cloned())
    }

    /// The same for an actor's [place in the world](World::locate), as the player who controls `shooter` saw it. The
    /// actor and each of its parents is taken on its own clock: those that are shown late as they were, and others as
    /// they are. That player's own actors are never late, so this also says where the shot came from.
    pub fn rewound_location(&self, actor: ActorId, lag: f32, shooter: ActorId) -> Option<Location> {
        let (locator, player) = (&self.tick.rules.locator, self.player_of(shooter));
        let is_own = |actor| player.is_some() && self.player_of(actor) == player;
        let then = self
            .moment(actor, lag)
            .and_then(|moment| self.history.locate(self.world, actor, (moment, locator), is_own));
        then.or_else(|| self.world.locate(actor))
    }

    /// The same for an actor's tags, without the local ones.
    pub fn rewound_tags<F: FlagSet>(&self, actor: ActorId, lag: f32) -> F {
        let then =
            self.moment(actor, lag).and_then(|moment| self.history.tags_at(actor, moment.tick()));
        from_bits(then.unwrap_or(self.world.shared_tag_bits(actor)))
    }

    /// An element of an actor that is shown late, as it was `lag` whole ticks ago, up to the rules' cap. Any other, or
    /// one that did not exist then, is as near to that as is known.
    pub fn rewound<T: Element>(&self, actor: ActorId, lag: u32) -> Option<&T> {
        let then = self
            .moment(actor, lag as f32)
            .and_then(|moment| self.history.at_tick(actor, moment.tick()));
        then.flatten().or(self.world.get(actor))
    }

    /// What the actor's player or AI does in this tick.
    pub fn input(&self, actor: ActorId) -> I {
        Held::in_full(self.world, actor)
    }

    /// Reads a private part of an [input](Self::input). A client knows only its own, and gets the default for others.
    pub fn reveal<T: Input>(&self, private: &Private<T>) -> T {
        private.revealed()
    }

    /// The length of a tick, in seconds.
    pub fn dt(&self) -> f32 {
        self.tick.rules.timing.tick_seconds()
    }

    /// The number of this tick.
    pub fn tick(&self) -> u64 {
        self.tick.number
    }

    /// The world's seed.
    pub fn seed(&self) -> u64 {
        self.tick.seed
    }

    /// Random numbers for this seed, tick and actor. Each call starts them over.
    pub fn random(&self, actor: ActorId) -> Random {
        self.tick.random().keyed(self.world.net_id(actor).map_or(0, NetId::get))
    }

    /// See [`Step::fixed`](crate::Step::fixed).
    #[track_caller]
    pub fn fixed<T: 'static>(&self) -> &'a T {
        self.tick.rules.fixed.get()
    }

    /// The moment to rewind an actor to, unless that is the present.
    fn moment(&self, actor: ActorId, lag: f32) -> Option<Moment> {
        let parts = Lag::of_ticks(lag).parts().min(self.tick.rules.timing.rewind_parts());
        (parts > 0 && self.world.contains(actor)).then(|| Moment::before(self.tick.number, parts))
    }

    fn maker(&self) -> Maker {
        match self.running {
            Some((player, Given { number, .. })) => {
                Maker { giver: Some(player), ..Origin::Command { number }.into() }
            }
            None => Origin::Interact.into(),
        }
    }

    fn writable(&mut self, actor: ActorId) -> Option<&mut World> {
        (!self.side.is_read_only(actor)).then_some(self.world)
    }
}

impl<I> Deref for Interact<'_, I> {
    type Target = World;

    fn deref(&self) -> &World {
        self.world
    }
}

impl<I> std::fmt::Debug for Interact<'_, I> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Interact").field("tick", &self.tick.number).finish_non_exhaustive()
    }
}
