//! Reads and writes any encoding by its schema alone, for tools that know no game's types.

use super::{
    BitReader, BitWriter, DecodeError, Field, Schema, Wire, bit_width,
    formats::{Angle, Format, LONGEST_SHORT_ARRAY, MaxLen, Quantized},
};
use crate::math::Point;

/// A value of some [`Schema`], taken apart.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A `bool`.
    Bool(bool),
    /// Any integer. It is clamped when it is written.
    Integer(i128),
    /// Any float. It is rounded when it is written.
    Number(f64),
    /// A string.
    Text(String),
    /// A point.
    Point(Point),
    /// A value or nothing.
    Option(Option<Box<Value>>),
    /// The items of a list, an array or a tuple.
    List(Vec<Value>),
    /// A struct's fields, by name.
    Fields(Vec<(&'static str, Value)>),
    /// One variant of an enum.
    #[non_exhaustive]
    Variant {
        /// Its name.
        name: &'static str,
        /// Its fields.
        fields: Vec<(&'static str, Value)>,
        /// The enum's variants that have no fields, any of which can take its place.
        alternatives: Vec<&'static str>,
    },
}

/// An integer type's bounds, and its width unless it is a varint. In a slice, plain ones have their full width.
pub(crate) fn integer(name: &str, in_slice: bool) -> Option<(i128, i128, Option<u32>)> {
    let (is_signed, size) =
        match name.strip_prefix("NonZero").unwrap_or(name).split_at_checked(1)? {
            ("u" | "U", size) => (false, size),
            ("i" | "I", size) => (true, size),
            _ => return None,
        };
    let bits: u32 = if size == "size" {
        64
    } else {
        size.parse().ok().filter(|bits| (8..=64).contains(bits))?
    };
    let is_fixed = bits <= 16 || (in_slice && size != "size" && !name.starts_with("NonZero"));
    let min = if is_signed { -(1 << (bits - 1)) } else { 0 };
    Some((min, min + (1 << bits) - 1, is_fixed.then_some(bits)))
}

impl Value {
    /// Takes a value apart. It gives nothing if a part of it has a codec of its own.
    pub fn of<T: Wire>(value: &T) -> Option<Self> {
        Self::from_bytes(&T::schema(), &super::to_bytes(value))
    }

    /// Puts a value together, if it has the shape of a `T`.
    pub fn to<T: Wire>(&self) -> Option<T> {
        super::from_bytes(&self.to_bytes(&T::schema())?).ok()
    }

    pub(crate) fn from_bytes(schema: &Schema, bytes: &[u8]) -> Option<Self> {
        let value = Self::read(schema, false, &mut BitReader::new(bytes)).ok()?;
        // A schema written by hand may not describe its bits, and an edit must never garble them.
        (value.to_bytes(schema)? == bytes).then_some(value)
    }

    pub(crate) fn to_bytes(&self, schema: &Schema) -> Option<Vec<u8>> {
        let mut writer = BitWriter::new();
        self.write(schema, false, &mut writer).map(|()| writer.into_bytes())
    }

    fn read(
        schema: &Schema,
        in_slice: bool,
        reader: &mut BitReader<'_>,
    ) -> Result<Self, DecodeError> {
        let fields =
            |fields: &[Field], reader: &mut BitReader<'_>| -> Result<Vec<_>, DecodeError> {
                fields
                    .iter()
                    .map(|field| Ok((field.name, Self::read(&field.schema, false, reader)?)))
                    .collect()
            };
        let items = |item: &Schema, len: usize, in_slice: bool, reader: &mut BitReader<'_>| {
            (0..len)
                .map(|_| Self::read(item, in_slice, reader))
                .collect::<Result<_, _>>()
                .map(Self::List)
        };
        Ok(match schema {
            Schema::Named("bool") => Self::Bool(Wire::decode(reader)?),
            Schema::Named("f32") => Self::Number(f32::decode(reader)?.into()),
            Schema::Named("f64") => Self::Number(Wire::decode(reader)?),
            Schema::Named("String") => Self::Text(Wire::decode(reader)?),
            Schema::Named("Point") => Self::Point(Wire::decode(reader)?),
            Schema::Named(name) => {
                Self::Integer(match integer(name, in_slice).ok_or(DecodeError::Invalid)? {
                    (min, max, Some(bits)) => {
                        (i128::from(reader.read_bits(bits)?) - min) % (max - min + 1) + min
                    }
                    (0, ..) => reader.read_varint()?.into(),
                    _ => reader.read_signed()?.into(),
                })
            }
            Schema::Range { min, max } => {
                Self::Integer(min + i128::from(reader.read_bits(bit_width((max - min) as u64))?))
            }
            Schema::Quantized { min, max, step } => {
                Self::Number(Quantized::new(*min, *max, *step).decode(reader)?)
            }
            Schema::Angle { bits } => Self::Number(Angle::new(*bits).decode(reader)?),
            Schema::Capped { inner, max_len } => match **inner {
                Schema::Named("String") => Self::Text(MaxLen::new(*max_len).decode(reader)?),
                _ => Self::read(inner, false, reader)?,
            },
            Schema::Option(inner) => Self::Option(
                reader
                    .read_bool()?
                    .then(|| Self::read(inner, false, reader).map(Box::new))
                    .transpose()?,
            ),
            Schema::Array { item, len } => {
                items(item, *len, in_slice || *len > LONGEST_SHORT_ARRAY, reader)?
            }
            Schema::List(item) => {
                let len = reader.read_len()?;
                reader.nested(|reader| items(&item.get(), len, true, reader))?
            }
            Schema::Boxed(inner) => {
                reader.nested(|reader| Self::read(&inner.get(), false, reader))?
            }
            Schema::Tuple(items) => Self::List(
                items
                    .iter()
                    .map(|item| Self::read(item, false, reader))
                    .collect::<Result<_, _>>()?,
            ),
            Schema::Struct { fields: all, .. } => Self::Fields(fields(all, reader)?),
            Schema::Plain(inner) if !in_slice => Self::read(inner, false, reader)?,
            Schema::Enum { variants, .. } => {
                let variant = &variants[reader.read_choice(variants.len())?];
                let alternatives =
                    variants.iter().filter(|it| it.fields.is_empty()).map(|it| it.name).collect();
                Self::Variant {
                    name: variant.name,
                    fields: fields(&variant.fields, reader)?,
                    alternatives,
                }
            }
            Schema::Plain(_) | Schema::Flags(_) => return Err(DecodeError::Invalid),
        })
    }

    fn write(&self, schema: &Schema, in_slice: bool, writer: &mut BitWriter) -> Option<()> {
        let fields = |values: &[(&str, Self)], fields: &[Field], writer: &mut BitWriter| {
            if values.len() != fields.len() {
                return None;
            }
            values
                .iter()
                .zip(fields)
                .try_for_each(|((_, value), field)| value.write(&field.schema, false, writer))
        };
        match (self, schema) {
            (Self::Bool(value), Schema::Named("bool")) => value.encode(writer),
            (Self::Number(value), Schema::Named("f32")) => (*value as f32).encode(writer),
            (Self::Number(value), Schema::Named("f64")) => value.encode(writer),
            (Self::Text(value), Schema::Named("String")) => value.encode(writer),
            (Self::Point(value), Schema::Named("Point")) => value.encode(writer),
            (Self::Integer(value), Schema::Named(name)) => {
                let (min, max, bits) = integer(name, in_slice)?;
                match ((*value).clamp(min, max), bits) {
                    (value, Some(bits)) => writer.write_bits(value as u64, bits),
                    (value, None) if min == 0 => writer.write_varint(value as u64),
                    (value, None) => writer.write_signed(value as i64),
                }
            }
            (Self::Integer(value), Schema::Range { min, max }) => {
                writer.write_bits(
                    (value.clamp(min, max) - min) as u64,
                    bit_width((max - min) as u64),
                );
            }
            (Self::Number(value), Schema::Quantized { min, max, step }) => {
                Quantized::new(*min, *max, *step).encode(value, writer)
            }
            (Self::Number(value), Schema::Angle { bits }) => {
                Angle::new(*bits).encode(value, writer)
            }
            (Self::Text(value), Schema::Capped { max_len, .. }) => {
                MaxLen::new(*max_len).encode(value, writer)
            }
            (Self::List(values), Schema::Capped { inner, max_len }) if values.len() <= *max_len => {
                self.write(inner, false, writer)?
            }
            (Self::Option(value), Schema::Option(inner)) => {
                writer.write_bool(value.is_some());
                if let Some(value) = value {
                    value.write(inner, false, writer)?;
                }
            }
            (Self::List(values), Schema::Array { item, len }) if values.len() == *len => {
                for value in values {
                    value.write(item, in_slice || *len > LONGEST_SHORT_ARRAY, writer)?;
                }
            }
            (Self::List(values), Schema::List(item)) => {
                values.len().encode(writer);
                let item = item.get();
                for value in values {
                    value.write(&item, true, writer)?;
                }
            }
            (Self::List(values), Schema::Tuple(items)) if values.len() == items.len() => {
                for (value, item) in values.iter().zip(items) {
                    value.write(item, false, writer)?;
                }
            }
            (Self::Fields(values), Schema::Struct { fields: all, .. }) => {
                fields(values, all, writer)?
            }
            (Self::Variant { name, fields: values, .. }, Schema::Enum { variants, .. }) => {
                let index = variants.iter().position(|variant| variant.name == *name)?;
                writer.write_choice(index, variants.len());
                fields(values, &variants[index].fields, writer)?;
            }
            (_, Schema::Boxed(inner)) => self.write(&inner.get(), false, writer)?,
            (_, Schema::Plain(inner)) if !in_slice => self.write(inner, false, writer)?,
            _ => return None,
        }
        Some(())
    }
}
