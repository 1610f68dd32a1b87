//! The last phase of a tick, in which the server decides what only it may.

use std::{
    collections::BTreeSet,
    ops::{Deref, DerefMut},
    panic::{self, AssertUnwindSafe},
    sync::Arc,
};

use super::{Finder, Held, Notes, Outbox, Pair, Players, notes::Deferred, resources::Resources};
use crate::{
    ActorId, Element, Input, Point, Random, Wire, World,
    grid::{Cell, Space},
    ground::{EditError, Ground},
    input::Private,
    rules::Rulebook,
    world::ActorMap,
};

/// The server's world, with its players. It derefs to a [`World`], and plain edits replicate.
///
/// Change the world, but do not replace it with another: the next tick would panic.
///
/// # Panics
/// A call that names a type panics unless the rules register it, and says how to. So do those of a [`Step`](crate::Step) and of [`Interact`](crate::Interact).
pub struct Referee<I> {
    pub(crate) world: World,
    pub(crate) rules: Arc<Rulebook<I>>,
    pub(super) tick: u64,
    pub(super) seed: u64,
    random: Random,
    resources: Resources,
    pub(crate) players: Players,
    pub(super) notes: Notes<I>,
    pub(crate) next_inputs: ActorMap<I>,
    pub(super) finder: Finder,
    pub(crate) outbox: Outbox,
    pub(crate) resets: u32,
    /// Whether the start hooks are running, so that no client has any of this world.
    pub(super) is_starting: bool,
    pub(super) edited_chunks: BTreeSet<Cell>,
    /// Its seed, and what prepares it.
    pub(crate) next_reset: Option<(u64, Deferred<I>)>,
}

impl<I: Input> Referee<I> {
    pub(super) fn new(rules: Arc<Rulebook<I>>, seed: u64) -> Self {
        Self {
            world: rules.new_world(true),
            resources: Resources::new(&rules.resources),
            rules,
            tick: 0,
            seed,
            random: first_random(seed),
            players: Players::default(),
            notes: Notes::default(),
            next_inputs: ActorMap::default(),
            finder: Finder::default(),
            outbox: Outbox::default(),
            resets: 0,
            is_starting: true,
            edited_chunks: BTreeSet::new(),
            next_reset: None,
        }
    }

    /// Starts the world over, as for a new round or level, while everyone stays connected.
    ///
    /// Before the next frame every actor is destroyed, the ground and the globals go back to how they
    /// began, and the seed changes. Then `prepare` runs, as to set the level or carry scores over, then
    /// the start hooks, and the join hooks for each player. Players keep their groups, and ticks count on.
    pub fn reset<R>(&mut self, seed: u64, prepare: impl FnOnce(&mut Self) -> R + Send + 'static) {
        self.next_reset = Some((seed, Box::new(move |world| _ = prepare(world))));
    }

    pub(super) fn empty(&mut self, seed: u64) {
        self.players()
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|player| self.control(player, None));
        self.actors()
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|actor| _ = self.world.destroy(actor));
        self.rules.restore_globals(&mut self.world);
        self.world.chunks.retain(|_| false);
        (self.notes, self.next_inputs, self.edited_chunks) = Default::default();
        self.is_starting = true;
        (self.seed, self.random, self.resets) =
            (seed, first_random(seed), self.resets.wrapping_add(1));
    }

    /// The number of this tick, or between ticks of the last one.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The world's seed. Clients know it too.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// One sequence of random numbers from the seed, which goes on from tick to tick.
    pub fn random(&mut self) -> &mut Random {
        &mut self.random
    }

    /// See [`Step::fixed`](crate::Step::fixed).
    #[track_caller]
    pub fn fixed<T: 'static>(&self) -> &T {
        self.rules.fixed_data()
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
        self.rules.space
    }

    /// See [`Interact::pairs`](crate::Interact::pairs).
    pub fn pairs<T: Element + Wire>(&mut self, distance: f32) -> Vec<Pair> {
        self.finder.pairs::<T>(&self.world, self.rules.space, distance)
    }

    /// See [`Interact::near`](crate::Interact::near).
    pub fn near<T: Element + Wire>(&mut self, at: Point, distance: f32) -> Vec<ActorId> {
        self.finder.near::<T>(&self.world, self.rules.space, at, distance)
    }

    /// Edits the chunks within `radius` of a point, as this tick ends, or between ticks the next.
    #[track_caller]
    pub fn edit_ground<G: Ground>(
        &mut self,
        at: Point,
        radius: f32,
        edit: &G::Edit,
    ) -> Result<(), EditError> {
        self.world.plan_edit::<G>(at, radius, edit, &mut self.notes.edits)
    }

    /// Puts a saved chunk back. It is refused if it encodes to over 1 MiB.
    ///
    /// # Panics
    /// Outside a [start hook](crate::Rules::on_start) and a [reset](Self::reset)'s `prepare`.
    #[track_caller]
    pub fn load_chunk<G: Ground>(&mut self, cell: Cell, mut chunk: G) -> Result<(), EditError> {
        assert!(
            self.is_starting,
            "chunks can be loaded only as the world starts: call `load_chunk` in `on_start`"
        );
        self.world.ground::<G>();
        chunk.quantize();
        self.world.chunks.set(cell, Arc::new(chunk)).then_some(()).ok_or(EditError::ChunkTooLarge)
    }

    /// Where the chunks are that edits have changed since the last call, in order: the ones to save.
    pub fn take_edited_chunks(&mut self) -> Vec<Cell> {
        std::mem::take(&mut self.edited_chunks).into_iter().collect()
    }

    /// Raises a message on every client that sees `cause`. See [`Step::effect`](crate::Step::effect).
    #[track_caller]
    pub fn effect<M: Wire + 'static>(&mut self, cause: ActorId, message: &M) {
        self.notes.raise(&self.rules, &self.world, cause, message);
    }

    /// A hash of all that replicates. It is the same on every platform.
    pub fn state_hash(&self) -> u64 {
        self.rules.hash_world(&self.world, |_| true)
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
    pub fn set_input(&mut self, actor: ActorId, mut input: I) {
        if self.contains(actor) {
            input.quantize();
            self.next_inputs.insert(actor, input);
        }
    }
}

fn first_random(seed: u64) -> Random {
    Random::new(seed).keyed(u64::MAX)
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
        f.debug_struct("Referee").field("tick", &self.tick).finish_non_exhaustive()
    }
}
