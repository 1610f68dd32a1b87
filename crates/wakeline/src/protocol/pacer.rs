//! Keeps one direction of a connection to the rate that its link is thought to carry. All that goes that way counts:
//! frames, resends, messages and the transport's own headers.

use crate::wire::Wire;

/// What QUIC, UDP and IP add to a datagram. Other transports add about as much.
pub(crate) const OVERHEAD_BYTES: usize = 55;
/// About what a datagram's code, its report and its numbers take.
pub(crate) const PACKET_HEADER_BYTES: usize = 10;
/// What a link is taken to carry until it has shown more or less, in bytes a second.
pub(crate) const FIRST_RATE: u32 = 12_000;
pub(crate) const LEAST_RATE: u32 = 1000;
/// More than a server's largest budget.
pub(crate) const TOP_RATE: u32 = 1 << 24;

/// What may go at once after a pause: on a slow link one full datagram, and on another a little less than TCP begins with.
const SLOW_BURST_BYTES: i32 = 1100;
const BURST_BYTES: i32 = 8000;
/// A debt is forgiven after so many seconds. A link that is not slow carries frames whatever they cost.
const SLOW_DEBT_SECONDS: f32 = 1.0;
const DEBT_SECONDS: f32 = 0.1;
/// One datagram holds a slow link up for no longer than this.
const DATAGRAM_SECONDS: f32 = 0.1;
/// Headers take at most this share of a slow link.
const HEADER_SHARE: f32 = 0.3;
/// Less than this of a message is not worth the bytes that number it.
const LEAST_FRAGMENT_BYTES: usize = 24;

/// How fast one end may send. The client works it out for both directions, and tells the server.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pace {
    /// Bytes a second on the wire.
    pub(crate) rate: u32,
    /// Whether the link has been seen to queue. If not, the rate holds back only what can wait.
    pub(crate) is_slow: bool,
}

impl Pace {
    pub(crate) const FIRST: Self = Self { rate: FIRST_RATE, is_slow: false };

    pub(crate) fn limit(self) -> Option<u32> {
        self.is_slow.then_some(self.rate)
    }

    /// The bytes that it carries in so many seconds.
    #[inline]
    pub(crate) fn bytes_in(self, seconds: f32) -> usize {
        (self.rate as f32 * seconds) as usize
    }

    /// How many frames, of so many seconds each, share a datagram.
    pub(crate) fn frames_per_datagram(self, frame_seconds: f32) -> u32 {
        let seconds = OVERHEAD_BYTES as f32 / (HEADER_SHARE * self.rate as f32);
        if self.is_slow { (seconds / frame_seconds).ceil() as u32 } else { 1 }
    }

    /// How much of one frame's time on a slow link is left after the headers, in bytes.
    pub(crate) fn frame_payload(self, frame_seconds: f32) -> usize {
        let headers = (OVERHEAD_BYTES + PACKET_HEADER_BYTES)
            / self.frames_per_datagram(frame_seconds) as usize;
        self.bytes_in(frame_seconds).saturating_sub(headers)
    }

    /// The most payload for a datagram on a slow link.
    pub(crate) fn datagram_bytes(self) -> usize {
        self.bytes_in(DATAGRAM_SECONDS).max(2 * OVERHEAD_BYTES)
    }
}

/// How many bytes of a channel's content a datagram may take.
#[derive(Clone, Copy, Default)]
pub(crate) struct Space {
    /// For a new fragment, which is cut to fit.
    pub(crate) new: usize,
    /// For what has its size already: a resend, or an unreliable message.
    pub(crate) whole: usize,
}

impl Space {
    pub(crate) const ANY: Self = Self { new: usize::MAX, whole: usize::MAX };
}

/// A bucket of bytes that time fills, and sending empties.
#[derive(Clone, Copy)]
pub(crate) struct Pacer {
    pace: Pace,
    credit: i32,
}

impl Default for Pacer {
    fn default() -> Self {
        Self { pace: Pace::FIRST, credit: BURST_BYTES }
    }
}

impl Pacer {
    #[inline]
    pub(crate) fn pace(self) -> Pace {
        self.pace
    }

    pub(crate) fn set_pace(&mut self, Pace { rate, is_slow }: Pace) {
        if is_slow && !self.pace.is_slow {
            self.credit = self.credit.min(0);
        }
        self.pace = Pace { rate: rate.clamp(LEAST_RATE, TOP_RATE), is_slow };
    }

    #[inline]
    pub(crate) fn credit(self) -> i32 {
        self.credit
    }

    #[inline]
    pub(crate) fn earn(&mut self, seconds: f32) {
        let (burst, debt_seconds) = if self.pace.is_slow {
            (SLOW_BURST_BYTES, SLOW_DEBT_SECONDS)
        } else {
            (BURST_BYTES.min(self.pace.rate as i32), DEBT_SECONDS)
        };
        if self.credit < 0 {
            self.credit = self.credit.max(-(self.pace.bytes_in(debt_seconds) as i32));
        }
        self.credit = self.credit.min(burst) + self.pace.bytes_in(seconds.min(1.0)) as i32;
    }

    /// Counts a datagram with so much payload.
    #[inline]
    pub(crate) fn spend(&mut self, bytes: usize) {
        self.credit = self.credit.saturating_sub((bytes + OVERHEAD_BYTES) as i32);
    }

    /// The space in a datagram that would go for a channel alone. On a slow link only a full one is worth its headers.
    pub(crate) fn space_alone(self) -> Space {
        if !self.pace.is_slow {
            return if self.credit > 0 { Space::ANY } else { Space::default() };
        }
        if self.credit < SLOW_BURST_BYTES - 100 {
            return Space::default();
        }
        let is_full = self.pace.datagram_bytes() >= super::MIN_DATAGRAM_BYTES;
        Space { new: if is_full { usize::MAX } else { 0 }, whole: usize::MAX }
    }

    /// The space in a datagram that is going over a slow link anyway, with so many bytes.
    pub(crate) fn space_beside(self, used: usize) -> Space {
        let affordable = (self.credit.max(0) as usize).saturating_sub(OVERHEAD_BYTES);
        let whole = affordable.min(super::MIN_DATAGRAM_BYTES - 64).saturating_sub(used);
        let new = whole.min(self.pace.datagram_bytes().saturating_sub(used));
        Space { new: if new < LEAST_FRAGMENT_BYTES { 0 } else { new }, whole }
    }
}
