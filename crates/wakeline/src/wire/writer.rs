//! Packs values of any number of bits into bytes, with no padding between them.

use std::num::NonZeroU64;

use rustc_hash::FxHashMap;

use crate::math::Area;

/// Packs values into bytes, lowest bit first.
#[derive(Clone, Debug, Default)]
pub struct BitWriter {
    bytes: Vec<u8>,
    /// The bits that do not fill a word yet.
    tail: u64,
    tail_bits: u32,
    /// Points within it are written relative to its corner.
    pub(crate) area: Option<Area>,
    pub(crate) renames: Option<Box<Renames>>,
}

/// Has a writer replace the provisional network ids that it is given with real ones.
#[derive(Clone, Debug, Default)]
pub(crate) struct Renames {
    pub(crate) known: Vec<[NonZeroU64; 2]>,
    /// The ids that it could have renamed, and wrote as they were.
    pub(crate) unknown: Vec<NonZeroU64>,
    /// Whether it renames any id, and not only a provisional one, and writes zero for a float that is not finite.
    pub(crate) is_cleaning: bool,
    /// For values that move to another world: what every actor's id becomes, and every player's.
    pub(crate) moves: Option<[NewIds; 2]>,
}

/// Gives each id a new one of its own, so that the keys of a map stay apart.
#[derive(Clone, Debug)]
pub(crate) struct NewIds {
    pub(crate) known: FxHashMap<u64, u64>,
    pub(crate) next: u64,
}

impl NewIds {
    pub(crate) fn of(&mut self, id: u64) -> u64 {
        *self.known.entry(id).or_insert_with(|| {
            self.next += 1;
            self.next - 1
        })
    }
}

impl Renames {
    pub(crate) fn apply(&mut self, id: NonZeroU64) -> NonZeroU64 {
        let real = self.known.iter().find(|[from, _]| *from == id);
        real.map(|&[_, real]| real).unwrap_or_else(|| {
            self.unknown.push(id);
            id
        })
    }
}

impl BitWriter {
    /// An empty writer.
    pub fn new() -> Self {
        Self::default()
    }

    #[inline]
    pub(super) fn is_cleaning(&self) -> bool {
        self.renames.as_ref().is_some_and(|renames| renames.is_cleaning)
    }

    /// How many bits have been written.
    #[inline]
    pub fn bit_len(&self) -> usize {
        self.bytes.len() * 8 + self.tail_bits as usize
    }

    /// The bits and their count, if there are at most 32.
    pub(crate) fn as_short(&self) -> Option<(u32, u8)> {
        (self.bit_len() <= 32 && self.bytes.is_empty())
            .then_some((self.tail as u32, self.tail_bits as u8))
    }

    #[inline]
    pub(crate) fn is_all_zeros(&self) -> bool {
        self.tail == 0 && self.bytes.iter().all(|&byte| byte == 0)
    }

    /// Forgets what was written, and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.tail = 0;
        self.tail_bits = 0;
    }

    /// Forgets what was written since it had so many bits. It must not have been finished since.
    pub(crate) fn truncate(&mut self, bits: usize) {
        if let Some(&byte) = self.bytes.get(bits / 8) {
            self.tail = byte.into();
            self.bytes.truncate(bits / 8);
        }
        self.tail_bits = (bits - self.bytes.len() * 8) as u32;
        self.tail &= low_mask(self.tail_bits);
    }

    /// Pads with zeros to a whole byte, and gives all that was written.
    #[inline]
    pub fn finish(&mut self) -> &[u8] {
        let len = self.bit_len().div_ceil(8);
        self.bytes.extend_from_slice(&self.tail.to_le_bytes());
        self.bytes.truncate(len);
        self.tail = 0;
        self.tail_bits = 0;
        &self.bytes
    }

    /// As [`finish`](Self::finish), giving up the buffer.
    pub fn into_bytes(mut self) -> Vec<u8> {
        self.finish();
        self.bytes
    }

    /// Writes one bit.
    #[inline]
    pub fn write_bool(&mut self, value: bool) {
        self.write_bits(value.into(), 1);
    }

    /// Writes the low `count` bits of `value`. `count` is at most 64.
    #[inline]
    pub fn write_bits(&mut self, value: u64, count: u32) {
        debug_assert!(count <= 64);
        let value = value & low_mask(count);
        self.tail |= value << self.tail_bits;
        let total = self.tail_bits + count;
        if total >= 64 {
            self.bytes.extend_from_slice(&self.tail.to_le_bytes());
            self.tail = value.unbounded_shr(64 - self.tail_bits);
        }
        self.tail_bits = total % 64;
    }

    /// Writes one of `choices` values, in as few bits as that takes: none for a single choice.
    #[inline]
    pub fn write_choice(&mut self, value: usize, choices: usize) {
        debug_assert!(value < choices);
        let (bits, short_codes) = choice_code(choices);
        match (value as u64).checked_sub(short_codes) {
            None => self.write_bits(value as u64, bits),
            Some(rest) => {
                self.write_bits((short_codes + (rest >> 1)) | (rest & 1) << bits, bits + 1)
            }
        }
    }

    /// Writes a number in fewer bits the smaller it is: 3 for zero, 12 for 255, 74 at most.
    #[inline]
    pub fn write_varint(&mut self, value: u64) {
        let width = bit_width(value);
        self.write_width(width);
        self.write_bits(value, width.saturating_sub(1));
    }

    /// Writes a number of bits, as an Exp-Golomb code of order 2.
    #[inline]
    pub(crate) fn write_width(&mut self, width: u32) {
        let code = u64::from(width) + 4;
        let code_bits = code.ilog2();
        let zeros = code_bits - 2;
        self.write_bits((code << 1 | 1) << zeros, zeros + 1 + code_bits);
    }

    /// Writes a number that is mostly tiny, as an Exp-Golomb code of order 0: zero takes one bit.
    #[inline]
    pub(crate) fn write_gamma(&mut self, value: u64) {
        let code = value + 1;
        self.write_bits(1 << code.ilog2(), code.ilog2() + 1);
        self.write_bits(code, code.ilog2());
    }

    /// Writes a number in fewer bits the nearer it is to zero.
    #[inline]
    pub fn write_signed(&mut self, value: i64) {
        self.write_varint(zigzag(value));
    }

    /// Writes bytes as they are, with no length and no padding.
    pub fn write_bytes(&mut self, bytes: &[u8]) {
        if self.tail_bits.is_multiple_of(8) {
            self.finish();
            self.bytes.extend_from_slice(bytes);
            return;
        }
        let ((words, rest), start) = (bytes.as_chunks::<8>(), self.bytes.len());
        // Shifting in place checks for room once, and keeps the tail in a register.
        self.bytes.extend_from_slice(words.as_flattened());
        let (mut tail, bits) = (self.tail, self.tail_bits);
        for place in self.bytes[start..].as_chunks_mut().0 {
            let word = u64::from_le_bytes(*place);
            *place = (tail | word << bits).to_le_bytes();
            tail = word >> (64 - bits);
        }
        self.tail = tail;
        let last = rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        self.write_bits(last, rest.len() as u32 * 8);
    }

    /// Writes all that `other` holds, with no padding.
    #[inline]
    pub fn append(&mut self, other: &Self) {
        if !other.bytes.is_empty() {
            self.write_bytes(&other.bytes);
        }
        self.write_bits(other.tail, other.tail_bits);
    }
}

#[inline]
pub(super) const fn low_mask(bits: u32) -> u64 {
    !u64::MAX.unbounded_shl(bits)
}

#[inline]
pub(crate) const fn bit_width(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// 0, −1, 1, −2 and so on become 0, 1, 2, 3.
#[inline]
pub(crate) fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

/// Truncated binary: the length of the short codes, and how many values get one.
#[inline]
pub(super) fn choice_code(choices: usize) -> (u32, u64) {
    let bits = choices.max(1).ilog2();
    (bits, (2 << bits) - choices as u64)
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn what_is_truncated_leaves_no_trace(kept: Vec<bool>, dropped: Vec<bool>, later: Vec<bool>) {
        let write = |bits: &[bool], writer: &mut BitWriter| bits.iter().for_each(|&bit| writer.write_bool(bit));
        let (mut truncated, mut plain) = (BitWriter::new(), BitWriter::new());
        write(&[&kept[..], &dropped].concat(), &mut truncated);
        truncated.truncate(kept.len());
        write(&later, &mut truncated);
        write(&[kept, later].concat(), &mut plain);
        assert_eq!((truncated.bit_len(), truncated.into_bytes()), (plain.bit_len(), plain.into_bytes()));
    }
}
