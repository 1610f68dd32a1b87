//! Random numbers that every machine draws alike from the same seed, so that a step may use them.

use std::ops::Range;

/// Random numbers that depend on a seed and on keys alone, on every platform and in every release.
///
/// The generator is SplitMix64. It is quick and evenly spread, and no good for secrets.
///
/// ```
/// # use wakeline::Random;
/// let (seed, tick, actor) = (7, 1200, 42);
/// let roll = || Random::new(seed).keyed(tick).keyed(actor).below(6);
/// assert_eq!(roll(), roll());
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Random {
    state: u64,
}

impl Random {
    /// The sequence that `seed` starts.
    pub fn new(seed: u64) -> Self {
        Self { state: seed }
    }

    /// The seed from which the sequence goes on as this one does.
    pub(crate) fn state(&self) -> u64 {
        self.state
    }

    /// A sequence of its own for `key`. This one is left as it is.
    #[must_use]
    #[inline]
    pub fn keyed(&self, key: u64) -> Self {
        Self::new(Self::new(self.clone().bits() ^ key).bits())
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// A whole number below `bound`, or zero if `bound` is.
    #[inline]
    pub fn below(&mut self, bound: u32) -> u32 {
        ((u128::from(self.bits()) * u128::from(bound)) >> 64) as u32
    }

    /// A number from 0 up to, but never, 1.
    #[inline]
    pub fn fraction(&mut self) -> f32 {
        (self.bits() >> 40) as f32 / (1 << 24) as f32
    }

    /// A number between the ends of `range`.
    #[inline]
    pub fn between(&mut self, range: Range<f32>) -> f32 {
        range.start + (range.end - range.start) * self.fraction()
    }

    /// True with the given probability.
    #[inline]
    pub fn chance(&mut self, probability: f32) -> bool {
        self.fraction() < probability
    }
}
