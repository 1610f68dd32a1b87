//! Builds the trees and rocks, and their shadows. They are part of the land's mesh.

use std::f32::consts::TAU;

use boatgame_rules::{Plant, PlantKind as Kind};
use glam::{Affine3A, Quat, Vec2, Vec3, vec3};

use super::{
    mesh::Mesh,
    palette::{LEAVES, PLANK, ROCK, TIMBER},
};

/// None is taller, or casts its shadow further.
pub const TALLEST: f32 = 11.0;

/// How much of the sun it takes from a spot. `sun` is the way toward it, a metre up.
pub fn shade(plant: &Plant, at: Vec3, sun: Vec2) -> f32 {
    let (height, radius) = if plant.kind == Kind::Rock { (0.5, 1.6) } else { (2.0, 3.6) };
    let middle = plant.foot.truncate() - sun * height * plant.size;
    (2.0 - 2.0 * middle.distance(at.truncate()) / (radius * plant.size)).clamp(0.0, 1.0)
}

/// Each reaches below its foot, because far land is meshed more roughly than it is.
pub fn build(plant: &Plant, mesh: &mut Mesh, is_far: bool) {
    let mut random = plant.random.clone();
    let turn = Quat::from_rotation_z(random.between(0.0..TAU));
    let leaves = LEAVES[random.below(2) as usize];
    let lean = Quat::from_rotation_y(if matches!(plant.kind, Kind::Palm | Kind::Rock) {
        random.between(0.08..0.3)
    } else {
        0.0
    });
    let trunk =
        |mesh: &mut Mesh, top, colour| mesh.lathe(4, &[(-1.5, 0.36, colour), (top, 0.18, colour)]);
    let transform =
        Affine3A::from_scale_rotation_translation(Vec3::splat(plant.size), turn * lean, plant.foot);
    mesh.placed(transform, |mesh| match (plant.kind, is_far) {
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
                &[(2.2, 1.2, leaves), (3.3, 2.5, leaves), (5.0, 2.0, leaves), (6.1, 0.0, leaves)],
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
