//! The last phase of a tick, in which the server decides what only it may.

use std::{
    collections::BTreeMap,
    fmt,
    ops::{Deref, DerefMut},
    sync::Arc,
};

use rustc_hash::FxHashMap;

use super::{Held, Pair, PairFinder};
use crate::{
    ActorId, Element, Input, Point, Random, Wire, World, grid::Space, rules::Rulebook,
    wire::BitWriter, world::ActorMap,
};

/// The largest message, in bytes.
pub(crate) const MAX_MESSAGE_BYTES: usize = 16 * 1024;
/// How many messages the server can send between two frames.
const MAX_MESSAGES_PER_FRAME: usize = 4096;

/// Names a player for as long as the server runs. It is never used again.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlayerId(pub(crate) u64);

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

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
    /// It takes more than 16 KiB.
    #[error("the message is larger than {MAX_MESSAGE_BYTES} bytes")]
    TooLarge,
    /// 4,096 messages are already waiting for the next frame.
    #[error("{MAX_MESSAGES_PER_FRAME} messages are already waiting for the next frame")]
    TooMany,
}

pub(crate) struct Outgoing {
    pub(crate) near: Point,
    pub(crate) extent: f32,
    pub(crate) except: Option<PlayerId>,
    pub(crate) message_type: usize,
    pub(crate) bytes: Vec<u8>,
}

struct Player {
    name: String,
    actor: Option<ActorId>,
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
    players: BTreeMap<PlayerId, Player>,
    player_of: FxHashMap<ActorId, PlayerId>,
    last_player: u64,
    /// The players whose actor may have changed since the server last looked.
    pub(crate) reassigned: Vec<PlayerId>,
    pub(super) next_inputs: ActorMap<I>,
    pub(super) finder: PairFinder,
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
            players: BTreeMap::new(),
            player_of: FxHashMap::default(),
            last_player: 0,
            reassigned: Vec::new(),
            next_inputs: ActorMap::default(),
            finder: PairFinder::default(),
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
        self.finder.find::<T>(&self.world, self.rules.space, distance)
    }

    /// A hash of all that replicates. It is the same on every platform.
    pub fn state_hash(&self) -> u64 {
        self.rules.hash_world(&self.world)
    }

    /// Everyone in the game, in the order in which they joined.
    pub fn players(&self) -> impl ExactSizeIterator<Item = PlayerId> {
        self.players.keys().copied()
    }

    /// The name that a player chose: at most 32 bytes of plain text. It is empty for one who has left.
    pub fn name(&self, player: PlayerId) -> &str {
        self.players.get(&player).map_or("", |player| &player.name)
    }

    /// The actor that a player controls.
    pub fn actor_of(&self, player: PlayerId) -> Option<ActorId> {
        self.players.get(&player)?.actor.filter(|&actor| self.contains(actor))
    }

    /// The player who controls an actor.
    pub fn player_of(&self, actor: ActorId) -> Option<PlayerId> {
        self.player_of.get(&actor).copied().filter(|_| self.contains(actor))
    }

    /// Creates an actor, and gives `player` control of it.
    #[track_caller]
    pub fn spawn_for<T: Element>(&mut self, player: PlayerId, element: T) -> ActorId {
        let actor = self.spawn(element);
        self.control(player, Some(actor));
        actor
    }

    /// Sends a player's input to `actor`, and has the player's view follow it. Whoever controlled
    /// it loses it, and the player's last actor has its input released.
    pub fn control(&mut self, player: PlayerId, actor: Option<ActorId>) {
        let Some(entry) = self.players.get_mut(&player) else { return };
        let actor = actor.filter(|&actor| self.world.contains(actor));
        if let Some(left) = std::mem::replace(&mut entry.actor, actor) {
            self.player_of.remove(&left);
            let mut input = self.input(left);
            input.release();
            self.set_input(left, input);
        }
        self.reassigned.push(player);
        if let Some(ousted) = actor.and_then(|actor| self.player_of.insert(actor, player)) {
            self.players.entry(ousted).and_modify(|ousted| ousted.actor = None);
            self.reassigned.push(ousted);
        }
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
        let message_type = self.rules.message_type::<M>();
        let near = self.rules.position(&self.world, actor).ok_or(SendError::Nowhere)?;
        let mut writer = BitWriter::new();
        message.encode(&mut writer);
        if writer.bit_len() > MAX_MESSAGE_BYTES * 8 {
            return Err(SendError::TooLarge);
        }
        if self.outbox.len() == MAX_MESSAGES_PER_FRAME {
            return Err(SendError::TooMany);
        }
        let except = self.player_of(actor).filter(|_| owner == Owner::Excluded);
        self.outbox.push(Outgoing {
            near,
            extent,
            except,
            message_type,
            bytes: writer.into_bytes(),
        });
        Ok(())
    }

    pub(super) fn add_player(&mut self, name: String) -> PlayerId {
        self.last_player += 1;
        let player = PlayerId(self.last_player);
        self.players.insert(player, Player { name, actor: None });
        player
    }

    pub(super) fn has_player(&self, player: PlayerId) -> bool {
        self.players.contains_key(&player)
    }

    pub(super) fn remove_player(&mut self, player: PlayerId) {
        if let Some(actor) = self.players.remove(&player).and_then(|player| player.actor) {
            self.player_of.remove(&actor);
            self.destroy(actor);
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
