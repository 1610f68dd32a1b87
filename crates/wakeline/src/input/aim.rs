//! Where a player looks, in a few bits, and a tracker that adds up mouse movements without losing the small ones.

use std::f64::consts::{FRAC_PI_2, TAU};

use super::Input;
use crate::{
    math,
    wire::{Wire, nearest},
};

const STEPS_PER_RADIAN: f64 = 65_536.0 / TAU;

/// Where a player looks, in steps of 1/65,536 of a turn.
///
/// The angles are absolute, so a lost packet cannot leave the server turned another way.
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Aim {
    yaw: i16,
    #[wire(range = -16_383..=16_383)]
    pitch: i16,
}

impl Aim {
    /// The nearest aim. Yaw wraps, pitch stops just short of straight up or down, and NaN is zero.
    pub fn new(yaw: f32, pitch: f32) -> Self {
        Self::nearest(yaw.into(), pitch.into())
    }

    fn nearest(yaw: f64, pitch: f64) -> Self {
        let pitch = nearest(pitch.clamp(-FRAC_PI_2, FRAC_PI_2) * STEPS_PER_RADIAN) as i16;
        Self::from_steps([nearest(yaw * STEPS_PER_RADIAN) as i16, pitch])
    }

    #[inline]
    pub(super) fn from_steps([yaw, pitch]: [i16; 2]) -> Self {
        let mut aim = Self { yaw, pitch };
        aim.quantize();
        aim
    }

    #[inline]
    pub(super) fn steps(self) -> [i16; 2] {
        [self.yaw, self.pitch]
    }

    /// The turn about the vertical, in radians from −π to π.
    pub fn yaw(self) -> f32 {
        (f64::from(self.yaw) / STEPS_PER_RADIAN) as f32
    }

    /// The angle above the horizon, in radians.
    pub fn pitch(self) -> f32 {
        (f64::from(self.pitch) / STEPS_PER_RADIAN) as f32
    }

    /// The unit vector of the aim: x and y on the plane, then up.
    pub fn direction(self) -> [f32; 3] {
        let ([x, y], [level, up]) = (math::direction(self.yaw()), math::direction(self.pitch()));
        [x * level, y * level, up]
    }
}

impl Input for Aim {
    /// A player who falls silent keeps looking the same way.
    fn release(&mut self) {}
}

/// Adds mouse motion up to an [`Aim`], and keeps what is finer than a step.
#[derive(Clone, Debug, Default)]
pub struct AimTracker {
    yaw: f64,
    pitch: f64,
}

impl AimTracker {
    /// A tracker that starts at `aim`.
    pub fn new(aim: Aim) -> Self {
        Self { yaw: aim.yaw().into(), pitch: aim.pitch().into() }
    }

    /// Turns by these angles, in radians. Motion that is not finite is ignored.
    pub fn turn(&mut self, yaw: f32, pitch: f32) {
        if yaw.is_finite() && pitch.is_finite() {
            self.yaw = libm::remainder(self.yaw + f64::from(yaw), TAU);
            self.pitch = (self.pitch + f64::from(pitch)).clamp(-FRAC_PI_2, FRAC_PI_2);
        }
    }

    /// The aim to send.
    pub fn aim(&self) -> Aim {
        Aim::nearest(self.yaw, self.pitch)
    }

    /// Yaw and pitch before rounding, for a camera that turns at every drawn frame.
    pub fn angles(&self) -> [f32; 2] {
        [self.yaw as f32, self.pitch as f32]
    }
}
