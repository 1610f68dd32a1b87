//! The names by which machines agree on an actor, a player or a registered type. Each is a type of its own, so that
//! one cannot be passed for another.

use std::{fmt, num::NonZeroU64};

use crate::wire::Wire;

/// Names an actor on every machine. The server issues it, and never uses it again.
///
/// Replicated state refers to actors by this. [`World::resolve`](crate::World::resolve) finds nothing for an actor that is
/// out of view or destroyed. Ids rise with age, so they give an order that all machines agree on.
#[derive(Wire, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NetId(NonZeroU64);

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
    pub fn is_provisional(self) -> bool {
        self.0 >= Self::FIRST_PROVISIONAL
    }

    /// The id as a number.
    pub fn get(self) -> u64 {
        self.0.get()
    }
}

impl fmt::Debug for NetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

/// Names a player for as long as the server runs. It is never used again.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlayerId(u64);

impl PlayerId {
    pub(crate) const FIRST: Self = Self(1);

    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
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

/// The number of one kind of replicated state: the held input, the tags, a type of element, or sleep.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct KindId(pub(crate) usize);

impl KindId {
    pub(crate) const INPUT: Self = Self(0);
}

/// The number of a type of message, effect or command, in the order in which the rules first name them.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MessageId(pub(crate) usize);
