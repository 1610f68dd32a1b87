//! Keeps players, land, floating cargo and bans between runs, without making any tick wait for a disk.
//!
//! Changes are sealed in numbered batches, each of which leaves the world as it was at the end of one tick. The
//! program takes the batches from a queue, writes them, and confirms each.

pub(crate) mod archive;
pub(crate) mod batches;
pub(crate) mod boats;
pub(crate) mod queue;
pub(crate) mod records;
