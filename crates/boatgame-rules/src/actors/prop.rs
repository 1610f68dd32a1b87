//! How crates, barrels and buoys fall, float and slide. They sleep once they are at rest, and then cost nothing.

use glam::{Vec2, Vec3};
use wakeline::{Step, Wire};

use crate::{
    actors::{GRAVITY, controls::Controls},
    land::spot::Spot,
};

/// Its middle floats at this height.
pub(crate) const FLOATING_HEIGHT: f32 = 0.12;
/// Metres a second lost each second, on land and in water.
const FRICTION: f32 = 9.0;
const WATER_FRICTION: f32 = 2.5;

/// What a prop is.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum PropKind {
    /// It starts on a dock.
    Crate,
    /// It starts on the beach or in the shallows.
    Barrel,
    /// It marks the edge of the safe water.
    Buoy,
    /// It fell off a boat, and has a [`Flotsam`](crate::actors::cargo::Flotsam).
    Cargo,
    /// The same, with treasure in it.
    Chest,
    /// It floats at sea, with a map in it.
    Bottle,
}

/// A loose thing.
#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Prop {
    /// Where its middle is.
    #[wire(position)]
    pub at: Spot,
    /// Metres a second.
    #[wire(range = -24.0..=24.0, step = 1.0 / 128.0)]
    pub velocity: Vec3,
    /// What it is.
    pub kind: PropKind,
    /// At zero it breaks.
    #[wire(range = 0..=100)]
    pub strength: u8,
}

impl Prop {
    /// It collides as a ball of this radius, in metres.
    pub const RADIUS: f32 = 0.5;

    /// A whole one, at rest.
    pub fn new(kind: PropKind, at: Spot) -> Self {
        Self { at, velocity: Vec3::ZERO, kind, strength: 100 }
    }
}

pub(crate) fn drift(prop: &mut Prop, step: &Step<Controls>) {
    let dt = step.dt();
    let depth = FLOATING_HEIGHT - prop.at.z;
    let floats = depth > -0.2;
    prop.velocity.z +=
        if floats { (depth * 3.0).min(3.0) - prop.velocity.z } else { -GRAVITY / 12.0 } * 12.0 * dt;
    prop.at += prop.velocity * dt;
    let mut field = super::chart_of(step).field(prop.at.point);
    let touch = field.touch(prop.at, Prop::RADIUS, Vec3::Z, 0.0);
    if let Some(touch) = &touch {
        let out = touch.shift.normalize_or(Vec3::Z);
        prop.at += touch.shift;
        prop.velocity -= out * prop.velocity.dot(out).min(0.0);
    }
    let stands = touch.is_some_and(|touch| touch.is_floor);
    if stands || floats {
        let friction = if stands { FRICTION } else { WATER_FRICTION };
        prop.velocity = prop
            .velocity
            .truncate()
            .move_towards(Vec2::ZERO, friction * dt)
            .extend(prop.velocity.z);
    }
    if prop.velocity.length() < 0.1 && ((stands && !field.is_land(prop.at)) || depth.abs() < 0.05) {
        prop.velocity = Vec3::ZERO;
        step.sleep();
    }
}
