//! Reads bits from bytes that may come from anyone, so every read can fail and none can panic.

use super::writer::choice_code;
use crate::math::Area;

/// How deeply boxes and collections may nest in a value that is decoded.
const MAX_DEPTH: u32 = 64;

/// What one load of eight bytes holds, wherever in a byte it starts.
const WINDOW_BITS: u32 = 56;

/// Why bytes are not a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// The data ends in the middle of a value.
    #[error("the data ends too soon")]
    Truncated,
    /// The bits name no value of the type.
    #[error("the data holds a value that is out of range")]
    Invalid,
    /// Boxes or collections nest more than 64 deep.
    #[error("the data nests too deeply")]
    TooDeep,
    /// The value ends before the data does.
    #[error("the data goes on after the value")]
    Trailing,
}

// The reads are always inlined, so that a decoder keeps the reader in registers: it measures nearly twice as fast.
/// Unpacks what a [`BitWriter`](super::BitWriter) packed. No input can make it panic.
#[derive(Clone, Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    /// The next few bits, so that most reads are a mask and a shift.
    window: u64,
    window_bits: u32,
    /// The position of the first bit after the window, and after the data.
    loaded: usize,
    end: usize,
    depth: u32,
    pub(crate) area: Option<Area>,
}

impl<'a> BitReader<'a> {
    /// A reader at the start of `bytes`.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            window: 0,
            window_bits: 0,
            loaded: 0,
            end: bytes.len().saturating_mul(8),
            depth: 0,
            area: None,
        }
    }

    /// How many bits are left.
    #[inline]
    pub fn remaining(&self) -> usize {
        self.end - self.position()
    }

    /// Checks that only a last byte's zero padding is left.
    #[inline(always)]
    pub fn finish(mut self) -> Result<(), DecodeError> {
        let padding = self.remaining();
        if padding < 8 && self.read_bits(padding as u32)? == 0 {
            Ok(())
        } else {
            Err(DecodeError::Trailing)
        }
    }

    /// Reads a value that must be the last.
    #[inline(always)]
    pub(crate) fn last<T: super::Wire>(mut self) -> Result<T, DecodeError> {
        let value = T::decode(&mut self)?;
        self.finish().map(|()| value)
    }

    /// Reads one bit.
    #[inline(always)]
    pub fn read_bool(&mut self) -> Result<bool, DecodeError> {
        Ok(self.read_bits(1)? == 1)
    }

    /// Reads `count` bits, at most 64.
    #[inline(always)]
    pub fn read_bits(&mut self, count: u32) -> Result<u64, DecodeError> {
        if count > WINDOW_BITS {
            return Ok(self.read_short(32)? | self.read_short(count - 32)? << 32);
        }
        self.read_short(count)
    }

    #[inline(always)]
    fn read_short(&mut self, count: u32) -> Result<u64, DecodeError> {
        if count > self.window_bits {
            self.load_window();
            if count > self.window_bits {
                return Err(DecodeError::Truncated);
            }
        }
        let value = self.window & ((1 << count) - 1);
        self.window >>= count;
        self.window_bits -= count;
        Ok(value)
    }

    /// Reads a value below `choices`.
    #[inline(always)]
    pub fn read_choice(&mut self, choices: usize) -> Result<usize, DecodeError> {
        if choices == 0 {
            return Err(DecodeError::Invalid);
        }
        let (bits, short_codes) = choice_code(choices);
        let code = self.read_bits(bits)?;
        Ok(match code.checked_sub(short_codes) {
            None => code,
            Some(rest) => short_codes + (rest << 1 | self.read_bits(1)?),
        } as usize)
    }

    /// Reads what `write_varint` wrote.
    #[inline(always)]
    pub fn read_varint(&mut self) -> Result<u64, DecodeError> {
        match self.read_width()? {
            0 => Ok(0),
            width => Ok(self.read_bits(width - 1)? | 1 << (width - 1)),
        }
    }

    /// Reads a number of bits, from 0 to 64.
    #[inline(always)]
    pub(crate) fn read_width(&mut self) -> Result<u32, DecodeError> {
        if self.window_bits < 6 {
            self.load_window();
        }
        let zeros = self.window.trailing_zeros().min(5);
        let width = (self.read_short(2 * zeros + 3)? >> (zeros + 1) | 4 << zeros) as u32 - 4;
        if width <= 64 { Ok(width) } else { Err(DecodeError::Invalid) }
    }

    /// Reads what `write_gamma` wrote.
    #[inline]
    pub(crate) fn read_gamma(&mut self) -> Result<u64, DecodeError> {
        for bits in 0..64 {
            if self.read_bool()? {
                return Ok((self.read_bits(bits)? | 1 << bits) - 1);
            }
        }
        Err(DecodeError::Invalid)
    }

    /// Reads what `write_signed` wrote.
    #[inline]
    pub fn read_signed(&mut self) -> Result<i64, DecodeError> {
        self.read_varint().map(unzigzag)
    }

    /// Reads a varint that counts things of at least one bit each, which must all be there.
    #[inline]
    pub fn read_len(&mut self) -> Result<usize, DecodeError> {
        let len = usize::try_from(self.read_varint()?).ok();
        len.filter(|&len| len <= self.remaining()).ok_or(DecodeError::Truncated)
    }

    /// Fills `bytes`.
    #[inline(always)]
    pub fn read_bytes(&mut self, bytes: &mut [u8]) -> Result<(), DecodeError> {
        let start = self.position();
        self.skip(bytes.len().saturating_mul(8))?;
        let (source, shift) = (&self.bytes[start / 8..], start % 8);
        if shift == 0 {
            bytes.copy_from_slice(&source[..bytes.len()]);
        } else {
            for ((byte, low), high) in bytes.iter_mut().zip(source).zip(&source[1..]) {
                *byte = low >> shift | high << (8 - shift);
            }
        }
        Ok(())
    }

    /// Runs `read` one level deeper. A type that can contain itself decodes its children so.
    #[inline]
    pub fn nested<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        if self.depth == MAX_DEPTH {
            return Err(DecodeError::TooDeep);
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// Skips `bits` bits, and gives a reader of just those.
    #[inline]
    pub(crate) fn split(&mut self, bits: usize) -> Result<Self, DecodeError> {
        let start = self.position();
        self.skip(bits)?;
        Ok(Self { loaded: start, end: start + bits, ..*self })
    }

    #[inline(always)]
    fn skip(&mut self, bits: usize) -> Result<(), DecodeError> {
        if bits > self.remaining() {
            return Err(DecodeError::Truncated);
        }
        self.loaded = self.position() + bits;
        self.window_bits = 0;
        Ok(())
    }

    #[inline]
    fn position(&self) -> usize {
        self.loaded - self.window_bits as usize
    }

    #[inline(always)]
    fn load_window(&mut self) {
        let position = self.position();
        self.window = word_at(self.bytes, position / 8) >> (position % 8);
        self.window_bits = self.remaining().min(WINDOW_BITS as usize) as u32;
        self.loaded = position + self.window_bits as usize;
    }
}

/// Eight bytes from `index`, with zeros past the last.
#[inline(always)]
fn word_at(bytes: &[u8], index: usize) -> u64 {
    let rest = bytes.get(index..).unwrap_or_default();
    match (rest.first_chunk(), bytes.last_chunk()) {
        (Some(word), _) => u64::from_le_bytes(*word),
        (None, Some(last)) => u64::from_le_bytes(*last).unbounded_shr(64 - 8 * rest.len() as u32),
        (None, None) => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

#[inline]
pub(crate) fn unzigzag(code: u64) -> i64 {
    (code >> 1) as i64 ^ -((code & 1) as i64)
}
