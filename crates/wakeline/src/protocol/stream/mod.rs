//! Gets one client's frames to it, whole and in order, over datagrams that may be lost, repeated or reordered.

pub(crate) mod receiver;
pub(crate) mod segments;
pub(crate) mod sender;

/// The most segments, and bytes, that can wait for an acknowledgement.
const WINDOW_SEGMENTS: usize = 4096;
const WINDOW_BYTES: usize = 2 << 20;
