//! The world as a game reads it to draw it, with what the client knows of its own player.

use std::{fmt, ops::Deref};

use crate::{
    client::{controlled::Controlled, replica::Replica},
    grid::Space,
    ids::PlayerId,
    input::Input,
    math::Point,
    world::{ActorId, World},
};

/// The world to draw: predicted to the present and smoothed. It derefs to a [`World`].
///
/// Floats, points and angles are blended between ticks, and an error fades out of them within half a second.
/// Everything else is as the latest predicted tick has it, or for an actor that is
/// [shown late](crate::Rules::shown_late) as its moment has it. An actor keeps its handle while it stays in view.
///
/// An [attached](World::attach) actor's position is in its parent's frame, so draw it where [`locate`](World::locate) says.
#[derive(Clone, Copy)]
pub struct View<'a> {
    world: &'a World,
    controlled: Controlled<ActorId>,
    player: Option<PlayerId>,
    tick: u64,
    seed: u64,
    resets: u32,
    space: Option<Space>,
}

/// Whose view it is, and of which world.
pub(crate) struct Vantage {
    pub(crate) controlled: Controlled<ActorId>,
    pub(crate) player: Option<PlayerId>,
    pub(crate) seed: u64,
    pub(crate) resets: u32,
}

impl<'a> View<'a> {
    pub(in crate::client) fn new<I: Input>(
        world: &'a World,
        tick: u64,
        replica: &Replica<I>,
        space: Option<Space>,
    ) -> Self {
        let standing = replica.standing();
        let vantage = Vantage {
            controlled: replica.controlled(),
            player: standing.player,
            seed: replica.seed(),
            resets: standing.resets,
        };
        Self::from_vantage(world, tick, vantage, space)
    }

    pub(crate) fn from_vantage(
        world: &'a World,
        tick: u64,
        Vantage { controlled, player, seed, resets }: Vantage,
        space: Option<Space>,
    ) -> Self {
        Self { world, controlled, player, tick, seed, resets, space }
    }
}

impl View<'_> {
    /// The actor that this client controls, in its first local seat.
    pub fn me(&self) -> Option<ActorId> {
        self.seat(0)
    }

    /// The actor that this client controls in one of the rules' [local seats](crate::Rules::local_seats).
    pub fn seat(&self, seat: usize) -> Option<ActorId> {
        *self.controlled.0.get(seat)?
    }

    /// This client's player, once it has joined. Until then the world is empty.
    pub fn player(&self) -> Option<PlayerId> {
        self.player
    }

    /// The tick that is shown.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The world's seed, once the client has joined.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// How often the server has [reset](crate::Referee::reset) the world.
    pub fn resets(&self) -> u32 {
        self.resets
    }

    /// The rules' grid, if they have one.
    pub fn space(&self) -> Option<Space> {
        self.space
    }

    /// The shortest way from one point to another, across an edge if the world wraps.
    /// Draw with offsets from the camera, and the picture is steady however far out it is.
    pub fn offset(&self, from: Point, to: Point) -> [f32; 2] {
        self.space.map_or(to - from, |space| space.offset(from, to))
    }
}

impl Deref for View<'_> {
    type Target = World;

    fn deref(&self) -> &World {
        self.world
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View")
            .field("tick", &self.tick)
            .field("me", &self.me())
            .finish_non_exhaustive()
    }
}
