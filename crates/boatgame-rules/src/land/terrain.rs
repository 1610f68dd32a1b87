//! Finds the islands near any point of an endless sea, from the world's seed and its generator alone.

use wakeline::{
    Point, Random, World,
    grid::{Cell, Space},
};

use crate::land::{
    generator::Generator,
    island::{Island, Shape},
    lobed::Lobed,
    memo::Memo,
    noise::random_in,
    round::Round,
    scatter::{self, Scatter},
};

/// With the first generator each square of this size holds at most one island, well inside it.
const ROUND_REGION_SIZE: f32 = 320.0;
const ROUND_CHANCE: f32 = 0.6;
/// The islands that come within `NEARBY` metres of each square of this size are remembered together.
const PATCH_SIZE: f32 = 128.0;
const NEARBY: f32 = 70.0;

thread_local! {
    /// By region.
    static ISLANDS: Memo<Option<Island>, 64> = Memo::new();
    static PATCHES: Memo<Vec<Island>, 64> = Memo::new();
}

/// The endless archipelago that a seed grows, before anyone digs. It is worked out where it is needed, and costs no bytes.
#[derive(Clone, Copy, Debug)]
pub struct Terrain {
    seed: u64,
    generator: Generator,
}

impl Terrain {
    /// The archipelago that a generator grows from `seed`.
    pub fn new(seed: u64, generator: Generator) -> Self {
        Self { seed, generator }
    }

    /// That of a world which has `seed`.
    pub fn of(world: &World, seed: u64) -> Self {
        Self::new(seed, *world.global())
    }

    /// What grows it.
    pub fn generator(&self) -> Generator {
        self.generator
    }

    /// The island whose land or shallows may reach `point`.
    pub fn island_at(&self, point: Point) -> Option<Island> {
        self.island_by(point, 0.0)
    }

    /// The nearest island whose reach comes within `margin` of `point`, which is at most `NEARBY`.
    pub(crate) fn island_by(&self, point: Point, margin: f32) -> Option<Island> {
        self.with_nearby(point, |islands| {
            let gaps = islands.iter().map(|it| (it.centre().distance(point) - it.reach(), it));
            let nearest = gaps.filter(|(gap, _)| *gap < margin).min_by(|a, b| a.0.total_cmp(&b.0));
            nearest.map(|(_, island)| island.clone())
        })
    }

    /// One that passes a test, of the islands whose reach comes within `NEARBY` of `point`, and perhaps a few more.
    pub(crate) fn find_nearby(
        &self,
        point: Point,
        test: impl Fn(&Island) -> bool,
    ) -> Option<Island> {
        self.with_nearby(point, |islands| islands.iter().find(|island| test(island)).cloned())
    }

    /// The islands whose centres are within `distance` of `point`.
    pub fn islands_near(
        &self,
        point: Point,
        distance: f32,
    ) -> impl Iterator<Item = Island> + use<> {
        let terrain = *self;
        self.regions_near(point, distance)
            .filter_map(move |region| terrain.island_in(region))
            .filter(move |island| island.centre().distance(point) <= distance)
    }

    /// The islands whose land or shallows come within `distance` of `point`.
    pub fn islands_reaching(
        &self,
        point: Point,
        distance: f32,
    ) -> impl Iterator<Item = Island> + use<> {
        self.islands_near(point, distance + scatter::LONGEST_REACH)
            .filter(move |island| island.centre().distance(point) - island.reach() < distance)
    }

    /// The island whose centre is nearest.
    pub fn nearest_island(&self, point: Point) -> Island {
        self.nearest_islands(point, 1).swap_remove(0)
    }

    /// So many islands, from the one whose centre is nearest.
    pub fn nearest_islands(&self, point: Point, count: usize) -> Vec<Island> {
        let mut distance = 320.0;
        loop {
            let mut islands: Vec<_> = self.islands_near(point, distance).collect();
            if islands.len() >= count {
                let away = |island: &Island| island.centre().distance(point);
                islands.sort_by(|a, b| away(a).total_cmp(&away(b)));
                islands.truncate(count);
                return islands;
            }
            distance *= 1.5;
        }
    }

    /// The island of a region, if it has one.
    pub fn island_in(&self, region: Cell) -> Option<Island> {
        let grow = || match self.generator {
            Generator::First => self.grow_round(region),
            Generator::Second => self.grow_lobed(region),
        };
        ISLANDS.with(|it| it.read((self.key(), [region.x, region.y]), grow, Option::clone))
    }

    fn with_nearby<R>(&self, point: Point, read: impl FnOnce(&[Island]) -> R) -> R {
        let patches = Space::new(PATCH_SIZE);
        let patch = patches.cell_of(point);
        let work_out = || {
            let (middle, distance) = (patches.centre(patch), 0.71 * PATCH_SIZE + NEARBY);
            let is_near = |centre: Point, reach: f32| centre.distance(middle) - reach < distance;
            let scatter = Scatter::new(self.seed);
            // Most sites are ruled out before anything is grown on them.
            let may_be_near = |&region: &Cell| {
                let site = scatter.site(region);
                self.generator == Generator::First || is_near(site.centre, site.reach)
            };
            let regions = self.regions_near(middle, distance + scatter::LONGEST_REACH);
            let islands = regions.filter(may_be_near).filter_map(|region| self.island_in(region));
            islands.filter(|island| is_near(island.centre(), island.reach())).collect()
        };
        PATCHES.with(|it| it.read((self.key(), [patch.x, patch.y]), work_out, |it| read(it)))
    }

    fn regions_near(&self, point: Point, distance: f32) -> impl Iterator<Item = Cell> + use<> {
        let size = match self.generator {
            Generator::First => ROUND_REGION_SIZE,
            Generator::Second => scatter::REGION_SIZE,
        };
        let regions = Space::new(size);
        regions.neighbourhood(regions.cell_of(point), (distance / size).ceil() as u32)
    }

    /// Tells it from every other terrain.
    fn key(&self) -> u64 {
        Random::new(self.seed).bits() ^ self.generator as u64
    }

    fn grow_round(&self, region: Cell) -> Option<Island> {
        let mut random =
            random_in(region, &Random::new(self.seed).keyed(u64::from_le_bytes(*b"terrain1")));
        let is_certain = region.x % 2 == 0 && region.y % 2 == 0;
        (random.chance(ROUND_CHANCE) || is_certain).then(|| {
            let round = Round::grow(&mut random);
            let identity = random.clone().bits();
            let slack = ROUND_REGION_SIZE / 2.0 - round.reach() - 4.0;
            let centre = Space::new(ROUND_REGION_SIZE).centre(region)
                + [random.between(-slack..slack), random.between(-slack..slack)];
            Island::new(region, centre, round.reach(), Shape::Round(round), identity)
        })
    }

    fn grow_lobed(&self, region: Cell) -> Option<Island> {
        let scatter = Scatter::new(self.seed);
        let mut site = Some(scatter.site(region)).filter(|site| scatter.is_kept(site))?;
        let axis = scatter.axis(&mut site);
        let lobed = Lobed::grow(site.form, site.reach, axis, &mut site.random);
        Some(Island::new(region, site.centre, site.reach, Shape::Lobed(lobed), site.random.bits()))
    }
}
