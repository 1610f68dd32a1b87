//! How much damage a boat or a walker can still take, and the countdown from going down to respawning.

use wakeline::{Step, Wire};

use crate::actors::{
    controls::Controls,
    events::{self, Event},
};

/// How long a boat takes to sink, and a walker lies.
const DOWN_TICKS: u8 = 180;

/// What a boat or a walker can still take.
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct Health {
    /// At zero it is down.
    #[wire(range = 0..=100)]
    pub points: u8,
    down_ticks: u8,
}

impl Health {
    /// As new.
    pub const FULL: Self = Self { points: 100, down_ticks: 0 };

    pub(crate) fn with(points: u8) -> Self {
        Self { points, ..Self::FULL }
    }

    /// Whether it has any points left.
    pub fn is_alive(&self) -> bool {
        self.points > 0
    }

    /// How far it has gone down, from 0 to 1.
    pub fn sunk(&self) -> f32 {
        f32::from(self.down_ticks) / f32::from(DOWN_TICKS)
    }
}

pub(crate) fn recover(health: &mut Health, step: &Step<Controls>) {
    health.down_ticks =
        if health.is_alive() { 0 } else { health.down_ticks.saturating_add(1).min(DOWN_TICKS) };
    if health.down_ticks == 1 {
        events::from_step(step, Event::WentDown);
    } else if health.down_ticks == DOWN_TICKS {
        events::from_step(step, Event::RespawnDue);
    }
}
