//! Places trees and rocks from the seed, so that they cost no bytes. They are part of the land's mesh, and go when the
//! ground under them is changed.

use std::f32::consts::TAU;

use boatgame_rules::{Island, Land};
use glam::{Affine3A, Quat, Vec2, Vec3, vec3};
use wakeline::{Point, Random, grid::Cell, math};

use super::{
    mesh::Mesh,
    mesher::Edits,
    palette::{LEAVES, PLANK, ROCK, TIMBER},
};

/// Each square of this many metres has at most one.
const SPACING: i64 = 6;
/// None is taller, or casts its shadow further.
pub const TALLEST: f32 = 11.0;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Palm,
    Pine,
    Broadleaf,
    Rock,
}

pub struct Plant {
    kind: Kind,
    /// In metres from the world's origin.
    pub place: [i64; 2],
    /// In its island's coordinates.
    foot: Vec3,
    size: f32,
    random: Random,
}

/// The plants within a square, given by its corners in metres, and a few beyond it.
pub fn plants(island: &Island, edits: &Edits, low: [i64; 2], high: [i64; 2]) -> Vec<Plant> {
    let along = |axis: usize| low[axis].div_euclid(SPACING)..=high[axis].div_euclid(SPACING);
    along(0).flat_map(|x| along(1).filter_map(move |y| grow(island, edits, [x, y]))).collect()
}

fn grow(island: &Island, edits: &Edits, square: [i64; 2]) -> Option<Plant> {
    let mut random = island.random(square[0] as u64).keyed(square[1] as u64);
    let place = square.map(|index| index * SPACING + i64::from(random.below(SPACING as u32 - 1)));
    let at = island.local(Point::new(place[0] as f64, place[1] as f64));
    if island.offshore(at) >= 1.0 || island.dock().protects(at) {
        return None;
    }
    let column = island.column(at);
    let woods = math::sin(at.x * 0.07 + island.coast(Vec2::X))
        * math::sin(at.y * 0.06 + island.coast(Vec2::Y));
    let is_level = [Vec2::X, Vec2::Y]
        .iter()
        .all(|&way| (island.column(at + way).hill() - column.hill()).abs() < 0.8);
    let kind = match column.hill() {
        _ if random.chance(0.06) => Kind::Rock,
        0.7..2.2 if is_level && random.chance(0.28) => Kind::Palm,
        height @ 2.2.. if is_level && random.chance(0.3 + 0.6 * woods) => {
            if height > random.between(5.0..20.0) { Kind::Pine } else { Kind::Broadleaf }
        }
        _ => return None,
    };
    let [lowest, highest] = column.heights();
    let mut heights = (0..).map(|step| highest - 0.25 * step as f32).take_while(|&z| z > lowest);
    let z = heights.find(|&z| column.density(z, 0.0) > 0.0).unwrap_or(lowest);

    let [x, y] = place.map(|metres| metres.div_euclid(Land::WIDTH as i64) as i32);
    let index = place.map(|metres| metres.rem_euclid(Land::WIDTH as i64) as usize);
    let is_dug = edits
        .get(&Cell { x, y })
        .is_some_and(|land| (-1..=1).any(|up| land.sample(index, z as i32 + up).is_some()));
    (!is_dug).then(|| Plant {
        kind,
        place,
        foot: at.extend(z),
        size: random.between(0.75..1.3),
        random,
    })
}

impl Plant {
    /// How much of the sun it takes from a spot. `sun` is the way toward it, a metre up.
    pub fn shade(&self, at: Vec3, sun: Vec2) -> f32 {
        let (height, radius) = if self.kind == Kind::Rock { (0.5, 1.6) } else { (2.0, 3.6) };
        let middle = self.foot.truncate() - sun * height * self.size;
        (2.0 - 2.0 * middle.distance(at.truncate()) / (radius * self.size)).clamp(0.0, 1.0)
    }

    /// Each reaches below its foot, because far land is meshed more roughly than it is.
    pub fn build(&self, mesh: &mut Mesh, is_far: bool) {
        let mut random = self.random.clone();
        let turn = Quat::from_rotation_z(random.between(0.0..TAU));
        let leaves = LEAVES[random.below(2) as usize];
        let lean = Quat::from_rotation_y(if matches!(self.kind, Kind::Palm | Kind::Rock) {
            random.between(0.08..0.3)
        } else {
            0.0
        });
        let trunk = |mesh: &mut Mesh, top, colour| {
            mesh.lathe(4, &[(-1.5, 0.36, colour), (top, 0.18, colour)])
        };
        let transform = Affine3A::from_scale_rotation_translation(
            Vec3::splat(self.size),
            turn * lean,
            self.foot,
        );
        mesh.placed(transform, |mesh| match (self.kind, is_far) {
            (Kind::Rock, true) => {}
            (Kind::Rock, false) => mesh.lathe(
                5,
                &[(-1.0, 1.3, ROCK), (0.35, 1.25, ROCK), (random.between(0.8..1.5), 0.6, ROCK)],
            ),
            (Kind::Pine, true) => mesh.lathe(4, &[(0.0, 2.4, LEAVES[2]), (8.0, 0.0, LEAVES[2])]),
            (Kind::Palm | Kind::Broadleaf, true) => {
                mesh.lathe(4, &[(0.0, 1.2, leaves), (3.8, 2.6, leaves), (6.0, 0.0, leaves)])
            }
            (Kind::Pine, false) => {
                trunk(mesh, 2.0, TIMBER);
                for (foot, radius) in [(1.5, 2.2), (3.4, 1.7), (5.1, 1.15)] {
                    mesh.lathe(6, &[(foot, radius, LEAVES[2]), (foot + 3.0, 0.0, LEAVES[2])]);
                }
            }
            (Kind::Broadleaf, false) => {
                trunk(mesh, 2.6, TIMBER);
                mesh.lathe(
                    6,
                    &[
                        (2.2, 1.2, leaves),
                        (3.3, 2.5, leaves),
                        (5.0, 2.0, leaves),
                        (6.1, 0.0, leaves),
                    ],
                );
            }
            (Kind::Palm, false) => {
                trunk(mesh, 5.6, PLANK);
                for frond in 0..7_u8 {
                    mesh.placed(Affine3A::from_rotation_z(f32::from(frond) * TAU / 7.0), |mesh| {
                        let [left, right] = [0.6, -0.6].map(|y| vec3(1.5, y, 6.15));
                        mesh.face(&[Vec3::Z * 5.5, left, right], leaves);
                        mesh.face(&[left, right, vec3(3.2, 0.0, 4.9)], leaves);
                    });
                }
            }
        });
    }
}
