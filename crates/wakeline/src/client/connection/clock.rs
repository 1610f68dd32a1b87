//! Keeps the client's tick just far enough ahead that its inputs reach the server in time.
//!
//! The server reports the tick for which each packet arrived. That tick, less the time of sending,
//! is the least offset from local time that would have been enough. It does not depend on how the
//! clock was set then, so steering by it cannot oscillate.

use std::{collections::VecDeque, time::Duration};

use crate::protocol::loss::Loss;

const WINDOW: Duration = Duration::from_secs(2);
/// More than a window holds at the highest rate of frames.
const MAX_SAMPLES: usize = 512;
/// A larger error is not slewed away but jumped.
const JUMP_SECONDS: f64 = 0.25;
/// How much faster or slower the clock may run. Late inputs are worse than early ones.
const MAX_SPEED_UP: f64 = 0.1;
const MAX_SLOW_DOWN: f64 = 0.03;
/// Ticks in hand, for rounding. A whole number would put the frames of a display at the tick rate on the very edges
/// of ticks.
const MARGIN_TICKS: f64 = 1.25;
/// What a lossy link adds to that: time for one repeat, and for two.
const LIGHT_LOSS_MARGIN_SECONDS: f64 = 0.017;
const HEAVY_LOSS_MARGIN_SECONDS: f64 = 0.025;

pub(super) struct Clock {
    rate: f64,
    /// The share of `rate` at which the server runs, since when, and local time in ticks then.
    speed: f64,
    since: (Duration, f64),
    /// The client's tick, less local time in ticks.
    offset: Option<f64>,
    needed_offset: Option<f64>,
    slack_ticks: f64,
    jitter_ticks: f64,
    samples: VecDeque<(Duration, f64)>,
    last_read: Duration,
}

impl Clock {
    pub(super) fn new(tick_rate: u32) -> Self {
        Self {
            rate: tick_rate.into(),
            speed: 1.0,
            since: Default::default(),
            offset: None,
            needed_offset: None,
            slack_ticks: 0.0,
            jitter_ticks: 0.0,
            samples: VecDeque::new(),
            last_read: Duration::ZERO,
        }
    }

    /// Keeps step with a server that is overloaded, which slewing alone could not.
    pub(super) fn set_speed(&mut self, speed: f64) {
        if speed != self.speed {
            self.since = (self.last_read, self.local_ticks(self.last_read));
            self.speed = speed;
        }
    }

    fn local_ticks(&self, at: Duration) -> f64 {
        let (then, ticks) = self.since;
        ticks + (at.as_secs_f64() - then.as_secs_f64()) * self.rate * self.speed
    }

    /// Notes that a packet sent at `sent` was just in time for `tick`.
    pub(super) fn sample(&mut self, sent: Duration, tick: f64) {
        self.samples.push_back((sent, tick - self.local_ticks(sent)));
        while self.samples.len() > MAX_SAMPLES
            || self.samples.front().is_some_and(|&(then, _)| then + WINDOW < sent)
        {
            self.samples.pop_front();
        }
        // The middle of the last three tells a lasting change, such as a stall, from one slow packet.
        let mut latest =
            [0, 1, 2].map(|age| self.samples[self.samples.len().saturating_sub(age + 1)].1);
        latest.sort_by(f64::total_cmp);
        let (mut worst, mut second, mut count) = (f64::MIN, f64::MIN, 0);
        let mut best = f64::MAX;
        for &(_, offset) in self
            .samples
            .iter()
            .filter(|(_, offset)| (offset - latest[1]).abs() < JUMP_SECONDS * self.rate)
        {
            second = second.max(worst.min(offset));
            worst = worst.max(offset);
            best = best.min(offset);
            count += 1;
        }
        self.jitter_ticks = worst - best;
        self.needed_offset = Some(if count >= 8 { second } else { worst });
    }

    /// How long after its tick begins an input can go, and be in time on all but the slowest of recent trips.
    pub(super) fn slack_ticks(&self) -> f64 {
        self.slack_ticks
    }

    /// By how much recent trips have differed.
    pub(super) fn jitter_ticks(&self) -> f64 {
        self.jitter_ticks
    }

    /// The tick that it is at `now`, with its fraction, once the server has been heard.
    /// It makes for a lead that lets an input be held back for `held_ticks`.
    pub(super) fn read(&mut self, now: Duration, loss: Loss, held_ticks: f64) -> Option<f64> {
        let elapsed_ticks =
            now.saturating_sub(self.last_read).as_secs_f64() * self.rate * self.speed;
        self.last_read = self.last_read.max(now);
        let margin = |seconds: f64| MARGIN_TICKS + seconds * self.rate;
        let least = self.needed_offset?
            + margin(match loss {
                Loss::None => 0.0,
                Loss::Light => LIGHT_LOSS_MARGIN_SECONDS,
                Loss::Heavy => HEAVY_LOSS_MARGIN_SECONDS,
            });
        let wanted = least + held_ticks;
        let jump_ticks = (JUMP_SECONDS * self.rate).max(2.0 * margin(HEAVY_LOSS_MARGIN_SECONDS));
        let offset = match self.offset.filter(|offset| (wanted - offset).abs() <= jump_ticks) {
            Some(offset) => {
                offset
                    + (wanted - offset)
                        .clamp(-MAX_SLOW_DOWN * elapsed_ticks, MAX_SPEED_UP * elapsed_ticks)
            }
            None => wanted,
        };
        self.offset = Some(offset);
        self.slack_ticks = offset - least + MARGIN_TICKS;
        Some((self.local_ticks(self.last_read) + offset).clamp(0.0, (1_u64 << 48) as f64))
    }
}
