//! The random numbers, smooth noise and ramps from which land is shaped.

use fastnoise_lite::{FastNoiseLite, FractalType};
use glam::Vec2;
use wakeline::{Random, grid::Cell};

/// Random numbers that are one square's own.
pub(crate) fn random_in(square: Cell, random: &Random) -> Random {
    random.keyed(u64::from(square.x as u32) << 32 | u64::from(square.y as u32))
}

/// Each layer of one seed is unlike the others. `frequency` is in cycles a metre.
pub(crate) fn noise(seed: i32, layer: i32, frequency: f32, octaves: i32) -> FastNoiseLite {
    let mut noise = FastNoiseLite::with_seed(seed + 16 * layer);
    noise.set_frequency(Some(frequency));
    if octaves > 1 {
        noise.set_fractal_type(Some(FractalType::FBm));
        noise.set_fractal_octaves(Some(octaves));
    }
    noise
}

/// That noise at a place, from -1 to 1.
pub(crate) fn noise_at(seed: i32, layer: i32, frequency: f32, octaves: i32, at: Vec2) -> f32 {
    noise(seed, layer, frequency, octaves).get_noise_2d(at.x, at.y)
}

pub(crate) fn smoothstep(low: f32, high: f32, value: f32) -> f32 {
    let part = ((value - low) / (high - low)).clamp(0.0, 1.0);
    part * part * (3.0 - 2.0 * part)
}
