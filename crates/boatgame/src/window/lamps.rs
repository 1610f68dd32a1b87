//! The lighthouse on each dock's shed, and the lantern at each masthead.

use std::sync::Arc;

use boatgame_rules::Dock;
use glam::{Affine3A, Quat, Vec3, vec3};

use super::{
    mesh::Mesh,
    models,
    palette::{CORAL, CREAM, GLASS, IRON, LAMP, WHITE, faded},
    renderer::Scene,
};

/// Where the tower stands on its dock, and how far above that its lamp is.
const FOOT: Vec3 = vec3(-8.5, 0.0, Dock::SHED[1].z);
const LAMP_HEIGHT: f32 = 10.9;
const BEAM_LENGTH: f32 = 110.0;
/// In radians a second. It is a multiple of 0.01, so that a beam does not jump when the time wraps.
const SWEEP: f32 = 0.5;

pub struct Lamps {
    tower: Arc<Mesh>,
    beams: Arc<Mesh>,
    glow: Arc<Mesh>,
}

fn tower() -> Mesh {
    let mut mesh = Mesh::default();
    let stripes = [
        (0.0, 1.7, CREAM),
        (2.6, 1.55, CREAM),
        (5.0, 1.4, CORAL),
        (7.4, 1.25, CREAM),
        (9.8, 1.1, CORAL),
    ];
    mesh.lathe(8, &stripes);
    mesh.lathe(8, &[(9.8, 1.1, IRON), (10.2, 1.6, IRON), (10.3, 1.6, IRON)]);
    mesh.lathe(8, &[(10.3, 0.55, GLASS), (11.5, 0.55, GLASS)]);
    mesh.lathe(8, &[(11.5, 1.3, CORAL), (12.7, 0.0, CORAL)]);
    mesh
}

/// Two cones that point opposite ways, and fade toward their ends.
fn beams() -> Mesh {
    let mut mesh = Mesh::default();
    for way in [Vec3::X, Vec3::NEG_X] {
        mesh.placed(Affine3A::from_quat(Quat::from_rotation_arc(Vec3::Z, way)), |mesh| {
            mesh.lathe(8, &[(0.0, 0.4, WHITE), (BEAM_LENGTH, 7.0, WHITE)])
        });
    }
    for vertex in &mut mesh.vertices {
        vertex.colour[3] = if vertex.position[0].abs() > 1.0 { 0 } else { 255 };
    }
    mesh
}

impl Lamps {
    pub fn new() -> Self {
        Self { tower: tower().into(), beams: beams().into(), glow: models::ball().into() }
    }

    pub fn draw_towers(&self, scene: &mut Scene, docks: &[Affine3A]) {
        scene.draw(
            &self.tower,
            docks.iter().map(|&dock| (dock * Affine3A::from_translation(FOOT), WHITE)),
        );
    }

    /// Each beam starts from the way that its dock faces, so no two sweep in step.
    pub fn draw_light(
        &self,
        scene: &mut Scene,
        [docks, mastheads]: [&[Affine3A]; 2],
        night: f32,
        time: f32,
    ) {
        if night <= 0.0 {
            return;
        }
        let shining = |opacity: f32| faded(LAMP, (opacity * night) as u8);
        let lamps = docks
            .iter()
            .map(|&dock| dock * Affine3A::from_translation(FOOT + Vec3::Z * LAMP_HEIGHT));
        let sweep = Affine3A::from_rotation_z(time * SWEEP);
        scene.draw_glowing(&self.beams, lamps.clone().map(|lamp| (lamp * sweep, shining(70.0))));
        let lanterns = mastheads.iter().map(|&masthead| (masthead, 0.16));
        let glows = lamps.map(|lamp| (lamp, 0.85)).chain(lanterns).flat_map(|(at, radius)| {
            [(1.0, 255.0), (2.2, 36.0)].map(|(size, opacity)| {
                (at * Affine3A::from_scale(Vec3::splat(radius * size)), shining(opacity))
            })
        });
        scene.draw_glowing(&self.glow, glows);
    }
}
