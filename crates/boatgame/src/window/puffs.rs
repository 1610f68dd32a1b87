//! Animates smoke, spray and splinters, each as a few balls that fly apart and fade.

use std::collections::VecDeque;

use boatgame_rules::{Puff, PuffKind};
use glam::{Affine3A, Vec3, vec3};
use wakeline::Random;

use super::{camera::Camera, mesh::Colour};

const SECONDS: f64 = 0.7;
const BALLS: u64 = 7;
/// Beyond it the oldest go.
const MAX_PUFFS: usize = 256;

#[derive(Default)]
pub struct Puffs(VecDeque<(Puff, f64)>);

impl Puffs {
    pub fn add(&mut self, puffs: Vec<Puff>, time: f64) {
        self.0.retain(|(_, since)| time - since < SECONDS);
        self.0.extend(puffs.into_iter().map(|puff| (puff, time)));
        self.0.drain(..self.0.len().saturating_sub(MAX_PUFFS));
    }

    pub fn balls(&self, camera: &Camera, time: f64) -> impl Iterator<Item = (Affine3A, Colour)> {
        self.0.iter().flat_map(move |(Puff { kind, at }, since)| {
            // Its colour, the size of its balls, how far they spread, and how high they are thrown.
            let ([red, green, blue], size, spread, toss) = match kind {
                PuffKind::Smoke => ([236, 236, 230], 0.55, 1.0, 0.0),
                PuffKind::Spray => ([240, 250, 255], 0.34, 1.1, 11.0),
                PuffKind::Dust => ([190, 160, 116], 0.16, 0.7, 2.5),
                PuffKind::Hit => ([255, 170, 60], 0.13, 0.9, 1.0),
                PuffKind::Coins => ([255, 206, 72], 0.2, 2.6, 16.0),
                PuffKind::Splinters => ([150, 104, 64], 0.2, 1.8, 5.0),
            };
            let age = ((time - since) / SECONDS) as f32;
            let mut random = Random::new(since.to_bits());
            (0..BALLS).map(move |_| {
                let way = vec3(
                    random.between(-1.0..1.0),
                    random.between(-1.0..1.0),
                    random.between(0.0..0.6),
                );
                let height = toss * random.between(0.5..1.3) * age * (1.0 - age);
                let place = camera.place(*at) + way * spread * age.sqrt() + Vec3::Z * height;
                let ball = Affine3A::from_translation(place)
                    * Affine3A::from_scale(Vec3::splat(size * (0.6 + age)));
                (ball, [red, green, blue, (230.0 * (1.0 - age)) as u8])
            })
        })
    }
}
