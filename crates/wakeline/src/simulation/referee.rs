//! The last phase of a tick, in which the server decides what only it may.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

use super::{Finder, Held, Notes, Pair, PlayerId, Players};
use crate::{
    ActorId, Element, Input, Point, Random, Wire, World,
    grid::Space,
    ground::{EditError, Ground},
    rules::Rulebook,
    wire,
    world::ActorMap,
};

/// The largest message, in bytes.
pub(crate) const MAX_MESSAGE_BYTES: usize = 16 * 1024;
/// How many messages the server can send between two frames.
const MAX_MESSAGES_PER_FRAME: usize = 4096;

/// Whether a message about an actor also goes to the player who controls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// The owner gets it too.
    Included,
    /// Only the others get it, as when the owner has already shown the effect.
    Excluded,
}

/// Why a message was not sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// The actor does not exist, or has no position.
    #[error("the actor has no position for a message to be near")]
    Nowhere,
    /// It takes more than 16 KiB from a server, 512 bytes from a client, or 80 as a greeting.
    #[error("the message is too large")]
    TooLarge,
    /// 4,096 messages are already waiting on a server, or 256 on a client.
    #[error("too many messages are already waiting")]
    TooMany,
    /// An edit names an element or a field that the actor lacks, or gives it a value of another shape.
    #[error("the actor has nothing that such a value fits")]
    Misfit,
}

pub(crate) enum Audience {
    Near { at: Point, extent: f32, except: Option<PlayerId> },
    One(PlayerId),
}

pub(crate) struct Outgoing {
    pub(crate) audience: Audience,
    pub(crate) message_type: usize,
    pub(crate) bytes: Vec<u8>,
}

/// The server's world, with its players. It derefs to a [`World`], and plain edits replicate.
///
/// Change the world, but do not replace it with another: the next tick would panic.
pub struct Referee<I> {
    pub(crate) world: World,
    pub(crate) rules: Arc<Rulebook<I>>,
    pub(super) tick: u64,
    pub(super) seed: u64,
    random: Random,
    pub(crate) players: Players,
    pub(super) notes: Notes<I>,
    pub(super) next_inputs: ActorMap<I>,
    pub(super) finder: Finder,
    pub(crate) outbox: Vec<Outgoing>,
}

impl<I: Input> Referee<I> {
    pub(super) fn new(rules: Arc<Rulebook<I>>, seed: u64) -> Self {
        Self {
            world: rules.new_world(true),
            rules,
            tick: 0,
            seed,
            random: Random::new(seed).keyed(u64::MAX),
            players: Players::default(),
            notes: Notes::default(),
            next_inputs: ActorMap::default(),
            finder: Finder::default(),
            outbox: Vec::new(),
        }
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

    /// Raises a message on every client that sees `cause`. See [`Step::effect`](crate::Step::effect).
    #[track_caller]
    pub fn effect<M: Wire + 'static>(&mut self, cause: ActorId, message: &M) {
        self.notes.raise(&self.rules, &self.world, cause, message);
    }

    /// A hash of all that replicates. It is the same on every platform.
    pub fn state_hash(&self) -> u64 {
        self.rules.hash_world(&self.world)
    }

    /// What the actor's player or AI did in this tick.
    pub fn input(&self, actor: ActorId) -> I {
        Held::of(&self.world, actor)
    }

    /// Steers an actor from the next tick on. An AI costs as few bytes as a player this way.
    /// On an actor that a client controls, the client's input wins.
    pub fn set_input(&mut self, actor: ActorId, mut input: I) {
        if self.contains(actor) {
            input.quantize();
            self.next_inputs.insert(actor, input);
        }
    }

    /// Sends a message to the players whose actors are within `extent` metres of `actor`.
    /// It goes with the next frame, and arrives once and in order. But a client that falls seconds
    /// behind skips its backlog, messages too: see [`ClientStats::restarts`](crate::ClientStats::restarts).
    ///
    /// # Panics
    /// Unless the rules register `M` with [`Rules::message`](crate::Rules::message).
    #[track_caller]
    pub fn send_near<M: Wire + 'static>(
        &mut self,
        actor: ActorId,
        extent: f32,
        owner: Owner,
        message: &M,
    ) -> Result<(), SendError> {
        let at = self.rules.position(&self.world, actor).ok_or(SendError::Nowhere)?;
        let except = self.player_of(actor).filter(|_| owner == Owner::Excluded);
        self.post(Audience::Near { at, extent, except }, message)
    }

    /// As [`send_near`](Self::send_near), to one player.
    #[track_caller]
    pub fn send_to<M: Wire + 'static>(
        &mut self,
        player: PlayerId,
        message: &M,
    ) -> Result<(), SendError> {
        self.post(Audience::One(player), message)
    }

    #[track_caller]
    fn post<M: Wire + 'static>(
        &mut self,
        audience: Audience,
        message: &M,
    ) -> Result<(), SendError> {
        let (message_type, bytes) = (self.rules.message_type::<M>(), wire::to_bytes(message));
        if bytes.len() > MAX_MESSAGE_BYTES {
            return Err(SendError::TooLarge);
        }
        if self.outbox.len() == MAX_MESSAGES_PER_FRAME {
            return Err(SendError::TooMany);
        }
        self.outbox.push(Outgoing { audience, message_type, bytes });
        Ok(())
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
