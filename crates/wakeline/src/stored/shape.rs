//! A type's schema as a save holds it, so that a later build can read values of a type that it no longer has.

use super::{
    bytes::{Plain, Reader, Writer},
    error::FileError,
};
use crate::wire::{Field, Schema, SchemaRef};

/// Of a type or a part. Each value that does not fit is reported by its names.
const MAX_NAME_BYTES: usize = 1024;

/// The type is node 0. Nodes name each other by index, so a type can contain itself.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Shape(pub(super) Vec<Node>);

/// Names, each with a node, or for flags with a value.
pub(super) type Parts = Vec<(String, u64)>;

/// As a [`Schema`]. A tuple is a struct with no name, and so is each variant of an enum but for its name.
#[derive(Clone, PartialEq)]
pub(super) enum Node {
    Named(String),
    /// The lowest value, and how far above it the highest is.
    Range(i128, u64),
    Quantized([f64; 3]),
    Angle(u32),
    Flags(Parts),
    Capped(u64, usize),
    Option(u64),
    Array(u64, usize),
    List(u64),
    Boxed(u64),
    Plain(u64),
    Struct(String, Parts),
    Enum(String, Parts),
}

impl Shape {
    pub(crate) fn of(schema: &Schema) -> Self {
        let mut shape = Self::default();
        shape.add(schema, &mut Vec::new());
        shape
    }

    /// `seen` has the node of each reference that has been followed.
    fn add(&mut self, schema: &Schema, seen: &mut Vec<(&'static str, u64)>) -> u64 {
        let index = self.0.len();
        self.0.push(Node::Angle(0));
        self.0[index] = match schema {
            &Schema::Named(name) => Node::Named(name.into()),
            &Schema::Range { min, max } => Node::Range(min, (max - min) as u64),
            &Schema::Quantized { min, max, step } => Node::Quantized([min, max, step]),
            &Schema::Angle { bits } => Node::Angle(bits),
            Schema::Flags(flags) => {
                Node::Flags(flags.iter().map(|&(name, bits)| (name.into(), bits)).collect())
            }
            Schema::Capped { inner, max_len } => Node::Capped(self.add(inner, seen), *max_len),
            Schema::Option(inner) => Node::Option(self.add(inner, seen)),
            Schema::Array { item, len } => Node::Array(self.add(item, seen), *len),
            Schema::List(item) => Node::List(self.follow(item, seen)),
            Schema::Boxed(inner) => Node::Boxed(self.follow(inner, seen)),
            Schema::Plain(inner) => Node::Plain(self.add(inner, seen)),
            Schema::Tuple(items) => {
                let numbered = items
                    .iter()
                    .enumerate()
                    .map(|(index, it)| (index.to_string(), self.add(it, seen)));
                Node::Struct(String::new(), numbered.collect())
            }
            &Schema::Struct { name, ref fields } => {
                let field = |it: &Field| (it.name.into(), self.add(&it.schema, seen));
                Node::Struct(name.into(), fields.iter().map(field).collect())
            }
            &Schema::Enum { name, ref variants } => {
                let variants = variants.iter().map(|it| {
                    (
                        it.name.into(),
                        self.add(
                            &Schema::Struct { name: it.name, fields: it.fields.clone() },
                            seen,
                        ),
                    )
                });
                Node::Enum(name.into(), variants.collect())
            }
        };
        index as u64
    }

    fn follow(&mut self, target: &SchemaRef, seen: &mut Vec<(&'static str, u64)>) -> u64 {
        if let Some(&(_, index)) = seen.iter().find(|(name, _)| *name == target.rust_name()) {
            return index;
        }
        seen.push((target.rust_name(), self.0.len() as u64));
        self.add(&target.get(), seen)
    }
}

impl Plain for Shape {
    fn write(&self, writer: &mut Writer) {
        self.0.write(writer);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, FileError> {
        Plain::read(reader).map(Self)
    }
}

/// Every node is stored alike: its sort and its numbers, a name, and its parts.
impl Plain for Node {
    fn write(&self, writer: &mut Writer) {
        let numbers = match *self {
            Self::Named(_) => vec![0],
            Self::Range(min, span) => vec![1, min as u64, (min >> 64) as u64, span],
            Self::Quantized([min, max, step]) => {
                vec![2, min.to_bits(), max.to_bits(), step.to_bits()]
            }
            Self::Angle(bits) => vec![3, bits.into()],
            Self::Flags(_) => vec![4],
            Self::Capped(inner, max_len) => vec![5, inner, max_len as u64],
            Self::Option(inner) => vec![6, inner],
            Self::Array(item, len) => vec![7, item, len as u64],
            Self::List(item) => vec![8, item],
            Self::Boxed(inner) => vec![9, inner],
            Self::Plain(inner) => vec![10, inner],
            Self::Struct(..) => vec![11],
            Self::Enum(..) => vec![12],
        };
        let named = match self.clone() {
            Self::Named(name) => (name, Parts::new()),
            Self::Flags(parts) => (String::new(), parts),
            Self::Struct(name, parts) | Self::Enum(name, parts) => (name, parts),
            _ => Default::default(),
        };
        (numbers, named).write(writer);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, FileError> {
        const LONGEST: u64 = 1 << 30;
        let (numbers, (name, parts)): (Vec<u64>, (String, Parts)) = Plain::read(reader)?;
        if parts.iter().map(|part| &part.0).chain([&name]).any(|name| name.len() > MAX_NAME_BYTES) {
            return Err(FileError::Damaged);
        }
        Ok(match numbers[..] {
            [0] => Self::Named(name),
            [1, low, high @ (0 | u64::MAX), span] => {
                Self::Range(i128::from(high as i64) << 64 | i128::from(low), span)
            }
            [2, min, max, step] => Self::Quantized([min, max, step].map(f64::from_bits)),
            [3, bits @ 2..=22] => Self::Angle(bits as u32),
            [4] => Self::Flags(parts),
            [5, inner, max_len @ ..=LONGEST] => Self::Capped(inner, max_len as usize),
            [6, inner] => Self::Option(inner),
            [7, item, len @ ..=LONGEST] => Self::Array(item, len as usize),
            [8, item] => Self::List(item),
            [9, inner] => Self::Boxed(inner),
            [10, inner] => Self::Plain(inner),
            [11] => Self::Struct(name, parts),
            [12] => Self::Enum(name, parts),
            _ => return Err(FileError::Damaged),
        })
    }
}

#[test]
fn a_name_that_is_too_long_is_refused() {
    for (len, expected) in [(MAX_NAME_BYTES, None), (MAX_NAME_BYTES + 1, Some(FileError::Damaged))]
    {
        let name = "a".repeat(len);
        for node in [Node::Named(name.clone()), Node::Flags(vec![(name, 1)])] {
            assert_eq!(Reader::one::<Node>(Writer::of(&node).bytes().unwrap()).err(), expected);
        }
    }
}
