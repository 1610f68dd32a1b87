//! Shapes, the range in which they may lie, and the way between Wakeline's points and rapier's floats.

use std::ops::RangeInclusive;

use rapier3d::prelude::{Rotation, SharedShape, Vector};
use wakeline::{Point3, Wire};

/// How far from the origin anything may be along each axis, in metres. Within it a float is exact to half a millimetre.
pub const RANGE: f32 = 4000.0;
const SIZES: RangeInclusive<f32> = 0.01..=RANGE;

/// Why a level or a body was not made. It displays as a sentence that names the value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub(crate) String);

pub(crate) fn check(what: &str, value: f32, range: RangeInclusive<f32>) -> Result<(), Invalid> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(Invalid(format!(
        "{what} must be from {} to {}, and is {value}",
        range.start(),
        range.end()
    )))
}

pub(crate) fn check_place(at: [f32; 3]) -> Result<(), Invalid> {
    at.into_iter().try_for_each(|axis| check("a coordinate", axis, -RANGE..=RANGE))
}

/// A convex shape about its middle. Each size is from 1 cm to [`RANGE`].
#[derive(Wire, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's line describes its fields")]
pub enum Shape {
    /// A sphere.
    Ball { radius: f32 },
    /// A box that reaches so far from its middle along each axis.
    Cuboid { half_size: [f32; 3] },
    /// All that is within `radius` of an upright line, which reaches `half_length` up and down.
    Capsule { radius: f32, half_length: f32 },
}

impl Shape {
    pub(crate) fn check(self) -> Result<(), Invalid> {
        let sizes = match self {
            Self::Ball { radius } => [radius; 3],
            Self::Cuboid { half_size } => half_size,
            Self::Capsule { radius, half_length } => [radius, radius, half_length],
        };
        sizes.into_iter().try_for_each(|size| check("a shape's size", size, SIZES))
    }

    /// How far it reaches from its middle, however it is turned.
    pub(crate) fn reach(self) -> f32 {
        match self {
            Self::Ball { radius } => radius,
            Self::Cuboid { half_size } => Vector::from(half_size).length(),
            Self::Capsule { radius, half_length } => radius + half_length,
        }
    }

    pub(crate) fn shared(self) -> SharedShape {
        match self {
            Self::Ball { radius } => SharedShape::ball(radius),
            Self::Cuboid { half_size: [x, y, z] } => SharedShape::cuboid(x, y, z),
            Self::Capsule { radius, half_length } => SharedShape::capsule_z(half_length, radius),
        }
    }
}

/// A point beyond the range counts as at its edge.
pub(crate) fn vector(at: Point3) -> Vector {
    Vector::from(at - Point3::ORIGIN).clamp(Vector::splat(-RANGE), Vector::splat(RANGE))
}

pub(crate) fn point(at: Vector) -> Point3 {
    Point3::ORIGIN + at.clamp(Vector::splat(-RANGE), Vector::splat(RANGE))
}

/// Each part is limited, and NaN counts as zero.
pub(crate) fn within(parts: [f32; 3], limit: f32) -> Vector {
    parts.map(|part| if part.is_nan() { 0.0 } else { part.clamp(-limit, limit) }).into()
}

pub(crate) fn rotation(quaternion: [f32; 4]) -> Rotation {
    Rotation::from_array(wakeline::Rotation::from_quaternion(quaternion).quaternion())
}
