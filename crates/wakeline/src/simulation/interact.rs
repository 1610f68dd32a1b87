//! The second phase of a tick, in which actors affect each other.

use std::ops::Deref;

use super::{Held, Tick};
use crate::{
    ActorId, Element, Input, NetId, Point, Random, Wire, World,
    grid::{Grid, Space},
};

/// Two actors that are near each other. `a` is the older.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    /// The actor with the lower network id.
    pub a: ActorId,
    /// The actor with the higher network id.
    pub b: ActorId,
    /// The shortest way from `a` to `b`, in metres.
    pub offset: [f32; 2],
}

/// Finds pairs, in memory that lasts from tick to tick.
#[derive(Default)]
pub(crate) struct PairFinder {
    grid: Option<Grid<(Option<NetId>, ActorId)>>,
}

impl PairFinder {
    pub(super) fn find<T: Element + Wire>(
        &mut self,
        world: &World,
        space: Option<Space>,
        distance: f32,
    ) -> Vec<Pair> {
        // Wide enough that most searches stay in one cell, and narrow enough to split a crowd.
        let space = space.unwrap_or(Space::new(1.0)).resized(distance * 6.0);
        let grid = self.grid.take().filter(|grid| grid.space() == space);
        let grid = self.grid.insert(grid.unwrap_or_else(|| Grid::new(space)));
        grid.clear();
        let mut pairs = Vec::new();
        for (actor, at) in
            world.iter::<T>().filter_map(|(actor, value)| Some((actor, value.position()?)))
        {
            let this = (world.net_id(actor), actor);
            grid.within(at, distance).for_each(|other| {
                let (first, second) = (
                    (this, at).min((*other.value, other.at)),
                    (this, at).max((*other.value, other.at)),
                );
                pairs.push(Pair {
                    a: first.0.1,
                    b: second.0.1,
                    offset: space.offset(first.1, second.1),
                });
            });
            grid.insert(at, this);
        }
        pairs.sort_unstable_by_key(|pair| (world.net_id(pair.a), world.net_id(pair.b)));
        pairs
    }
}

/// The world, as collisions and the like see it. It reads as a [`World`], and can change elements.
///
/// A client runs this phase on the actors that it sees, as a guess. The server's result wins.
pub struct Interact<'a, I> {
    world: &'a mut World,
    tick: &'a Tick<'a, I>,
    finder: &'a mut PairFinder,
}

impl<I: Input> Tick<'_, I> {
    pub(crate) fn interact(&self, world: &mut World, finder: &mut PairFinder) {
        let mut phase = Interact { world, tick: self, finder };
        self.rules.interactions.iter().for_each(|interact| interact(&mut phase));
    }
}

impl<'a, I: Input> Interact<'a, I> {
    /// Each two actors whose `T` are at most `distance` apart, in the same order on every machine.
    pub fn pairs<T: Element + Wire>(&mut self, distance: f32) -> Vec<Pair> {
        self.finder.find::<T>(self.world, self.tick.rules.space, distance)
    }

    /// The shortest way from one point to another, across an edge if the world wraps.
    pub fn offset(&self, from: Point, to: Point) -> [f32; 2] {
        self.tick.rules.offset(from, to)
    }

    /// See [`World::get_mut`].
    pub fn get_mut<T: Element>(&mut self, actor: ActorId) -> Option<&mut T> {
        self.world.get_mut(actor)
    }

    /// See [`World::get_many_mut`].
    pub fn get_many_mut<T: Element, const N: usize>(
        &mut self,
        actors: [ActorId; N],
    ) -> Option<[&mut T; N]> {
        self.world.get_many_mut(actors)
    }

    /// What the actor's player or AI does in this tick.
    pub fn input(&self, actor: ActorId) -> I {
        Held::of(self.world, actor)
    }

    /// The length of a tick, in seconds.
    pub fn dt(&self) -> f32 {
        self.tick.seconds()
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
        self.tick.rules.fixed_data()
    }
}

impl<I> Deref for Interact<'_, I> {
    type Target = World;

    fn deref(&self) -> &World {
        self.world
    }
}
