//! Triangles with a colour at each corner. The shader lights each face flat, so they need no normals.

use std::f32::consts::FRAC_PI_4;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

/// sRGB, and opacity.
pub type Colour = [u8; 4];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: [f32; 3],
    pub colour: Colour,
}

#[derive(Default)]
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
}

impl Mesh {
    /// Adds a convex polygon.
    pub fn polygon(&mut self, corners: impl IntoIterator<Item = (Vec3, Colour)>) {
        let first = self.vertices.len() as u32;
        self.vertices
            .extend(corners.into_iter().map(|(at, colour)| Vertex { position: at.into(), colour }));
        self.indices.extend(
            (first + 2..self.vertices.len() as u32).flat_map(|last| [first, last - 1, last]),
        );
    }

    /// Adds a convex polygon of one colour.
    pub fn face(&mut self, corners: &[Vec3], colour: Colour) {
        self.polygon(corners.iter().map(|&at| (at, colour)));
    }

    /// Joins two loops that have as many corners as each other.
    pub fn band(&mut self, low: &[Vec3], high: &[Vec3], colour: Colour) {
        for (this, next) in (0..low.len()).map(|this| (this, (this + 1) % low.len())) {
            self.face(&[low[this], low[next], high[next], high[this]], colour);
        }
    }

    /// Adds a box.
    pub fn block(&mut self, min: [f32; 3], max: [f32; 3], colour: Colour) {
        let level = |z| {
            [(min[0], min[1]), (max[0], min[1]), (max[0], max[1]), (min[0], max[1])]
                .map(|(x, y)| Vec3::new(x, y, z))
        };
        self.band(&level(min[2]), &level(max[2]), colour);
        self.face(&level(max[2]), colour);
        self.face(&level(min[2]), colour);
    }

    /// Adds a closed shape that is round about the z axis. Each ring is a height, a radius, and the colour below it.
    pub fn lathe(&mut self, rings: &[(f32, f32, Colour)]) {
        let circle = |&(z, radius, _): &(f32, f32, Colour)| -> [Vec3; 8] {
            std::array::from_fn(|corner| {
                (Vec2::from_angle(corner as f32 * FRAC_PI_4) * radius).extend(z)
            })
        };
        rings
            .windows(2)
            .for_each(|pair| self.band(&circle(&pair[0]), &circle(&pair[1]), pair[1].2));
        rings
            .first()
            .into_iter()
            .chain(rings.last())
            .for_each(|end| self.face(&circle(end), end.2));
    }
}
