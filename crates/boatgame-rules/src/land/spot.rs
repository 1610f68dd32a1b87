//! Positions in three dimensions. Wakeline's `Point` lies on a plane, so a `Spot` adds the height.

use std::ops;

use glam::{Vec2, Vec3};
use wakeline::{Point, Wire, math};

/// A point at some height.
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq)]
pub struct Spot {
    /// Where it is on the plane.
    #[wire(position)]
    pub point: Point,
    /// Metres above sea level.
    #[wire(range = -31.0..=224.0, step = 1.0 / 1024.0)]
    pub z: f32,
}

impl Spot {
    /// The spot `z` metres above a point at sea level.
    pub const fn new(point: Point, z: f32) -> Self {
        Self { point, z }
    }
}

impl ops::Add<Vec3> for Spot {
    type Output = Self;

    fn add(self, offset: Vec3) -> Self {
        Self { point: self.point + offset.truncate(), z: self.z + offset.z }
    }
}

impl ops::AddAssign<Vec3> for Spot {
    fn add_assign(&mut self, offset: Vec3) {
        *self = *self + offset;
    }
}

impl ops::Sub for Spot {
    type Output = Vec3;

    fn sub(self, from: Self) -> Vec3 {
        Vec2::from(self.point - from.point).extend(self.z - from.z)
    }
}

/// The direction from one point to another, in radians anticlockwise from the x axis.
pub(crate) fn bearing(from: Point, to: Point) -> f32 {
    let [x, y] = to - from;
    math::atan2(y, x)
}
