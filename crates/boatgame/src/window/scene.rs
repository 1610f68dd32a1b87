//! Turns the view into a list of things to draw.

use std::{f64::consts::TAU, io, sync::Arc};

use boatgame_rules::{Boat, Captain, Terrain};
use glam::{Affine3A, EulerRot, Quat, Vec3, vec3};
use wakeline::{View, math};

use super::{
    camera::Camera,
    islands::Islands,
    mesh::{Colour, Mesh},
    models::{self, BOAT_COLOURS, WHITE},
    renderer::{Frame, Scene},
};

/// The waves repeat after this many metres and seconds, which keeps the shader's numbers small.
const WAVE_TILE: f64 = 256.0;
const WAVE_PERIOD: f64 = 100.0 * TAU;
/// Boats shrink away between these distances, inside the edge of what the server tells of.
const BOAT_FADE: [f32; 2] = [205.0, 235.0];

/// All that lasts from one drawn frame to the next.
pub struct Stage {
    camera: Camera,
    islands: Islands,
    boat_paint: Arc<Mesh>,
    boat_trim: Arc<Mesh>,
    wake: Arc<Mesh>,
    last_time: f64,
}

impl Stage {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            camera: Camera::default(),
            islands: Islands::new()?,
            boat_paint: models::boat_paint().into(),
            boat_trim: models::boat_trim().into(),
            wake: models::wake().into(),
            last_time: 0.0,
        })
    }

    pub fn camera(&self) -> &Camera {
        &self.camera
    }

    pub fn scene(&mut self, view: &View, aspect: f32, time: f64) -> Scene {
        let (terrain, dt) = (
            Terrain::new(view.seed()),
            (time - std::mem::replace(&mut self.last_time, time)) as f32,
        );
        if let Some(boat) = view.me().and_then(|me| view.get::<Boat>(me)) {
            self.camera.follow(boat, &terrain, aspect, dt);
        }
        let (camera, time) = (&self.camera, (time % WAVE_PERIOD) as f32);
        let tile =
            [camera.focus.x(), camera.focus.y()].map(|metres| metres.rem_euclid(WAVE_TILE) as f32);
        let mut scene = Scene::new(Frame::new(camera.clip_from_world, camera.eye, tile, time));

        for meshed in self.islands.around(&terrain, camera.focus) {
            let centre = camera.place(meshed.island.centre(), 0.0);
            if camera.sees(centre, meshed.island.reach()) {
                scene.draw(&meshed.mesh, [(Affine3A::from_translation(centre), WHITE)]);
            }
        }
        let boats = view.query::<(&Boat, &Captain)>().map(|(actor, (boat, captain))| {
            let phase = view.net_id(actor).map_or(0, |net_id| net_id.get() % 97) as f32;
            Pose::of(
                boat,
                camera,
                time,
                phase,
                BOAT_COLOURS[usize::from(captain.colour) % BOAT_COLOURS.len()],
            )
        });
        let boats: Vec<Pose> =
            boats.filter(|pose| camera.sees(pose.hull.translation.into(), 15.0)).collect();
        scene.draw(&self.boat_paint, boats.iter().map(|pose| (pose.hull, pose.colour)));
        scene.draw(&self.boat_trim, boats.iter().map(|pose| (pose.hull, WHITE)));
        scene.draw_translucent(
            &self.wake,
            boats.iter().map(|pose| (pose.wake, [255, 255, 255, pose.foam])),
        );
        scene
    }
}

struct Pose {
    hull: Affine3A,
    wake: Affine3A,
    colour: Colour,
    foam: u8,
}

impl Pose {
    /// Bobbing and leaning are only in the picture.
    fn of(boat: &Boat, camera: &Camera, time: f32, phase: f32, colour: Colour) -> Self {
        let (at, pace) = (
            camera.place(boat.at, 0.0),
            (boat.velocity.dot(boat.forward()) / Boat::TOP_SPEED).clamp(0.0, 1.0),
        );
        let size = ((BOAT_FADE[1] - at.length()) / (BOAT_FADE[1] - BOAT_FADE[0])).clamp(0.0, 1.0);
        let swell = |rate: f32| math::sin(time * rate + phase);
        let (pitch, roll) =
            (0.025 * swell(1.3) - 0.09 * pace, 0.035 * swell(1.7) - 0.22 * boat.turn * pace);
        let rotation = Quat::from_euler(EulerRot::ZYX, boat.heading, pitch, roll);
        let course =
            Quat::from_rotation_z(math::atan2(boat.velocity.y, boat.velocity.x) - 0.25 * boat.turn);
        let bow = at + (boat.forward() * 1.9 * size).extend(0.0);
        Self {
            hull: Affine3A::from_scale_rotation_translation(
                Vec3::splat(size),
                rotation,
                at + Vec3::Z * 0.06 * swell(2.1),
            ),
            wake: Affine3A::from_scale_rotation_translation(
                vec3(0.3 + 0.7 * pace, 1.0, 1.0) * size,
                course,
                bow,
            ),
            colour,
            foam: (255.0 * (2.0 * pace).min(1.0)) as u8,
        }
    }
}
