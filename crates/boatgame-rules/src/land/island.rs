//! Grows one island from random numbers, as a density field that is positive inside the ground. Coordinates are
//! metres from the island's centre, with z up from sea level, so floats are as exact on a far island as on a near one.

use std::{cell::RefCell, f32::consts::TAU};

use fastnoise_lite::{FastNoiseLite, FractalType};
use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;
use wakeline::{
    Point, Random,
    grid::{Cell, Space},
    math,
};

use crate::land::{clearance::DRAUGHT, dock::Dock, names};

/// Densities stop this far from zero, so that deep rock digs as fast as the surface does.
pub(crate) const DENSEST: f32 = 2.0;

/// The coast is a circle plus waves that go round it 2, 3, 4 … times, each at most this share of the radius along each axis.
const COAST_WAVES: [f32; 8] = [0.16, 0.075, 0.035, 0.022, 0.012, 0.008, 0.005, 0.004];
/// How far they can take it from the circle in all, as a share of the radius.
const RAGGEDNESS: f32 = 0.455;
/// How far out from the coast the sea floor can be seen, and how it falls.
const SHELF_WIDTH: f32 = 34.0;
const SHELF_SLOPE: f32 = 0.25;
const BEACH_WIDTH: f32 = 12.0;
const BEACH_SLOPE: f32 = 0.13;
const CLIFF_HEIGHT: f32 = 9.0;
/// How far rock bulges from the smooth hill, which is what makes overhangs.
const CRAG_DEPTH: f32 = 3.5;

/// A sea arch is a ring that stands on edge: how far offshore its middle is, its radius, and its rock's.
const ARCH_OFFSHORE: f32 = 12.0;
const ARCH_RADIUS: f32 = 12.0;
const ARCH_THICKNESS: f32 = 3.6;
const ARCH_ROUGHNESS: f32 = 1.2;
const ARCH_BULK: f32 = ARCH_THICKNESS + ARCH_ROUGHNESS;

/// Columns are remembered for a square of this many metres, which covers an island's land.
const MEMO_WIDTH: usize = 256;

/// An island's identity and a place on it, with the height there.
type Memo = (u64, [i32; 2], f32);

/// The width of the squares for which the highest ground is remembered, in metres, and how many of them are.
pub(crate) const TILE_WIDTH: i32 = 8;
const MAX_TILES: usize = 1 << 14;

thread_local! {
    /// By an island's identity, and a tile of it.
    static CEILINGS: RefCell<FxHashMap<(u64, [i32; 2]), f32>> = RefCell::default();
    /// Working columns out was two fifths of a tick. This changes no result, so worlds can share it.
    static HEIGHTS: RefCell<Vec<Option<Memo>>> = RefCell::new(vec![None; MEMO_WIDTH * MEMO_WIDTH]);
}

/// An island with one dock.
#[derive(Clone, Debug)]
pub struct Island {
    region: Cell,
    centre: Point,
    radius: f32,
    peak: f32,
    /// A signed byte for each axis of each of the coast's waves.
    shape: [u8; 16],
    dock_way: Vec2,
    arch_way: Option<Vec2>,
    noise_seed: i32,
    /// Differs between any two islands, whatever their worlds.
    identity: u64,
}

/// An island's field along one vertical line.
#[derive(Clone, Copy, Debug, Default)]
pub struct Column {
    at: Vec2,
    height: f32,
    cragginess: f32,
    /// Where it is along the arch and across it, if it is near one.
    by_arch: Option<Vec2>,
    noise_seed: i32,
}

impl Column {
    /// Positive in the ground, and roughly in metres. Beyond `exact_within` of zero only its sign is exact.
    pub fn density(&self, z: f32, exact_within: f32) -> f32 {
        let crags = || noise(self.noise_seed, 3, 0.06, 1).get_noise_3d(self.at.x, self.at.y, z);
        let rough = |depth: f32, roughness: f32| {
            if roughness == 0.0 || depth.abs() > exact_within + roughness {
                depth
            } else {
                depth + roughness * crags()
            }
        };
        let hill = rough(self.height - z, self.cragginess);
        self.by_arch.map_or(hill, |Vec2 { x, y }| {
            let from_ring = Vec2::new(Vec2::new(x, z).length() - ARCH_RADIUS, y).length();
            hill.max(rough(ARCH_THICKNESS - from_ring, ARCH_ROUGHNESS))
        })
    }

    /// The heights between which its surface lies.
    pub fn heights(&self) -> [f32; 2] {
        let arch_top = self.by_arch.map_or(f32::MIN, |_| ARCH_RADIUS + ARCH_BULK);
        [self.height - self.cragginess, (self.height + self.cragginess).max(arch_top)]
    }

    /// The height of the smooth hill, without crags or an arch.
    pub fn hill(&self) -> f32 {
        self.height
    }
}

impl Island {
    pub(crate) fn grow(regions: Space, region: Cell, mut random: Random) -> Self {
        let radius = random.between(36.0..83.0);
        let peak = radius * random.between(0.12..0.55);
        let dock_way = Vec2::from(math::direction(random.between(0.0..TAU)));
        let arch_way = (dock_way.perp() * random.between(-1.5..1.5) - dock_way).normalize();
        let mut island = Self {
            region,
            centre: regions.centre(region),
            radius,
            peak,
            shape: (u128::from(random.bits()) << 64 | u128::from(random.bits())).to_le_bytes(),
            dock_way,
            arch_way: random.chance(0.5).then_some(arch_way),
            noise_seed: (random.bits() >> 40) as i32,
            identity: random.clone().bits(),
        };
        let slack = regions.cell_size() / 2.0 - island.reach() - 4.0;
        island.centre += [random.between(-slack..slack), random.between(-slack..slack)];
        island
    }

    /// The square of the sea that it has to itself. Contracts name it by this.
    pub fn region(&self) -> Cell {
        self.region
    }

    /// Its dock's name. No two within 2 km have the same.
    pub fn name(&self) -> String {
        names::of_dock(self.region, self.identity)
    }

    /// Random numbers that are the same for this island and key on every machine.
    pub fn random(&self, key: u64) -> Random {
        Random::new(self.identity).keyed(key)
    }

    /// Where boats moor to load and deliver.
    pub fn mooring(&self) -> Point {
        self.centre + self.dock().along(Dock::LENGTH + 8.0)
    }

    /// Its middle, which also tells it from every other island.
    pub fn centre(&self) -> Point {
        self.centre
    }

    /// How far from the centre its land and shallows may go.
    pub fn reach(&self) -> f32 {
        self.radius * (1.0 + RAGGEDNESS) + SHELF_WIDTH
    }

    /// A point in the island's coordinates.
    pub fn local(&self, point: Point) -> Vec2 {
        (point - self.centre).into()
    }

    /// Its dock. Each line out from the centre meets the coast once, so the dock always faces open sea.
    pub fn dock(&self) -> Dock {
        Dock { root: self.dock_way * self.coast(self.dock_way), outward: self.dock_way }
    }

    /// The untouched field above and below one place.
    pub fn column(&self, at: Vec2) -> Column {
        self.column_of(at, self.height(at))
    }

    /// The same, at whole metres from the world's origin.
    pub fn lattice_column(&self, place: [i32; 2]) -> Column {
        let at = self.local(Point::new(place[0].into(), place[1].into()));
        let [x, y] = place.map(|metres| metres as usize % MEMO_WIDTH);
        let height = HEIGHTS.with_borrow_mut(|heights| {
            let memo = &mut heights[y * MEMO_WIDTH + x];
            let known =
                memo.filter(|&(island, known, _)| (island, known) == (self.identity, place));
            memo.insert(known.unwrap_or_else(|| (self.identity, place, self.height(at)))).2
        });
        self.column_of(at, height)
    }

    /// No untouched sample of a tile is solid above this. Tiles count from the world's origin.
    pub(crate) fn ceiling(&self, tile: [i32; 2]) -> f32 {
        let work_out = || {
            let [xs, ys] = tile.map(|tile| tile * TILE_WIDTH..(tile + 1) * TILE_WIDTH);
            let places = ys.flat_map(|y| xs.clone().map(move |x| [x, y]));
            places.map(|place| self.lattice_column(place).heights()[1]).fold(f32::MIN, f32::max)
        };
        CEILINGS.with_borrow_mut(|ceilings| {
            if ceilings.len() > MAX_TILES {
                ceilings.clear();
            }
            *ceilings.entry((self.identity, tile)).or_insert_with(work_out)
        })
    }

    fn column_of(&self, at: Vec2, height: f32) -> Column {
        Column {
            at,
            height,
            cragginess: CRAG_DEPTH * smoothstep(2.0, 9.0, height),
            by_arch: self.by_arch(at, DENSEST),
            noise_seed: self.noise_seed,
        }
    }

    /// Whether a point was in the ground before anyone dug.
    pub fn is_solid(&self, at: Vec3) -> bool {
        self.column(at.truncate()).density(at.z, 0.0) > 0.0
    }

    /// Whether untouched ground or the dock is in a keel's way.
    pub(crate) fn blocks(&self, at: Vec2) -> bool {
        let is_arch = || self.by_arch(at, 0.0).is_some() && self.is_solid(at.extend(-DRAUGHT));
        let is_dock = || at.perp_dot(self.dock_way).abs() < Dock::WIDTH && self.dock().covers(at);
        self.offshore(at) * SHELF_SLOPE < DRAUGHT || is_dock() || is_arch()
    }

    /// A quick test that is true wherever anything within `radius` of `at` may block a keel.
    pub(crate) fn may_block_near(&self, at: Vec2, radius: f32) -> bool {
        // Distance offshore is measured from the centre, which a slanting coast makes an overestimate.
        let offshore = self.offshore(at);
        let margin = 6.0 * radius;
        let is_abreast_of_dock = || at.perp_dot(self.dock_way).abs() < Dock::WIDTH + radius;
        offshore < margin
            || (offshore < Dock::LENGTH + margin && is_abreast_of_dock())
            || self.by_arch(at, radius).is_some()
    }

    /// How far out to sea a place is, along the line from the centre. On land it is negative.
    pub fn offshore(&self, at: Vec2) -> f32 {
        at.length() - self.coast(at.normalize_or(Vec2::X))
    }

    /// How far the shore is from the centre, along a unit vector.
    pub fn coast(&self, outward: Vec2) -> f32 {
        let mut turn = outward;
        let mut share = 1.0;
        for (size, axes) in COAST_WAVES.into_iter().zip(self.shape.as_chunks::<2>().0) {
            turn = turn.rotate(outward);
            share += size / 128.0 * turn.dot(axes.map(|axis| f32::from(axis as i8)).into());
        }
        self.radius * share
    }

    fn by_arch(&self, at: Vec2, margin: f32) -> Option<Vec2> {
        let way = self.arch_way.filter(|way| way.perp_dot(at).abs() < ARCH_BULK + margin)?;
        let along = way.dot(at) - self.coast(way) - ARCH_OFFSHORE;
        (along.abs() < ARCH_RADIUS + ARCH_BULK + margin).then(|| Vec2::new(along, way.perp_dot(at)))
    }

    fn height(&self, at: Vec2) -> f32 {
        let inland = -self.offshore(at);
        if inland <= 0.0 {
            return inland * SHELF_SLOPE;
        }
        let clear_of_dock = smoothstep(14.0, 40.0, at.distance(self.dock().root));
        let steepness =
            smoothstep(0.05, 0.45, noise(self.noise_seed, 1, 0.009, 1).get_noise_2d(at.x, at.y));
        let cliff = CLIFF_HEIGHT * steepness * smoothstep(0.0, 6.0, inland);
        let hills = self.peak
            * (0.62 + 0.38 * noise(self.noise_seed, 2, 0.012, 2).get_noise_2d(at.x, at.y));
        inland.min(BEACH_WIDTH) * BEACH_SLOPE
            + cliff * clear_of_dock
            + hills * smoothstep(9.0, 0.6 * self.radius + 9.0, inland)
    }
}

fn noise(seed: i32, layer: i32, frequency: f32, octaves: i32) -> FastNoiseLite {
    let mut noise = FastNoiseLite::with_seed(seed + 16 * layer);
    noise.set_frequency(Some(frequency));
    if octaves > 1 {
        noise.set_fractal_type(Some(FractalType::FBm));
        noise.set_fractal_octaves(Some(octaves));
    }
    noise
}

fn smoothstep(low: f32, high: f32, value: f32) -> f32 {
    let part = ((value - low) / (high - low)).clamp(0.0, 1.0);
    part * part * (3.0 - 2.0 * part)
}
