//! Encodes std's scalars, with small integers in few bits.

use std::{num, time::Duration};

use super::{
    BitReader, BitWriter, Blend, DecodeError, Schema, Wire,
    plain::{self, copied_in_bulk},
};

/// `Wire` for a `Copy + Eq` type, from a closure each way. Any further items join the impl.
macro_rules! scalar {
    ($type:ty, $name:expr, $encode:expr, $decode:expr $(, $($items:tt)*)?) => {
        impl Wire for $type {
            #[inline]
            fn encode(&self, writer: &mut BitWriter) {
                let encode: fn(Self, &mut BitWriter) = $encode;
                encode(*self, writer);
            }

            #[inline]
            fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                let decode: fn(&mut BitReader<'_>) -> Result<Option<Self>, DecodeError> = $decode;
                decode(reader)?.ok_or(DecodeError::Invalid)
            }

            fn schema() -> Schema {
                Schema::Named($name)
            }

            #[inline]
            fn same(&self, other: &Self) -> bool {
                self == other
            }

            $($($items)*)?
        }
    };
}

/// Deltas as a difference that wraps in `$signed`.
macro_rules! difference {
    ($signed:ty) => {
        #[inline]
        fn encode_delta(&self, base: &Self, writer: &mut BitWriter) {
            writer.write_signed((self.wrapping_sub(*base) as $signed).into());
        }

        #[inline]
        fn decode_delta(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
            let change =
                <$signed>::try_from(reader.read_signed()?).or(Err(DecodeError::Invalid))?;
            *self = self.wrapping_add(change as Self);
            Ok(())
        }
    };
}

macro_rules! fixed_width {
    ($type:ty, $($items:tt)*) => {
        scalar!($type, stringify!($type),
            |value, writer| writer.write_bits(value as u64, Self::BITS),
            |reader| Ok(Some(reader.read_bits(Self::BITS)? as Self)),
            $($items)*);
    };
}

macro_rules! varint {
    ($type:ty as $name:literal, $write:ident, $read:ident, $($items:tt)*) => {
        scalar!($type, $name,
            |value, writer| writer.$write(value as _),
            |reader| Ok(Self::try_from(reader.$read()?).ok()),
            $($items)*);
    };
}

fixed_width!(u8, copied_in_bulk!(););
fixed_width!(i8, copied_in_bulk!(););
fixed_width!(u16, copied_in_bulk!(); difference!(i16););
fixed_width!(i16, copied_in_bulk!(); difference!(i16););
varint!(u32 as "u32", write_varint, read_varint, copied_in_bulk!(); difference!(i32););
varint!(i32 as "i32", write_signed, read_signed, copied_in_bulk!(); difference!(i32););
varint!(u64 as "u64", write_varint, read_varint, copied_in_bulk!(); difference!(i64););
varint!(i64 as "i64", write_signed, read_signed, copied_in_bulk!(); difference!(i64););
// Their width differs between platforms, so these two are never copied or wrapped.
varint!(usize as "usize", write_varint, read_varint,);
varint!(isize as "isize", write_signed, read_signed,);

macro_rules! wide {
    ($($type:ty),*) => {$(
        scalar!($type, stringify!($type),
            |value, writer| writer.write_bytes(&value.to_le_bytes()),
            |reader| {
                let mut bytes = [0; 16];
                reader.read_bytes(&mut bytes)?;
                Ok(Some(Self::from_le_bytes(bytes)))
            },
            copied_in_bulk!(););
    )*};
}
wide!(u128, i128);

macro_rules! non_zero {
    ($($type:ident),*) => {$(
        scalar!(num::$type, stringify!($type),
            |value, writer| value.get().encode(writer),
            |reader| Ok(Self::new(Wire::decode(reader)?)));
    )*};
}
non_zero!(
    NonZeroU8, NonZeroU16, NonZeroU32, NonZeroU64, NonZeroI8, NonZeroI16, NonZeroI32, NonZeroI64
);

scalar!(bool, "bool", |value, writer| writer.write_bool(value), |reader| reader
    .read_bool()
    .map(Some));
scalar!(char, "char", |value, writer| u32::from(value).encode(writer), |reader| {
    u32::decode(reader).map(char::from_u32)
});
scalar!(
    Duration,
    "Duration",
    |value, writer| (value.as_secs(), value.subsec_nanos()).encode(writer),
    |reader| {
        let (seconds, nanos) = Wire::decode(reader)?;
        Ok((nanos < 1_000_000_000).then(|| Self::new(seconds, nanos)))
    }
);

macro_rules! float {
    ($type:ty, $bits:ty) => {
        impl Wire for $type {
            #[inline]
            fn encode(&self, writer: &mut BitWriter) {
                let is_zeroed = writer.is_cleaning() && !self.is_finite();
                writer.write_bits(if is_zeroed { 0 } else { self.to_bits().into() }, <$bits>::BITS);
            }

            #[inline]
            fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                Ok(Self::from_bits(reader.read_bits(<$bits>::BITS)? as $bits))
            }

            fn schema() -> Schema {
                Schema::Named(stringify!($type))
            }

            #[inline]
            fn same(&self, other: &Self) -> bool {
                self.to_bits() == other.to_bits()
            }

            /// Processors differ in the bits of the NaN that a sum makes.
            #[inline]
            fn quantize(&mut self) {
                if self.is_nan() {
                    *self = Self::from_bits(
                        Self::INFINITY.to_bits() | 1 << (Self::MANTISSA_DIGITS - 2),
                    );
                }
            }

            #[inline]
            fn blend(&mut self, from: &Self, to: &Self, by: &Blend) {
                let change = (to - from) * Self::from(by.part());
                if change.is_normal() {
                    *self += change;
                }
            }

            #[inline]
            fn encode_slice(values: &[Self], writer: &mut BitWriter) {
                if writer.is_cleaning() {
                    let finite = |&value: &Self| if value.is_finite() { value } else { 0.0 };
                    return plain::encode_slice(&Vec::from_iter(values.iter().map(finite)), writer);
                }
                plain::encode_slice(values, writer);
            }

            #[inline(always)]
            fn decode_vec(
                len: usize,
                reader: &mut BitReader<'_>,
            ) -> Result<Vec<Self>, DecodeError> {
                plain::decode_vec(len, reader)
            }
        }
    };
}
float!(f32, u32);
float!(f64, u64);
