//! Holds a copy of the server's latest figures, so that metrics and health checks can answer even while the tick loop
//! is stuck.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use wakeline_net::HostStats;

/// The tick loop is stuck once it has not ticked for this long.
const STUCK_AFTER: Duration = Duration::from_secs(3);

#[derive(Clone, Default)]
pub struct Monitor(Arc<Mutex<Reading>>);

#[derive(Clone, Default)]
pub struct Reading {
    pub stats: HostStats,
    pub is_save_failing: bool,
    last_tick: Option<Instant>,
}

impl Monitor {
    pub fn record(&self, stats: HostStats, is_save_failing: bool) {
        let mut reading = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if stats.ticks > reading.stats.ticks {
            reading.last_tick = Some(Instant::now());
        }
        reading.stats = stats;
        reading.is_save_failing = is_save_failing;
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
