//! Finds actors by place, in memory that lasts from tick to tick. Actors at rest cost it nothing.

use std::{any::TypeId, marker::PhantomData};

use super::{buckets::Buckets, deep_finder::DeepFinder, flat_types::FlatTypes, places::Places};
use crate::{
    grid::Space,
    ids::NetId,
    math::Point,
    wire::Wire,
    world::{
        ActorId, Element, World,
        column::Reader,
        location::Location,
        locator::Locator,
        positioned::{PositionOf, Positioned},
    },
};

/// An index's cells are about as wide as its first search reaches, within these limits in metres.
const INDEX_CELL_SIZES: (f32, f32) = (8.0, 64.0);
/// An index that nobody has read is dropped once it is this many changes behind, plus its size.
pub(super) const MAX_CHANGES_BEHIND: usize = 1024;

/// Two actors that are near each other. `a` is the older.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pair {
    /// The actor with the lower network id.
    pub a: ActorId,
    /// The actor with the higher network id.
    pub b: ActorId,
    /// The shortest way from `a` to `b`, in metres.
    pub offset: [f32; 2],
    /// How far `b` is above `a`, in metres.
    pub rise: f32,
}

/// Where every element of one type is.
struct Index {
    of: TypeId,
    places: Places,
    /// The actors that may have moved, beside the ones that are awake. One that was written to stays until the next
    /// phase, because the write may yet be rounded or undone.
    changed: Vec<ActorId>,
    is_stale: bool,
    /// How many of `changed` it has filed in this phase.
    seen: usize,
}

impl Index {
    fn refresh<T: Element + Wire>(&mut self, world: &mut World) {
        let Some(column) = world.column_mut::<T>() else { return };
        let earlier = self.changed.len();
        if !column.take_written(Reader::Flat, &mut self.changed) {
            self.changed
                .extend(self.places.actors().chain(column.elements.actors().iter().copied()));
        }
        let mut refile = |actor: ActorId| match column.elements.get(actor).and_then(T::position) {
            Some(at) => self.places.file(actor, at),
            None => self.places.remove(actor),
        };
        for &actor in &self.changed[self.seen..] {
            refile(actor);
        }
        if std::mem::take(&mut self.is_stale) {
            for &actor in column.awake.iter().flat_map(|awake| awake.actors()) {
                refile(actor);
            }
            self.changed.drain(..earlier);
        }
        self.seen = self.changed.len();
    }
}

#[derive(Default)]
pub(crate) struct Finder {
    movers: Buckets<ActorId>,
    /// It stands in for all the rest, for a type that is not flat.
    deep: Option<Box<DeepFinder>>,
    flat_types: FlatTypes,
    indexes: Vec<Index>,
    /// How many pairs the last search found, so that the next list seldom has to grow.
    last_pairs: usize,
}

impl Finder {
    /// Notes that an actor came, went, was edited or stopped moving.
    pub(crate) fn note(&mut self, actor: ActorId) {
        if let Some(deep) = &mut self.deep {
            deep.note(actor);
        }
        self.indexes.retain_mut(|index| {
            index.changed.push(actor);
            index.changed.len() <= index.places.actors().len() + MAX_CHANGES_BEHIND
        });
    }

    pub(crate) fn begin_phase(&mut self) {
        if let Some(deep) = &mut self.deep {
            deep.begin_phase();
        }
        self.flat_types.begin_phase();
        for index in &mut self.indexes {
            index.is_stale = true;
            index.seen = 0;
        }
    }

    /// With `is_flat`, heights are left out.
    pub(super) fn near<T: Element + Wire>(
        &mut self,
        world: &mut World,
        locator: &Locator,
        centre: Location,
        (distance, is_flat): (f32, bool),
    ) -> Vec<ActorId> {
        let mut actors = Vec::new();
        if let Some(of) = self.deep_type::<T>(world, locator) {
            actors = self.deep.get_or_insert_default().near(
                of,
                (world, locator),
                centre,
                (distance, is_flat),
            );
        } else if centre.instance.is_none() {
            let places = &self.index::<T>(world, locator.space(), distance).places;
            places.each_within(centre.at.flat(), distance, |actor| actors.push(actor));
            if !is_flat {
                actors.retain(|&actor| {
                    let at = world.get::<T>(actor).and_then(T::position3);
                    at.is_some_and(|at| locator.is_within(centre.at, at, distance))
                });
            }
        }
        // An index hears of a destroyed actor only as the phase ends.
        actors.retain(|&actor| world.contains(actor));
        actors.sort_unstable_by_key(|&actor| world.net_id(actor));
        actors
    }

    pub(super) fn pairs<T: Element + Wire>(
        &mut self,
        world: &mut World,
        locator: &Locator,
        distance: f32,
    ) -> Vec<Pair> {
        let mut pairs = match self.deep_type::<T>(world, locator) {
            Some(of) => self.deep.get_or_insert_default().pairs(of, (world, locator), distance),
            None => self.flat_pairs::<T>(world, locator.space(), distance),
        };
        pairs.retain(|pair| !(world.is_asleep(pair.a) && world.is_asleep(pair.b)));
        pairs.sort_unstable_by_key(|pair| -> [Option<NetId>; 2] {
            [pair.a, pair.b].map(|it| world.net_id(it))
        });
        pairs
    }

    fn flat_pairs<T: Element + Wire>(
        &mut self,
        world: &mut World,
        space: Option<Space>,
        distance: f32,
    ) -> Vec<Pair> {
        let has_resting = world.column::<T>().is_some_and(|column| column.fewer_awake().is_some());
        let expected = 2 * self.last_pairs;
        // Wide enough that most searches stay in one cell, and narrow enough to split a crowd.
        let cells = resized(space, distance * 6.0);
        let mut movers = std::mem::take(&mut self.movers);
        let places =
            if has_resting { Some(&self.index::<T>(world, space, distance).places) } else { None };
        let column = world.column::<T>().expect("the world came from rules");
        let (all, awake) = (column.elements.actors(), column.fewer_awake());
        let resting = awake.zip(places);
        let position = |actor: ActorId| column.elements.get(actor)?.position();
        let mut pairs = Vec::with_capacity(expected);
        let mut add = |one: (ActorId, Point), other: (ActorId, Point)| {
            let is_older = world.net_id(one.0) < world.net_id(other.0);
            let (a, b) = if is_older { (one, other) } else { (other, one) };
            pairs.push(Pair { a: a.0, b: b.0, offset: cells.offset(a.1, b.1), rise: 0.0 });
        };
        let moving = awake.map_or(all, |awake| awake.actors());
        movers.clear_for(moving.len());
        for &actor in moving {
            let Some(at) = position(actor) else { continue };
            movers.add(cells, actor, at, distance, |other, there| add((actor, at), (other, there)));
            if let Some((awake, places)) = resting {
                places.each_within(at, distance, |other| {
                    if !awake.contains(other)
                        && let Some(there) = position(other)
                    {
                        add((actor, at), (other, there));
                    }
                });
            }
        }
        self.movers = movers;
        self.last_pairs = pairs.len();
        pairs
    }

    fn index<T: Element + Wire>(
        &mut self,
        world: &mut World,
        space: Option<Space>,
        distance: f32,
    ) -> &Index {
        let known = self.indexes.iter().position(|index| index.of == TypeId::of::<T>());
        let at = known.unwrap_or_else(|| {
            self.indexes.push(Index {
                of: TypeId::of::<T>(),
                places: Places::new(index_cells(space, distance)),
                changed: world.iter::<T>().map(|(actor, _)| actor).collect(),
                is_stale: true,
                seen: 0,
            });
            self.indexes.len() - 1
        });
        self.indexes[at].refresh::<T>(world);
        &self.indexes[at]
    }

    /// Gives nothing if a flat index will do for the type. Both kinds of index find the same.
    #[inline]
    fn deep_type<T: Element + Wire>(
        &mut self,
        world: &World,
        locator: &Locator,
    ) -> Option<&'static dyn Positioned> {
        const {
            assert!(
                T::HAS_POSITION,
                "to be found by place, a type needs a `#[wire(position)]` field"
            )
        };
        if !T::HAS_HEIGHT && (locator.is_flat() || self.flat_types.has::<T>(world, locator)) {
            return None;
        }
        world.column::<T>().expect("the world came from rules");
        Some(&PositionOf::<T>(PhantomData))
    }
}

pub(super) fn index_cells(space: Option<Space>, distance: f32) -> Space {
    let metres = distance.clamp(INDEX_CELL_SIZES.0, INDEX_CELL_SIZES.1) as u32;
    resized(space, metres.next_power_of_two() as f32)
}

pub(super) fn resized(space: Option<Space>, cell_size: f32) -> Space {
    space.unwrap_or(Space::new(1.0)).resized(cell_size)
}
