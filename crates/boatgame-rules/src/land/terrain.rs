//! Finds the islands near any point of an endless sea, from the world's seed alone.

use wakeline::{
    Point, Random,
    grid::{Cell, Space},
};

use crate::land::island::Island;

/// Each square of this size holds at most one island, well inside it, so the sea is all one.
const REGION_SIZE: f32 = 320.0;
const ISLAND_CHANCE: f32 = 0.6;

/// The endless archipelago that a seed grows, before anyone digs. It is worked out where it is needed, and costs no bytes.
#[derive(Clone, Debug)]
pub struct Terrain {
    random: Random,
    regions: Space,
}

impl Terrain {
    /// It rises whenever a seed grows other islands.
    pub const VERSION: u32 = 1;

    /// The archipelago of `seed`.
    pub fn new(seed: u64) -> Self {
        Self {
            random: Random::new(seed).keyed(u64::from_le_bytes(*b"terrain1")),
            regions: Space::new(REGION_SIZE),
        }
    }

    /// The island whose land or shallows may reach `point`.
    pub fn island_at(&self, point: Point) -> Option<Island> {
        self.island_by(point, 0.0)
    }

    /// The island that comes within `margin` of `point`, if the point is in its region.
    pub(crate) fn island_by(&self, point: Point, margin: f32) -> Option<Island> {
        self.island_in(self.regions.cell_of(point))
            .filter(|island| island.centre().distance(point) < island.reach() + margin)
    }

    /// The islands whose centres are within `distance` of `point`.
    pub fn islands_near(&self, point: Point, distance: f32) -> impl Iterator<Item = Island> {
        let regions = self
            .regions
            .neighbourhood(self.regions.cell_of(point), (distance / REGION_SIZE).ceil() as u32);
        regions
            .filter_map(|region| self.island_in(region))
            .filter(move |island| island.centre().distance(point) <= distance)
    }

    /// The island whose centre is nearest.
    pub fn nearest_island(&self, point: Point) -> Island {
        let distance = |island: &Island| island.centre().distance(point);
        let nearest = self
            .islands_near(point, 3.0 * REGION_SIZE)
            .min_by(|a, b| distance(a).total_cmp(&distance(b)));
        nearest.expect("every other region of every other row has an island")
    }

    /// The island of a region, if it has one.
    pub fn island_in(&self, region: Cell) -> Option<Island> {
        let mut random =
            self.random.keyed(u64::from(region.x as u32) << 32 | u64::from(region.y as u32));
        let is_certain = region.x % 2 == 0 && region.y % 2 == 0;
        (random.chance(ISLAND_CHANCE) || is_certain)
            .then(|| Island::grow(self.regions, region, random))
    }
}
