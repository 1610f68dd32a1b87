//! Counts what has been achieved on a server, which shows what a soak has covered.

use serde::Serialize;

/// A resource: what players and bots have done since the server started.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tally {
    /// Deliveries by a boat with hands aboard.
    pub crewed_deliveries: u32,
    /// Chests that were brought home.
    pub treasures: u32,
    /// Boats that have crossed a finish line.
    pub races_finished: u32,
}
