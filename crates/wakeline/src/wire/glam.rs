//! glam's types go on the wire as the arrays of their components, so a peer on another
//! version of glam, or on none, can use arrays in their place.

use glam::{
    DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, Quat, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4,
};

use super::{
    BitReader, BitWriter, Blend, DecodeError, Schema, Wire,
    formats::{Each, Format, IntRange, Native, Quantized, wire_by_format},
    quantized::Integer,
};

/// Treats a vector as its array.
struct AsArray;

macro_rules! format_as_array {
    ($format:ty, $type:ty, $array:ty, |$this:ident| $each:expr) => {
        impl Format<$type> for $format {
            #[inline]
            fn encode(&$this, value: &$type, writer: &mut BitWriter) {
                $each.encode(&value.to_array(), writer);
            }

            #[inline(always)]
            fn decode(&$this, reader: &mut BitReader<'_>) -> Result<$type, DecodeError> {
                $each.decode(reader).map(<$type>::from_array)
            }

            fn schema(&$this) -> Schema {
                Format::<$array>::schema(&$each)
            }

            #[inline]
            fn encode_delta(&$this, value: &$type, base: &$type, writer: &mut BitWriter) {
                $each.encode_delta(&value.to_array(), &base.to_array(), writer);
            }

            #[inline]
            fn decode_delta(&$this, value: &mut $type, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
                let mut array = value.to_array();
                $each.decode_delta(&mut array, reader)?;
                *value = <$type>::from_array(array);
                Ok(())
            }

            #[inline]
            fn same(&$this, a: &$type, b: &$type) -> bool {
                a.to_array().same(&b.to_array())
            }

            #[inline]
            fn quantize(&$this, value: &mut $type) {
                let mut array = value.to_array();
                $each.quantize(&mut array);
                *value = <$type>::from_array(array);
            }

            #[inline]
            fn blend(&$this, value: &mut $type, from: &$type, to: &$type, by: &Blend) {
                value.blend_components(from, to, by);
            }
        }
    };
}

trait BlendComponents {
    fn blend_components(&mut self, from: &Self, to: &Self, by: &Blend);
}

macro_rules! vectors {
    ($attribute:ty: $($type:ty = [$scalar:ty; $len:literal]),*) => {$(
        format_as_array!(AsArray, $type, [$scalar; $len], |self| Each(Native));
        format_as_array!($attribute, $type, [$scalar; $len], |self| Each(*self));

        impl Wire for $type {
            wire_by_format!(AsArray);

            fn encode_slice(values: &[Self], writer: &mut BitWriter) {
                for value in values {
                    <$scalar>::encode_slice(&value.to_array(), writer);
                }
            }

            fn decode_vec(len: usize, reader: &mut BitReader<'_>) -> Result<Vec<Self>, DecodeError> {
                let scalars = <$scalar>::decode_vec(len.saturating_mul($len), reader)?;
                Ok(scalars.as_chunks().0.iter().copied().map(Self::from_array).collect())
            }
        }
    )*};
}

vectors!(Quantized: Vec2 = [f32; 2], Vec3 = [f32; 3], Vec3A = [f32; 3], Vec4 = [f32; 4], Quat = [f32; 4]);
vectors!(Quantized: DVec2 = [f64; 2], DVec3 = [f64; 3], DVec4 = [f64; 4]);
vectors!(IntRange: IVec2 = [i32; 2], IVec3 = [i32; 3], IVec4 = [i32; 4]);
vectors!(IntRange: UVec2 = [u32; 2], UVec3 = [u32; 3], UVec4 = [u32; 4]);

macro_rules! linear {
    ($($type:ty),*) => {$(
        impl BlendComponents for $type {
            #[inline]
            fn blend_components(&mut self, from: &Self, to: &Self, by: &Blend) {
                let mut array = self.to_array();
                array.blend(&from.to_array(), &to.to_array(), by);
                *self = Self::from_array(array);
            }
        }
    )*};
}
linear!(Vec2, Vec3, Vec3A, Vec4, DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4);

impl BlendComponents for Quat {
    #[allow(clippy::disallowed_methods, reason = "only the picture is blended")]
    fn blend_components(&mut self, from: &Self, to: &Self, by: &Blend) {
        let turn = (*to * from.conjugate()).normalize();
        if from != to && by.part() != 0.0 && turn.is_finite() {
            *self = Self::IDENTITY.slerp(turn, by.part()) * *self;
        }
    }
}

macro_rules! integer_vectors {
    ($scalar:ty: $($type:ty),*) => {$(
        impl Integer for $type {
            const BOUNDS: (i128, i128) = <$scalar>::BOUNDS;
        }
    )*};
}
integer_vectors!(i32: IVec2, IVec3, IVec4);
integer_vectors!(u32: UVec2, UVec3, UVec4);
