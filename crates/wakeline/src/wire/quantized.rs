//! Formats that hold a number in fewer bits than its type has.

use std::f64::consts::TAU;

use super::{
    BitReader, BitWriter, Blend, DecodeError, Schema, Wire, bit_width, formats::Format,
    writer::low_mask,
};

/// A code from 0 to `last`, in a fixed number of bits.
#[derive(Clone, Copy)]
struct Codes {
    last: u64,
    bits: u32,
}

impl Codes {
    const fn up_to(last: u64) -> Self {
        Self { last, bits: bit_width(last) }
    }

    #[inline]
    fn write(self, code: u64, writer: &mut BitWriter) {
        writer.write_bits(code, self.bits);
    }

    #[inline(always)]
    fn read(self, reader: &mut BitReader<'_>) -> Result<u64, DecodeError> {
        self.check(reader.read_bits(self.bits)?)
    }

    /// A difference costs more than a narrow code does, so those go whole.
    const fn has_deltas(self) -> bool {
        self.bits > 8
    }

    #[inline]
    fn write_delta(self, code: u64, base: u64, writer: &mut BitWriter) {
        if self.has_deltas() {
            let unused = 64 - self.bits;
            writer.write_signed((code.wrapping_sub(base) << unused) as i64 >> unused);
        } else {
            self.write(code, writer);
        }
    }

    #[inline]
    fn read_delta(self, base: u64, reader: &mut BitReader<'_>) -> Result<u64, DecodeError> {
        if !self.has_deltas() {
            return self.read(reader);
        }
        self.check(base.wrapping_add_signed(reader.read_signed()?) & low_mask(self.bits))
    }

    #[inline]
    fn check(self, code: u64) -> Result<u64, DecodeError> {
        if code <= self.last { Ok(code) } else { Err(DecodeError::Invalid) }
    }
}

/// `Format<$type>` for a format that maps values to `self.codes` and back.
macro_rules! coded {
    ($format:ty, $type:ty, $schema:expr $(, $($items:tt)*)?) => {
        impl Format<$type> for $format {
            #[inline]
            fn encode(&self, value: &$type, writer: &mut BitWriter) {
                self.codes.write(self.code(*value as _), writer);
            }

            #[inline(always)]
            fn decode(&self, reader: &mut BitReader<'_>) -> Result<$type, DecodeError> {
                Ok(self.value(self.codes.read(reader)?) as $type)
            }

            fn schema(&self) -> Schema {
                let schema: fn(&Self) -> Schema = $schema;
                schema(self)
            }

            #[inline]
            fn encode_delta(&self, value: &$type, base: &$type, writer: &mut BitWriter) {
                self.codes.write_delta(self.code(*value as _), self.code(*base as _), writer);
            }

            #[inline]
            fn decode_delta(&self, value: &mut $type, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
                *value = self.value(self.codes.read_delta(self.code(*value as _), reader)?) as $type;
                Ok(())
            }

            #[inline]
            fn same(&self, a: &$type, b: &$type) -> bool {
                a.same(b)
            }

            #[inline]
            fn quantize(&self, value: &mut $type) {
                *value = self.value(self.code(*value as _)) as $type;
            }

            $($($items)*)?
        }
    };
}

/// `range` or `bits` on an integer. Values outside are clamped.
#[derive(Clone, Copy)]
pub struct IntRange {
    min: i128,
    max: i128,
    codes: Codes,
}

/// The bounds of an integer type, against which a range is checked as it is compiled.
#[diagnostic::on_unimplemented(
    message = "`range` without `step`, and `bits`, are for integers, and `{Self}` is not one",
    note = "for a float, write `#[wire(range = MIN..=MAX, step = STEP)]`"
)]
pub trait Integer {
    const BOUNDS: (i128, i128);
}

impl IntRange {
    /// From `range = min..=max`.
    pub const fn new<T: Integer>(min: i128, max: i128) -> Self {
        assert!(min <= max, "`range` is empty: write the lower bound first");
        assert!(
            T::BOUNDS.0 <= min && max <= T::BOUNDS.1,
            "`range` or `bits` exceeds the field's type"
        );
        Self { min, max, codes: Codes::up_to((max - min) as u64) }
    }

    /// From `bits = n`: signed if the type is.
    pub const fn bits<T: Integer>(bits: u32) -> Self {
        assert!(1 <= bits && bits <= 64, "`bits` must be from 1 to 64");
        let min = if T::BOUNDS.0 < 0 { -(1 << (bits - 1)) } else { 0 };
        Self::new::<T>(min, min + (1 << bits) - 1)
    }

    #[inline]
    fn code(&self, value: i128) -> u64 {
        (value.clamp(self.min, self.max) - self.min) as u64
    }

    #[inline]
    fn value(&self, code: u64) -> i128 {
        self.min + i128::from(code)
    }
}

macro_rules! integers {
    ($($type:ty: $narrowest:ty),*) => {$(
        impl Integer for $type {
            const BOUNDS: (i128, i128) = (<$narrowest>::MIN as i128, <$narrowest>::MAX as i128);
        }
        coded!(IntRange, $type, |range| Schema::Range { min: range.min, max: range.max });
    )*};
}
integers!(u8: u8, u16: u16, u32: u32, u64: u64, usize: u32, i8: i8, i16: i16, i32: i32, i64: i64, isize: i32);

/// Rounds half away from zero, with no call into a maths library. NaN gives zero.
#[inline]
pub(crate) const fn nearest(value: f64) -> i64 {
    (value + 0.5_f64.copysign(value)) as i64
}

/// `range` and `step` on a float. Values are multiples of the step, so zero is exact.
#[derive(Clone, Copy)]
pub struct Quantized {
    step: f64,
    steps_per_unit: f64,
    lowest: i64,
    highest: i64,
    codes: Codes,
}

impl Quantized {
    /// From `range = min..=max, step = step`.
    pub const fn new(min: f64, max: f64, step: f64) -> Self {
        assert!(min < max, "`range` is empty: write the lower bound first");
        assert!(
            step > 0.0 && step <= max - min,
            "`step` must be above zero, and no wider than `range`"
        );
        const MOST_STEPS: f64 = (1_u64 << 48) as f64;
        assert!(
            min.abs().max(max.abs()) / step < MOST_STEPS,
            "`step` is too fine for this `range`"
        );
        let (lowest, highest) = (nearest(min / step), nearest(max / step));
        let codes = Codes::up_to((highest - lowest) as u64);
        Self { step, steps_per_unit: 1.0 / step, lowest, highest, codes }
    }

    #[inline]
    fn code(&self, value: f64) -> u64 {
        (nearest(value * self.steps_per_unit).clamp(self.lowest, self.highest) - self.lowest) as u64
    }

    #[inline]
    fn value(&self, code: u64) -> f64 {
        (self.lowest + code as i64) as f64 * self.step
    }
}

/// `angle` on a float in radians. Values wrap into −π..π.
pub struct Angle {
    radians_per_code: f64,
    codes_per_radian: f64,
    codes: Codes,
}

impl Angle {
    /// From `angle = bits`.
    pub const fn new(bits: u32) -> Self {
        assert!(2 <= bits && bits <= 22, "`angle` takes a number of bits from 2 to 22");
        let count = (1_u64 << bits) as f64;
        Self {
            radians_per_code: TAU / count,
            codes_per_radian: count / TAU,
            codes: Codes::up_to(low_mask(bits)),
        }
    }

    #[inline]
    fn code(&self, radians: f64) -> u64 {
        nearest(radians * self.codes_per_radian) as u64 & self.codes.last
    }

    #[inline]
    fn value(&self, code: u64) -> f64 {
        let unused = 64 - self.codes.bits;
        ((code << unused) as i64 >> unused) as f64 * self.radians_per_code
    }
}

macro_rules! floats {
    ($($type:ty),*) => {$(
        coded!(Quantized, $type,
            |format| Schema::Quantized {
                min: format.value(0),
                max: format.value(format.codes.last),
                step: format.step,
            },
            #[inline]
            fn blend(&self, value: &mut $type, from: &$type, to: &$type, by: &Blend) {
                value.blend(from, to, by);
            }
        );
        coded!(Angle, $type,
            |format| Schema::Angle { bits: format.codes.bits },
            #[inline]
            fn blend(&self, value: &mut $type, from: &$type, to: &$type, by: &Blend) {
                let short_way = crate::math::wrap_angle((to - from) as f32);
                value.blend(&0.0, &short_way.into(), by);
            }
        );
    )*};
}
floats!(f32, f64);
