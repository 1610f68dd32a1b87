//! Builds meshes from simple shapes, with a colour at each corner. The shader lights each face flat, so meshes need no
//! normals.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec2, Vec3};

/// sRGB, and opacity. On a solid the last is how much of the sun reaches it.
pub type Colour = [u8; 4];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: [f32; 3],
    pub colour: Colour,
}

/// The transform that puts a mesh at a place, at so many times its size.
pub fn sized(at: Vec3, scale: f32) -> Affine3A {
    Affine3A::from_translation(at) * Affine3A::from_scale(Vec3::splat(scale))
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
    pub fn lathe(&mut self, sides: u8, rings: &[(f32, f32, Colour)]) {
        let circle = |&(z, radius, _): &(f32, f32, Colour)| -> Vec<Vec3> {
            (0..sides)
                .map(|corner| {
                    (Vec2::from_angle(f32::from(corner) * TAU / f32::from(sides)) * radius)
                        .extend(z)
                })
                .collect()
        };
        for pair in rings.windows(2) {
            let low = circle(&pair[0]);
            let high = circle(&pair[1]);
            let colour = pair[1].2;
            if pair[1].1 > 0.0 {
                self.band(&low, &high, colour);
            } else {
                for this in 0..low.len() {
                    self.face(&[low[this], low[(this + 1) % low.len()], high[0]], colour);
                }
            }
        }
        let ends =
            rings.first().into_iter().chain(rings.last()).filter(|(_, radius, _)| *radius > 0.0);
        for end in ends {
            self.face(&circle(end), end.2);
        }
    }

    /// Adds what `build` makes, moved into place.
    pub fn placed(&mut self, transform: Affine3A, build: impl FnOnce(&mut Self)) {
        let first = self.vertices.len();
        build(self);
        for vertex in &mut self.vertices[first..] {
            vertex.position = transform.transform_point3(vertex.position.into()).into();
        }
    }
}
