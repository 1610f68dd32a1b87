//! Builds the models in code, so that the game needs no asset files. Each faces along x, with z up from the waterline.

mod boats;

use std::f32::consts::TAU;

use boatgame_rules::{Dock, PropKind, Tool};
pub use boats::*;
use glam::{Affine3A, Vec2, Vec3, vec3};

use super::{
    mesh::Mesh,
    palette::{
        CORAL, CREAM, DECK, GLASS, GOLD, GRASS, IRON, PLANK, SKIN, STEEL, TIMBER, WHITE, faded,
    },
};

/// A flat ring whose opacity goes from one value to another, outward.
pub fn halo(corners: u8, rings: &[(f32, u8)]) -> Mesh {
    let mut mesh = Mesh::default();
    for (pair, corner) in
        rings.windows(2).flat_map(|pair| (0..corners).map(move |corner| (pair, corner)))
    {
        let at = |(radius, opacity): (f32, u8), corner: u8| {
            (
                (Vec2::from_angle(f32::from(corner) * TAU / f32::from(corners)) * radius)
                    .extend(0.0),
                faded(WHITE, opacity),
            )
        };
        mesh.polygon([
            at(pair[0], corner),
            at(pair[1], corner),
            at(pair[1], corner + 1),
            at(pair[0], corner + 1),
        ]);
    }
    mesh
}

/// A shaft of light of radius 1 and height 1, which fades upward.
pub fn beacon() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.lathe(8, &[(0.0, 1.0, WHITE), (1.0, 1.0, WHITE)]);
    for vertex in mesh.vertices.iter_mut() {
        vertex.colour[3] = if vertex.position[2] > 0.5 { 0 } else { 255 }
    }
    mesh
}

/// A pier from the shore at the origin, and a shed on the beach behind it.
pub fn dock() -> Mesh {
    let mut mesh = Mesh::default();
    let half = Dock::WIDTH / 2.0;
    let [low, high] = Dock::DECK;
    for plank in low.x as i8..high.x as i8 {
        let x = f32::from(plank);
        mesh.block(
            [x + 0.04, -half, low.z],
            [x + 0.96, half, high.z],
            if plank % 2 == 0 { PLANK } else { DECK },
        );
        if plank % 5 == 0 {
            for y in [-half, half] {
                mesh.block([x + 0.3, y - 0.2, -4.5], [x + 0.7, y + 0.2, 1.75], TIMBER);
            }
        }
    }
    mesh.block(Dock::SHED[0].into(), Dock::SHED[1].into(), CREAM);
    mesh.block([-6.1, -0.8, 1.1], [-5.95, 0.8, 3.4], TIMBER);
    let gable = |x| [vec3(x, -3.0, 4.1), vec3(x, 0.0, 6.0), vec3(x, 3.0, 4.1)];
    let back = gable(-11.4);
    let front = gable(-5.6);
    for eave in [0, 2] {
        mesh.face(&[back[eave], front[eave], front[1], back[1]], CORAL);
    }
    mesh.face(&gable(-6.0), CREAM);
    mesh.face(&gable(-11.0), CREAM);
    for y in [-2.43, 2.37] {
        mesh.block([-9.3, y, 2.3], [-7.7, y + 0.06, 3.3], GLASS);
    }
    // A light tower stands on the shed, so that a dock can be told from far out.
    mesh.placed(Affine3A::from_translation(vec3(-8.8, 0.0, 4.5)), |mesh| {
        let tower = [
            (0.0, 1.5, CREAM),
            (2.6, 1.3, CREAM),
            (4.0, 1.2, CORAL),
            (5.4, 1.1, CREAM),
            (5.5, 1.6, IRON),
            (5.7, 0.85, IRON),
        ];
        mesh.lathe(8, &tower);
        mesh.lathe(
            8,
            &[(5.7, 0.85, GOLD), (6.7, 0.85, GOLD), (6.75, 1.25, CORAL), (7.8, 0.0, CORAL)],
        );
    });
    for y in [-half, half] {
        mesh.block([high.x - 0.62, y - 0.1, 1.1], [high.x - 0.42, y + 0.1, 3.6], TIMBER);
        mesh.block([high.x - 0.74, y - 0.22, 3.6], [high.x - 0.3, y + 0.22, 4.1], GOLD);
    }
    mesh
}

/// The parts of a person that take their colour. The feet are at the origin.
pub fn person_paint() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.block([-0.16, -0.26, 0.72], [0.16, 0.26, 1.32], WHITE);
    mesh.block([-0.09, -0.39, 0.85], [0.09, 0.39, 1.3], WHITE);
    mesh.lathe(8, &[(1.64, 0.3, WHITE), (1.68, 0.2, WHITE), (1.8, 0.17, WHITE)]);
    mesh
}

pub fn person_trim() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.block([-0.15, -0.15, 1.32], [0.17, 0.15, 1.64], SKIN);
    for side in [-1.0, 1.0] {
        mesh.block([-0.11, 0.13 * side - 0.1, 0.0], [0.13, 0.13 * side + 0.1, 0.72], GLASS);
        mesh.block([-0.06, 0.33 * side - 0.06, 0.72], [0.08, 0.33 * side + 0.06, 0.85], SKIN);
        mesh.block([0.16, 0.07 * side - 0.025, 1.5], [0.18, 0.07 * side + 0.025, 1.55], IRON);
    }
    mesh
}

/// The hand is at the origin.
pub fn tool(tool: Tool) -> Mesh {
    let mut mesh = Mesh::default();
    match tool {
        Tool::Shovel => {
            mesh.block([-0.25, -0.015, -0.015], [0.45, 0.015, 0.015], PLANK);
            for side in [-0.09, 0.09] {
                mesh.face(
                    &[
                        vec3(0.42, 0.0, 0.0),
                        vec3(0.42, side, 0.04),
                        vec3(0.62, side, 0.06),
                        vec3(0.74, 0.0, 0.05),
                    ],
                    STEEL,
                );
            }
        }
        Tool::Sling => {
            mesh.block([0.19, -0.012, -0.12], [0.215, 0.012, 0.03], PLANK);
            mesh.block([0.19, -0.05, 0.03], [0.215, 0.05, 0.05], PLANK);
            for side in [-0.04, 0.04] {
                mesh.block([0.19, side - 0.01, 0.05], [0.215, side + 0.01, 0.13], PLANK);
                mesh.face(
                    &[
                        vec3(0.19, side, 0.125),
                        vec3(0.19, side, 0.11),
                        vec3(0.04, 0.0, 0.09),
                        vec3(0.04, 0.0, 0.105),
                    ],
                    CORAL,
                );
            }
        }
    }
    mesh
}

/// Its middle is at the origin.
pub fn prop(kind: PropKind) -> Mesh {
    let mut mesh = Mesh::default();
    match kind {
        PropKind::Crate => {
            mesh.block([-0.44, -0.44, -0.5], [0.44, 0.44, 0.38], DECK);
            for z in [-0.5, 0.28] {
                mesh.block([-0.46, -0.46, z], [0.46, 0.46, z + 0.09], PLANK);
            }
        }
        PropKind::Cargo => {
            mesh.block([-0.44, -0.44, -0.4], [0.44, 0.44, 0.45], GOLD);
            mesh.block([-0.46, -0.08, -0.4], [0.46, 0.08, 0.47], CORAL);
            mesh.block([-0.08, -0.46, -0.4], [0.08, 0.46, 0.475], CORAL);
        }
        PropKind::Chest => {
            mesh.block([-0.32, -0.5, -0.4], [0.32, 0.5, 0.12], TIMBER);
            mesh.block([-0.26, -0.5, 0.12], [0.26, 0.5, 0.3], PLANK);
            for y in [-0.36, 0.0, 0.36] {
                mesh.block([-0.34, y - 0.05, -0.4], [0.34, y + 0.05, 0.14], GOLD);
                mesh.block([-0.28, y - 0.05, 0.14], [0.28, y + 0.05, 0.32], GOLD);
            }
        }
        PropKind::Bottle => mesh.lathe(
            6,
            &[
                (-0.3, 0.3, GRASS),
                (0.5, 0.3, GRASS),
                (0.75, 0.11, GRASS),
                (1.0, 0.11, GRASS),
                (1.15, 0.09, DECK),
            ],
        ),
        PropKind::Barrel => mesh.lathe(
            8,
            &[
                (-0.5, 0.33, PLANK),
                (-0.25, 0.41, PLANK),
                (-0.17, 0.42, IRON),
                (0.17, 0.42, PLANK),
                (0.25, 0.41, IRON),
                (0.5, 0.33, PLANK),
            ],
        ),
        PropKind::Buoy => mesh.lathe(
            8,
            &[
                (-0.4, 0.3, CORAL),
                (0.2, 0.55, CORAL),
                (0.6, 0.3, CORAL),
                (1.0, 0.2, CREAM),
                (1.5, 0.06, CORAL),
            ],
        ),
    }
    mesh
}

/// It is tall, with a flag, so that it can be seen from the last one.
pub fn race_buoy() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.lathe(
        8,
        &[
            (-0.8, 0.7, GOLD),
            (0.4, 1.2, GOLD),
            (1.3, 0.7, IRON),
            (2.4, 0.3, GOLD),
            (6.0, 0.06, CREAM),
        ],
    );
    for way in [Vec3::X, Vec3::Y] {
        mesh.face(&[Vec3::Z * 6.0, way * 2.2 + Vec3::Z * 5.2, Vec3::Z * 4.4], CORAL);
    }
    mesh
}

/// Of radius 1.
pub fn ball() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.lathe(
        8,
        &[(-0.95, 0.35), (-0.4, 0.92), (0.4, 0.92), (0.95, 0.35)]
            .map(|(z, radius)| (z, radius, WHITE)),
    );
    mesh
}
