//! The first generator's islands: each is one hill, in a coast that every line from its centre meets once. Saved worlds
//! stand on them, so no result here may change.

use std::f32::consts::TAU;

use glam::Vec2;
use wakeline::{Random, math};

use crate::land::{
    dock::Dock,
    noise::{noise_at, smoothstep},
    shore::{SHELF_SLOPE, SHELF_WIDTH, beach},
};

/// The coast is a circle plus waves that go round it 2, 3, 4 … times, each at most this share of the radius along each axis.
const COAST_WAVES: [f32; 8] = [0.16, 0.075, 0.035, 0.022, 0.012, 0.008, 0.005, 0.004];
/// How far they can take it from the circle in all, as a share of the radius.
const RAGGEDNESS: f32 = 0.455;
const CLIFF_HEIGHT: f32 = 9.0;

#[derive(Debug)]
pub(crate) struct Round {
    radius: f32,
    peak: f32,
    /// A signed byte for each axis of each of the coast's waves.
    shape: [u8; 16],
    pub(crate) dock: Dock,
    pub(crate) arch_way: Option<Vec2>,
    pub(crate) noise_seed: i32,
}

impl Round {
    pub(crate) fn grow(random: &mut Random) -> Self {
        let radius = random.between(36.0..83.0);
        let peak = radius * random.between(0.12..0.55);
        let outward = Vec2::from(math::direction(random.between(0.0..TAU)));
        let arch_way = (outward.perp() * random.between(-1.5..1.5) - outward).normalize();
        let mut round = Self {
            radius,
            peak,
            shape: (u128::from(random.bits()) << 64 | u128::from(random.bits())).to_le_bytes(),
            dock: Dock { root: Vec2::ZERO, outward },
            arch_way: random.chance(0.5).then_some(arch_way),
            noise_seed: (random.bits() >> 40) as i32,
        };
        round.dock.root = outward * round.coast(outward);
        round
    }

    pub(crate) fn reach(&self) -> f32 {
        self.radius * (1.0 + RAGGEDNESS) + SHELF_WIDTH
    }

    /// It is measured along the line from the centre, which a slanting coast makes an overestimate.
    pub(crate) fn offshore(&self, at: Vec2) -> f32 {
        at.length() - self.coast(at.normalize_or(Vec2::X))
    }

    pub(crate) fn coast(&self, outward: Vec2) -> f32 {
        let mut turn = outward;
        let mut share = 1.0;
        for (size, axes) in COAST_WAVES.into_iter().zip(self.shape.as_chunks::<2>().0) {
            turn = turn.rotate(outward);
            share += size / 128.0 * turn.dot(axes.map(|axis| f32::from(axis as i8)).into());
        }
        self.radius * share
    }

    pub(crate) fn height(&self, at: Vec2) -> f32 {
        let inland = -self.offshore(at);
        if inland <= 0.0 {
            return inland * SHELF_SLOPE;
        }
        let clear_of_dock = smoothstep(14.0, 40.0, at.distance(self.dock.root));
        let steepness = smoothstep(0.05, 0.45, noise_at(self.noise_seed, 1, 0.009, 1, at));
        let cliff = CLIFF_HEIGHT * steepness * smoothstep(0.0, 6.0, inland);
        let hills = self.peak * (0.62 + 0.38 * noise_at(self.noise_seed, 2, 0.012, 2, at));
        beach(inland)
            + cliff * clear_of_dock
            + hills * smoothstep(9.0, 0.6 * self.radius + 9.0, inland)
    }
}
