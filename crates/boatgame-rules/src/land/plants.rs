//! Places trees and rocks from the seed, so that they cost no bytes. They are solid, and go when the ground under them
//! is changed.

use glam::{Vec2, Vec3};
use wakeline::{Point, Random, grid::Cell, math};

use crate::land::{chunk::Land, island::Island, memo::Memo};

/// Each square of this many metres has at most one.
const SPACING: i32 = 6;
/// Nothing solid of a plant is further than this from its foot, across or up.
pub(crate) const WIDEST: f32 = 1.5;
pub(crate) const HIGHEST: f32 = 4.4;

thread_local! {
    static PLANTS: Memo<Option<Plant>, 64> = Memo::new();
}

/// What a [`Plant`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlantKind {
    /// It grows on the beach.
    Palm,
    /// It grows high up.
    Pine,
    /// It grows between the two.
    Broadleaf,
    /// It lies anywhere.
    Rock,
}

/// A tree or a rock.
#[derive(Clone, Debug)]
pub struct Plant {
    /// What it is.
    pub kind: PlantKind,
    /// In metres from the world's origin.
    pub place: [i32; 2],
    /// In its island's coordinates.
    pub foot: Vec3,
    /// As a multiple of the usual.
    pub size: f32,
    /// For how it looks.
    pub random: Random,
}

impl Plant {
    /// Those that an island grew within a square, given by its corners in metres from the world's origin, and a few
    /// beyond it.
    pub fn within(island: &Island, low: [i32; 2], high: [i32; 2]) -> impl Iterator<Item = Self> {
        let along = move |axis: usize| {
            // The last metre of a square has none.
            (low[axis] + 1).div_euclid(SPACING)..=high[axis].div_euclid(SPACING)
        };
        let squares = along(0).flat_map(move |x| along(1).map(move |y| [x, y]));
        squares.filter_map(|square| {
            let grow = || Self::grow(island, square);
            PLANTS.with(|it| it.read((island.identity(), square), grow, Option::clone))
        })
    }

    /// Whether the ground under it is untouched, given a way to find edited chunks.
    pub fn stands<'a>(&self, chunk: impl FnOnce(Cell) -> Option<&'a Land>) -> bool {
        let width = Land::WIDTH as i32;
        let [x, y] = self.place.map(|metres| metres.div_euclid(width));
        let index = self.place.map(|metres| metres.rem_euclid(width) as usize);
        chunk(Cell { x, y }).is_none_or(|land| {
            (-1..=1).all(|up| land.sample(index, self.foot.z as i32 + up).is_none())
        })
    }

    /// The distance to its trunk or its stone, and the way out from there.
    pub(crate) fn distance(&self, at: Vec3) -> (f32, Vec3) {
        let (top, radius) = if self.kind == PlantKind::Rock { (0.0, 1.1) } else { (3.0, 0.34) };
        let offset = at - self.foot;
        let away = offset.with_z(offset.z - offset.z.clamp(-1.0, top * self.size));
        (away.length() - radius * self.size, away.normalize_or(Vec3::X))
    }

    fn grow(island: &Island, square: [i32; 2]) -> Option<Self> {
        let mut random = island.random(square[0] as u64).keyed(square[1] as u64);
        let place = square.map(|index| index * SPACING + random.below(SPACING as u32 - 1) as i32);
        let at = island.local(Point::new(place[0].into(), place[1].into()));
        if island.offshore(at) >= 1.0 || island.dock().protects(at) {
            return None;
        }
        let column = island.column(at);
        let phases = island.woods();
        let woods = math::sin(at.x * 0.07 + phases.x) * math::sin(at.y * 0.06 + phases.y);
        let is_level = Vec2::AXES
            .iter()
            .all(|&way| (island.column(at + way).hill() - column.hill()).abs() < 0.8);
        let kind = match column.hill() {
            _ if random.chance(0.06) => PlantKind::Rock,
            0.7..2.2 if is_level && random.chance(0.28) => PlantKind::Palm,
            height @ 2.2.. if is_level && random.chance(0.3 + 0.6 * woods) => {
                if height > random.between(5.0..20.0) {
                    PlantKind::Pine
                } else {
                    PlantKind::Broadleaf
                }
            }
            _ => return None,
        };
        let [lowest, highest] = column.heights();
        let mut heights =
            (0..).map(|step| highest - 0.25 * step as f32).take_while(|&z| z > lowest);
        let z = heights.find(|&z| column.density(z, 0.0) > 0.0).unwrap_or(lowest);
        Some(Self { kind, place, foot: at.extend(z), size: random.between(0.75..1.3), random })
    }
}
