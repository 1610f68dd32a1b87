//! The shape of the world: the islands that a seed grows, and what players have dug and built. It knows no actor.
//!
//! Every machine works the land out for itself, so all of this must be deterministic.

pub(crate) mod chart;
pub(crate) mod chunk;
pub(crate) mod clearance;
pub(crate) mod dock;
pub(crate) mod field;
pub(crate) mod island;
mod names;
pub(crate) mod spot;
pub(crate) mod terrain;
