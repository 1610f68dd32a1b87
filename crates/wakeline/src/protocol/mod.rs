//! What the server and its clients say to each other, with each writer beside its reader so that the two cannot drift
//! apart. It decides nothing about who is told what. `docs/protocol.md` describes the bits.

pub(crate) mod channel;
pub(crate) mod counter;
pub(crate) mod disconnect;
pub(crate) mod frame;
pub(crate) mod loss;
pub(crate) mod pacer;
pub(crate) mod packet;
pub(crate) mod parcel;
pub(crate) mod prefix;
pub(crate) mod stream;
mod unary;

/// The size of datagram that every carrier must take.
pub const MIN_DATAGRAM_BYTES: usize = 1000;
