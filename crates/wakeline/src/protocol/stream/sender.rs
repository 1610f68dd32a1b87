//! The server's end of the stream: it keeps each segment until the client acknowledges it, and resends what was lost.
//!
//! Frames are tiny beside a packet's headers. So those that can wait share a datagram, and on a link that loses packets
//! a datagram also carries the XOR of the two frames before, which makes up for a loss without a round trip. Under light
//! loss every second datagram does. Under heavy loss all do, which makes up for two losses in a row.

use std::{ops::Range, time::Duration};

use smallvec::SmallVec;

use super::{
    WINDOW_BYTES, WINDOW_SEGMENTS,
    segments::{
        MAX_QUIET_FRAMES, SEGMENT_OVERHEAD_BYTES, Segment, trimmed, write_run, write_segments,
    },
};
use crate::{
    protocol::{
        loss::Loss,
        pacer::PACKET_HEADER_BYTES,
        packet::{
            Down,
            play::{Ack, Report, SegmentNumber},
        },
    },
    wire::{BitWriter, Wire},
};

/// The most that a datagram adds to the one segment in it.
const HEADER_BYTES: usize = 32;
/// A client that acknowledges nothing for this long, or falls this far behind, starts afresh.
const MAX_SILENCE: Duration = Duration::from_secs(3);
const MAX_LAG: Duration = Duration::from_secs(10);
/// Longer than a client waits before it acknowledges.
const ACK_ALLOWANCE: Duration = Duration::from_millis(350);
/// An acknowledgement covers this many segments, so later ones cannot be known to be lost.
const ACKED_SPAN: usize = 33;
/// Larger segments do not ride along with others.
const SMALL_BYTES: usize = 400;
/// A frame is unusually large at so many times the mean of about the last so many.
const UNUSUAL_TIMES: f32 = 1.5;
const USUAL_FRAMES: f32 = 16.0;
/// Frames wait only while they are this small together. Beside more, a packet's headers matter little.
pub(crate) const MAX_HELD_BYTES: usize = 128;
/// After so many resends of a segment, each waits twice as long as the last, up to four times the first.
const EAGER_RESENDS: u8 = 3;
/// About what each further segment in a datagram adds to its bytes.
const EARLIER_BYTES: usize = 3;
/// Baselines wait while this much is unacknowledged.
const IN_FLIGHT_BUDGET_BYTES: usize = 64 * 1024;

/// A time in microseconds, in a quarter of the size of a `Duration`. It comes round long after it has ceased to matter.
#[derive(Clone, Copy, Default)]
struct Stamp(u32);

impl Stamp {
    #[inline]
    fn of(time: Duration) -> Self {
        Self((time.as_secs() as u32).wrapping_mul(1_000_000).wrapping_add(time.subsec_micros()))
    }

    #[inline]
    fn until(self, now: Duration) -> Duration {
        Duration::from_micros((Self::of(now).0.wrapping_sub(self.0) as i32).max(0) as u64)
    }
}

#[derive(Clone)]
struct Queued {
    /// Where its bytes start, counted from the first that the stream ever had.
    start: u32,
    len: u16,
    ends_frame: bool,
    /// The low bits of its frame's last tick.
    tick: u32,
    first_sent: Stamp,
    sent: Stamp,
    resends: u8,
    is_acked: bool,
}

impl Queued {
    fn len(&self) -> usize {
        self.len.into()
    }
}

/// The last tick of a frame. Ticks stand still while the server stalls, so no client is blamed for that.
#[derive(Clone, Copy)]
pub(crate) struct Made {
    pub(crate) tick: u64,
    pub(crate) tick_rate: u32,
}

impl Made {
    #[inline]
    fn is_later_by(self, time: Duration, than: u32) -> bool {
        (self.tick as u32).wrapping_sub(than) > time.as_secs() as u32 * self.tick_rate
    }
}

/// The datagrams that the carrier will take.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub(crate) datagram_bytes: usize,
    pub(crate) total_bytes: usize,
}

/// The segments of a datagram that has yet to be written.
pub(crate) struct Plan {
    segments: Range<usize>,
    /// About how large it will be.
    pub(crate) bytes: usize,
}

/// The usual backlog is stored inline, because a large server's time goes on cache misses.
pub(crate) struct FrameSender {
    /// The number of the first segment in the queue.
    first: u64,
    queue: SmallVec<[Queued; 10]>,
    sent: usize,
    /// The bytes of every segment in the queue, in one buffer.
    bytes: SmallVec<[u8; 192]>,
    dropped_bytes: u32,
    /// Whether the unsent frames wait to go with the next, and how many were waiting for the newest.
    is_holding: bool,
    last_held: u8,
    longest_wait: u8,
    /// The tick of the newest frame, and its low bits at the last acknowledgement that was news.
    newest_tick: u64,
    last_progress: u32,
    /// The client is known to have every frame up to this tick, or to have had a fresh one since.
    confirmed_tick: u64,
    round_trip: Duration,
    /// The least trip since it was last taken, in microseconds.
    least_trip: u32,
    loss: Loss,
    /// The mean size of a frame, lately.
    usual_bytes: f32,
    has_gap: bool,
    is_restarting: bool,
    is_recovering: bool,
}

impl FrameSender {
    pub(crate) fn new() -> Self {
        Self {
            first: 0,
            queue: SmallVec::new(),
            sent: 0,
            bytes: SmallVec::new(),
            dropped_bytes: 0,
            is_holding: false,
            last_held: 0,
            longest_wait: 0,
            newest_tick: 0,
            last_progress: 0,
            confirmed_tick: 0,
            round_trip: Duration::from_millis(200),
            least_trip: u32::MAX,
            loss: Loss::None,
            usual_bytes: 0.0,
            has_gap: false,
            is_restarting: false,
            is_recovering: false,
        }
    }

    /// No frame may be pushed until the client has heard of the restart.
    pub(crate) fn is_restarting(&self) -> bool {
        self.is_restarting
    }

    /// Whether the client has yet to get a whole frame since a restart.
    pub(crate) fn is_recovering(&self) -> bool {
        self.is_recovering
    }

    #[inline]
    pub(crate) fn confirmed_tick(&self) -> u64 {
        self.confirmed_tick
    }

    /// By how much the oldest segment that may still be on its way had overrun one and a half round trips, at a time.
    #[inline]
    pub(crate) fn lateness(&self, at: Duration) -> Duration {
        self.in_flight().first().map_or(Duration::ZERO, |oldest| {
            oldest.first_sent.until(at).saturating_sub(self.round_trip * 3 / 2)
        })
    }

    #[inline]
    pub(crate) fn unacknowledged_bytes(&self) -> usize {
        self.bytes.len()
    }

    /// Whether so many segments have overtaken a lost one, or been lost after it, that an acknowledgement cannot tell
    /// of all that have arrived.
    pub(crate) fn is_beyond_acks(&self) -> bool {
        let overtaken = self.sent - self.in_flight().len();
        overtaken > ACKED_SPAN / 2 || self.has_gap && overtaken == 0
    }

    /// Whether the client has a segment that was sent after one that it lacks.
    pub(crate) fn has_gap(&self) -> bool {
        self.has_gap
    }

    pub(crate) fn bytes_in_flight(&self) -> usize {
        self.in_flight().iter().map(Queued::len).sum()
    }

    /// The bytes that have yet to go, for the first time or because they were lost.
    pub(crate) fn backlog_bytes(&self) -> usize {
        let missing = self.queue.iter().filter(|segment| !segment.is_acked);
        missing.map(Queued::len).sum::<usize>().saturating_sub(self.bytes_in_flight())
    }

    /// The segments that were sent after the last that is known to have arrived.
    #[inline]
    fn in_flight(&self) -> &[Queued] {
        let sent = &self.queue[..self.sent];
        let last_acked = self.has_gap.then(|| sent.iter().rposition(|it| it.is_acked)).flatten();
        &sent[last_acked.map_or(0, |index| index + 1)..]
    }

    /// Drops the backlog. One number is skipped, so that acknowledging it can only mean the restart.
    pub(crate) fn restart(&mut self) {
        *self = Self {
            first: self.first + self.queue.len() as u64 + 1,
            is_restarting: true,
            is_recovering: true,
            round_trip: self.round_trip,
            confirmed_tick: self.confirmed_tick,
            ..Self::new()
        };
    }

    /// Whether so much waits, to be sent or acknowledged, that data which can wait should.
    #[inline]
    pub(crate) fn is_backed_up(&self) -> bool {
        self.has_unsent() || self.bytes.len() > IN_FLIGHT_BUDGET_BYTES
    }

    /// Queues a frame, which may wait until `patience` later ones can go with it. If the client is too far behind, it
    /// drops the backlog instead, and says so.
    #[must_use]
    pub(crate) fn push(&mut self, frame: &[u8], made: Made, patience: usize, room: Room) -> bool {
        let (mut frame, most) = (trimmed(frame), room.datagram_bytes - HEADER_BYTES);
        let tick = made.tick as u32;
        if self.queue.is_empty() {
            self.last_progress = tick;
        }
        self.newest_tick = made.tick;
        let is_too_far_behind = made.is_later_by(MAX_SILENCE, self.last_progress)
            || self.queue.first().is_some_and(|oldest| made.is_later_by(MAX_LAG, oldest.tick))
            || self.queue.len() + frame.len() / most >= WINDOW_SEGMENTS
            || self.bytes.len() + frame.len() > WINDOW_BYTES;
        if is_too_far_behind {
            self.restart();
            return false;
        }
        // One more byte keeps it from dwindling to a subnormal, which is slow.
        self.usual_bytes +=
            ((frame.len().min(SMALL_BYTES) + 1) as f32 - self.usual_bytes) / USUAL_FRAMES;
        let (unsent, could_wait) = (self.queue.len() - self.sent, !self.has_unsent());
        let waiting = self.queue[self.sent..].iter().filter(|segment| segment.ends_frame).count();
        self.longest_wait = self.longest_wait.max(waiting.try_into().unwrap_or(u8::MAX));
        self.last_held = if self.is_holding { unsent as u8 } else { 0 };
        self.is_holding = could_wait
            && unsent < patience.min(MAX_QUIET_FRAMES)
            && !self.loss.is_any()
            && self.unsent_bytes() + frame.len() <= MAX_HELD_BYTES;
        while let Some((part, rest)) =
            frame.split_at_checked(most).filter(|(_, rest)| !rest.is_empty())
        {
            self.enqueue(part, false, tick);
            frame = rest;
        }
        self.enqueue(frame, true, tick);
        true
    }

    /// Lets the frames that wait go, because no frame may follow for a while.
    pub(crate) fn release(&mut self) {
        self.is_holding = false;
    }

    #[inline]
    fn enqueue(&mut self, bytes: &[u8], ends_frame: bool, tick: u32) {
        let start = self.dropped_bytes.wrapping_add(self.bytes.len() as u32);
        self.bytes.extend_from_slice(bytes);
        self.queue.push(Queued {
            start,
            len: bytes.len() as u16,
            ends_frame,
            tick,
            resends: 0,
            sent: Stamp::default(),
            first_sent: Stamp::default(),
            is_acked: false,
        });
    }

    pub(crate) fn acknowledge(&mut self, now: Duration, ack: Ack) {
        let arrived = ack.next.near(self.first).checked_sub(self.first);
        // Anything else is older than the restart, or names segments that were never sent.
        let Some(arrived) =
            arrived.filter(|&count| count <= self.sent as u64).map(|count| count as usize)
        else {
            return;
        };
        let (had_gap, is_first) = (self.has_gap, self.first == 0);
        self.is_restarting = false;
        self.loss = ack.loss;
        self.has_gap = ack.later.is_some();
        if let Some(newest) = arrived.checked_sub(1).map(|index| &self.queue[index]) {
            self.last_progress = self.newest_tick as u32;
            if let Some(whole) = self.queue[..arrived].iter().rfind(|it| it.ends_frame) {
                self.is_recovering = false;
                self.confirmed_tick =
                    self.newest_tick - u64::from(self.last_progress.wrapping_sub(whole.tick));
            }
            // From the first sending, or a link slower than the first guess would never be learnt.
            if !had_gap {
                let trip = newest.first_sent.until(now).min(MAX_SILENCE);
                self.round_trip = if is_first { trip } else { (self.round_trip * 7 + trip) / 8 };
                self.least_trip = self.least_trip.min(trip.as_micros() as u32);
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

    pub(crate) fn take_least_trip(&mut self) -> Option<Duration> {
        let least = std::mem::replace(&mut self.least_trip, u32::MAX);
        (least < u32::MAX).then(|| Duration::from_micros(least.into()))
    }

    /// How old the newest segment that a client had was when its `ack` came, as far as the queue tells. It must be
    /// asked before the ack is [taken](Self::acknowledge).
    pub(crate) fn staleness(&self, now: Duration, ack: Ack) -> Option<Duration> {
        let arrived = usize::try_from(ack.next.near(self.first).checked_sub(self.first)?).ok()?;
        let newest = self.queue[..self.sent].get(arrived.saturating_sub(1))?;
        Some(newest.first_sent.until(now).min(MAX_SILENCE))
    }

    /// Whether a tick that ends no frame has anything to send.
    pub(crate) fn has_unsent(&self) -> bool {
        !self.is_holding && self.sent < self.queue.len()
    }

    #[inline]
    fn unsent_bytes(&self) -> usize {
        self.queue[self.sent..].iter().map(Queued::len).sum()
    }

    /// The most frames that have been unsent when a later one was made, since the last call.
    #[inline]
    pub(crate) fn take_longest_wait(&mut self) -> u32 {
        std::mem::take(&mut self.longest_wait).into()
    }

    /// Whether frames have lately been so large that a few bytes more do not matter.
    #[inline]
    pub(crate) fn has_large_frames(&self) -> bool {
        self.usual_bytes > MAX_HELD_BYTES as f32
    }

    /// Writes the next datagram that is due and fits, and says whether there was one.
    pub(crate) fn write_datagram(
        &mut self,
        now: Duration,
        room: Room,
        report: Option<Report>,
        writer: &mut BitWriter,
    ) -> bool {
        let mut overdue = self.overdue(now, self.round_trip / 2);
        if overdue == 0 && !self.has_unsent() {
            return false;
        }
        if overdue == 0
            && let Some(plan) = self.plan_run(room)
        {
            self.write_plan(now, plan, report, writer);
            return true;
        }
        let oldest = (overdue != 0).then(|| overdue.trailing_zeros() as usize);
        let is_small = |index: usize| self.queue[index].len() <= SMALL_BYTES;
        // A new segment leads its datagram, which is how the client notices a loss.
        let is_new = self.has_unsent()
            && oldest.is_none_or(|oldest| is_small(oldest) && is_small(self.sent));
        let Some(lead) = is_new.then_some(self.sent).or(oldest) else { return false };
        let capacity = room.datagram_bytes.min(room.total_bytes);
        let Some(mut left) = capacity.checked_sub(HEADER_BYTES + self.queue[lead].len()) else {
            return false;
        };
        let mut fits = |bytes: usize| {
            let Some(rest) = left.checked_sub(bytes + SEGMENT_OVERHEAD_BYTES) else { return false };
            left = rest;
            true
        };

        let has_parity = match self.loss {
            Loss::None => false,
            Loss::Light => (self.first + lead as u64).is_multiple_of(2),
            Loss::Heavy => true,
        };
        let earlier = |back| {
            lead.checked_sub(back)
                .filter(|&index| is_new && has_parity && self.is_worth_parity(&self.queue[index]))
        };
        let (mut parity, mut others) = (None, SmallVec::<[usize; 4]>::new());
        match (earlier(1), earlier(2)) {
            (Some(last), Some(before))
                if fits(self.queue[last].len().max(self.queue[before].len())) =>
            {
                parity = Some([last, before])
            }
            (Some(last), _) if fits(self.queue[last].len()) => others.push(last),
            // No other datagram's parity covers it.
            (None, Some(before)) if self.loss == Loss::Light && fits(self.queue[before].len()) => {
                others.push(before)
            }
            _ => {}
        }
        overdue &= !1_u64.unbounded_shl(lead as u32);
        while overdue != 0 {
            let index = overdue.trailing_zeros() as usize;
            overdue &= overdue - 1;
            if fits(self.queue[index].len()) {
                self.note_resent(index, now);
                others.push(index);
            }
        }
        if is_new {
            self.note_sent(1, now);
        } else {
            self.note_resent(lead, now);
        }
        Down::Segments.write(writer);
        report.encode(writer);
        let segment = |index| self.segment(index);
        let parity_of = parity.map(|both| both.map(|index| segment(index).bytes));
        write_segments(segment(lead), parity_of, others.into_iter().map(segment), writer);
        true
    }

    /// A parity is as long as its longer frame. Under light loss the few large ones are left to be resent.
    fn is_worth_parity(&self, segment: &Queued) -> bool {
        let most = match self.loss {
            Loss::Light => (UNUSUAL_TIMES * self.usual_bytes) as usize + SEGMENT_OVERHEAD_BYTES,
            Loss::None | Loss::Heavy => SMALL_BYTES,
        };
        segment.ends_frame && segment.len() <= most.min(SMALL_BYTES)
    }

    /// The unsent frames, if there are several that have waited for each other and that fit one datagram.
    #[inline]
    fn plan_run(&self, room: Room) -> Option<Plan> {
        let segments = self.sent..self.queue.len();
        if segments.len() < 2 || segments.len() > usize::from(self.last_held) + 1 {
            return None;
        }
        let bytes = HEADER_BYTES + self.unsent_bytes() + segments.len() * EARLIER_BYTES;
        (bytes <= room.datagram_bytes.min(room.total_bytes)).then_some(Plan { segments, bytes })
    }

    /// Chooses the next datagram for a link that is short of room: a resend if it `may_resend`, or else as much of the new
    /// frames as fits in `bytes`. It has no parity, which would take half of the link.
    pub(crate) fn plan_sparingly(
        &mut self,
        now: Duration,
        bytes: usize,
        may_resend: bool,
    ) -> Option<Plan> {
        let overdue = if may_resend { self.overdue(now, self.round_trip) } else { 0 };
        if overdue != 0 {
            let index = overdue.trailing_zeros() as usize;
            return Some(Plan {
                segments: index..index + 1,
                bytes: self.queue[index].len() + PACKET_HEADER_BYTES,
            });
        }
        let most = bytes.saturating_sub(PACKET_HEADER_BYTES).max(1);
        let first = self.queue.get_mut(self.sent).filter(|_| !self.is_holding)?;
        if first.len() > most {
            let rest = Queued {
                start: first.start.wrapping_add(most as u32),
                len: first.len - most as u16,
                ..*first
            };
            first.len = most as u16;
            first.ends_frame = false;
            self.queue.insert(self.sent + 1, rest);
        }
        let mut plan = Plan {
            segments: self.sent..self.sent + 1,
            bytes: self.queue[self.sent].len() + PACKET_HEADER_BYTES,
        };
        while let Some(next) = self.queue.get(plan.segments.end)
            && plan.bytes + next.len() + EARLIER_BYTES <= bytes
        {
            plan.bytes += next.len() + EARLIER_BYTES;
            plan.segments.end += 1;
        }
        Some(plan)
    }

    pub(crate) fn write_plan(
        &mut self,
        now: Duration,
        plan: Plan,
        report: Option<Report>,
        writer: &mut BitWriter,
    ) {
        if plan.segments.start == self.sent {
            self.note_sent(plan.segments.len(), now);
        } else {
            self.note_resent(plan.segments.start, now);
        }
        Down::Segments.write(writer);
        report.encode(writer);
        let run: SmallVec<[_; 4]> = plan.segments.map(|index| self.segment(index)).collect();
        write_run(&run, writer);
    }

    #[inline]
    fn note_sent(&mut self, count: usize, now: Duration) {
        for segment in &mut self.queue[self.sent..][..count] {
            segment.sent = Stamp::of(now);
            segment.first_sent = segment.sent;
        }
        self.sent += count;
    }

    fn note_resent(&mut self, index: usize, now: Duration) {
        let segment = &mut self.queue[index];
        segment.sent = Stamp::of(now);
        segment.resends = segment.resends.saturating_add(1);
    }

    #[inline]
    fn segment(&self, index: usize) -> Segment<&[u8]> {
        let Queued { start, len, ends_frame, .. } = self.queue[index];
        let bytes = &self.bytes[start.wrapping_sub(self.dropped_bytes) as usize..][..len.into()];
        Segment { number: self.first + index as u64, ends_frame, bytes }
    }

    /// Without a restart it tells the client nothing but the report.
    pub(crate) fn write_restart(&self, report: Option<Report>, writer: &mut BitWriter) {
        Down::Restart.write(writer);
        (report, SegmentNumber::of(self.first)).encode(writer);
    }

    /// A bit for each segment that should be sent again. One that is known to be lost waits only for `soon`.
    #[inline]
    fn overdue(&self, now: Duration, soon: Duration) -> u64 {
        let timeout = self.round_trip + ACK_ALLOWANCE;
        let is_timely = !self.has_gap
            && self.queue.first().is_none_or(|oldest| oldest.sent.until(now) < timeout);
        if is_timely { 0 } else { self.find_overdue(now, soon, timeout) }
    }

    #[cold]
    fn find_overdue(&self, now: Duration, soon: Duration, timeout: Duration) -> u64 {
        let (mut overdue, mut is_overtaken) = (0, false);
        for (index, segment) in self.queue.iter().enumerate().take(self.sent.min(ACKED_SPAN)).rev()
        {
            is_overtaken |= segment.is_acked;
            // One that a later segment overtook is surely lost, and everything waits for it.
            let first = if is_overtaken { soon } else { timeout };
            let patience = first * (1 << segment.resends.saturating_sub(EAGER_RESENDS).min(2));
            overdue |= u64::from(!segment.is_acked && segment.sent.until(now) > patience) << index;
        }
        overdue
    }
}
