//! What saves and replays are made of. They must open in every later release, so nothing here depends on the protocol.
//! `docs/files.md` describes both formats.

pub(crate) mod bytes;
pub(crate) mod error;
pub(crate) mod fit;
pub(crate) mod record;
mod scalar;
pub(crate) mod shape;
pub(crate) mod tape;
