//! The names by which machines agree on an actor, a player or a registered type. Each is a type of its own, so that
//! one cannot be passed for another.

use std::{fmt, num::NonZeroU64};

use crate::wire::{
    BitReader, BitWriter, DecodeError, Field, Renames, Schema, Wire,
    formats::{Native, decode_change, encode_change},
};

/// Names an actor on every machine. The server issues it, and never uses it again.
///
/// Replicated state refers to actors by this. [`World::resolve`](crate::World::resolve) finds nothing for an actor that is
/// out of view or destroyed. Ids rise with age, so they give an order that all machines agree on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NetId(pub(crate) NonZeroU64);

impl NetId {
    /// Globals are the elements of this hidden actor, so they replicate as any others do.
    pub(crate) const GLOBALS: Self = Self(NonZeroU64::MIN);

    /// The server would take centuries to issue one so high.
    const FIRST_PROVISIONAL: NonZeroU64 = NonZeroU64::new(1 << 63).unwrap();

    pub(crate) fn provisional(number: u64) -> Self {
        Self(Self::FIRST_PROVISIONAL | number)
    }

    pub(crate) fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    /// Whether this client made it up, for an actor that it predicts and the server has yet to spawn.
    ///
    /// A [command](crate::Client::command) may name such an id, and reaches the server with the real one.
    pub fn is_provisional(self) -> bool {
        self.0 >= Self::FIRST_PROVISIONAL
    }

    /// The id as a number.
    pub fn get(self) -> u64 {
        self.0.get()
    }
}

/// It is as a derive would have it, except that a writer can rename it.
impl Wire for NetId {
    #[inline]
    fn encode(&self, writer: &mut BitWriter) {
        match writer.renames.as_deref_mut() {
            Some(Renames { moves: Some([actors, _]), .. }) => {
                NonZeroU64::new(actors.of(self.get())).unwrap_or(self.0).encode(writer)
            }
            Some(renames) if renames.is_cleaning || self.is_provisional() => {
                renames.apply(self.0).encode(writer)
            }
            _ => self.0.encode(writer),
        }
    }

    #[inline]
    fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        NonZeroU64::decode(reader).map(Self)
    }

    fn schema() -> Schema {
        Schema::Struct { name: "NetId", fields: vec![Field::new("0", NonZeroU64::schema(), false)] }
    }

    #[inline]
    fn encode_delta(&self, base: &Self, writer: &mut BitWriter) {
        encode_change(&Native, &self.0, &base.0, writer);
    }

    #[inline]
    fn decode_delta(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        decode_change(&Native, &mut self.0, reader)
    }

    #[inline]
    fn same(&self, other: &Self) -> bool {
        self == other
    }

    fn differing_field(&self, other: &Self) -> Option<&'static str> {
        (self != other).then_some("0")
    }
}

impl fmt::Debug for NetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

/// Names a player for as long as the server runs, and in its [saves](crate::Save). It is never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlayerId(u64);

/// It is as a derive would have it, except that a writer can rename it.
impl Wire for PlayerId {
    #[inline]
    fn encode(&self, writer: &mut BitWriter) {
        match writer.renames.as_deref_mut() {
            Some(Renames { moves: Some([_, players]), .. }) => players.of(self.0).encode(writer),
            _ => self.0.encode(writer),
        }
    }

    #[inline]
    fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        u64::decode(reader).map(Self)
    }

    fn schema() -> Schema {
        Schema::Struct { name: "PlayerId", fields: vec![Field::new("0", u64::schema(), false)] }
    }

    #[inline]
    fn encode_delta(&self, base: &Self, writer: &mut BitWriter) {
        encode_change(&Native, &self.0, &base.0, writer);
    }

    #[inline]
    fn decode_delta(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        decode_change(&Native, &mut self.0, reader)
    }

    #[inline]
    fn same(&self, other: &Self) -> bool {
        self == other
    }

    fn differing_field(&self, other: &Self) -> Option<&'static str> {
        (self != other).then_some("0")
    }
}

impl PlayerId {
    pub(crate) const FIRST: Self = Self(1);

    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }

    pub(crate) fn numbered(number: u64) -> Self {
        Self(number)
    }

    pub(crate) fn get(self) -> u64 {
        self.0
    }
}

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A secret by which a server knows a player again. Make it from a secure source of random bytes.
#[derive(Wire, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlayerKey(pub [u8; 16]);

impl fmt::Debug for PlayerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PlayerKey(..)")
    }
}

/// A team, or any other set of players and actors that share secrets. The game chooses the numbers.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Group(pub u32);

/// A space of its own, such as a dungeon or one match of many. The game chooses the numbers. An instance is nothing
/// but the actors that are [in it](crate::World::set_instance), so there is none to create or to delete.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instance(pub u32);

/// The number of one kind of replicated state: the held input, the tags, a type of element, or sleep.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct KindId(pub(crate) usize);

impl KindId {
    pub(crate) const INPUT: Self = Self(0);
    pub(crate) const TAGS: Self = Self(1);
}

/// The number of a type of message, effect or command, in the order in which the rules first name them.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MessageId(pub(crate) usize);
