//! The last phase of a tick, in which the server decides what only it may. [`Referee`] is the face that a game sees
//! of the simulation's parts, and keeps no state of its own.

mod logins;
mod messages;
mod players;

use std::{
    ops::{Deref, DerefMut},
    panic::{self, AssertUnwindSafe},
    sync::Arc,
};

use super::{
    finder::{Finder, Pair},
    outbox::Outbox,
    players::Players,
    resources::Resources,
    round::Round,
    side_effects::SideEffects,
    steering::Steering,
};
use crate::{
    grid::{Cell, Space},
    input::{Input, Private},
    math::{Point, Random},
    replication::{actor::hash_world, cause::Origin, held_input::Held},
    rules::rulebook::Rulebook,
    wire::Wire,
    world::{
        ActorId, Element, World,
        ground::{EditError, Ground},
        location::Location,
    },
};

/// The server's world, with its players. It derefs to a [`World`], and plain edits replicate.
///
/// Change the world, but do not replace it with another: the next tick would panic.
///
/// # Panics
/// A call that names a type panics unless the rules register it, and says how to. So do those of a [`Step`](crate::Step) and of [`Interact`](crate::Interact).
pub struct Referee<I> {
    pub(super) rules: Arc<Rulebook<I>>,
    pub(super) world: World,
    pub(super) round: Round<I>,
    pub(super) players: Players,
    pub(super) steering: Steering<I>,
    pub(super) side_effects: SideEffects<I>,
    pub(super) finder: Finder,
    pub(super) outbox: Outbox,
    pub(super) resources: Resources,
}

impl<I: Input> Referee<I> {
    pub(super) fn new(rules: Arc<Rulebook<I>>, seed: u64) -> Self {
        Self {
            world: rules.template.tracked_world(),
            round: Round::first(seed),
            players: Players::new(),
            steering: Steering::default(),
            side_effects: SideEffects::with(rules.warnings.clone()),
            finder: Finder::default(),
            outbox: Outbox::default(),
            resources: Resources::new(&rules.resources),
            rules,
        }
    }

    /// Starts the world over, as for a new round or level, while everyone stays connected.
    ///
    /// Before the next frame every actor is destroyed, the ground and the globals go back to how they
    /// began, and the seed changes. Then `prepare` runs, as to set the level or carry scores over, then
    /// the start hooks, and the join hooks for each player. Players keep their groups, and ticks count on.
    /// A command that was given in the old world is [refused](crate::Client::take_refusals).
    pub fn reset<R>(&mut self, seed: u64, prepare: impl FnOnce(&mut Self) -> R + Send + 'static) {
        self.round.ask_for_next(seed, Box::new(move |world| _ = prepare(world)));
    }

    /// The number of this tick, or between ticks of the last one.
    pub fn tick(&self) -> u64 {
        self.round.tick()
    }

    /// The length of a tick, in seconds.
    pub fn dt(&self) -> f32 {
        self.rules.timing.tick_seconds()
    }

    /// The world's seed. Clients know it too.
    pub fn seed(&self) -> u64 {
        self.round.seed()
    }

    /// One sequence of random numbers from the seed, which goes on from tick to tick.
    ///
    /// Clients know the seed, so a cheat can work these numbers out. For a shuffled deck or hidden loot, keep a
    /// generator with a secret seed in a [resource](crate::Rules::resource).
    pub fn random(&mut self) -> &mut Random {
        self.round.random()
    }

    /// See [`Step::fixed`](crate::Step::fixed).
    #[track_caller]
    pub fn fixed<T: 'static>(&self) -> &T {
        self.rules.fixed.get()
    }

    /// This server's `T`. See [`Rules::resource`](crate::Rules::resource).
    #[track_caller]
    pub fn resource<T: Send + 'static>(&self) -> &T {
        self.resources.get()
    }

    /// This server's `T`, to change.
    #[track_caller]
    pub fn resource_mut<T: Send + 'static>(&mut self) -> &mut T {
        self.resources.get_mut()
    }

    /// Runs `action` with both the world and this server's `T`, so that it can change the two together.
    ///
    /// # Panics
    /// If `action` asks the world for the same resource.
    #[track_caller]
    pub fn with_resource<T: Send + 'static, R>(
        &mut self,
        action: impl FnOnce(&mut Self, &mut T) -> R,
    ) -> R {
        let mut resource = self.resources.lend::<T>();
        // A host that survives a panic in the rules still needs the resource, to save it.
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| action(self, &mut resource)));
        self.resources.give_back(resource);
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    /// The rules' grid, if they have one.
    pub fn space(&self) -> Option<Space> {
        self.rules.locator.space()
    }

    /// See [`Interact::pairs`](crate::Interact::pairs).
    pub fn pairs<T: Element + Wire>(&mut self, distance: f32) -> Vec<Pair> {
        self.finder.pairs::<T>(&mut self.world, &self.rules.locator, distance)
    }

    /// See [`Interact::near`](crate::Interact::near).
    pub fn near<T: Element + Wire>(&mut self, at: Point, distance: f32) -> Vec<ActorId> {
        self.side_effects.note_search(&self.rules);
        self.finder.near::<T>(
            &mut self.world,
            &self.rules.locator,
            Location::new(at, None),
            (distance, true),
        )
    }

    /// See [`Interact::around`](crate::Interact::around).
    pub fn around<T: Element + Wire>(&mut self, centre: Location, distance: f32) -> Vec<ActorId> {
        self.finder.near::<T>(&mut self.world, &self.rules.locator, centre, (distance, false))
    }

    /// Edits the chunks within `radius` of a point, as this tick ends, or between ticks the next.
    #[track_caller]
    pub fn edit_ground<G: Ground>(
        &mut self,
        at: Point,
        radius: f32,
        edit: &G::Edit,
    ) -> Result<(), EditError> {
        self.side_effects.plan_edit::<G>(&self.world, at, radius, edit)
    }

    /// Puts a saved chunk back. It is refused if it encodes to over 1 MiB.
    ///
    /// # Panics
    /// Outside a [start hook](crate::Rules::on_start) and a [reset](Self::reset)'s `prepare`.
    #[track_caller]
    pub fn load_chunk<G: Ground>(&mut self, cell: Cell, mut chunk: G) -> Result<(), EditError> {
        assert!(
            self.round.is_starting(),
            "chunks can be loaded only as the world starts: call `load_chunk` in `on_start`"
        );
        self.world.ground::<G>();
        chunk.quantize();
        if self.world.chunks.set(cell, Arc::new(chunk)) {
            Ok(())
        } else {
            Err(EditError::ChunkTooLarge)
        }
    }

    /// Where the chunks are that edits have changed since the last call, in order: the ones to save.
    pub fn take_edited_chunks(&mut self) -> Vec<Cell> {
        self.round.take_edited_chunks()
    }

    /// Raises a message on every client that sees `cause`. See [`Step::effect`](crate::Step::effect).
    #[track_caller]
    pub fn effect<M: Wire + 'static>(&mut self, cause: ActorId, message: &M) {
        self.side_effects.raise(&self.rules, &self.world, cause, Origin::Referee.into(), message);
    }

    /// A hash of all that replicates. It is the same on every platform.
    pub fn state_hash(&self) -> u64 {
        hash_world(&self.rules.kinds, &self.world)
    }

    /// What the actor's player or AI did in this tick.
    pub fn input(&self, actor: ActorId) -> I {
        Held::in_full(&self.world, actor)
    }

    /// Reads a private part of an [input](Self::input).
    pub fn reveal<T: Input>(&self, private: &Private<T>) -> T {
        private.revealed()
    }

    /// Steers an actor from the next tick on. An AI costs as few bytes as a player this way.
    /// On an actor that a client controls, the client's input wins.
    pub fn set_input(&mut self, actor: ActorId, input: I) {
        if self.contains(actor) {
            self.steering.set(actor, input);
        }
    }
}

impl<I> Deref for Referee<I> {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl<I> DerefMut for Referee<I> {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

impl<I> std::fmt::Debug for Referee<I> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Referee").field("tick", &self.round.tick()).finish_non_exhaustive()
    }
}
