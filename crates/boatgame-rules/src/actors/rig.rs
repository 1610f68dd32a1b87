//! The upgrades that a boat has, and what each does for its speed, its hold and its pump.

use wakeline::Wire;

/// What each better motor adds to the thrust, and so to the top speed.
const THRUST_PER_MOTOR: f32 = 0.12;

/// How many improvements a boat has had.
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rig {
    /// To its speed.
    #[wire(range = 0..=4)]
    pub motor: u8,
    /// To its hold.
    #[wire(range = 0..=2)]
    pub hold: u8,
    /// To its pump.
    #[wire(range = 0..=2)]
    pub pump: u8,
    /// How many pennants it flies. They do nothing but show, and there is always another to buy.
    pub pennants: u32,
}

impl Rig {
    pub(crate) const BEST: Self = Self { motor: 4, hold: 2, pump: 2, pennants: u32::MAX };
    /// How many contracts the largest hold takes.
    pub const MOST_ROOM: usize = 1 + Self::BEST.hold as usize;

    /// How many contracts it takes.
    pub fn room(&self) -> usize {
        1 + usize::from(self.hold)
    }

    /// Its thrust, as a multiple of a new boat's.
    pub fn power(&self) -> f32 {
        1.0 + THRUST_PER_MOTOR * f32::from(self.motor)
    }
}
