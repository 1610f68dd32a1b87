//! The server's latest figures, for threads that must answer even when it is stuck.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use wakeline_net::HostStats;

/// The tick loop is stuck once it has not ticked for this long.
const STUCK_AFTER: Duration = Duration::from_secs(3);

#[derive(Clone, Default)]
pub struct Pulse(Arc<Mutex<Reading>>);

#[derive(Clone, Default)]
pub struct Reading {
    pub stats: HostStats,
    pub is_save_failing: bool,
    last_tick: Option<Instant>,
}

impl Pulse {
    pub fn take(&self, stats: HostStats, is_save_failing: bool) {
        let mut reading = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let last_tick =
            (stats.ticks > reading.stats.ticks).then(Instant::now).or(reading.last_tick);
        *reading = Reading { stats, is_save_failing, last_tick };
    }

    pub fn read(&self) -> Reading {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Reading {
    pub fn is_healthy(&self) -> bool {
        self.last_tick.is_some_and(|at| at.elapsed() < STUCK_AFTER)
    }
}
