//! What a host measures of itself: its traffic, and a histogram of how long its ticks take.

use std::time::Duration;

use wakeline::ServerStats;

use crate::native::port::flow::Flow;

/// Each bucket of tick times is a sixteenth of an octave wide, from a microsecond to a second.
const BUCKETS_PER_OCTAVE: f64 = 16.0;
const BUCKETS: usize = 320;

/// Counts since a [`Host`](crate::Host) started.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HostStats {
    /// Ticks run.
    pub ticks: u64,
    /// The ticks that ended after the next was due.
    pub late_ticks: u64,
    /// What the socket has sent.
    pub sent: Flow,
    /// What it has received.
    pub received: Flow,
    /// The packets sent that QUIC has given up as lost.
    pub lost_packets: u64,
    /// The time that the ticks took together.
    pub busy: Duration,
    /// The server's own counts as of its last tick. [`since`](Self::since) leaves them as they are.
    pub server: ServerStats,
    tick_times: [u64; BUCKETS],
}

impl Default for HostStats {
    fn default() -> Self {
        Self {
            ticks: 0,
            late_ticks: 0,
            sent: Flow::default(),
            received: Flow::default(),
            lost_packets: 0,
            busy: Duration::ZERO,
            server: ServerStats::default(),
            tick_times: [0; BUCKETS],
        }
    }
}

impl HostStats {
    /// The counts since an earlier reading.
    #[must_use]
    pub fn since(&self, earlier: &Self) -> Self {
        let flow = |now: Flow, then: Flow| Flow {
            packets: now.packets.saturating_sub(then.packets),
            bytes: now.bytes.saturating_sub(then.bytes),
        };
        Self {
            ticks: self.ticks.saturating_sub(earlier.ticks),
            late_ticks: self.late_ticks.saturating_sub(earlier.late_ticks),
            sent: flow(self.sent, earlier.sent),
            received: flow(self.received, earlier.received),
            lost_packets: self.lost_packets.saturating_sub(earlier.lost_packets),
            busy: self.busy.saturating_sub(earlier.busy),
            server: self.server,
            tick_times: std::array::from_fn(|at| {
                self.tick_times[at].saturating_sub(earlier.tick_times[at])
            }),
        }
    }

    /// How long a tick took at most, for a share of the ticks: 0.99 gives the 99th percentile. It is rounded up by at most 5%.
    pub fn tick_time(&self, share: f64) -> Duration {
        let wanted = (share.clamp(0.0, 1.0) * self.ticks as f64).ceil().max(1.0) as u64;
        let mut count = 0;
        for (bucket, ticks) in self.tick_times.iter().enumerate() {
            count += ticks;
            if count >= wanted {
                return Duration::from_secs_f64((bucket as f64 / BUCKETS_PER_OCTAVE).exp2() / 1e6);
            }
        }
        Duration::ZERO
    }

    /// How many ticks took at most so long. It is exact for a power of two of microseconds.
    pub fn ticks_within(&self, limit: Duration) -> u64 {
        self.tick_times[..=bucket_of(limit)].iter().sum()
    }

    pub(crate) fn count_tick(&mut self, took: Duration, is_late: bool) {
        self.tick_times[bucket_of(took)] += 1;
        self.ticks += 1;
        self.busy += took;
        self.late_ticks += u64::from(is_late);
    }
}

fn bucket_of(time: Duration) -> usize {
    (((time.as_nanos() as f64 / 1e3).log2() * BUCKETS_PER_OCTAVE).ceil() as usize).min(BUCKETS - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_cover_only_the_ticks_since_a_reading() {
        let mut stats = HostStats::default();
        stats.count_tick(Duration::from_secs(900), true);
        let before = stats.clone();
        for ms in 1..=100 {
            stats.count_tick(Duration::from_millis(ms), ms > 97);
        }
        let recent = stats.since(&before);
        assert_eq!((recent.ticks, recent.late_ticks), (100, 3));
        assert_eq!(recent.ticks_within(Duration::from_micros(16_384)), 16);
        for (share, ms) in [(0.0, 1.0), (0.5, 50.0), (0.99, 99.0), (1.0, 100.0)] {
            assert!((ms..ms * 1.05).contains(&(recent.tick_time(share).as_secs_f64() * 1000.0)));
        }
        assert_eq!(stats.since(&stats).tick_time(0.5), Duration::ZERO);
    }
}
