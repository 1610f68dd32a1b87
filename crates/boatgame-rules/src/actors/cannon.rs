//! The state of a boat's cannon: how long until it can fire again. A boat sleeps only while its cannon is loaded.

use wakeline::Wire;

pub(super) const TICKS_PER_BALL: u8 = 75;

/// A boat's gun.
#[derive(Wire, Clone, Debug, Default, PartialEq)]
pub struct Cannon {
    #[wire(bits = 7)]
    pub(super) reload_ticks: u8,
}

impl Cannon {
    /// In radians, when it is not aimed.
    pub const ELEVATION: f32 = 0.14;

    /// Whether it can fire.
    pub fn is_loaded(&self) -> bool {
        self.reload_ticks == 0
    }

    /// Whether it fires in this tick.
    pub fn fires(&self) -> bool {
        self.reload_ticks == TICKS_PER_BALL
    }
}
