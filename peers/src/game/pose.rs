//! What a peer's clients are told of a pawn: just enough to draw it by, and less than Wakeline's clients get.

use std::f32::consts::TAU;

use wakeline::{Point, input::Aim};

use super::Kind;

/// A step is about 3 cm.
pub const STEPS_PER_METRE: f64 = 32.0;
/// Pitch spans half a turn, so its steps are those of a 10-bit yaw.
pub const PITCH_BITS: u32 = 9;
pub const ACTION_BITS: u32 = 3;

/// A field that a kind of pawn lacks is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pose {
    /// In steps from the world's corner.
    pub at: [u32; 2],
    /// In the kind's [steps](Kind::yaw_bits) of a turn.
    pub yaw: u32,
    /// In steps from straight down.
    pub pitch: u32,
    /// The buttons that are held.
    pub actions: u32,
}

impl Pose {
    pub fn facing(kind: Kind, at: Point, radians: f32) -> Self {
        let steps = 1 << kind.yaw_bits();
        Self {
            at: [at.x(), at.y()].map(|metres| (metres * STEPS_PER_METRE) as u32),
            yaw: ((radians / TAU * steps as f32).round() as i32).rem_euclid(steps) as u32,
            ..Self::default()
        }
    }

    pub fn aiming(kind: Kind, at: Point, aim: Aim) -> Self {
        let steps = (1 << PITCH_BITS) as f32;
        let pitch = ((2.0 * aim.pitch() / TAU + 0.5) * steps).round().min(steps - 1.0) as u32;
        Self { pitch, ..Self::facing(kind, at, aim.yaw()) }
    }

    /// The middle of the step that it is in.
    pub fn point(self) -> Point {
        let [x, y] = self.at.map(|steps| (f64::from(steps) + 0.5) / STEPS_PER_METRE);
        Point::new(x, y)
    }
}
