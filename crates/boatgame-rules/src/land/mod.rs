//! The shape of the world: the islands that a seed grows, and what players have dug and built. It knows no actor.
//!
//! Every machine works the land out for itself, so all of this must be deterministic.

pub(crate) mod chart;
pub(crate) mod chunk;
pub(crate) mod clearance;
pub(crate) mod column;
pub(crate) mod course;
pub(crate) mod dock;
pub(crate) mod field;
mod forms;
pub(crate) mod generator;
pub(crate) mod island;
mod lobed;
mod memo;
mod names;
mod noise;
pub(crate) mod plants;
mod round;
mod scatter;
mod shoals;
mod shore;
pub(crate) mod spot;
pub(crate) mod terrain;
pub(crate) mod weather;
