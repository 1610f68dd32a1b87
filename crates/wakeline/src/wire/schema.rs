//! Describes a type's encoding as data, so that two builds can compare theirs and a tool can read values of any type.

use std::{any::type_name, fmt};

use super::Wire;

/// The shape of a type on the wire. Its `Display` form is what two builds must agree on.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's line describes its fields")]
pub enum Schema {
    /// A type that is known by name, such as `u8`, `Point`, or one with a codec of its own.
    Named(&'static str),
    /// An integer within bounds.
    Range { min: i128, max: i128 },
    /// A multiple of `step`, within bounds.
    Quantized { min: f64, max: f64, step: f64 },
    /// A turn divided into `2^bits` parts.
    Angle { bits: u32 },
    /// Bit flags, by name and value.
    Flags(Vec<(&'static str, u64)>),
    /// A string or a list of at most `max_len` bytes or items.
    Capped { inner: Box<Schema>, max_len: usize },
    /// A value or nothing.
    Option(Box<Schema>),
    /// A fixed number of items.
    Array { item: Box<Schema>, len: usize },
    /// Any number of items. A map is a list of pairs.
    List(SchemaRef),
    /// A value behind a pointer.
    Boxed(SchemaRef),
    /// Values one after another.
    Tuple(Vec<Schema>),
    /// Named fields, one after another.
    Struct { name: &'static str, fields: Vec<Field> },
    /// A struct that is copied as it lies in memory.
    Plain(Box<Schema>),
    /// One of several variants.
    Enum { name: &'static str, variants: Vec<Variant> },
}

/// A field of a struct or a variant.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field {
    /// Its name, or its index in a tuple.
    pub name: &'static str,
    /// Its shape.
    pub schema: Schema,
    /// Whether it places its actor in the grid.
    pub is_position: bool,
}

/// A variant of an enum.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variant {
    /// Its name.
    pub name: &'static str,
    /// Its fields.
    pub fields: Vec<Field>,
}

impl Field {
    /// A field, for a schema that is written by hand.
    pub fn new(name: &'static str, schema: Schema, is_position: bool) -> Self {
        Self { name, schema, is_position }
    }
}

impl Variant {
    /// A variant, for a schema that is written by hand.
    pub fn new(name: &'static str, fields: Vec<Field>) -> Self {
        Self { name, fields }
    }
}

/// A schema that is made on demand, so that a type can contain itself.
#[derive(Clone, Copy, Debug)]
pub struct SchemaRef {
    /// Only for noticing cycles: compilers do not agree on it.
    rust_name: &'static str,
    make: fn() -> Schema,
}

impl SchemaRef {
    /// Refers to the schema of `T`.
    pub fn of<T: Wire>() -> Self {
        Self { rust_name: type_name::<T>(), make: T::schema }
    }

    pub(crate) fn rust_name(&self) -> &'static str {
        self.rust_name
    }

    /// The schema referred to.
    pub fn get(&self) -> Schema {
        (self.make)()
    }
}

impl Schema {
    /// The name of a struct, an enum or a named type, and otherwise the whole description.
    pub fn name(&self) -> String {
        match self {
            Self::Named(name) | Self::Struct { name, .. } | Self::Enum { name, .. } => {
                (*name).into()
            }
            Self::Plain(inner) => inner.name(),
            other => other.to_string(),
        }
    }

    /// `open` lists the references that are being described further out.
    fn describe(&self, open: &[&'static str]) -> String {
        let follow =
            |target: &SchemaRef| match open.iter().position(|&name| name == target.rust_name) {
                Some(depth) => format!("recursive {depth}"),
                None => target.get().describe(&[open, &[target.rust_name]].concat()),
            };
        let record = |name: &str, fields: &[Field]| match fields {
            [] => name.to_owned(),
            _ => {
                let fields = list(fields, |field| {
                    let mark = if field.is_position { "position " } else { "" };
                    format!("{}: {mark}{}", field.name, field.schema.describe(open))
                });
                format!("{name} {{ {fields} }}")
            }
        };
        match self {
            Self::Named(name) => (*name).into(),
            Self::Range { min, max } => format!("{min}..={max}"),
            Self::Quantized { min, max, step } => format!("{min}..={max} step {step}"),
            Self::Angle { bits } => format!("angle {bits}"),
            Self::Flags(flags) => {
                format!("flags({})", list(flags, |(name, bits)| format!("{name} = {bits}")))
            }
            Self::Capped { inner, max_len } => format!("{} max {max_len}", inner.describe(open)),
            Self::Option(inner) => format!("Option<{}>", inner.describe(open)),
            Self::Array { item, len } => format!("[{}; {len}]", item.describe(open)),
            Self::List(item) => format!("[{}]", follow(item)),
            Self::Boxed(inner) => follow(inner),
            Self::Tuple(items) => format!("({})", list(items, |item| item.describe(open))),
            Self::Struct { name, fields } => record(name, fields),
            Self::Plain(inner) => format!("plain {}", inner.describe(open)),
            Self::Enum { name, variants } => {
                format!("{name} {{ {} }}", list(variants, |v| record(v.name, &v.fields)))
            }
        }
    }
}

fn list<T>(items: &[T], describe: impl Fn(&T) -> String) -> String {
    items.iter().map(describe).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(&[]))
    }
}
