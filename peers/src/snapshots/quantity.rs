//! Codes a number that moves, such as an angle or one axis of a place, as its difference from where it was heading.

use super::{
    fit::{CLUES, Fit},
    range::{Coder, Odds},
};

/// A miss is under 2 to this power, which is more than the widest world's steps.
const MISS_BITS: usize = 20;
/// How many sizes of expected miss have odds of their own.
const SIZES: usize = 8;

/// A number, and what both ends know of how it moves.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion {
    pub value: u32,
    /// Its change in a unit of time: in the last delta, and in the one before.
    pub rates: [f32; 2],
    /// The size of its latest misses. There is none until its rate is known.
    miss: Option<f32>,
}

impl Motion {
    pub fn new(value: u32) -> Self {
        Self { value, ..Self::default() }
    }

    /// The clues that every number has: its velocity, and its acceleration.
    pub fn clues(&self) -> [f32; CLUES] {
        let mut clues = [0.0; CLUES];
        clues[..2].copy_from_slice(&[self.rates[0], self.rates[0] - self.rates[1]]);
        clues
    }
}

/// What is known of a change before it is coded.
pub struct Outlook {
    /// The number wraps at this.
    pub modulus: u32,
    /// The time since the baseline.
    pub elapsed: f32,
    /// Rates of change, which the guess is a weighted sum of.
    pub clues: [f32; CLUES],
    /// The related number that was coded just before, as x is before y.
    pub neighbour: Option<Motion>,
}

/// The odds of a signed number that is mostly near zero: its length in bits, its top bit, and its sign.
#[derive(Clone, Debug, Default, PartialEq)]
struct Misses {
    is_longer: [Odds; MISS_BITS],
    top_bit: [Odds; 4],
    is_negative: Odds,
}

impl Misses {
    fn code(&mut self, coder: &mut impl Coder, miss: i32) -> i32 {
        let size = miss.unsigned_abs();
        let mut length = 0;
        while length < MISS_BITS && coder.bit(&mut self.is_longer[length], size >> length != 0) {
            length += 1;
        }
        let size = match length as u32 {
            0 => return 0,
            1 => 1,
            bits => {
                let odds = &mut self.top_bit[(length - 2).min(3)];
                let top = u32::from(coder.bit(odds, size >> (bits - 2) & 1 == 1));
                ((2 | top) << (bits - 2) | coder.raw(bits - 2, size)) as i32
            }
        };
        if coder.bit(&mut self.is_negative, miss < 0) { -size } else { size }
    }
}

/// All that has been learned about one kind of number.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Quantity {
    /// By the size of the guess, whether it moved last time, and whether its neighbour just did.
    moves: [[[Odds; 2]; 2]; 4],
    /// By the size of the miss that is expected. The last is for a number whose rate is unknown.
    misses: [Misses; SIZES + 1],
    fit: Fit,
}

impl Quantity {
    /// Codes `value` against `motion`, and moves that on to it.
    pub fn code(
        &mut self,
        coder: &mut impl Coder,
        motion: &mut Motion,
        outlook: Outlook,
        value: u32,
    ) {
        let Outlook { modulus, elapsed, clues, neighbour } = outlook;
        let (modulus, half) = (modulus as i32, modulus as i32 / 2);
        let clues = clues.map(|clue| clue * elapsed);
        let guess = (self.fit.guess(&clues).round() as i32).clamp(-half, half);
        let change = (value as i32 - motion.value as i32 + half).rem_euclid(modulus) - half;

        let has_moved = |motion: &Motion| usize::from(motion.rates[0] != 0.0);
        let odds = &mut self.moves[bit_length(guess.unsigned_abs()).min(3)][has_moved(motion)]
            [neighbour.as_ref().map_or(0, has_moved)];
        let (mut coded, mut miss) = (0, -guess);
        if coder.bit(odds, change != 0) {
            let size = motion.miss.map_or(SIZES, |own| {
                let both = own + neighbour.and_then(|it| it.miss).unwrap_or(own);
                bit_length(both as u32).min(SIZES - 1)
            });
            // Seen from the way that the guess points, misses have the same bias both ways.
            let way = if guess < 0 { -1 } else { 1 };
            // The change is not zero, so the positive ones move down to close that gap.
            let close = |change: i32| change - i32::from(change > 0);
            miss = self.misses[size].code(coder, close(change * way) - close(guess * way));
            let closed = close(guess * way) + miss;
            coded = (closed + i32::from(closed >= 0)) * way;
            if motion.miss.is_some() {
                self.fit.add(&clues, coded as f32);
            }
        }

        let (rate, miss) = (coded as f32 / elapsed, miss.abs() as f32);
        *motion = Motion {
            value: (motion.value as i32 + coded).rem_euclid(modulus) as u32,
            rates: [rate, if motion.miss.is_some() { motion.rates[0] } else { rate }],
            miss: Some(motion.miss.map_or(miss / 8.0, |before| (before + miss) / 2.0)),
        };
    }

    /// Improves the guesses, by the changes that have been coded.
    pub fn learn(&mut self) {
        self.fit.solve();
    }
}

fn bit_length(value: u32) -> usize {
    (u32::BITS - value.leading_zeros()) as usize
}

/// The odds of each button being down, by whether it was.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Buttons([[Odds; 2]; crate::game::ACTION_BITS as usize]);

impl Buttons {
    pub fn code(&mut self, coder: &mut impl Coder, before: u32, now: u32) -> u32 {
        let mut coded = 0;
        for (button, odds) in self.0.iter_mut().enumerate() {
            let odds = &mut odds[(before >> button & 1) as usize];
            coded |= u32::from(coder.bit(odds, now >> button & 1 == 1)) << button;
        }
        coded
    }
}
