//! Gets one client's frames to it, whole and in order, over datagrams that may be lost.
//!
//! Frames are tiny beside a packet's headers. So on a link that loses packets each datagram also
//! carries the frame before, and only a second loss in a row costs a round trip.

use std::time::Duration;

use smallvec::SmallVec;

use crate::{
    Wire,
    protocol::{
        WINDOW_BYTES, WINDOW_SEGMENTS,
        packet::{
            Ack, Down, HEADER_BYTES, Report, SEGMENT_OVERHEAD_BYTES, Segment, SegmentNumber,
            write_segments,
        },
    },
    wire::BitWriter,
};

/// A client that acknowledges nothing for this long, or falls this far behind, starts afresh.
const MAX_SILENCE: Duration = Duration::from_secs(3);
const MAX_LAG: Duration = Duration::from_secs(10);
/// Longer than a client waits before it acknowledges.
const ACK_ALLOWANCE: Duration = Duration::from_millis(250);
/// An acknowledgement covers this many segments, so later ones cannot be known to be lost.
const ACKED_SPAN: usize = 33;
/// Larger segments do not ride along with others.
const SMALL_BYTES: usize = 400;
/// Baselines fill a frame up to this size, unless this much is still unacknowledged.
const FRAME_BUDGET_BYTES: usize = 4096;
const IN_FLIGHT_BUDGET_BYTES: usize = 64 * 1024;

/// A time in half the size of a `Duration`.
#[derive(Clone, Copy, Default)]
struct Stamp(u64);

impl Stamp {
    fn of(time: Duration) -> Self {
        Self(time.as_secs().saturating_mul(1_000_000).saturating_add(time.subsec_micros().into()))
    }

    fn until(self, now: Duration) -> Duration {
        Duration::from_micros(Self::of(now).0.saturating_sub(self.0))
    }
}

struct Queued {
    /// Where its bytes start, counted from the first that the stream ever had.
    start: u32,
    len: u16,
    ends_frame: bool,
    /// When it was made, in the simulation's time, which stands still while the server stalls.
    made: Stamp,
    first_sent: Stamp,
    sent: Stamp,
    is_acked: bool,
}

impl Queued {
    fn len(&self) -> usize {
        self.len.into()
    }
}

/// The datagrams that the carrier will take.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub(super) datagram_bytes: usize,
    pub(super) total_bytes: usize,
}

/// The usual backlog is held in place, because a large server's time goes on cache misses.
pub(super) struct Stream {
    /// The number of the first segment in the queue.
    first: u64,
    queue: SmallVec<[Queued; 6]>,
    sent: usize,
    /// Those of every segment in the queue, in one buffer.
    bytes: SmallVec<[u8; 192]>,
    dropped_bytes: u32,
    /// The simulation's time of the newest frame, and of the last acknowledgement that was news.
    newest_frame: Duration,
    last_progress: Duration,
    round_trip: Duration,
    is_lossy: bool,
    has_gap: bool,
    is_restarting: bool,
}

impl Stream {
    pub(super) fn new() -> Self {
        Self {
            first: 0,
            queue: SmallVec::new(),
            sent: 0,
            bytes: SmallVec::new(),
            dropped_bytes: 0,
            newest_frame: Duration::ZERO,
            last_progress: Duration::ZERO,
            round_trip: Duration::from_millis(200),
            is_lossy: false,
            has_gap: false,
            is_restarting: false,
        }
    }

    /// No frame may be pushed until the client has heard of the restart.
    pub(super) fn is_restarting(&self) -> bool {
        self.is_restarting
    }

    /// How large the next frame may grow with data that could wait.
    pub(super) fn budget_bytes(&self, room: Room) -> usize {
        let is_backed_up =
            self.sent < self.queue.len() || self.bytes.len() > IN_FLIGHT_BUDGET_BYTES;
        if is_backed_up { 0 } else { FRAME_BUDGET_BYTES.min(room.total_bytes / 2) }
    }

    /// Queues a frame. If the client is too far behind, it drops the backlog instead, and says so.
    #[must_use]
    pub(super) fn push(&mut self, frame: &[u8], made: Duration, room: Room) -> bool {
        let parts = frame.chunks(room.datagram_bytes - HEADER_BYTES);
        if self.queue.is_empty() {
            self.last_progress = made;
        }
        self.newest_frame = made;
        let is_too_far_behind = made - self.last_progress > MAX_SILENCE
            || self.queue.first().is_some_and(|oldest| oldest.made.until(made) > MAX_LAG)
            || self.queue.len() + parts.len() > WINDOW_SEGMENTS
            || self.bytes.len() + frame.len() > WINDOW_BYTES;
        if is_too_far_behind {
            // One number is skipped, so that acknowledging it can only mean the restart.
            *self = Self {
                first: self.first + self.queue.len() as u64 + 1,
                is_restarting: true,
                round_trip: self.round_trip,
                ..Self::new()
            };
            return false;
        }
        let last = parts.len() - 1;
        for (index, part) in parts.enumerate() {
            let start = self.dropped_bytes.wrapping_add(self.bytes.len() as u32);
            self.bytes.extend_from_slice(part);
            let ends_frame = index == last;
            self.queue.push(Queued {
                start,
                len: part.len() as u16,
                ends_frame,
                made: Stamp::of(made),
                sent: Stamp::default(),
                first_sent: Stamp::default(),
                is_acked: false,
            });
        }
        true
    }

    pub(super) fn acknowledge(&mut self, now: Duration, ack: Ack) {
        let arrived = ack.next.near(self.first).checked_sub(self.first);
        // Anything else is older than the restart, or names segments that were never sent.
        let Some(arrived) =
            arrived.filter(|&count| count <= self.sent as u64).map(|count| count as usize)
        else {
            return;
        };
        let had_gap = self.has_gap;
        (self.is_restarting, self.is_lossy, self.has_gap) = (false, ack.lossy, ack.later.is_some());
        if let Some(newest) = arrived.checked_sub(1).map(|index| &self.queue[index]) {
            self.last_progress = self.newest_frame;
            // From the first sending, or a link slower than the first guess would never be learnt.
            if !had_gap {
                self.round_trip =
                    (self.round_trip * 7 + newest.first_sent.until(now).min(MAX_SILENCE)) / 8;
            }
        }
        self.first += arrived as u64;
        self.sent -= arrived;
        let arrived_bytes: usize = self.queue.drain(..arrived).map(|segment| segment.len()).sum();
        self.bytes.drain(..arrived_bytes);
        self.dropped_bytes = self.dropped_bytes.wrapping_add(arrived_bytes as u32);
        if let Some(later) = ack.later {
            for (bit, segment) in
                self.queue.iter_mut().take(self.sent.min(ACKED_SPAN)).skip(1).enumerate()
            {
                segment.is_acked |= later >> bit & 1 == 1;
            }
        }
    }

    /// Whether a tick that ends no frame has anything to send.
    pub(super) fn has_unsent(&self) -> bool {
        self.sent < self.queue.len()
    }

    /// Writes the next datagram that is due and fits, and says whether there was one.
    pub(super) fn write_datagram(
        &mut self,
        now: Duration,
        room: Room,
        report: Option<Report>,
        writer: &mut BitWriter,
    ) -> bool {
        let mut overdue = self.overdue(now);
        let oldest = (overdue != 0).then(|| overdue.trailing_zeros() as usize);
        let is_small = |index: usize| self.queue[index].len() <= SMALL_BYTES;
        // A new segment goes first in its datagram, which is how the client notices a loss.
        let is_new = self.has_unsent()
            && oldest.is_none_or(|oldest| is_small(oldest) && is_small(self.sent));
        let Some(lead) = is_new.then_some(self.sent).or(oldest) else { return false };
        let capacity = room.datagram_bytes.min(room.total_bytes);
        let Some(mut left) = capacity.checked_sub(HEADER_BYTES + self.queue[lead].len()) else {
            return false;
        };
        overdue &= !1_u64.unbounded_shl(lead as u32);
        let repeat = lead.checked_sub(1).filter(|&previous| {
            is_new
                && self.is_lossy
                && is_small(previous)
                && !self.queue[previous].is_acked
                && overdue.unbounded_shr(previous as u32) & 1 == 0
        });

        let (mut chosen, mut count) = ([lead; ACKED_SPAN + 2], 1);
        let resends = (0..ACKED_SPAN)
            .take_while(|index| overdue >> index != 0)
            .filter(|index| overdue >> index & 1 == 1);
        for index in repeat.into_iter().chain(resends) {
            if let Some(rest) = left.checked_sub(self.queue[index].len() + SEGMENT_OVERHEAD_BYTES) {
                (chosen[count], count, left) = (index, count + 1, rest);
            }
        }
        for &index in chosen[..count].iter().filter(|&&index| Some(index) != repeat) {
            self.queue[index].sent = Stamp::of(now);
        }
        if is_new {
            self.queue[lead].first_sent = Stamp::of(now);
            self.sent += 1;
        }

        Down::Segments(report).encode(writer);
        let segment = |&index: &usize| {
            let Queued { start, len, ends_frame, .. } = self.queue[index];
            let bytes =
                &self.bytes[start.wrapping_sub(self.dropped_bytes) as usize..][..len.into()];
            Segment { number: self.first + index as u64, ends_frame, bytes }
        };
        write_segments(chosen[..count].iter().map(segment), writer);
        true
    }

    pub(super) fn write_restart(&self, report: Option<Report>, writer: &mut BitWriter) {
        Down::Restart(report, SegmentNumber::of(self.first)).encode(writer);
    }

    /// A bit for each segment that should be sent again.
    fn overdue(&self, now: Duration) -> u64 {
        let (mut overdue, mut is_overtaken) = (0, false);
        let timeout = self.round_trip + ACK_ALLOWANCE;
        if !self.has_gap && self.queue.first().is_none_or(|oldest| oldest.sent.until(now) < timeout)
        {
            return 0;
        }
        for (index, segment) in self.queue.iter().enumerate().take(self.sent.min(ACKED_SPAN)).rev()
        {
            is_overtaken |= segment.is_acked;
            // One that a later segment overtook is surely lost, and everything waits for it.
            let patience = if is_overtaken { self.round_trip / 2 } else { timeout };
            overdue |= u64::from(!segment.is_acked && segment.sent.until(now) > patience) << index;
        }
        overdue
    }
}
