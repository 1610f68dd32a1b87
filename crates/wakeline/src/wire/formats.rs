//! The encodings that `#[wire(...)]` attributes select. Derived code calls these; users do not.

use super::{BitReader, BitWriter, Blend, DecodeError, Schema, Wire, wrappers::try_array};
pub use super::{
    collections::MaxLen,
    quantized::{Angle, IntRange, Quantized},
    wrappers::Each,
};

/// One way to encode a `T`. The methods mirror those of [`Wire`].
#[diagnostic::on_unimplemented(
    message = "this `#[wire(...)]` attribute does not apply to `{T}`",
    note = "`range` and `bits` are for integers, `step` and `angle` for floats, and `max_len` for `String` and `Vec`"
)]
pub trait Format<T> {
    fn encode(&self, value: &T, writer: &mut BitWriter);
    fn decode(&self, reader: &mut BitReader<'_>) -> Result<T, DecodeError>;
    fn schema(&self) -> Schema;
    fn encode_delta(&self, value: &T, base: &T, writer: &mut BitWriter);
    fn decode_delta(&self, value: &mut T, reader: &mut BitReader<'_>) -> Result<(), DecodeError>;
    fn same(&self, a: &T, b: &T) -> bool;
    fn quantize(&self, value: &mut T);

    #[inline]
    fn blend(&self, _value: &mut T, _from: &T, _to: &T, _by: &Blend) {}

    #[inline]
    fn encode_array<const N: usize>(&self, values: &[T; N], writer: &mut BitWriter) {
        for value in values {
            self.encode(value, writer);
        }
    }

    #[inline(always)]
    fn decode_array<const N: usize>(
        &self,
        reader: &mut BitReader<'_>,
    ) -> Result<[T; N], DecodeError> {
        try_array(
            #[inline(always)]
            || self.decode(reader),
        )
    }
}

/// A type's own encoding: a field with no attribute.
pub struct Native;

/// Longer arrays go as slices do, which copies plain data in bulk but allocates to decode.
pub(crate) const LONGEST_SHORT_ARRAY: usize = 32;

impl<T: Wire> Format<T> for Native {
    #[inline]
    fn encode(&self, value: &T, writer: &mut BitWriter) {
        value.encode(writer);
    }

    #[inline(always)]
    fn decode(&self, reader: &mut BitReader<'_>) -> Result<T, DecodeError> {
        T::decode(reader)
    }

    fn schema(&self) -> Schema {
        T::schema()
    }

    #[inline]
    fn encode_delta(&self, value: &T, base: &T, writer: &mut BitWriter) {
        value.encode_delta(base, writer);
    }

    #[inline]
    fn decode_delta(&self, value: &mut T, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        value.decode_delta(reader)
    }

    #[inline]
    fn same(&self, a: &T, b: &T) -> bool {
        a.same(b)
    }

    #[inline]
    fn quantize(&self, value: &mut T) {
        value.quantize();
    }

    #[inline]
    fn blend(&self, value: &mut T, from: &T, to: &T, by: &Blend) {
        value.blend(from, to, by);
    }

    #[inline]
    fn encode_array<const N: usize>(&self, values: &[T; N], writer: &mut BitWriter) {
        if N > LONGEST_SHORT_ARRAY {
            T::encode_slice(values, writer);
        } else {
            for value in values {
                value.encode(writer);
            }
        }
    }

    #[inline(always)]
    fn decode_array<const N: usize>(
        &self,
        reader: &mut BitReader<'_>,
    ) -> Result<[T; N], DecodeError> {
        if N > LONGEST_SHORT_ARRAY {
            T::decode_vec(N, reader)?.try_into().or(Err(DecodeError::Invalid))
        } else {
            try_array(
                #[inline(always)]
                || T::decode(reader),
            )
        }
    }
}

/// One field of a delta: a bit that says whether it changed, and if so its own delta.
#[inline]
pub fn encode_change<T>(format: &impl Format<T>, value: &T, base: &T, writer: &mut BitWriter) {
    let changed = !format.same(value, base);
    writer.write_bool(changed);
    if changed {
        format.encode_delta(value, base, writer);
    }
}

#[inline]
pub fn decode_change<T>(
    format: &impl Format<T>,
    value: &mut T,
    reader: &mut BitReader<'_>,
) -> Result<(), DecodeError> {
    if reader.read_bool()? { format.decode_delta(value, reader) } else { Ok(()) }
}

/// The methods of `Wire`, each passed on to a format.
macro_rules! wire_by_format {
    ($format:expr) => {
        #[inline]
        fn encode(&self, writer: &mut BitWriter) {
            Format::<Self>::encode(&$format, self, writer);
        }

        #[inline(always)]
        fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
            Format::<Self>::decode(&$format, reader)
        }

        fn schema() -> Schema {
            Format::<Self>::schema(&$format)
        }

        #[inline]
        fn encode_delta(&self, base: &Self, writer: &mut BitWriter) {
            Format::<Self>::encode_delta(&$format, self, base, writer);
        }

        #[inline]
        fn decode_delta(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
            Format::<Self>::decode_delta(&$format, self, reader)
        }

        #[inline]
        fn same(&self, other: &Self) -> bool {
            Format::<Self>::same(&$format, self, other)
        }

        #[inline]
        fn quantize(&mut self) {
            Format::<Self>::quantize(&$format, self);
        }

        #[inline]
        fn blend(&mut self, from: &Self, to: &Self, by: &Blend) {
            Format::<Self>::blend(&$format, self, from, to, by);
        }
    };
}
pub(super) use wire_by_format;

/// Mistakes that only the compiler can see, because they depend on a field's type.
///
/// ```compile_fail,E0080
/// #[derive(wakeline::Wire)]
/// struct TooWide(#[wire(range = 0..=256)] u8);
/// ```
/// ```compile_fail,E0277
/// #[derive(wakeline::Wire)]
/// struct NoStep(#[wire(range = 0.0..=1.0)] f32);
/// ```
/// ```compile_fail,E0277
/// #[derive(wakeline::Wire)]
/// struct NotAList(#[wire(max_len = 3)] u8);
/// ```
/// ```compile_fail,E0080
/// #[derive(wakeline::Wire)]
/// struct NotAPoint(#[wire(position)] [f32; 2]);
/// ```
/// ```compile_fail,E0277
/// #[derive(wakeline::Wire)]
/// #[wire(plain)]
/// struct NotPod(bool);
/// ```
/// ```compile_fail,E0080
/// #[derive(wakeline::Wire)]
/// struct TooSlow(#[wire(smooth = 0.6)] f32);
/// ```
#[cfg(doctest)]
struct MisusedAttributes;
