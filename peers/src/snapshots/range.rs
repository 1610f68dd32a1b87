//! An adaptive binary range coder. Most of what a snapshot says is nearly certain, and a prefix code would spend a
//! whole bit on each such thing.

/// Probabilities are in 65,536ths.
const ONE: u32 = 1 << 16;
/// No bit is taken to be less likely than this, so a surprise costs at most 10 bits.
const LEAST: u32 = ONE >> 10;
/// Odds are the mean of the bits so far, and then of about this many of the latest.
const MEMORY: u16 = 250;
/// Below this the range gives up a byte.
const NARROWEST: u32 = 1 << 24;

/// How likely a kind of bit is to be set, learned from those that have been coded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Odds {
    of_set: u16,
    seen: u16,
}

impl Default for Odds {
    fn default() -> Self {
        Self { of_set: (ONE / 2) as u16, seen: 0 }
    }
}

impl Odds {
    fn learn(&mut self, bit: bool) {
        let (odds, target) = (i32::from(self.of_set), if bit { ONE - LEAST } else { LEAST });
        self.of_set = (odds + (target as i32 - odds) / (i32::from(self.seen) + 2)) as u16;
        self.seen = (self.seen + 1).min(MEMORY);
    }
}

/// An encoder or a decoder, so that one function describes a format for both.
///
/// Each method is given a value and gives one back. An encoder writes the value, and gives the same. A decoder ignores
/// it, and gives what it reads.
pub trait Coder {
    /// A bit whose chance of being set is `of_set` in 65,536.
    fn code(&mut self, of_set: u32, bit: bool) -> bool;

    fn bit(&mut self, odds: &mut Odds, bit: bool) -> bool {
        let bit = self.code(odds.of_set.into(), bit);
        odds.learn(bit);
        bit
    }

    /// The low bits of a number that cannot be guessed.
    fn raw(&mut self, bits: u32, value: u32) -> u32 {
        (0..bits)
            .fold(0, |sum, bit| sum | u32::from(self.code(ONE / 2, value >> bit & 1 == 1)) << bit)
    }

    /// A number from 1 to 65,535 that is likely to be small, in Elias's gamma code.
    fn gamma(&mut self, value: u32) -> u32 {
        let mut bits = 0;
        while bits < 15 && self.code(ONE / 2, value >> (bits + 1) != 0) {
            bits += 1;
        }
        1 << bits | self.raw(bits, value)
    }
}

fn share(range: u32, of_set: u32) -> u32 {
    ((u64::from(range) * u64::from(of_set)) >> 16) as u32
}

pub struct Encoder {
    bytes: Vec<u8>,
    low: u32,
    range: u32,
}

impl Encoder {
    pub fn new() -> Self {
        Self { bytes: Vec::new(), low: 0, range: u32::MAX }
    }

    /// The fewest bytes that decode rightly when zeros follow them.
    pub fn finish(mut self) -> Vec<u8> {
        let to_no_byte = self.low.wrapping_neg();
        self.raise(if to_no_byte < self.range { to_no_byte } else { to_no_byte % NARROWEST });
        self.bytes.push((self.low >> 24) as u8);
        while self.bytes.last() == Some(&0) {
            self.bytes.pop();
        }
        self.bytes
    }

    fn raise(&mut self, amount: u32) {
        let mut carries;
        (self.low, carries) = self.low.overflowing_add(amount);
        for byte in self.bytes.iter_mut().rev() {
            if !carries {
                break;
            }
            (*byte, carries) = byte.overflowing_add(1);
        }
    }
}

impl Coder for Encoder {
    fn code(&mut self, of_set: u32, bit: bool) -> bool {
        let split = share(self.range, of_set);
        if bit {
            self.range = split;
        } else {
            self.raise(split);
            self.range -= split;
        }
        while self.range < NARROWEST {
            self.bytes.push((self.low >> 24) as u8);
            self.low <<= 8;
            self.range <<= 8;
        }
        bit
    }
}

pub struct Decoder<'a> {
    bytes: std::slice::Iter<'a, u8>,
    /// How far the packet's number is above the bottom of the range.
    offset: u32,
    range: u32,
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut decoder = Self { bytes: bytes.iter(), offset: 0, range: u32::MAX };
        for _ in 0..4 {
            decoder.take_byte();
        }
        decoder
    }

    fn take_byte(&mut self) {
        self.offset = self.offset << 8 | u32::from(self.bytes.next().copied().unwrap_or(0));
    }
}

impl Coder for Decoder<'_> {
    fn code(&mut self, of_set: u32, _: bool) -> bool {
        let split = share(self.range, of_set);
        let bit = self.offset < split;
        if bit {
            self.range = split;
        } else {
            self.offset -= split;
            self.range -= split;
        }
        while self.range < NARROWEST {
            self.take_byte();
            self.range <<= 8;
        }
        bit
    }
}
