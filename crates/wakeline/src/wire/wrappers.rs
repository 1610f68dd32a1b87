//! Encodes the types of a fixed shape that hold others: options, boxes, tuples and arrays.

use super::{
    BitReader, BitWriter, Blend, DecodeError, Schema, SchemaRef, Wire,
    formats::{Format, Native, decode_change, encode_change, wire_by_format},
};
use crate::math::{Point, Point3};

/// Applies a format to each value in an option or an array.
pub struct Each<F>(pub F);

impl<T, F: Format<T>> Format<Option<T>> for Each<F> {
    #[inline]
    fn encode(&self, value: &Option<T>, writer: &mut BitWriter) {
        writer.write_bool(value.is_some());
        if let Some(value) = value {
            self.0.encode(value, writer);
        }
    }

    #[inline(always)]
    fn decode(&self, reader: &mut BitReader<'_>) -> Result<Option<T>, DecodeError> {
        reader.read_bool()?.then(|| self.0.decode(reader)).transpose()
    }

    fn schema(&self) -> Schema {
        Schema::Option(self.0.schema().into())
    }

    #[inline]
    fn encode_delta(&self, value: &Option<T>, base: &Option<T>, writer: &mut BitWriter) {
        if let (Some(value), Some(base)) = (value, base) {
            writer.write_bool(true);
            self.0.encode_delta(value, base, writer);
        } else {
            self.encode(value, writer);
        }
    }

    #[inline]
    fn decode_delta(
        &self,
        value: &mut Option<T>,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        match (reader.read_bool()?, &mut *value) {
            (true, Some(base)) => self.0.decode_delta(base, reader)?,
            (true, None) => *value = Some(self.0.decode(reader)?),
            (false, _) => *value = None,
        }
        Ok(())
    }

    #[inline]
    fn same(&self, a: &Option<T>, b: &Option<T>) -> bool {
        match (a, b) {
            (Some(a), Some(b)) => self.0.same(a, b),
            _ => a.is_none() && b.is_none(),
        }
    }

    #[inline]
    fn quantize(&self, value: &mut Option<T>) {
        if let Some(value) = value {
            self.0.quantize(value);
        }
    }

    #[inline]
    fn blend(&self, value: &mut Option<T>, from: &Option<T>, to: &Option<T>, by: &Blend) {
        if let (Some(value), Some(from), Some(to)) = (value, from, to) {
            self.0.blend(value, from, to, by);
        }
    }
}

impl<T: Wire> Wire for Option<T> {
    const HAS_POSITION: bool = T::HAS_POSITION;
    const HAS_HEIGHT: bool = T::HAS_HEIGHT;

    wire_by_format!(Each(Native));

    fn position(&self) -> Option<Point> {
        self.as_ref()?.position()
    }

    fn position_mut(&mut self) -> Option<&mut Point> {
        self.as_mut()?.position_mut()
    }

    fn position3(&self) -> Option<Point3> {
        self.as_ref()?.position3()
    }

    fn set_position3(&mut self, at: Point3) {
        if let Some(value) = self {
            value.set_position3(at);
        }
    }
}

impl<T, F: Format<T>, const N: usize> Format<[T; N]> for Each<F> {
    #[inline]
    fn encode(&self, values: &[T; N], writer: &mut BitWriter) {
        self.0.encode_array(values, writer);
    }

    #[inline(always)]
    fn decode(&self, reader: &mut BitReader<'_>) -> Result<[T; N], DecodeError> {
        self.0.decode_array(reader)
    }

    fn schema(&self) -> Schema {
        Schema::Array { item: self.0.schema().into(), len: N }
    }

    #[inline]
    fn encode_delta(&self, values: &[T; N], bases: &[T; N], writer: &mut BitWriter) {
        for (value, base) in values.iter().zip(bases) {
            encode_change(&self.0, value, base, writer);
        }
    }

    #[inline]
    fn decode_delta(
        &self,
        values: &mut [T; N],
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        values.iter_mut().try_for_each(|value| decode_change(&self.0, value, reader))
    }

    #[inline]
    fn same(&self, a: &[T; N], b: &[T; N]) -> bool {
        a.iter().zip(b).all(|(a, b)| self.0.same(a, b))
    }

    #[inline]
    fn quantize(&self, values: &mut [T; N]) {
        for value in values {
            self.0.quantize(value);
        }
    }

    #[inline]
    fn blend(&self, values: &mut [T; N], from: &[T; N], to: &[T; N], by: &Blend) {
        for ((value, from), to) in values.iter_mut().zip(from).zip(to) {
            self.0.blend(value, from, to, by);
        }
    }
}

impl<T: Wire, const N: usize> Wire for [T; N] {
    wire_by_format!(Each(Native));

    fn encode_slice(values: &[Self], writer: &mut BitWriter) {
        if N == 0 {
            for _ in values {
                writer.write_bool(false);
            }
        }
        T::encode_slice(values.as_flattened(), writer);
    }

    fn decode_vec(len: usize, reader: &mut BitReader<'_>) -> Result<Vec<Self>, DecodeError> {
        if N == 0 {
            reader.split(len)?;
        }
        let mut items = T::decode_vec(len.saturating_mul(N), reader)?.into_iter();
        (0..len).map(|_| try_array(|| items.next().ok_or(DecodeError::Truncated))).collect()
    }
}

/// An array of what `next` gives, or its first error.
#[inline(always)]
pub(super) fn try_array<T, const N: usize>(
    mut next: impl FnMut() -> Result<T, DecodeError>,
) -> Result<[T; N], DecodeError> {
    let mut items = [const { None }; N];
    for item in &mut items {
        *item = Some(next()?);
    }
    Ok(std::array::from_fn(|index| items[index].take().expect("the loop filled every item")))
}

impl<T: Wire> Wire for Box<T> {
    fn encode(&self, writer: &mut BitWriter) {
        T::encode(self, writer);
    }

    fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        reader.nested(T::decode).map(Self::new)
    }

    fn schema() -> Schema {
        Schema::Boxed(SchemaRef::of::<T>())
    }

    fn encode_delta(&self, base: &Self, writer: &mut BitWriter) {
        T::encode_delta(self, base, writer);
    }

    fn decode_delta(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        reader.nested(|reader| T::decode_delta(self, reader))
    }

    fn same(&self, other: &Self) -> bool {
        T::same(self, other)
    }

    fn quantize(&mut self) {
        T::quantize(self);
    }

    fn blend(&mut self, from: &Self, to: &Self, by: &Blend) {
        T::blend(self, from, to, by);
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),*))*) => {$(
        #[allow(unused_variables, reason = "the empty tuple uses no argument")]
        impl<$($type: Wire),*> Wire for ($($type,)*) {
            #[inline]
            fn encode(&self, writer: &mut BitWriter) {
                $(self.$index.encode(writer);)*
            }

            #[inline(always)]
            fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                Ok(($($type::decode(reader)?,)*))
            }

            fn schema() -> Schema {
                Schema::Tuple(vec![$($type::schema()),*])
            }

            #[inline]
            fn encode_delta(&self, base: &Self, writer: &mut BitWriter) {
                $(encode_change(&Native, &self.$index, &base.$index, writer);)*
            }

            #[inline]
            fn decode_delta(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
                $(decode_change(&Native, &mut self.$index, reader)?;)*
                Ok(())
            }

            #[inline]
            fn same(&self, other: &Self) -> bool {
                true $(&& self.$index.same(&other.$index))*
            }

            #[inline]
            fn quantize(&mut self) {
                $(self.$index.quantize();)*
            }

            #[inline]
            fn blend(&mut self, from: &Self, to: &Self, by: &Blend) {
                $(self.$index.blend(&from.$index, &to.$index, by);)*
            }
        }
    )*};
}

tuples! {
    ()
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
