//! Says which way an actor is turned, so that whatever is attached to it turns along.

use std::ops;

/// A turn in three dimensions. It gives the same bits on every platform.
///
/// ```
/// # use wakeline::Rotation;
/// let left = Rotation::from_heading(std::f32::consts::FRAC_PI_2);
/// let [x, y, _] = left.rotate([2.0, 0.0, 0.0]);
/// assert!(x.abs() < 1e-6 && (y - 2.0).abs() < 1e-6);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rotation([f32; 4]);

impl Rotation {
    /// No turn at all.
    pub const IDENTITY: Self = Self([0.0, 0.0, 0.0, 1.0]);

    /// A turn about the vertical, in radians from the x axis toward the y axis. NaN counts as zero.
    pub fn from_heading(radians: f32) -> Self {
        let [cos, sin] = super::direction(radians / 2.0);
        if radians.is_finite() { Self([0.0, 0.0, sin, cos]) } else { Self::IDENTITY }
    }

    /// The turn of a quaternion `[x, y, z, w]` of any length. One that is zero or not finite is no turn.
    pub fn from_quaternion(quaternion: impl Into<[f32; 4]>) -> Self {
        let parts = quaternion.into();
        let length = parts.iter().map(|part| part * part).sum::<f32>().sqrt();
        if length.is_normal() { Self(parts.map(|part| part / length)) } else { Self::IDENTITY }
    }

    /// Which way the x axis points afterwards, seen from above, within −π..=π.
    pub fn heading(self) -> f32 {
        let [x, y, _] = self.rotate([1.0, 0.0, 0.0]);
        super::atan2(y, x)
    }

    /// As a quaternion `[x, y, z, w]` of length one.
    pub fn quaternion(self) -> [f32; 4] {
        self.0
    }

    /// The turn that undoes this one.
    #[must_use]
    pub fn inverse(self) -> Self {
        let [x, y, z, w] = self.0;
        Self([-x, -y, -z, w])
    }

    /// Turns an offset.
    #[inline]
    pub fn rotate(self, offset: impl Into<[f32; 3]>) -> [f32; 3] {
        let ([x, y, z, w], offset) = (self.0, offset.into());
        let across = cross([x, y, z], offset).map(|part| 2.0 * part);
        let inward = cross([x, y, z], across);
        [0, 1, 2].map(|axis| offset[axis] + w * across[axis] + inward[axis])
    }
}

impl Default for Rotation {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// `outer * inner` turns by `inner`, and then by `outer`.
impl ops::Mul for Rotation {
    type Output = Self;

    fn mul(self, inner: Self) -> Self {
        let ([a, b, c, d], [x, y, z, w]) = (self.0, inner.0);
        Self([
            d * x + a * w + b * z - c * y,
            d * y - a * z + b * w + c * x,
            d * z + a * y - b * x + c * w,
            d * w - a * x - b * y - c * z,
        ])
    }
}

#[inline]
fn cross([a, b, c]: [f32; 3], [x, y, z]: [f32; 3]) -> [f32; 3] {
    [b * z - c * y, c * x - a * z, a * y - b * x]
}
