//! Rules that involve several actors, or an actor and the land: collisions, hits, digging and trading.
//!
//! The server's results reach clients as corrections. A client runs these only as a guess while it predicts, so they
//! need not be deterministic, but a guess that differs shows as a jump.

pub(crate) mod collisions;
pub(crate) mod deck;
pub(crate) mod offers;
pub(crate) mod safety;
pub(crate) mod shots;
pub(crate) mod tools;
pub(crate) mod trade;
