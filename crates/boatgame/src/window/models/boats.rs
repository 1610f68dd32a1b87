//! The boats: a lone captain's, and the larger one with an open deck that it becomes for a crew.

use boatgame_rules::{Crew, Hand};
use glam::{Affine3A, Vec3, vec3};

use crate::window::{
    mesh::Mesh,
    palette::{CREAM, DECK, GLASS, GOLD, IRON, PLANK, STEEL, TIMBER, WHITE},
};

/// The top of the mast of each.
pub const MASTHEADS: [Vec3; 2] = [vec3(-0.3, 0.0, 3.15), vec3(-2.3, 0.0, 5.2)];
/// The height of a lone captain's deck.
const DECK_HEIGHT: f32 = 0.58;
const SHIP_SCALE: Vec3 = vec3(Crew::BOAT_SCALE, Crew::BOAT_SCALE, Hand::DECK_HEIGHT / DECK_HEIGHT);

/// The hull's outline at one height, scaled about its middle.
fn outline(length: f32, width: f32, z: f32) -> [Vec3; 7] {
    let corners = [
        (2.5, 0.0),
        (1.3, 0.9),
        (-0.6, 1.08),
        (-2.0, 0.9),
        (-2.0, -0.9),
        (-0.6, -1.08),
        (1.3, -0.9),
    ];
    // The bow stands higher than the stern.
    corners
        .map(|(x, y): (f32, f32)| vec3(x * length, y * width, z + x.max(0.0) * z.max(0.0) * 0.16))
}

/// The parts of a boat that take its captain's colour.
pub fn boat_paint() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.band(&outline(0.8, 0.7, -0.4), &outline(0.98, 0.98, 0.62), WHITE);
    mesh.block([-0.55, -0.68, 1.75], [0.95, 0.68, 1.87], WHITE);
    mesh.face(&[vec3(-0.3, 0.0, 3.0), vec3(-1.2, 0.25, 2.75), vec3(-0.3, 0.0, 2.5)], WHITE);
    mesh
}

fn rail_and_deck(mesh: &mut Mesh) {
    let rail = outline(1.02, 1.04, 0.8);
    let inner_rail = outline(0.93, 0.88, 0.8);
    let deck = outline(0.92, 0.86, DECK_HEIGHT);
    mesh.band(&outline(0.98, 0.98, 0.62), &rail, CREAM);
    mesh.band(&rail, &inner_rail, CREAM);
    mesh.band(&deck, &inner_rail, PLANK);
    mesh.face(&deck, DECK);
}

pub fn boat_trim() -> Mesh {
    let mut mesh = Mesh::default();
    rail_and_deck(&mut mesh);
    mesh.block([-0.4, -0.56, 0.55], [0.8, 0.56, 1.75], CREAM);
    mesh.block([-0.42, -0.42, 1.25], [0.82, 0.42, 1.62], GLASS);
    mesh.block([-0.25, -0.58, 1.25], [0.65, 0.58, 1.62], GLASS);
    mesh.block([1.1, -0.14, 0.85], [2.2, 0.14, 1.13], IRON);
    mesh.block([-0.34, -0.04, 1.87], [-0.26, 0.04, 3.05], TIMBER);
    mesh.placed(Affine3A::from_translation(vec3(0.4, 0.0, 1.87)), |mesh| {
        mesh.lathe(6, &[(0.0, 0.2, CREAM), (0.3, 0.19, CREAM), (0.5, 0.18, IRON)]);
    });
    mesh
}

/// What is left of the trim in the distance.
pub fn far_boat_trim() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.face(&outline(1.0, 1.0, 0.66), DECK);
    mesh.block([-0.4, -0.56, 0.55], [0.8, 0.56, 1.75], CREAM);
    mesh
}

/// Foam behind a boat at top speed.
pub fn wake() -> Mesh {
    let mut mesh = Mesh::default();
    let foam = |x, y, opacity| (vec3(x, y, 0.03), [255, 255, 255, opacity]);
    for side in [1.0, -1.0] {
        mesh.polygon([
            foam(0.0, 0.1 * side, 230),
            foam(-3.0, 1.7 * side, 150),
            foam(-13.0, 4.0 * side, 0),
            foam(-4.0, 1.0 * side, 0),
        ]);
        mesh.polygon([
            foam(-2.0, 0.0, 220),
            foam(-3.0, 0.9 * side, 120),
            foam(-10.0, 1.3 * side, 0),
            foam(-15.0, 0.0, 0),
        ]);
    }
    mesh
}

pub fn ship_paint() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.placed(Affine3A::from_scale(SHIP_SCALE), |mesh| {
        mesh.band(&outline(0.8, 0.7, -0.4), &outline(0.98, 0.98, 0.62), WHITE)
    });
    let top = MASTHEADS[1];
    mesh.face(&[top - Vec3::Z * 0.2, top + vec3(-1.5, 0.35, -0.6), top - Vec3::Z * 1.0], WHITE);
    mesh
}

pub fn ship_trim() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.placed(Affine3A::from_scale(SHIP_SCALE), rail_and_deck);
    let (deck, [gun, height], Vec3 { x: mast, z: top, .. }) =
        (Hand::DECK_HEIGHT, Hand::GUN, MASTHEADS[1]);
    mesh.block([mast - 0.06, -0.06, deck], [mast + 0.06, 0.06, top - 0.1], TIMBER);
    mesh.block([gun - 0.08, -0.08, deck], [gun + 0.08, 0.08, height], TIMBER);
    for y in [-0.95, -0.32, 0.32, 0.95] {
        mesh.block([-3.0, y - 0.012, deck], [0.4, y + 0.012, deck + 0.008], PLANK);
    }
    let upright = Affine3A::from_rotation_y(std::f32::consts::FRAC_PI_2);
    mesh.placed(Affine3A::from_translation(vec3(mast - 0.2, 0.0, deck + 1.05)) * upright, |mesh| {
        mesh.lathe(8, &[(0.0, 0.42, GOLD), (0.07, 0.42, TIMBER)])
    });
    mesh
}

/// It turns about the origin.
pub fn gun() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.placed(Affine3A::from_rotation_y(std::f32::consts::FRAC_PI_2), |mesh| {
        mesh.lathe(
            8,
            &[(-0.3, 0.1, IRON), (-0.2, 0.15, GOLD), (0.85, 0.1, IRON), (0.95, 0.13, GOLD)],
        )
    });
    mesh
}

/// One crate of it.
pub fn freight() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.block([-0.44, -0.44, -0.42], [0.44, 0.44, 0.45], STEEL);
    for y in [-0.28, 0.28] {
        mesh.block([-0.46, y - 0.06, -0.42], [0.46, y + 0.06, 0.47], IRON);
    }
    mesh
}

pub fn bucket() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.lathe(
        8,
        &[(-0.13, 0.1, PLANK), (0.08, 0.135, PLANK), (0.12, 0.14, IRON), (0.1, 0.12, GLASS)],
    );
    mesh
}

pub fn pennant() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.face(&[vec3(0.06, -0.17, 0.0), vec3(-0.06, 0.17, 0.0), vec3(-0.25, 0.0, -0.45)], WHITE);
    mesh
}

/// A sheet of water on the deck.
pub fn bilge(has_crew: bool) -> Mesh {
    let mut mesh = Mesh::default();
    let sheet = outline(0.92, 0.86, 0.0).map(|corner| corner.with_z(DECK_HEIGHT));
    mesh.face(&sheet.map(|corner| if has_crew { corner * SHIP_SCALE } else { corner }), WHITE);
    mesh
}
