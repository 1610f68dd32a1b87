//! Shows the storms near the camera: it tells the shader where they are, and draws their lightning and rain.

use std::sync::Arc;

use boatgame_rules::Storm;
use eframe::egui::{Stroke, Ui, pos2, vec2};
use glam::{Affine3A, Quat, Vec2, Vec3, vec3};
use wakeline::{Point, Random, View};

use super::{
    mesh::Mesh,
    palette::{LAMP, MIST, ink},
    renderer::Scene,
};

/// A storm fades into sight over the last part of this many metres.
const SIGHT: f32 = 1900.0;
const FADE: f32 = 400.0;
/// Each storm has a bolt once in so many seconds, for this share of them.
const BOLT_SECONDS: f64 = 4.0;
const BOLT_SHARE: f64 = 0.06;
const MOST_RAIN_STREAKS: f32 = 140.0;

/// The two nearest storms, from a focus.
#[derive(Clone, Copy)]
pub struct Storms {
    focus: Point,
    nearest: [Option<Storm>; 2],
}

impl Storms {
    pub fn around(view: &View, focus: Point) -> Self {
        let distance = |storm: &Storm| storm.centre.distance(focus);
        let mut all = Vec::from_iter(Storm::near(view.seed(), view.tick(), focus, SIGHT));
        all.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        // One fades before a third takes its place.
        let edge = all.get(2).map_or(SIGHT, distance);
        let faded = |storm: &Storm| Storm {
            strength: storm.strength * ((edge - distance(storm)) / FADE).min(1.0),
            ..*storm
        };
        Self { focus, nearest: [0, 1].map(|index| all.get(index).map(faded)) }
    }

    #[cfg(test)]
    pub fn only(focus: Point, storm: Option<Storm>) -> Self {
        Self { focus, nearest: [storm, None] }
    }

    /// How hard it blows at a place from the focus, from 0 to 1.
    pub fn force(&self, place: Vec2) -> f32 {
        self.nearest.iter().flatten().map(|storm| storm.force(self.focus + place)).sum()
    }

    /// As `storms` in the shader.
    pub fn for_shader(&self) -> [[f32; 4]; 2] {
        self.nearest.map(|storm| {
            storm.map_or([0.0; 4], |it| {
                Vec2::from(it.centre - self.focus).extend(it.strength).extend(0.0).into()
            })
        })
    }

    pub fn draw_lightning(&self, scene: &mut Scene, bolt: &Arc<Mesh>, seconds: f64) {
        let turn = seconds / BOLT_SECONDS;
        let strong = self
            .nearest
            .iter()
            .flatten()
            .filter(|it| it.strength > 0.7 && turn.fract() < BOLT_SHARE);
        let bolts = strong.map(|storm| {
            let mut random = Random::new(turn as u64).keyed(storm.track.x.to_bits().into());
            let offset = [(); 2].map(|()| random.between(-0.5..0.5) * Storm::RADIUS);
            let at = Vec2::from(storm.centre + offset - self.focus);
            (
                Affine3A::from_rotation_translation(
                    Quat::from_rotation_z(at.to_angle()),
                    at.extend(0.0),
                ),
                LAMP,
            )
        });
        scene.draw_glowing(bolt, bolts);
    }

    /// Paints streaks over the picture.
    pub fn show_rain(&self, ui: &Ui, time: f64) {
        let (rect, mut random) = (ui.max_rect(), Random::new(0));
        let stroke = Stroke::new(1.0, ink(MIST).gamma_multiply(0.45));
        for _ in 0..(self.force(Vec2::ZERO) * MOST_RAIN_STREAKS) as u32 {
            let speed = random.between(1.4..2.6);
            let fallen = (time * f64::from(speed) + f64::from(random.fraction())).fract() as f32;
            let across = (random.fraction() + 0.12 * fallen).fract();
            let top = pos2(across * rect.width(), fallen * rect.height());
            ui.painter().line_segment([top, top + vec2(3.0, 14.0) * speed], stroke);
        }
    }
}

/// A jagged ribbon from the sea to the cloud, across the x axis.
pub fn bolt() -> Mesh {
    let (mut mesh, mut random) = (Mesh::default(), Random::new(7));
    let mut low = Vec3::ZERO;
    for _ in 0..9 {
        let high = low + vec3(0.0, random.between(-11.0..11.0), 12.0);
        mesh.face(&[low - Vec3::Y, low + Vec3::Y, high + Vec3::Y, high - Vec3::Y], LAMP);
        low = high;
    }
    mesh
}
