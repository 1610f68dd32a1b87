//! Collides balls and rays with the solid world: the land, interpolated between its samples, the docks, and trees and rocks.

use glam::{IVec2, IVec3, Vec3, vec3};
use wakeline::{Point, grid::Cell, ground::GroundView};

use crate::land::{
    chunk::Land,
    clearance::{DRAUGHT, HEADROOM},
    island::{Island, TILE_WIDTH},
    plants::{self, Plant},
    spot::Spot,
    terrain::Terrain,
};

/// A field answers for this many metres around its point.
const RANGE: f32 = 10.0;
/// A ray takes steps of this length wherever there may be something, so it passes nothing thicker.
const RAY_STEP: f32 = 0.03;
/// A shot is tried against a trunk at steps of this length.
const SHOT_STEP: f32 = 0.2;
/// A body can stand where the cosine of the slope is at least this: about 53 degrees.
const STEEPEST_FLOOR: f32 = 0.6;

const CHUNK_WIDTH: IVec2 = IVec2::splat(Land::WIDTH as i32);

/// The solid things around one point. It remembers the samples that it has worked out.
pub struct Field<'a> {
    ground: GroundView<'a, Land>,
    island: Option<Island>,
    /// The sample from which its own coordinates count.
    origin: Spot,
    /// The last chunk that it looked for.
    chunk: Option<(Cell, Option<&'a Land>)>,
    cube: Option<(IVec3, [f32; 8])>,
}

/// How a ball touches the field.
pub(crate) struct Touch {
    /// The move that frees it.
    pub(crate) shift: Vec3,
    pub(crate) is_floor: bool,
}

impl<'a> Field<'a> {
    pub(crate) fn new(terrain: &Terrain, ground: GroundView<'a, Land>, around: Point) -> Self {
        let island = terrain.island_by(around, RANGE);
        let origin = Spot::new(Point::new(around.x().floor(), around.y().floor()), 0.0);
        Self { ground, island, origin, chunk: None, cube: None }
    }

    /// Whether a spot is inside the land.
    pub fn is_land(&mut self, at: Spot) -> bool {
        self.island.is_some() && self.density(at - self.origin).0 > 0.0
    }

    /// How far along a way the first land or dock is, as a share of it. The way may be up to 10 m long.
    pub fn cast(&mut self, from: Spot, way: Vec3) -> Option<f32> {
        let start = from - self.origin;
        if self.is_all_air(start, way) {
            return None;
        }
        self.march(start, way)
    }

    /// The same for a shot, which trees and rocks stop too. The way may be up to 2 m long.
    pub(crate) fn cast_shot(&mut self, from: Spot, way: Vec3) -> Option<f32> {
        let start = from - self.origin;
        let below = Vec3::Z * (plants::HIGHEST + plants::WIDEST);
        if self.is_all_air(start - below, way) && self.dock_distance(start).0 > way.length() + 1.0 {
            return None;
        }
        let steps = (way.length() / SHOT_STEP).ceil().max(1.0);
        let into_plant = |(plant, at): (Plant, Vec3)| {
            let mut shares = (0..=steps as u8).map(|step| f32::from(step) / steps);
            shares.find(|share| plant.distance(at + way * *share).0 < 0.0)
        };
        let plant = self.plants_near(start, way.length()).filter_map(into_plant).reduce(f32::min);
        self.cast(from, way).into_iter().chain(plant).reduce(f32::min)
    }

    /// The plants that stand within `distance` of a place, each with that place in its island's coordinates.
    fn plants_near(&self, at: Vec3, distance: f32) -> impl Iterator<Item = (Plant, Vec3)> {
        let span = distance + plants::WIDEST;
        let [low, high] =
            [(at - span).ceil(), (at + span).floor()].map(|it| self.place(it.as_ivec3()));
        self.island.iter().flat_map(move |island| {
            let at = at + island.local(self.origin.point).extend(0.0);
            Plant::within(island, low.into(), high.into())
                .filter(move |it| {
                    it.distance(at).0 < distance && it.stands(|cell| self.ground.get(cell))
                })
                .map(move |plant| (plant, at))
        })
    }

    /// A quick test, which most of a shot's flight passes: the way is above all the land near it, and far from the dock.
    fn is_all_air(&self, start: Vec3, way: Vec3) -> bool {
        /// For rounding, and for noise that may overshoot a little.
        const MARGIN: f32 = 0.05;
        let Some(island) = &self.island else { return true };
        let low = (start.min(start + way) - MARGIN).floor();
        let high = (start.max(start + way) + MARGIN).floor() + 1.0;
        let [first, last] =
            [low, high].map(|it| self.place(it.as_ivec3()).div_euclid(IVec2::splat(TILE_WIDTH)));
        let is_above = |tile: IVec2| {
            let IVec2 { x, y } = (tile * TILE_WIDTH).div_euclid(CHUNK_WIDTH);
            let built = self.ground.get(Cell { x, y }).and_then(Land::heights);
            low.z > island.ceiling(tile.into()) + MARGIN && built.is_none_or(|[_, top]| low.z > top)
        };
        (first.y..=last.y).all(|y| (first.x..=last.x).all(|x| is_above(IVec2::new(x, y))))
            && self.dock_distance(start).0 > way.length() + MARGIN
    }

    fn march(&mut self, start: Vec3, way: Vec3) -> Option<f32> {
        let length = way.length();
        let direction = way.normalize_or(Vec3::Z);
        let mut travelled = 0.0_f32;
        loop {
            let at = start + direction * travelled;
            let to_dock = self.dock_distance(at).0;
            let is_empty = self.cube(at.floor().as_ivec3()).iter().all(|&density| density < 0.0);
            if to_dock <= 0.0 || (!is_empty && self.density(at).0 > 0.0) {
                return Some(travelled / length.max(f32::MIN_POSITIVE));
            }
            if travelled >= length {
                return None;
            }
            let to_wall =
                Vec3::select(direction.cmpgt(Vec3::ZERO), at.floor() + 1.0 - at, at - at.floor());
            let to_next_cube = (to_wall / direction.abs().max(Vec3::splat(1e-6))).min_element();
            travelled = length
                .min(travelled + if is_empty { to_next_cube.min(to_dock) } else { 0.0 } + RAY_STEP);
        }
    }

    pub(crate) fn blocks_hull(&mut self, at: Point) -> bool {
        let is_docked =
            self.island.as_ref().is_some_and(|island| island.dock().covers(island.local(at)));
        is_docked || [-DRAUGHT, 0.5, HEADROOM].into_iter().any(|z| self.is_land(Spot::new(at, z)))
    }

    /// How a ball whose weight pulls against `up` gets free. A floor within `grip` below it draws it down.
    ///
    /// A floor pushes straight up, so that nothing slides down it, and a wall straight out, so that nothing climbs it.
    pub(crate) fn touch(
        &mut self,
        centre: Spot,
        radius: f32,
        up: Vec3,
        grip: f32,
    ) -> Option<Touch> {
        self.island.as_ref()?;
        let at = centre - self.origin;
        let (density, gradient) = self.density(at);
        let plants = self.plants_near(at, radius + grip).map(|(plant, at)| plant.distance(at));
        let fixture = plants.fold(self.dock_distance(at), |a, b| if b.0 < a.0 { b } else { a });
        let mut land = (-density / gradient.length().max(0.5), -gradient.normalize_or(-Vec3::Z));
        if land.0 < radius + grip && land.1.dot(up) < STEEPEST_FLOOR {
            // The bottom of a pit is steep on every side, and is a floor only when seen more broadly.
            let slope = Vec3::AXES.map(|axis| {
                self.density(at - axis * radius).0 - self.density(at + axis * radius).0
            });
            land.1 = Vec3::from(slope).normalize_or(land.1);
        }
        let (distance, normal) = if fixture.0 < land.0 { fixture } else { land };
        let depth = (radius - distance).min(radius);
        let level = normal.dot(up);
        if level >= STEEPEST_FLOOR {
            return (depth > -grip).then(|| Touch { shift: up * depth / level, is_floor: true });
        }
        let out = if level > 0.0 { (normal - up * level) / (1.0 - level * level) } else { normal };
        (depth > 0.0).then(|| Touch { shift: out * depth, is_floor: false })
    }

    fn dock_distance(&self, at: Vec3) -> (f32, Vec3) {
        self.island.as_ref().map_or((f32::MAX, Vec3::Z), |island| {
            island.dock().distance(at + island.local(self.origin.point).extend(0.0))
        })
    }

    /// The density between the samples, and its gradient.
    fn density(&mut self, at: Vec3) -> (f32, Vec3) {
        let samples = self.cube(at.floor().as_ivec3());
        let part = at - at.floor();
        let mut density = 0.0;
        let mut gradient = Vec3::ZERO;
        for (index, sample) in samples.into_iter().enumerate() {
            let sign = corner(index).as_vec3() * 2.0 - 1.0;
            let Vec3 { x, y, z } = 0.5 + sign * (part - 0.5);
            density += sample * x * y * z;
            gradient += sample * sign * vec3(y * z, x * z, x * y);
        }
        (density, gradient)
    }

    fn cube(&mut self, lowest: IVec3) -> [f32; 8] {
        match self.cube {
            Some((known, samples)) if known == lowest => samples,
            _ => {
                let pairs = [0, 1, 2, 3].map(|index| self.samples(lowest + corner(index)));
                let samples = std::array::from_fn(|index| pairs[index % 4][index / 4]);
                self.cube.insert((lowest, samples)).1
            }
        }
    }

    /// Where a sample is, in metres from the world's origin.
    fn place(&self, at: IVec3) -> IVec2 {
        IVec2::new(self.origin.point.x() as i32, self.origin.point.y() as i32) + at.truncate()
    }

    /// One sample, and the one above it.
    fn samples(&mut self, at: IVec3) -> [f32; 2] {
        let Some(island) = &self.island else { return [-Land::DENSEST; 2] };
        let place = self.place(at);
        let IVec2 { x, y } = place.div_euclid(CHUNK_WIDTH);
        let index = place.rem_euclid(CHUNK_WIDTH).to_array().map(|it| it as usize);
        let cell = Cell { x, y };
        let column = island.lattice_column(place.into());
        let known = self.chunk.filter(|(known, _)| *known == cell);
        let (_, land) = *self.chunk.insert(known.unwrap_or_else(|| (cell, self.ground.get(cell))));
        [at.z, at.z + 1].map(|z| {
            let untouched =
                || column.density(z as f32, Land::DENSEST).clamp(-Land::DENSEST, Land::DENSEST);
            land.and_then(|land| land.sample(index, z)).unwrap_or_else(untouched)
        })
    }
}

fn corner(index: usize) -> IVec3 {
    IVec3::from_array([0, 1, 2].map(|axis| (index >> axis & 1) as i32))
}

#[test]
fn the_quick_test_passes_many_ways_and_none_that_meets_anything() {
    use wakeline::{Random, Server, ServerConfig, math};

    use crate::{Generator, Setup, Stroke, rules};

    for (seed, generator) in (0..4).zip([Generator::First, Generator::Second].into_iter().cycle()) {
        let mut server = Server::new(
            rules(Setup { generator, ..Setup::default() }),
            ServerConfig::default().with_seed(seed),
        )
        .unwrap();
        let (terrain, mut random) = (Terrain::new(seed, generator), Random::new(seed));
        let island = terrain.nearest_island(Point::ORIGIN);
        let mut somewhere = |top: f32| {
            let way = glam::Vec2::from(math::direction(random.between(0.0..7.0)));
            Spot::new(
                island.centre() + way * random.between(0.0..island.reach()),
                random.between(-2.0..top),
            )
        };
        for at in (0..200).map(|_| somewhere(40.0)).flat_map(|at| [at; 6]) {
            server
                .world_mut()
                .edit_ground::<Land>(
                    at.point,
                    Stroke::RADIUS,
                    &Stroke { at, builds: true, generator },
                )
                .unwrap();
        }
        server.tick(Default::default(), &mut Nobody);
        let (mut passed, mut met) = (0, 0);
        for _ in 0..30_000 {
            let from = somewhere(40.0);
            let way = (somewhere(200.0) - from - Vec3::Z * 80.0).normalize() * 2.0;
            let mut field = Field::new(&terrain, server.world().ground(), from.point);
            let start = from - field.origin;
            let (is_all_air, meets) =
                (field.is_all_air(start, way), field.march(start, way).is_some());
            assert!(!(is_all_air && meets), "{from:?} {way}");
            (passed, met) = (passed + u32::from(is_all_air), met + u32::from(meets));
        }
        assert!(passed > 5000 && met > 1000, "{passed} {met}");
    }

    struct Nobody;

    impl wakeline::Carrier for Nobody {
        fn send(&mut self, _: wakeline::PeerId, _: &[u8]) {}
    }
}
