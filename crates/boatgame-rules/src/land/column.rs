//! An island's density along one vertical line: its smooth hill, roughened by crags, and any sea arch over it.

use glam::Vec2;

use crate::land::noise::{noise, smoothstep};

/// Densities stop this far from zero, so that deep rock digs as fast as the surface does.
pub(crate) const DENSEST: f32 = 2.0;
/// How far rock bulges from the smooth hill, which is what makes overhangs.
const CRAG_DEPTH: f32 = 3.5;

/// A sea arch is a ring that stands on edge: how far offshore its middle is, its radius, and its rock's.
const ARCH_OFFSHORE: f32 = 12.0;
const ARCH_RADIUS: f32 = 12.0;
const ARCH_THICKNESS: f32 = 3.6;
const ARCH_ROUGHNESS: f32 = 1.2;
const ARCH_BULK: f32 = ARCH_THICKNESS + ARCH_ROUGHNESS;

/// A sea arch, which stands along a line from its island's centre.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arch {
    pub(crate) way: Vec2,
    /// How far along that line the shore is.
    pub(crate) coast: f32,
}

impl Arch {
    /// Where a place is along the arch and across it, if it is within `margin` of it.
    pub(crate) fn place(&self, at: Vec2, margin: f32) -> Option<Vec2> {
        let across = self.way.perp_dot(at);
        let along = self.way.dot(at) - self.coast - ARCH_OFFSHORE;
        (across.abs() < ARCH_BULK + margin && along.abs() < ARCH_RADIUS + ARCH_BULK + margin)
            .then(|| Vec2::new(along, across))
    }

    /// How far a place is from the foot that stands in the sea.
    pub(crate) fn off_foot(&self, at: Vec2) -> f32 {
        at.distance(self.way * (self.coast + ARCH_OFFSHORE + ARCH_RADIUS)) - ARCH_BULK
    }
}

/// An island's field along one vertical line.
#[derive(Clone, Copy, Debug, Default)]
pub struct Column {
    at: Vec2,
    height: f32,
    cragginess: f32,
    /// Where it is along the arch and across it, if it is near one.
    by_arch: Option<Vec2>,
    noise_seed: i32,
}

impl Column {
    pub(crate) fn new(at: Vec2, height: f32, arch: Option<Arch>, noise_seed: i32) -> Self {
        Self {
            at,
            height,
            cragginess: CRAG_DEPTH * smoothstep(2.0, 9.0, height),
            by_arch: arch.and_then(|arch| arch.place(at, DENSEST)),
            noise_seed,
        }
    }

    /// Positive in the ground, and roughly in metres. Beyond `exact_within` of zero only its sign is exact.
    pub fn density(&self, z: f32, exact_within: f32) -> f32 {
        let crags = || noise(self.noise_seed, 3, 0.06, 1).get_noise_3d(self.at.x, self.at.y, z);
        let rough = |depth: f32, roughness: f32| {
            if roughness == 0.0 || depth.abs() > exact_within + roughness {
                depth
            } else {
                depth + roughness * crags()
            }
        };
        let hill = rough(self.height - z, self.cragginess);
        self.by_arch.map_or(hill, |Vec2 { x, y }| {
            let from_ring = Vec2::new(Vec2::new(x, z).length() - ARCH_RADIUS, y).length();
            hill.max(rough(ARCH_THICKNESS - from_ring, ARCH_ROUGHNESS))
        })
    }

    /// The heights between which its surface lies.
    pub fn heights(&self) -> [f32; 2] {
        let arch_top = self.by_arch.map_or(f32::MIN, |_| ARCH_RADIUS + ARCH_BULK);
        [self.height - self.cragginess, (self.height + self.cragginess).max(arch_top)]
    }

    /// The height of the smooth hill, without crags or an arch.
    pub fn hill(&self) -> f32 {
        self.height
    }
}
