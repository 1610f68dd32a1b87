//! Chases a boat, looks through a walker's eyes, or flies. Everything is drawn relative to its focus,
//! so the picture is steady however far it is from the origin.

use boatgame_rules::{Boat, Chart, Spot, Walker};
use glam::{Mat4, Vec2, Vec3, camera::rh};
use wakeline::{Point, math};

const DISTANCE: f32 = 14.0;
const HEIGHT: f32 = 6.5;
/// It looks at this height above the boat.
const TARGET_HEIGHT: f32 = 3.2;
const FIELD_OF_VIEW: f32 = 1.05;
const NEAR: f32 = 0.1;
const FAR: f32 = 1500.0;
/// How quickly it swings in behind the boat and climbs over land, per second.
const SWING_RATE: f32 = 2.5;
const CLIMB_RATE: f32 = 6.0;
const LAND_CLEARANCE: f32 = 3.0;
/// The sea is drawn only from above.
const LOWEST_EYE: f32 = 0.2;

/// Where a camera is, and the unit vector along which it looks.
#[derive(Clone, Copy)]
pub struct Pose {
    pub eye: Spot,
    pub forward: Vec3,
}

#[derive(Default)]
pub struct Camera {
    /// The point that is drawn at (0, 0).
    pub focus: Point,
    pub eye: Vec3,
    pub clip_from_world: Mat4,
    pub aspect: f32,
    forward: Option<Vec3>,
    /// The bearing along which it trails a boat, while it does.
    trail: Option<f32>,
}

impl Camera {
    /// It has none until it has been pointed.
    pub fn pose(&self) -> Option<Pose> {
        Some(Pose { eye: Spot::new(self.focus, 0.0) + self.eye, forward: self.forward? })
    }

    /// `yaw` and `pitch` turn it away from looking along the boat.
    pub fn chase(&mut self, boat: &Boat, [yaw, pitch]: [f32; 2], chart: &Chart, dt: f32) {
        let ease = |rate: f32| if self.trail.is_some() { 1.0 - math::exp(-rate * dt) } else { 1.0 };
        let trail = self.trail.unwrap_or(0.0);
        let trail =
            math::wrap_angle(trail + math::wrap_angle(boat.heading - trail) * ease(SWING_RATE));
        let behind =
            -Vec2::from(math::direction(trail + yaw)) * (DISTANCE + boat.velocity.length() * 0.15);
        let height =
            self.eye.z + (clear_height(chart, boat.at + behind) - self.eye.z) * ease(CLIMB_RATE);
        let (eye, target) =
            (behind.extend(height), Vec3::Z * (TARGET_HEIGHT + DISTANCE * pitch.clamp(-0.6, 0.6)));
        self.point(boat.at, eye, (target - eye).normalize(), Vec3::Z);
        self.trail = Some(trail);
    }

    pub fn look_as(&mut self, walker: &Walker) {
        let (eye, forward) = (walker.eye(), walker.look());
        self.point(eye.point, Vec3::Z * eye.z, forward, forward.cross(walker.facing()[1]));
    }

    fn point(&mut self, focus: Point, eye: Vec3, forward: Vec3, up: Vec3) {
        (self.focus, self.eye, self.forward, self.trail) =
            (focus, eye.with_z(eye.z.max(LOWEST_EYE)), Some(forward), None);
        let view = rh::view::look_to_mat4(self.eye, forward, up);
        self.clip_from_world =
            rh::proj::directx::perspective(FIELD_OF_VIEW, self.aspect, NEAR, FAR) * view;
    }

    /// Where a spot is drawn.
    pub fn place(&self, spot: Spot) -> Vec3 {
        spot - Spot::new(self.focus, 0.0)
    }

    /// Whether any of a sphere may be in sight.
    pub fn sees(&self, centre: Vec3, radius: f32) -> bool {
        let [x, y, _, w] = [0, 1, 2, 3].map(|row| self.clip_from_world.row(row));
        [w + x, w - x, w + y, w - y]
            .iter()
            .all(|side| side.dot(centre.extend(1.0)) > -radius * side.truncate().length())
    }
}

fn clear_height(chart: &Chart, at: Point) -> f32 {
    let mut field = chart.field(at);
    let ground = (0..150_u8)
        .rev()
        .map(|step| f32::from(step) / 2.0)
        .find(|&z| field.is_land(Spot::new(at, z)));
    ground.map_or(HEIGHT, |ground| HEIGHT.max(ground + LAND_CLEARANCE))
}
