//! A boat's place in a race: when it starts, and which mark is next.

use wakeline::{Point, Wire, grid::Cell};

use crate::land::course::Course;

/// On a boat that is in a race.
#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Racer {
    /// The region of the island that it goes round.
    pub course: Cell,
    /// The tick until which the boat is held.
    pub starts_at: u64,
    /// How many marks it has rounded.
    #[wire(range = 0..=Course::MARKS)]
    pub rounded: u8,
    /// Where the next one is.
    #[wire(smooth = false)]
    pub mark: Point,
}

impl Racer {
    /// Whether it is waiting for the start.
    pub fn is_held(&self, tick: u64) -> bool {
        tick < self.starts_at
    }
}
