//! The room that a hull needs below and above the waterline, which decides what counts as navigable water.

/// How deep the water must be, in metres.
pub(crate) const DRAUGHT: f32 = 0.5;
/// How high a roof must be, in metres.
pub(crate) const HEADROOM: f32 = 1.5;
