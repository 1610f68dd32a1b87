//! Sends a counter in a few bits. The receiver knows roughly what the counter is, so the low bits are enough.

use crate::wire::{BitReader, BitWriter, DecodeError, Schema, Wire};

/// The low `BITS` bits of a counter that never wraps in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Low<const BITS: u32>(u64);

impl<const BITS: u32> Low<BITS> {
    pub(crate) fn of(counter: u64) -> Self {
        Self(counter % (1 << BITS))
    }

    /// The counter with these low bits that is nearest to `guess`.
    pub(crate) fn near(self, guess: u64) -> u64 {
        let unused = 64 - BITS;
        guess.saturating_add_signed((self.0.wrapping_sub(guess) << unused) as i64 >> unused)
    }
}

impl<const BITS: u32> Wire for Low<BITS> {
    fn encode(&self, writer: &mut BitWriter) {
        writer.write_bits(self.0, BITS);
    }

    fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        reader.read_bits(BITS).map(Self)
    }

    fn schema() -> Schema {
        Schema::Range { min: 0, max: (1 << BITS) - 1 }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_counter_is_recovered_across_a_wrap(guess in 2048_u64..1 << 50, lead in -2048_i64..2048) {
            let counter = guess.saturating_add_signed(lead);
            prop_assert_eq!(Low::<12>::of(counter).near(guess), counter);
        }
    }
}
