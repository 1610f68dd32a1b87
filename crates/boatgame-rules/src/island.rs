//! One island's voxel field. Its coordinates are metres from its centre, with z up from sea level,
//! so floats are as exact on a far island as on a near one.

use std::{cell::RefCell, f32::consts::TAU};

use fastnoise_lite::{FastNoiseLite, FractalType};
use glam::{Vec2, Vec3};
use wakeline::{Point, Random, math};

use crate::{Boat, Dock};

/// How far the coast strays from a circle, as a share of the radius.
const RAGGEDNESS: f32 = 0.32;
/// How far out from the coast the sea floor can be seen, and how it falls.
const SHELF_WIDTH: f32 = 34.0;
const SHELF_SLOPE: f32 = 0.25;
const BEACH_WIDTH: f32 = 12.0;
const BEACH_SLOPE: f32 = 0.13;
const CLIFF_HEIGHT: f32 = 9.0;
/// How far rock bulges from the smooth hill, which is what makes overhangs.
const CRAG_DEPTH: f32 = 3.5;

/// Columns are remembered for a square of this many metres, which covers an island's land.
const MEMO_WIDTH: usize = 256;

/// An island's identity and a place on it, with the height there.
type Memo = (u64, [i32; 2], f32);

thread_local! {
    /// Working columns out was two fifths of a tick. This changes no result, so worlds can share it.
    static HEIGHTS: RefCell<Vec<Option<Memo>>> = RefCell::new(vec![None; MEMO_WIDTH * MEMO_WIDTH]);
}

/// An island with one dock.
#[derive(Clone, Debug)]
pub struct Island {
    centre: Point,
    radius: f32,
    peak: f32,
    dock_bearing: f32,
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
    noise_seed: i32,
}

impl Column {
    /// Positive in the ground, and roughly in metres. Beyond `exact_within` of zero only its sign is exact.
    pub fn density(&self, z: f32, exact_within: f32) -> f32 {
        let depth = self.height - z;
        if self.cragginess == 0.0 || depth.abs() > exact_within + self.cragginess {
            return depth;
        }
        depth
            + self.cragginess
                * noise(self.noise_seed, 3, 0.06, 1).get_noise_3d(self.at.x, self.at.y, z)
    }

    /// The heights between which its surface lies.
    pub fn heights(&self) -> [f32; 2] {
        [self.height - self.cragginess, self.height + self.cragginess]
    }
}

impl Island {
    pub(crate) fn grow(region_centre: Point, region_size: f32, mut random: Random) -> Self {
        let radius = random.between(42.0..86.0);
        let (peak, dock_bearing) = (radius * random.between(0.15..0.45), random.between(0.0..TAU));
        let mut island = Self {
            centre: region_centre,
            radius,
            peak,
            dock_bearing,
            noise_seed: (random.bits() >> 40) as i32,
            identity: random.clone().bits(),
        };
        let slack = region_size / 2.0 - island.reach() - 4.0;
        island.centre += [random.between(-slack..slack), random.between(-slack..slack)];
        island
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
        let outward = Vec2::from(math::direction(self.dock_bearing));
        Dock { root: outward * self.coast(outward), outward }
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

    fn column_of(&self, at: Vec2, height: f32) -> Column {
        Column {
            at,
            height,
            cragginess: CRAG_DEPTH * smoothstep(2.0, 9.0, height),
            noise_seed: self.noise_seed,
        }
    }

    /// Whether a point was in the ground before anyone dug.
    pub fn is_solid(&self, at: Vec3) -> bool {
        self.column(at.truncate()).density(at.z, 0.0) > 0.0
    }

    /// Whether untouched ground or the dock is in a keel's way.
    pub(crate) fn blocks(&self, at: Vec2) -> bool {
        self.is_solid(at.extend(-Boat::DRAUGHT)) || self.dock().covers(at)
    }

    /// A quick test that is true wherever anything within `radius` of `at` may block a keel.
    pub(crate) fn may_block_near(&self, at: Vec2, radius: f32) -> bool {
        // Distance offshore is measured from the centre, which a slanting coast makes an overestimate.
        let (offshore, margin) = (self.offshore(at), 6.0 * radius);
        let is_abreast_of_dock =
            || at.perp_dot(math::direction(self.dock_bearing).into()).abs() < Dock::WIDTH + radius;
        offshore < margin || (offshore < Dock::LENGTH + margin && is_abreast_of_dock())
    }

    /// How far out to sea a place is, along the line from the centre. On land it is negative.
    pub(crate) fn offshore(&self, at: Vec2) -> f32 {
        at.length() - self.coast(at.normalize_or(Vec2::X))
    }

    fn coast(&self, outward: Vec2) -> f32 {
        self.radius
            * (1.0
                + RAGGEDNESS
                    * noise(self.noise_seed, 0, 0.55, 3).get_noise_2d(outward.x, outward.y))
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
            + hills * smoothstep(6.0, 0.66 * self.radius, inland)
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
