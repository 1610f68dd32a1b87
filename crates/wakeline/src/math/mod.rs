//! Maths that gives the same bits on every platform.
//!
//! `+`, `-`, `*`, `/` and `sqrt` already do. std's `sin`, `exp`, `atan2` and their kin do not, so
//! simulation code uses these instead. The `clippy.toml` beside this crate's manifest bans the others.

mod point;
mod point3;
mod random;
mod rotation;

use std::f32::consts::{PI, TAU};

pub(crate) use point::Area;
pub use point::Point;
pub use point3::Point3;
pub use random::Random;
pub use rotation::Rotation;

macro_rules! portable {
    ($($name:ident($($argument:ident),+) = $libm:ident;)*) => {$(
        #[doc = concat!("[`f32::", stringify!($name), "`], with the same result everywhere.")]
        #[inline]
        pub fn $name($($argument: f32),+) -> f32 {
            libm::$libm($($argument),+)
        }
    )*};
}

portable! {
    sin(radians) = sinf;
    cos(radians) = cosf;
    tan(radians) = tanf;
    asin(x) = asinf;
    acos(x) = acosf;
    atan(x) = atanf;
    atan2(y, x) = atan2f;
    tanh(x) = tanhf;
    exp(x) = expf;
    ln(x) = logf;
    log2(x) = log2f;
    powf(base, exponent) = powf;
    cbrt(x) = cbrtf;
    hypot(x, y) = hypotf;
}

/// The unit vector `[cos, sin]` of an angle.
#[inline]
pub fn direction(radians: f32) -> [f32; 2] {
    let (sin, cos) = libm::sincosf(radians);
    [cos, sin]
}

/// The same angle within −π..=π.
#[inline]
pub fn wrap_angle(radians: f32) -> f32 {
    if radians.abs() <= PI { radians } else { libm::remainderf(radians, TAU) }
}
