//! The news by which a game learns that an actor has appeared or gone, so that it can make or drop what it draws.

use crate::world::ActorId;

/// An actor is in a client's [`View`](crate::View) that was not in the one before, or the reverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActorEvent {
    /// It is there now.
    Came(ActorId, Reason),
    /// It is gone.
    Went(ActorId, Reason),
}

/// Why an actor came or went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// It was created in view. Those of a burst too large for one frame enter view instead.
    Spawned,
    /// It existed before.
    EnteredView,
    /// It no longer exists, or is predicted not to.
    Destroyed,
    /// It may still exist.
    LeftView,
    /// Prediction had spawned it, or destroyed it, and was wrong.
    Mispredicted,
}
