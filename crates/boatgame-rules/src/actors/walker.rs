//! How a player on foot runs, jumps, swims and collides with the land, and when their tool acts.

use glam::{Vec3, vec3};
use wakeline::{Step, Wire, math};

use crate::{
    actors::{
        GRAVITY,
        controls::{Button, Controls},
        events,
        health::Health,
    },
    land::{field::Field, spot::Spot},
};

const HEIGHT: f32 = 1.8;
const CROUCHED_HEIGHT: f32 = 1.1;
const JUMP_SPEED: f32 = 6.2;
const FASTEST_FALL: f32 = 24.0;
/// Metres a second, each second, on the ground and off it.
const TRACTION: f32 = 50.0;
const AIR_CONTROL: f32 = 12.0;
/// The share of its speed that it has when crouched or swimming.
const SLOW: f32 = 0.55;
/// A swimmer's feet float at this depth.
const SWIMMING_DEPTH: f32 = 0.9;
/// One who walks downhill stays on a floor that drops by up to this much in a tick.
const GRIP: f32 = 0.25;
/// One who is buried rises this fast, in metres a second.
const SURFACING_SPEED: f32 = 6.0;
const TICKS_PER_STROKE: u8 = 6;
pub(crate) const TICKS_PER_STONE: u8 = 24;

/// What a walker holds.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// The left trigger digs, and the right builds.
    Shovel,
    /// The left trigger shoots.
    Sling,
}

/// A player on foot.
#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Walker {
    /// Where its feet are.
    #[wire(position)]
    pub at: Spot,
    /// Metres a second.
    #[wire(range = -31.0..=31.0, step = 1.0 / 256.0)]
    pub velocity: Vec3,
    /// Its turn about `up`, in radians anticlockwise.
    #[wire(angle = 16)]
    pub yaw: f32,
    /// How far above its own horizon it looks, in radians.
    #[wire(angle = 16)]
    pub pitch: f32,
    /// It falls against this. Any length will do.
    #[wire(range = -1.0..=1.0, step = 1.0 / 1000.0)]
    pub up: Vec3,
    /// How fast it runs, in metres a second.
    #[wire(range = 0.0..=Walker::TOP_SPEED, step = 0.1)]
    pub speed: f32,
    /// Whether it stands on something.
    pub is_grounded: bool,
    /// Whether it is crouched.
    pub is_crouched: bool,
    /// What it holds.
    pub tool: Tool,
    /// How long until it can use that again.
    #[wire(bits = 5)]
    pub rest_ticks: u8,
    /// Whether it uses it in this tick.
    pub acts: bool,
}

impl Default for Walker {
    fn default() -> Self {
        Self {
            at: Spot::default(),
            velocity: Vec3::ZERO,
            yaw: 0.0,
            pitch: 0.0,
            up: Vec3::Z,
            speed: 5.5,
            is_grounded: false,
            is_crouched: false,
            tool: Tool::Shovel,
            rest_ticks: 0,
            acts: false,
        }
    }
}

impl Walker {
    /// It collides as two balls of this radius, and is hit as the capsule around them.
    pub const RADIUS: f32 = 0.4;
    /// The most that its speed can be set to.
    pub const TOP_SPEED: f32 = 20.0;

    /// Its own x, y and z: the world's, turned the shortest way that brings z onto its `up`.
    pub fn axes(&self) -> [Vec3; 3] {
        let up @ Vec3 { x, y, z } = self.up.normalize_or(Vec3::Z);
        if z < -0.999 {
            return [Vec3::X, -Vec3::Y, -Vec3::Z];
        }
        let fold = 1.0 / (1.0 + z);
        [
            vec3(1.0 - x * x * fold, -x * y * fold, -x),
            vec3(-x * y * fold, 1.0 - y * y * fold, -y),
            up,
        ]
    }

    /// The unit vector along which it looks.
    pub fn look(&self) -> Vec3 {
        let [level, rise] = math::direction(self.pitch);
        let [forward, _, up] = self.facing();
        forward * level + up * rise
    }

    /// Turns it to look along a direction.
    pub fn look_along(&mut self, direction: Vec3) {
        let [x, y, z] = self.axes().map(|axis| axis.dot(direction));
        self.yaw = math::atan2(y, x);
        self.pitch = math::atan2(z, math::hypot(x, y));
    }

    /// Its forward, left and up, without its pitch.
    pub fn facing(&self) -> [Vec3; 3] {
        let [x, y, up] = self.axes();
        let [cos, sin] = math::direction(self.yaw);
        [x * cos + y * sin, y * cos - x * sin, up]
    }

    /// Where it looks from: the middle of its upper ball.
    pub fn eye(&self) -> Spot {
        self.at + self.axes()[2] * (self.height() - Self::RADIUS)
    }

    /// From its feet to the top of its head, in metres.
    pub fn height(&self) -> f32 {
        if self.is_crouched { CROUCHED_HEIGHT } else { HEIGHT }
    }

    /// Whether the sea carries it.
    pub fn is_swimming(&self) -> bool {
        !self.is_grounded && self.at.z < 0.15 - SWIMMING_DEPTH
    }

    fn steer(&mut self, input: &Controls, dt: f32) {
        let [forward, left, up] = self.facing();
        let [right, ahead] = input.stick.direction();
        let speed = self.speed * if self.is_crouched || self.is_swimming() { SLOW } else { 1.0 };
        let mut rise = self.velocity.dot(up);
        let control = if self.is_grounded { TRACTION } else { AIR_CONTROL };
        let across = (self.velocity - up * rise)
            .move_towards((forward * ahead - left * right) * speed, control * dt);
        let jumps = input.holds(Button::JUMP)
            && (self.is_grounded || (self.is_swimming() && rise.abs() < 0.5));
        rise = if jumps {
            JUMP_SPEED
        } else if self.is_swimming() {
            rise
        } else {
            (rise - GRAVITY * dt).max(-FASTEST_FALL)
        };
        self.is_grounded &= !jumps;
        self.velocity = across + up * rise;
        // The sea lifts toward the sky, whichever way is up.
        if self.at.z < 0.15 - SWIMMING_DEPTH && !jumps {
            let wanted = ((-SWIMMING_DEPTH - self.at.z) * 4.0).min(3.0);
            self.velocity.z += (wanted - self.velocity.z) * 6.0 * dt;
        }
    }

    fn handle_tool(&mut self, input: &Controls) {
        if input.presses(Button::SWAP) {
            self.tool = if self.tool == Tool::Shovel { Tool::Sling } else { Tool::Shovel };
        }
        let (triggers, rest_ticks) = match self.tool {
            Tool::Shovel => (Button::LEFT_TRIGGER | Button::RIGHT_TRIGGER, TICKS_PER_STROKE),
            Tool::Sling => (Button::LEFT_TRIGGER, TICKS_PER_STONE),
        };
        self.rest_ticks = self.rest_ticks.saturating_sub(1);
        self.acts = self.rest_ticks == 0 && input.holds(triggers);
        if self.acts {
            self.rest_ticks = rest_ticks;
        }
    }

    fn collide(&mut self, field: &mut Field, dt: f32) {
        let up = self.axes()[2];
        let grip = if self.is_grounded { GRIP } else { 0.0 };
        self.is_grounded = false;
        if field.is_land(self.eye()) && field.is_land(self.at + up * Self::RADIUS) {
            self.at.z += SURFACING_SPEED * dt;
            self.velocity = Vec3::ZERO;
            return;
        }
        // The feet go last, so that they end on the floor.
        for (height, grip) in
            [(self.height() - Self::RADIUS, 0.0), (Self::RADIUS, 0.0), (Self::RADIUS, grip)]
        {
            // One who floats is not held down to the sea bed.
            let grip = if self.at.z < -SWIMMING_DEPTH { 0.0 } else { grip };
            let Some(touch) = field.touch(self.at + up * height, Self::RADIUS, up, grip) else {
                continue;
            };
            let out = if touch.is_floor { up } else { touch.shift.normalize_or_zero() };
            self.at += touch.shift;
            self.velocity -= out * self.velocity.dot(out).min(0.0);
            self.is_grounded |= touch.is_floor && self.velocity.dot(up) < 1.0;
        }
    }
}

pub(crate) fn walk(walker: &mut Walker, step: &Step<Controls>) {
    let is_alive = step.get::<Health>().is_none_or(Health::is_alive);
    let input = if is_alive { *step.input() } else { Controls::default() };
    if let Some(aim) = input.aim.map(|aim| aim.get()) {
        walker.yaw = aim.yaw();
        walker.pitch = aim.pitch();
    }
    let mut field = super::chart_of(step).field(walker.at.point);
    let up = walker.axes()[2];
    let lacks_headroom = walker.is_crouched && field.is_land(walker.at + up * HEIGHT);
    walker.is_crouched = input.holds(Button::CROUCH) || lacks_headroom || !is_alive;
    walker.steer(&input, step.dt());
    walker.at += walker.velocity * step.dt();
    walker.collide(&mut field, step.dt());
    walker.handle_tool(&input);
    if is_alive {
        events::forward_buttons(step);
    }
}
