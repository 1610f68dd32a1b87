//! Measures the link in both directions, from the server's answers to the client's packets. It is all done here, so
//! that a server spends nothing on the links that keep up, and so that it works over any carrier.

use std::{mem, time::Duration};

use super::estimator::{Conditions, Estimator, Sample};
use crate::protocol::pacer::{OVERHEAD_BYTES, Pace};

/// A drawn frame that takes longer holds datagrams up in the client, which is no fault of the link's.
const USUAL_FRAME: f64 = 0.02;
/// For how long a long frame is remembered.
const FRAME_MEMORY: Duration = Duration::from_millis(600);
/// For how long an overloaded server may hold its datagrams up, after the time that it has reported.
const OVERLOAD_DELAY: f64 = 0.2;
/// Jitter is taken from falls in the round trip alone, because a queue that builds makes it rise. One fall counts for
/// no more than this, so that the end of a stall is not taken for jitter.
const LARGEST_FALL: f64 = 0.1;
const FIRST_JITTER: f64 = 0.005;
/// On a slow link jitter is measured only while the queues are shorter than this.
const EMPTY_QUEUE: f64 = 0.01;
/// A delay that stays within this band for this long after a cut has no queue in it.
const FLAT_AFTER_CUT: (f64, Duration) = (0.015, Duration::from_secs(3));

/// The server's answer to one packet.
pub(super) struct Answer {
    pub(super) sent: Duration,
    pub(super) round_trip: Duration,
    /// When the packet arrived, in seconds of the server's ticks.
    pub(super) arrived: f64,
    /// How many bytes the client had sent by then, and the packet's own.
    pub(super) bytes: (u64, usize),
    /// Whether the server's ticks come too slowly.
    pub(super) is_overloaded: bool,
}

pub(super) struct Gauge {
    pub(super) down: Estimator,
    pub(super) up: Estimator,
    /// The round trip with empty queues, and the last one.
    best: f64,
    last: Option<f64>,
    /// The bytes that the handshake took on the link, if `best` is still its time.
    handshake_bytes: u64,
    /// The bytes of the datagram that set `best`, if the link was slow then. Their time on it is part of `best` already.
    best_bytes: usize,
    /// What a packet's time of arrival less its time of sending is with an empty queue. The two clocks drift, so it is set
    /// anew whenever the round trip shows that it must be wrong.
    up_offset: Option<f64>,
    /// The time of a cut, and the least and the most delay since, while those are close.
    flat: Option<(Duration, f64, f64)>,
    jitter: f64,
    /// What that was before any sign of a queue. A slow link is held to have no more, because there the
    /// round trip also varies with the sizes of datagrams.
    clear_jitter: f64,
    /// By how much the longest of the recent frames overran, and when that ended.
    long_frame: (f64, Duration),
    /// How many bytes have come, and the last datagram's.
    received: (u64, usize),
}

impl Gauge {
    pub(super) fn new() -> Self {
        Self {
            down: Estimator::new(),
            up: Estimator::new(),
            best: f64::INFINITY,
            last: None,
            handshake_bytes: 0,
            best_bytes: 0,
            up_offset: None,
            flat: None,
            jitter: FIRST_JITTER,
            clear_jitter: FIRST_JITTER,
            long_frame: (0.0, Duration::ZERO),
            received: (0, 0),
        }
    }

    pub(super) fn paces(&self) -> [Pace; 2] {
        [self.down.pace(), self.up.pace()]
    }

    pub(super) fn is_measuring(&self) -> bool {
        self.down.is_measuring() || self.up.is_measuring()
    }

    /// With empty queues. It is a guess until the server has answered.
    pub(super) fn best_round_trip(&self) -> Duration {
        Duration::from_secs_f64(if self.best.is_finite() { self.best } else { 1.0 })
    }

    pub(super) fn queue_delay(&self) -> Duration {
        Duration::from_secs_f64(self.down.queue() + self.up.queue())
    }

    pub(super) fn count_frame(&mut self, now: Duration, frame: Duration) {
        let (longest, ended) = self.long_frame;
        let overrun = (frame.as_secs_f64() - USUAL_FRAME).max(0.0);
        if overrun >= longest || now > ended + FRAME_MEMORY {
            self.long_frame = (overrun, now);
        }
    }

    /// The handshake took this long. It had the link to itself, which the first frames have not.
    pub(super) fn note_handshake(&mut self, round_trip: Duration, hello_bytes: usize) {
        self.best = round_trip.as_secs_f64();
        self.handshake_bytes = (hello_bytes + OVERHEAD_BYTES + self.received.1) as u64;
    }

    pub(super) fn count_received(&mut self, bytes: usize) {
        self.received = (self.received.0 + (bytes + OVERHEAD_BYTES) as u64, bytes + OVERHEAD_BYTES);
    }

    pub(super) fn take(&mut self, now: Duration, answer: Answer, is_lossy: bool) {
        let (round_trip, sent) = (answer.round_trip.as_secs_f64(), answer.sent.as_secs_f64());
        let fall = self.last.replace(round_trip).map_or(0.0, |last| last - round_trip);
        self.measure_jitter(fall);
        if round_trip < self.best {
            (self.best, self.handshake_bytes) = (round_trip, 0);
            self.best_bytes = if self.down.pace().is_slow { self.received.1 } else { 0 };
        }
        // A slow link took a while over the handshake's own bytes.
        if let Some(limit) = self.down.limit() {
            self.best = (self.best
                - mem::take(&mut self.handshake_bytes) as f64 / f64::from(limit))
            .max(self.best / 2.0);
        }
        // A datagram can wait for a frame on its way out, and on its way in.
        let held =
            2.0 * self.long_frame.0 + if answer.is_overloaded { OVERLOAD_DELAY } else { 0.0 };
        let delay = (round_trip - self.best - held).max(0.0);
        let offset = answer.arrived - sent;
        let up_delay = (offset - self.up_offset.unwrap_or(offset)).clamp(0.0, delay);
        let conditions = Conditions { round_trip, jitter: self.jitter, is_lossy };
        let bytes = (self.received.0, self.received.1.saturating_sub(self.best_bytes));
        let down_route = self
            .down
            .take(Sample { at: now.as_secs_f64(), bytes, delay: delay - up_delay }, conditions);
        let up_route = self
            .up
            .take(Sample { at: sent + up_delay, bytes: answer.bytes, delay: up_delay }, conditions);

        self.best += down_route + up_route;
        self.up_offset = Some(offset - up_delay + up_route);
        if down_route + up_route > 0.0 {
            self.flat = None;
        } else {
            self.look_for_a_longer_route(now, delay);
        }
    }

    /// At a low tick rate a delay cannot be split well between the directions, so neither sees that it stays flat.
    fn look_for_a_longer_route(&mut self, now: Duration, delay: f64) {
        let is_cutting = self.down.is_cutting() || self.up.is_cutting();
        let widened =
            self.flat.map(|(since, least, most)| (since, delay.min(least), delay.max(most)));
        self.flat =
            widened.filter(|(_, least, most)| most - least < FLAT_AFTER_CUT.0 + 4.0 * self.jitter);
        match self.flat {
            Some((since, least, _)) if now > since + FLAT_AFTER_CUT.1 => {
                self.best += least;
                self.flat = None;
            }
            None if is_cutting => self.flat = Some((now, delay, delay)),
            _ => {}
        }
    }

    fn measure_jitter(&mut self, fall: f64) {
        let is_slow = self.paces().iter().any(|pace| pace.is_slow);
        if !is_slow || self.down.queue() + self.up.queue() < EMPTY_QUEUE {
            self.jitter += (fall.clamp(0.0, LARGEST_FALL) - self.jitter) / 8.0;
        }
        if is_slow {
            self.jitter = self.jitter.min(self.clear_jitter);
        } else if self.down.is_clear() && self.up.is_clear() {
            self.clear_jitter = self.jitter;
        }
    }
}
