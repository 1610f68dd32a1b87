//! The bridge from a game's `bitflags` types to the plain bits that the library keeps.

use bitflags::{Bits, Flags};

use crate::wire::Schema;

/// A type made by `bitflags!` over `u8`, `u16`, `u32` or `u64`. Tags and buttons are such types.
pub trait FlagSet: Flags<Bits: Into<u64> + TryFrom<u64>> + 'static {}

impl<F: Flags<Bits: Into<u64> + TryFrom<u64>> + 'static> FlagSet for F {}

#[inline]
pub(crate) fn to_bits<F: FlagSet>(flags: &F) -> u64 {
    flags.bits().into()
}

#[inline]
pub(crate) fn all_bits<F: FlagSet>() -> u64 {
    to_bits(&F::all())
}

#[inline]
pub(crate) fn from_bits<F: FlagSet>(bits: u64) -> F {
    F::from_bits_retain((bits & all_bits::<F>()).try_into().unwrap_or(Bits::EMPTY))
}

pub(crate) fn schema_of<F: FlagSet>() -> Schema {
    Schema::Flags(F::FLAGS.iter().map(|flag| (flag.name(), to_bits(flag.value()))).collect())
}
