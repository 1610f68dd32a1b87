//! Finds actors by place, among those that have height, are in instances or ride. Each instance is filed by itself,
//! and an attached actor at its place in the world, so it is filed again whenever one of its parents moves.

use std::{any::TypeId, collections::hash_map::Entry, mem};

use rustc_hash::FxHashMap;

use super::{
    buckets::Buckets,
    finder::{MAX_CHANGES_BEHIND, Pair, index_cells, resized},
    places::Places,
};
use crate::{
    grid::Space,
    ids::Instance,
    math::Point3,
    world::{
        ActorId, World,
        column::Reader,
        location::{Location, Placement},
        locator::Locator,
        positioned::Positioned,
    },
};

/// An index that nobody has searched for this long is dropped, because a search of any other keeps it up to date.
const MAX_IDLE_PHASES: u32 = 1024;

type Spot = (Option<Instance>, Point3);

/// Where every element of one type is.
struct Index {
    of: &'static dyn Positioned,
    cells: Space,
    /// None is empty.
    instances: FxHashMap<Option<Instance>, Places>,
    filed: FxHashMap<ActorId, Spot>,
    /// How many phases have begun since it was last searched.
    idle_phases: u32,
}

impl Index {
    fn refile(&mut self, world: &World, locator: &Locator, actor: ActorId) {
        let spot = spot_of(self.of, world, locator, actor);
        let before = match spot {
            Some(spot) => self.filed.insert(actor, spot),
            None => self.filed.remove(&actor),
        };
        if let Some((left, _)) = before.filter(|it| Some(it.0) != spot.map(|spot| spot.0))
            && let Entry::Occupied(mut places) = self.instances.entry(left)
        {
            places.get_mut().remove(actor);
            if places.get().actors().len() == 0 {
                places.remove();
            }
        }
        if let Some((instance, at)) = spot.filter(|_| spot != before) {
            let places = self.instances.entry(instance).or_insert_with(|| Places::new(self.cells));
            places.file(actor, at.flat());
        }
    }

    fn each_within(
        &self,
        locator: &Locator,
        (instance, at): Spot,
        distance: f32,
        mut found: impl FnMut(ActorId, Point3),
    ) {
        let Some(places) = self.instances.get(&instance) else { return };
        places.each_within(at.flat(), distance, |actor| {
            let (_, there) = self.filed[&actor];
            if locator.is_within(at, there, distance) {
                found(actor, there);
            }
        });
    }
}

#[derive(Default)]
pub(super) struct DeepFinder {
    indexes: Vec<Index>,
    /// The types of element that any of the indexes depends on.
    sources: Vec<TypeId>,
    /// The actors that may have moved since the indexes were last read, beside the ones that are awake.
    changed: Vec<ActorId>,
    /// Those that were written to in this phase. They are filed again in the next, because a write may yet be rounded
    /// or undone.
    written: Vec<ActorId>,
    is_stale: bool,
    buckets: Buckets<usize>,
}

impl DeepFinder {
    /// Indexes that nobody reads are dropped.
    pub(super) fn note(&mut self, actor: ActorId) {
        let Some(largest) = self.indexes.iter().map(|index| index.filed.len()).max() else {
            return;
        };
        self.changed.push(actor);
        if self.changed.len() > largest + MAX_CHANGES_BEHIND {
            *self = Self::default();
        }
    }

    pub(super) fn begin_phase(&mut self) {
        self.is_stale = true;
        self.changed.append(&mut self.written);
        self.indexes.retain_mut(|index| {
            index.idle_phases += 1;
            index.idle_phases <= MAX_IDLE_PHASES
        });
    }

    /// With `is_flat`, heights are left out. It may give actors that were destroyed in this phase.
    pub(super) fn near(
        &mut self,
        of: &'static dyn Positioned,
        (world, locator): (&mut World, &Locator),
        Location { at, instance, .. }: Location,
        (distance, is_flat): (f32, bool),
    ) -> Vec<ActorId> {
        let index = self.index(of, world, locator, distance);
        let (index, mut actors) = (&self.indexes[index], Vec::new());
        if !is_flat {
            index.each_within(locator, (instance, at), distance, |actor, _| actors.push(actor));
        } else if let Some(places) = index.instances.get(&instance) {
            places.each_within(at.flat(), distance, |actor| actors.push(actor));
        }
        actors
    }

    pub(super) fn pairs(
        &mut self,
        of: &'static dyn Positioned,
        (world, locator): (&mut World, &Locator),
        distance: f32,
    ) -> Vec<Pair> {
        let column = world.any_column(of.element());
        let moving = column.awake().unwrap_or(column.actors()).to_vec();
        let has_resting = moving.len() < column.actors().len();
        let index = has_resting.then(|| self.index(of, world, locator, distance));

        let located = |actor| Some((spot_of(of, world, locator, actor)?, actor));
        let mut movers: Vec<_> = moving.iter().copied().filter_map(located).collect();
        movers.sort_unstable_by_key(|&((instance, _), _)| instance);
        let mut pairs = Vec::new();
        let mut add = |one: (ActorId, Point3), other: (ActorId, Point3)| {
            let is_older = world.net_id(one.0) < world.net_id(other.0);
            let (a, b) = if is_older { (one, other) } else { (other, one) };
            let [x, y, rise] = locator.offset3(a.1, b.1);
            pairs.push(Pair { a: a.0, b: b.0, offset: [x, y], rise });
        };
        let cells = resized(locator.space(), distance * 6.0);
        for together in movers.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
            self.buckets.clear_for(together.len());
            for (row, &((_, at), actor)) in together.iter().enumerate() {
                self.buckets.add(cells, row, at.flat(), distance, |row, _| {
                    let ((_, there), other) = together[row];
                    if locator.is_within(at, there, distance) {
                        add((actor, at), (other, there));
                    }
                });
            }
        }
        if let Some(index) = index.map(|index| &self.indexes[index]) {
            let mut moving = moving;
            moving.sort_unstable();
            for &(spot, actor) in &movers {
                index.each_within(locator, spot, distance, |other, there| {
                    if world.contains(other) && moving.binary_search(&other).is_err() {
                        add((actor, spot.1), (other, there));
                    }
                });
            }
        }
        pairs
    }

    /// Brings all the indexes up to date, and gives the place of one among them.
    fn index(
        &mut self,
        of: &'static dyn Positioned,
        world: &mut World,
        locator: &Locator,
        distance: f32,
    ) -> usize {
        let known = self.indexes.iter().position(|index| index.of.element() == of.element());
        if known.is_none() {
            let (instances, filed) = Default::default();
            let cells = index_cells(locator.space(), distance);
            self.indexes.push(Index { of, cells, instances, filed, idle_phases: 0 });
            // In a flat game no actor's place depends on another type.
            let shared = locator.sources().filter(|_| !locator.is_flat());
            self.sources.extend(shared.chain([of.element()]));
            self.sources.sort_unstable();
            self.sources.dedup();
        }
        self.refresh(world, locator, known.is_some());
        let index = known.unwrap_or(self.indexes.len() - 1);
        self.indexes[index].idle_phases = 0;
        index
    }

    fn refresh(&mut self, world: &mut World, locator: &Locator, mut knows_changes: bool) {
        let (mut changed, earlier) = (mem::take(&mut self.changed), self.written.len());
        for &source in &self.sources {
            let column = world.any_column(source);
            knows_changes &= column.take_written(Reader::Deep, &mut self.written);
            if self.is_stale {
                changed.extend(column.awake().unwrap_or_default());
            }
        }
        self.is_stale = false;
        if !knows_changes {
            for index in &self.indexes {
                self.written.extend(index.filed.keys());
                self.written.extend(world.any_column(index.of.element()).actors());
            }
        }
        changed.extend(&self.written[earlier..]);
        if locator.has_attaching() {
            world.index_children();
            world.add_riders(&mut changed);
        }
        changed.sort_unstable();
        changed.dedup();
        for index in &mut self.indexes {
            for &actor in &changed {
                index.refile(world, locator, actor);
            }
        }
        changed.clear();
        self.changed = changed;
    }
}

fn spot_of(of: &dyn Positioned, world: &World, locator: &Locator, actor: ActorId) -> Option<Spot> {
    let at = of.position3(world, actor)?;
    // Attaching rewrites no position that is server-only.
    let is_in_frame = |_: &_| locator.sources().any(|source| source == of.element());
    let Some(parent) = world.parent_id(actor).filter(is_in_frame) else {
        return Some((locator.instance(world, actor), at));
    };
    let placement = Placement { parent: Some(parent), at: Some(at), ..Placement::default() };
    let location = locator.compose(world, placement, |it| locator.placement(world, it))?;
    Some((location.instance, location.at))
}
