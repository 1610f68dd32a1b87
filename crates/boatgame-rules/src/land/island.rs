//! One island of either generator, as a density field that is positive inside the ground. Coordinates are metres from
//! the island's centre, with z up from sea level, so floats are as exact on a far island as on a near one.

use std::{cell::OnceCell, sync::Arc};

use glam::{Vec2, Vec3};
use wakeline::{Point, Random, grid::Cell};

use crate::land::{
    clearance::DRAUGHT,
    column::{Arch, Column},
    dock::Dock,
    lobed::Lobed,
    memo::Memo,
    names,
    round::Round,
    shoals,
    shore::SHELF_SLOPE,
};

/// The width of the squares for which the heights and the highest ground are remembered, in metres.
pub(crate) const TILE_WIDTH: i32 = 8;

type Heights = [[OnceCell<f32>; TILE_WIDTH as usize]; TILE_WIDTH as usize];

thread_local! {
    static CEILINGS: Memo<f32, 128> = Memo::new();
    /// Working columns out would take two fifths of a tick. A tile of them shares one key, and so takes less cache.
    static HEIGHTS: Memo<Heights, 32> = Memo::new();
}

#[derive(Debug)]
pub(crate) enum Shape {
    Round(Round),
    Lobed(Lobed),
}

/// An island with one dock. It may be several islets. Copies are cheap.
#[derive(Clone, Debug)]
pub struct Island(Arc<Parts>);

#[derive(Debug)]
struct Parts {
    region: Cell,
    centre: Point,
    reach: f32,
    shape: Shape,
    dock: Dock,
    arch: Option<Arch>,
    noise_seed: i32,
    /// Differs between any two islands, whatever their worlds.
    identity: u64,
}

impl Island {
    pub(crate) fn new(
        region: Cell,
        centre: Point,
        reach: f32,
        shape: Shape,
        identity: u64,
    ) -> Self {
        let (dock, arch, noise_seed) = match &shape {
            Shape::Round(it) => {
                (it.dock, it.arch_way.map(|way| Arch { way, coast: it.coast(way) }), it.noise_seed)
            }
            Shape::Lobed(it) => {
                let arch = it.arch_way.map(|way| Arch { way, coast: it.coast(Vec2::ZERO, way) });
                (it.dock, arch, it.noise_seed)
            }
        };
        Self(Arc::new(Parts { region, centre, reach, shape, dock, arch, noise_seed, identity }))
    }

    /// The square of the sea that has its centre. Contracts name it by this.
    pub fn region(&self) -> Cell {
        self.0.region
    }

    /// Its dock's name. No two within 2 km have the same.
    pub fn name(&self) -> String {
        match self.0.shape {
            Shape::Round(_) => names::in_wide_region(self.0.region, self.0.identity),
            Shape::Lobed(_) => names::in_narrow_region(self.0.region),
        }
    }

    /// Random numbers that are the same for this island and key on every machine.
    pub fn random(&self, key: u64) -> Random {
        Random::new(self.0.identity).keyed(key)
    }

    pub(crate) fn identity(&self) -> u64 {
        self.0.identity
    }

    /// Where boats moor to load and deliver.
    pub fn mooring(&self) -> Point {
        self.0.centre + self.0.dock.along(Dock::LENGTH + 8.0)
    }

    /// Its middle, which also tells it from every other island. That may be in the water.
    pub fn centre(&self) -> Point {
        self.0.centre
    }

    /// How far from the centre its land and shallows may go. No other island's come within that.
    pub fn reach(&self) -> f32 {
        self.0.reach
    }

    /// A point in the island's coordinates.
    pub fn local(&self, point: Point) -> Vec2 {
        (point - self.0.centre).into()
    }

    /// Its dock, which faces open sea.
    pub fn dock(&self) -> Dock {
        self.0.dock
    }

    /// If its centre is on a low neck of land that is worth a canal, the unit vector across that.
    pub fn neck(&self) -> Option<Vec2> {
        match &self.0.shape {
            Shape::Round(_) => None,
            Shape::Lobed(lobed) => lobed.neck(),
        }
    }

    /// The untouched field above and below one place.
    pub fn column(&self, at: Vec2) -> Column {
        Column::new(at, self.height(at), self.0.arch, self.0.noise_seed)
    }

    /// The same, at whole metres from the world's origin.
    pub fn lattice_column(&self, place: [i32; 2]) -> Column {
        let at = self.local(Point::new(place[0].into(), place[1].into()));
        let key = (self.0.identity, place.map(|axis| axis.div_euclid(TILE_WIDTH)));
        let [x, y] = place.map(|axis| axis.rem_euclid(TILE_WIDTH) as usize);
        let height_in = |tile: &Heights| *tile[y][x].get_or_init(|| self.height(at));
        let height = HEIGHTS.with(|it| it.read(key, Heights::default, height_in));
        Column::new(at, height, self.0.arch, self.0.noise_seed)
    }

    /// No untouched sample of a tile is solid above this. Tiles count from the world's origin.
    pub(crate) fn ceiling(&self, tile: [i32; 2]) -> f32 {
        let work_out = || {
            let [xs, ys] = tile.map(|tile| tile * TILE_WIDTH..(tile + 1) * TILE_WIDTH);
            let places = ys.flat_map(|y| xs.clone().map(move |x| [x, y]));
            places.map(|place| self.lattice_column(place).heights()[1]).fold(f32::MIN, f32::max)
        };
        CEILINGS.with(|it| it.read((self.0.identity, tile), work_out, |&it| it))
    }

    /// Whether a point was in the ground before anyone dug.
    pub fn is_solid(&self, at: Vec3) -> bool {
        self.column(at.truncate()).density(at.z, 0.0) > 0.0
    }

    /// Whether untouched ground or the dock is in a keel's way.
    pub(crate) fn blocks(&self, at: Vec2) -> bool {
        let is_shallow = match &self.0.shape {
            Shape::Round(round) => round.offshore(at) * SHELF_SLOPE < DRAUGHT,
            Shape::Lobed(lobed) => shoals::distance(lobed, self.0.identity, at) < 0.0,
        };
        let is_arch = || self.is_by_arch(at, 0.0) && self.is_solid(at.extend(-DRAUGHT));
        is_shallow || self.0.dock.covers(at) || is_arch()
    }

    /// A quick test that is true wherever anything within `radius` of `at` may block a keel. That must be under 4 m.
    pub(crate) fn may_block_near(&self, at: Vec2, radius: f32) -> bool {
        let is_by_shoals = match &self.0.shape {
            Shape::Round(round) => round.offshore(at) < 6.0 * radius,
            Shape::Lobed(lobed) => shoals::distance(lobed, self.0.identity, at) < 2.0 * radius,
        };
        is_by_shoals || self.0.dock.off_pier(at) <= radius || self.is_by_arch(at, radius)
    }

    /// About how far a place is from anything untouched that blocks a keel.
    pub(crate) fn sea_room(&self, at: Vec2) -> f32 {
        let off_shoals = match &self.0.shape {
            Shape::Round(round) => 0.7 * round.offshore(at) - DRAUGHT / SHELF_SLOPE,
            Shape::Lobed(lobed) => 0.85 * lobed.off_shoals(at),
        };
        let off_arch = self.0.arch.map_or(f32::MAX, |arch| arch.off_foot(at));
        off_shoals.min(self.0.dock.off_pier(at)).min(off_arch)
    }

    /// About how far out to sea a place is. On land it is negative.
    pub fn offshore(&self, at: Vec2) -> f32 {
        match &self.0.shape {
            Shape::Round(round) => round.offshore(at),
            Shape::Lobed(lobed) => lobed.offshore(at),
        }
    }

    /// The unit vector at a place that leads most directly out to sea.
    pub fn seaward(&self, at: Vec2) -> Vec2 {
        let slope =
            Vec2::AXES.map(|way| self.offshore(at + way * 2.0) - self.offshore(at - way * 2.0));
        Vec2::from(slope).normalize_or(Vec2::X)
    }

    /// Two numbers that place its woods.
    pub(crate) fn woods(&self) -> Vec2 {
        match &self.0.shape {
            Shape::Round(round) => Vec2::AXES.map(|way| round.coast(way)).into(),
            Shape::Lobed(_) => self.0.dock.root,
        }
    }

    fn is_by_arch(&self, at: Vec2, margin: f32) -> bool {
        self.0.arch.is_some_and(|arch| arch.place(at, margin).is_some())
    }

    fn height(&self, at: Vec2) -> f32 {
        match &self.0.shape {
            Shape::Round(round) => round.height(at),
            Shape::Lobed(lobed) => lobed.height(at),
        }
    }
}
