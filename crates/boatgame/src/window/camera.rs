//! Chases the player's boat. Everything is drawn relative to that boat, so the picture is steady
//! however far it is from the origin.

use boatgame_rules::{Boat, Terrain};
use glam::{Mat4, Vec2, Vec3, camera::rh};
use wakeline::{Point, math};

const DISTANCE: f32 = 14.0;
const HEIGHT: f32 = 6.5;
/// It looks at this height above the boat.
const TARGET_HEIGHT: f32 = 3.2;
const FIELD_OF_VIEW: f32 = 0.95;
const FAR: f32 = 1500.0;
/// How quickly it swings in behind the boat and climbs over land, per second.
const SWING_RATE: f32 = 2.5;
const CLIMB_RATE: f32 = 6.0;
const LAND_CLEARANCE: f32 = 3.0;

#[derive(Default)]
pub struct Camera {
    /// The point that is drawn at (0, 0).
    pub focus: Point,
    pub eye: Vec3,
    pub clip_from_world: Mat4,
    yaw: Option<f32>,
}

impl Camera {
    pub fn follow(&mut self, boat: &Boat, terrain: &Terrain, aspect: f32, dt: f32) {
        let ease = |rate: f32| 1.0 - math::exp(-rate * dt);
        let is_new = self.yaw.is_none();
        let yaw = self.yaw.map_or(boat.heading, |yaw| {
            math::wrap_angle(yaw + math::wrap_angle(boat.heading - yaw) * ease(SWING_RATE))
        });
        let behind = -Vec2::from(math::direction(yaw)) * (DISTANCE + boat.velocity.length() * 0.15);
        let wanted = clear_height(terrain, boat.at + behind);
        let height =
            if is_new { wanted } else { self.eye.z + (wanted - self.eye.z) * ease(CLIMB_RATE) };
        (self.focus, self.yaw, self.eye) = (boat.at, Some(yaw), behind.extend(height));
        let view = rh::view::look_at_mat4(self.eye, Vec3::Z * TARGET_HEIGHT, Vec3::Z);
        self.clip_from_world =
            rh::proj::directx::perspective(FIELD_OF_VIEW, aspect, 0.5, FAR) * view;
    }

    /// Where a point at some height is drawn.
    pub fn place(&self, point: Point, height: f32) -> Vec3 {
        Vec2::from(point - self.focus).extend(height)
    }

    /// Whether any of a sphere may be in sight.
    pub fn sees(&self, centre: Vec3, radius: f32) -> bool {
        let [x, _, _, w] = [0, 1, 2, 3].map(|row| self.clip_from_world.row(row));
        [w + x, w - x]
            .iter()
            .all(|side| side.dot(centre.extend(1.0)) > -radius * side.truncate().length())
    }
}

fn clear_height(terrain: &Terrain, at: Point) -> f32 {
    let Some(island) = terrain.island_at(at) else { return HEIGHT };
    let field = island.column(island.local(at));
    let ground = (0..=2 * island.heights()[1] as u16)
        .rev()
        .map(|step| f32::from(step) / 2.0)
        .find(|&z| field(z) > 0.0);
    ground.map_or(HEIGHT, |ground| HEIGHT.max(ground + LAND_CLEARANCE))
}
