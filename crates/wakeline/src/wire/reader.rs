use super::writer::{choice_code, low_mask};
use crate::math::Area;

/// How deeply boxes and collections may nest in a value that is decoded.
pub const MAX_DEPTH: u32 = 64;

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
    /// Boxes or collections nest more than [`MAX_DEPTH`] deep.
    #[error("the data nests too deeply")]
    TooDeep,
    /// The value ends before the data does.
    #[error("the data goes on after the value")]
    Trailing,
}

/// Unpacks what a [`BitWriter`](super::BitWriter) packed. No input can make it panic.
#[derive(Clone, Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
    end: usize,
    depth: u32,
    pub(crate) area: Option<Area>,
}

impl<'a> BitReader<'a> {
    /// A reader at the start of `bytes`.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0, end: bytes.len().saturating_mul(8), depth: 0, area: None }
    }

    /// How many bits are left.
    #[inline]
    pub fn remaining(&self) -> usize {
        self.end - self.position
    }

    /// Checks that only a last byte's zero padding is left.
    #[inline]
    pub fn finish(mut self) -> Result<(), DecodeError> {
        let padding = self.remaining();
        if padding < 8 && self.read_bits(padding as u32)? == 0 {
            Ok(())
        } else {
            Err(DecodeError::Trailing)
        }
    }

    /// Reads one bit.
    #[inline]
    pub fn read_bool(&mut self) -> Result<bool, DecodeError> {
        Ok(self.read_bits(1)? == 1)
    }

    /// Reads `count` bits, at most 64.
    #[inline]
    pub fn read_bits(&mut self, count: u32) -> Result<u64, DecodeError> {
        if count as usize > self.remaining() {
            return Err(DecodeError::Truncated);
        }
        let mut value = self.peek();
        if count > 56 {
            let ninth_byte = self.bytes.get(self.position / 8 + 8).copied().unwrap_or(0);
            value |= u64::from(ninth_byte).unbounded_shl(64 - (self.position % 8) as u32);
        }
        self.position += count as usize;
        Ok(value & low_mask(count))
    }

    /// Reads a value below `choices`.
    #[inline]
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
    #[inline]
    pub fn read_varint(&mut self) -> Result<u64, DecodeError> {
        let zeros = self.peek().trailing_zeros().min(5);
        let code = self.read_bits(2 * zeros + 3)? >> (zeros + 1) | 4 << zeros;
        match code as u32 - 4 {
            0 => Ok(0),
            width @ 1..=64 => Ok(self.read_bits(width - 1)? | 1 << (width - 1)),
            _ => Err(DecodeError::Invalid),
        }
    }

    /// Reads what `write_signed` wrote.
    #[inline]
    pub fn read_signed(&mut self) -> Result<i64, DecodeError> {
        let zigzag = self.read_varint()?;
        Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// Reads a varint that counts things of at least one bit each, which must all be there.
    #[inline]
    pub fn read_len(&mut self) -> Result<usize, DecodeError> {
        let len = usize::try_from(self.read_varint()?).ok();
        len.filter(|&len| len <= self.remaining()).ok_or(DecodeError::Truncated)
    }

    /// Fills `bytes`.
    pub fn read_bytes(&mut self, bytes: &mut [u8]) -> Result<(), DecodeError> {
        let mut source = self.split(bytes.len().saturating_mul(8))?;
        if source.position.is_multiple_of(8) {
            bytes.copy_from_slice(&source.bytes[source.position / 8..source.end / 8]);
            return Ok(());
        }
        let (words, rest) = bytes.as_chunks_mut();
        for word in words {
            *word = source.read_bits(64)?.to_le_bytes();
        }
        let last = source.read_bits(rest.len() as u32 * 8)?;
        for (byte, read) in rest.iter_mut().zip(last.to_le_bytes()) {
            *byte = read;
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
        if bits > self.remaining() {
            return Err(DecodeError::Truncated);
        }
        let part = Self { end: self.position + bits, ..*self };
        self.position += bits;
        Ok(part)
    }

    /// At least the next 57 bits, with zeros past the last byte.
    #[inline]
    fn peek(&self) -> u64 {
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        let word = match (rest.first_chunk(), self.bytes.last_chunk()) {
            (Some(word), _) => u64::from_le_bytes(*word),
            (None, Some(last)) => {
                u64::from_le_bytes(*last).unbounded_shr(64 - 8 * rest.len() as u32)
            }
            (None, None) => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        word >> (self.position % 8)
    }
}
