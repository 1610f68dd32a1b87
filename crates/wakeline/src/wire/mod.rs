//! A bit-packed serializer with deltas and a schema.
//!
//! ```
//! use wakeline::{Wire, wire};
//!
//! #[derive(Wire, Debug, PartialEq)]
//! struct Ship {
//!     #[wire(range = 0..=100)]
//!     health: u8,
//!     #[wire(range = -16.0..=15.0, step = 0.25)]
//!     speed: f32,
//!     anchored: bool,
//! }
//!
//! let ship = Ship { health: 80, speed: 3.5, anchored: false };
//! let bytes = wire::to_bytes(&ship);
//! assert_eq!(bytes.len(), 2);
//! assert_eq!(wire::from_bytes(&bytes), Ok(ship));
//! ```
//!
//! [`derive@Wire`] lists the attributes.

mod blend;
mod collections;
#[doc(hidden)]
pub mod formats;
#[cfg(feature = "glam")]
mod glam;
mod numbers;
mod patch;
#[doc(hidden)]
pub mod plain;
mod quantized;
mod reader;
mod schema;
mod value;
mod wrappers;
mod writer;

pub use blend::Blend;
pub(crate) use quantized::nearest;
pub(crate) use reader::unzigzag;
pub use reader::{BitReader, DecodeError};
pub use schema::{Field, Schema, SchemaRef, Variant};
pub use value::Value;
pub(crate) use value::integer;
pub use wakeline_derive::Wire;
pub use writer::BitWriter;
pub(crate) use writer::{NewIds, Renames, bit_width, zigzag};

use crate::math::{Point, Point3};

/// A value that can cross the network. Derive it, or write `encode`, `decode` and `schema`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot go on the wire",
    note = "for a type of your own, add `#[derive(Wire)]` to it",
    note = "for another crate's type, wrap it in a struct and implement `wakeline::Wire` for that",
    note = "an `ActorId` means nothing on another machine: use the `NetId` that `World::net_id` gives, and `World::resolve` it"
)]
pub trait Wire: Sized {
    /// Whether [`position`](Self::position) can give anything.
    const HAS_POSITION: bool = false;

    /// Whether that position is a [`Point3`].
    const HAS_HEIGHT: bool = false;

    /// Writes the whole value.
    fn encode(&self, writer: &mut BitWriter);

    /// Reads what [`encode`](Self::encode) wrote. It must not panic, whatever the bits.
    fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError>;

    /// Describes the encoding. Builds whose schemas differ refuse each other.
    fn schema() -> Schema;

    /// Writes the value for a reader that already has `base`.
    #[inline]
    fn encode_delta(&self, _base: &Self, writer: &mut BitWriter) {
        self.encode(writer);
    }

    /// Turns the base into the value whose delta is read. An error may leave it partly changed.
    #[inline]
    fn decode_delta(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        *self = Self::decode(reader)?;
        Ok(())
    }

    /// Whether the two are the same bit for bit. Unlike `==`, NaN is itself and −0 is not 0.
    fn same(&self, other: &Self) -> bool {
        to_bytes(self) == to_bytes(other)
    }

    /// The first field in which the two differ, for reports.
    fn differing_field(&self, _other: &Self) -> Option<&'static str> {
        None
    }

    /// Rounds and clamps the value to what encoding and decoding it would give. Every NaN becomes the same one.
    #[inline]
    fn quantize(&mut self) {}

    /// Moves what is continuous in the value by a part of the way from `from` to `to`.
    /// Only the picture is blended, never the simulation.
    #[inline]
    fn blend(&mut self, _from: &Self, _to: &Self, _by: &Blend) {}

    /// Where the value puts its actor in the grid.
    #[inline]
    fn position(&self) -> Option<Point> {
        None
    }

    /// The same point, so that a world that wraps can bring it back in.
    #[inline]
    fn position_mut(&mut self) -> Option<&mut Point> {
        None
    }

    /// The same place, with its height.
    #[inline]
    fn position3(&self) -> Option<Point3> {
        self.position().map(Point3::from)
    }

    /// Moves the value's position, if it has one. A [`Point`] leaves the height out.
    #[inline]
    fn set_position3(&mut self, at: Point3) {
        if let Some(position) = self.position_mut() {
            *position = at.flat();
        }
    }

    /// Writes many values, without their count. Plain data overrides it with one copy.
    #[inline]
    fn encode_slice(values: &[Self], writer: &mut BitWriter) {
        for value in values {
            collections::encode_item(value, writer);
        }
    }

    /// Reads what [`encode_slice`](Self::encode_slice) wrote.
    fn decode_vec(len: usize, reader: &mut BitReader<'_>) -> Result<Vec<Self>, DecodeError> {
        // The count is only a claim, so reserve no more than the input's own size.
        let justified = reader.remaining() / 8 / size_of::<Self>().max(1);
        let mut values = Vec::with_capacity(len.min(justified));
        for _ in 0..len {
            values.push(collections::decode_item(reader)?);
        }
        Ok(values)
    }
}

/// Encodes one value. To reuse a buffer, keep a [`BitWriter`].
pub fn to_bytes<T: Wire>(value: &T) -> Vec<u8> {
    let mut writer = BitWriter::new();
    value.encode(&mut writer);
    writer.into_bytes()
}

/// Decodes one value, which must take up all of `bytes`.
#[inline]
pub fn from_bytes<T: Wire>(bytes: &[u8]) -> Result<T, DecodeError> {
    BitReader::new(bytes).last()
}
