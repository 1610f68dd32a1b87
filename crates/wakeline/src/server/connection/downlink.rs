//! Hands one client's frames and parcels to the carrier, no faster than the client's budget and its link allow.

use std::{num::NonZeroU8, time::Duration};

use super::uplink::Uplink;
use crate::{
    input::Input,
    protocol::{
        MIN_DATAGRAM_BYTES,
        channel::{Channel, ChannelPacket},
        pacer::{OVERHEAD_BYTES, PACKET_HEADER_BYTES, Pace, Pacer, Space},
        packet::Down,
        parcel::sender::ParcelSender,
        stream::sender::{FrameSender, Room},
    },
    server::{
        budget::{Allowance, Budget},
        carrier::{Carrier, PeerId},
    },
    wire::BitWriter,
};

/// A debt is forgiven after this long, so that one large frame does not stop the messages.
const LONGEST_DEBT_SECONDS: f32 = 0.2;
/// A link that has more than so many bytes on their way is **jammed** once they are this late by an acknowledgement,
/// or later still with none. The client needs a while to measure a link that has collapsed, and meanwhile the frames
/// would fill its queue with many seconds' worth.
const JAM_BYTES: usize = 2000;
const JAM_LATENESS: Duration = Duration::from_millis(100);
const JAM_SILENCE: Duration = Duration::from_millis(550);
/// A jammed link gets only this much, and less often the later it is, to find out whether what is late has been lost.
const PROBE_BYTES: usize = 40;
const PROBE_SECONDS: (f32, f32) = (0.15, 0.4);
/// A fresh frame takes the place of a backlog that a slow link needs longer than this for.
const LONGEST_BACKLOG_SECONDS: f32 = 1.5;
/// Data that could wait takes no more than so many frames' worth of a slow link at once.
const MAX_FILL_FRAMES: usize = 2;

/// When a tick runs, and the speed that it reports if the server is overloaded.
#[derive(Clone, Copy)]
pub(in crate::server) struct TickTime {
    pub(in crate::server) now: Duration,
    pub(in crate::server) speed: Option<NonZeroU8>,
}

/// What a downlink sends with.
pub(in crate::server) struct Outlet<'a, C> {
    pub(in crate::server) time: TickTime,
    pub(in crate::server) budget: Budget,
    pub(in crate::server) writer: &'a mut BitWriter,
    pub(in crate::server) carrier: &'a mut C,
}

pub(in crate::server) struct Downlink {
    pub(super) peer: PeerId,
    pub(in crate::server) stream: FrameSender,
    /// Most clients never get any.
    pub(in crate::server) parcels: Option<Box<ParcelSender>>,
    /// What is left of this frame's budget, for messages and parcels.
    credit_bytes: i32,
    pacer: Pacer,
    /// How many frames have ended since the last datagram of segments.
    frames_held: u8,
    is_jammed: bool,
    /// Messages and parcels take turns, so that neither can starve the other.
    is_parcels_turn: bool,
    has_been_slow: bool,
}

impl Downlink {
    pub(super) fn new(peer: PeerId) -> Self {
        Self {
            peer,
            stream: FrameSender::new(),
            parcels: None,
            credit_bytes: 0,
            pacer: Pacer::default(),
            frames_held: 0,
            is_jammed: false,
            is_parcels_turn: false,
            has_been_slow: false,
        }
    }

    #[inline]
    pub(in crate::server) fn pace(&self) -> Pace {
        self.pacer.pace()
    }

    /// Says whether the link is slow for the first time.
    pub(in crate::server) fn set_pace(&mut self, pace: Pace) -> bool {
        self.pacer.set_pace(pace);
        pace.is_slow && !std::mem::replace(&mut self.has_been_slow, true)
    }

    /// Takes in the client's newest ack, and gives the room that the carrier has for it.
    #[inline]
    pub(in crate::server) fn prepare<I: Input>(
        &mut self,
        uplink: &mut Uplink<I>,
        outlet: &Outlet<'_, impl Carrier>,
    ) -> Room {
        uplink.set_reports_every_change(self.stream.has_large_frames());
        uplink.measure_trip(&mut self.stream, outlet.budget.frame_seconds);
        if let Some((heard, ack)) = uplink.take_ack() {
            self.stream.acknowledge(heard, ack);
        }
        // A jam lasts until a probe is on time, or the backlog would follow the last of the late frames into the queue.
        let is_loaded = || {
            self.stream.unacknowledged_bytes() > JAM_BYTES
                && self.stream.bytes_in_flight() > JAM_BYTES
        };
        self.is_jammed = (self.is_jammed || is_loaded()) && self.is_late(outlet.time.now, uplink);
        Room {
            datagram_bytes: outlet
                .carrier
                .max_datagram()
                .clamp(MIN_DATAGRAM_BYTES, u16::MAX.into()),
            total_bytes: outlet.carrier.room(self.peer),
        }
    }

    /// Whether the frames are held up on their way, by what is in the link's queue or by an outage.
    fn is_late<I: Input>(&self, now: Duration, uplink: &Uplink<I>) -> bool {
        (self.stream.lateness(uplink.last_heard()) > JAM_LATENESS
            || self.stream.lateness(now) > JAM_SILENCE)
            && !self.stream.is_beyond_acks()
    }

    /// Starts a frame's budget.
    #[inline]
    pub(in crate::server) fn earn(&mut self, budget: Budget) {
        let bytes = budget.bytes as i32;
        if self.credit_bytes < 0 {
            self.credit_bytes =
                self.credit_bytes.max(-bytes * budget.frames_in(LONGEST_DEBT_SECONDS) as i32);
        }
        self.credit_bytes = self.credit_bytes.min(0) + bytes;
        self.pacer.earn(budget.frame_seconds);
        self.frames_held = self.frames_held.saturating_add(1);
    }

    /// Whether the link is slow, and could not catch up with its frames in good time. A fresh frame is never given up
    /// on, because the next would be as large.
    #[inline]
    pub(in crate::server) fn is_hopelessly_behind(&self, budget: Budget) -> bool {
        self.pace().is_slow
            && !self.stream.is_recovering()
            && self.stream.backlog_bytes()
                > self.pace().bytes_in(LONGEST_BACKLOG_SECONDS.max(2.0 * budget.frame_seconds))
    }

    /// Whether a tick that ends no frame may have something to send. A slow link earns room only as a frame ends.
    #[inline]
    pub(in crate::server) fn has_backlog(&self) -> bool {
        self.stream.has_unsent() && !self.pace().is_slow
    }

    #[inline]
    pub(in crate::server) fn has_parcels(&self) -> bool {
        self.parcels.as_ref().is_some_and(|parcels| !parcels.is_idle())
    }

    #[inline]
    pub(in crate::server) fn allowance(
        &self,
        now: Duration,
        room: Room,
        budget: Budget,
        messages: Option<&Channel>,
    ) -> Allowance {
        let pace = self.pace();
        let mut fill_bytes = budget
            .baseline_bytes()
            .min(room.total_bytes / 2)
            .min(self.pacer.credit().max(0) as usize);
        let mut is_shared = false;
        if pace.is_slow {
            let owed = self.stream.backlog_bytes() + OVERHEAD_BYTES + PACKET_HEADER_BYTES;
            let most = MAX_FILL_FRAMES * pace.frame_payload(budget.frame_seconds);
            fill_bytes = fill_bytes
                .min((self.pacer.credit().max(0) as usize).saturating_sub(owed))
                .min(most);
            is_shared = messages.is_some_and(|it| it.has_due(now))
                || self.parcels.as_ref().is_some_and(|it| it.has_due(now));
        } else if self.stream.is_backed_up() {
            fill_bytes = 0;
        }
        Allowance { pace, fill_bytes: if self.is_jammed { 0 } else { fill_bytes }, is_shared }
    }

    /// The space that the frames have left for a datagram of messages or parcels.
    pub(super) fn space_alone<I: Input>(
        &self,
        now: Duration,
        uplink: &Uplink<I>,
        carrier: &impl Carrier,
    ) -> Space {
        let is_free = !self.is_late(now, uplink)
            && !self.stream.has_unsent()
            && self.credit_bytes > 0
            && carrier.room(self.peer) >= MIN_DATAGRAM_BYTES;
        if is_free { self.pacer.space_alone() } else { Space::default() }
    }

    #[inline]
    pub(super) fn send(&mut self, datagram: &[u8], carrier: &mut impl Carrier) {
        self.credit_bytes = self.credit_bytes.saturating_sub(datagram.len() as i32);
        self.pacer.spend(datagram.len());
        carrier.send(self.peer, datagram);
    }

    /// Sends the segments that are due and fit, or the news that the stream has restarted.
    #[inline]
    pub(in crate::server) fn transmit<I: Input>(
        &mut self,
        mut room: Room,
        uplink: &mut Uplink<I>,
        messages: Option<&mut Channel>,
        outlet: &mut Outlet<'_, impl Carrier>,
    ) {
        if self.stream.is_restarting() {
            return self.send_report(uplink, messages, outlet);
        }
        if self.is_jammed {
            return self.probe(uplink, outlet);
        }
        if self.pace().is_slow {
            return self.transmit_sparingly(room, uplink, messages, outlet);
        }
        let TickTime { now, speed } = outlet.time;
        outlet.writer.clear();
        while self.stream.write_datagram(now, room, uplink.report(now, speed), outlet.writer) {
            room.total_bytes =
                room.total_bytes.saturating_sub(self.finish_datagram(uplink, outlet));
        }
    }

    /// Sends a datagram with no segments, as when no frame can be written yet. On a slow link a channel rides in it.
    pub(in crate::server) fn send_report<I: Input>(
        &mut self,
        uplink: &mut Uplink<I>,
        messages: Option<&mut Channel>,
        outlet: &mut Outlet<'_, impl Carrier>,
    ) {
        let TickTime { now, speed } = outlet.time;
        if uplink.is_silent(now) || self.pace().is_slow && !self.is_due(outlet.budget) {
            return;
        }
        outlet.writer.clear();
        if self.pace().is_slow {
            self.write_rider(PACKET_HEADER_BYTES, messages, outlet);
        }
        self.stream.write_restart(uplink.report(now, speed), outlet.writer);
        self.finish_datagram(uplink, outlet);
    }

    /// Sends what the frames have left room for. If messages wait too, they get every other frame's room.
    #[inline]
    pub(in crate::server) fn transmit_parcels<I: Input>(
        &mut self,
        uplink: &Uplink<I>,
        has_messages: bool,
        outlet: &mut Outlet<'_, impl Carrier>,
    ) {
        if self.parcels.is_none() || uplink.is_silent(outlet.time.now) {
            return;
        }
        if has_messages && !self.pace().is_slow {
            self.is_parcels_turn ^= true;
        }
        if has_messages && !self.is_parcels_turn {
            return;
        }
        loop {
            let space = self.space_alone(outlet.time.now, uplink, outlet.carrier);
            let Some(packet) =
                self.parcels.as_mut().and_then(|it| it.transmit(outlet.time.now, space))
            else {
                return;
            };
            outlet.writer.clear();
            write_packet(Down::Parcels, &packet, false, outlet.writer);
            self.send(outlet.writer.finish(), outlet.carrier);
        }
    }

    fn frames_per_datagram(&self, budget: Budget) -> u32 {
        self.pace().frames_per_datagram(budget.frame_seconds)
    }

    fn is_due(&self, budget: Budget) -> bool {
        self.pacer.credit() > 0 && u32::from(self.frames_held) >= self.frames_per_datagram(budget)
    }

    /// Gives the datagram's size.
    #[inline]
    fn finish_datagram<I: Input>(
        &mut self,
        uplink: &mut Uplink<I>,
        outlet: &mut Outlet<'_, impl Carrier>,
    ) -> usize {
        let datagram = outlet.writer.finish();
        let len = datagram.len();

        self.send(datagram, outlet.carrier);
        uplink.mark_reported();
        self.frames_held = 0;
        outlet.writer.clear();
        len
    }

    #[cold]
    fn probe<I: Input>(&mut self, uplink: &mut Uplink<I>, outlet: &mut Outlet<'_, impl Carrier>) {
        let TickTime { now, speed } = outlet.time;
        let pause = (self.stream.lateness(uplink.last_heard()).as_secs_f32() / 2.0)
            .clamp(PROBE_SECONDS.0, PROBE_SECONDS.1);
        if u32::from(self.frames_held) >= outlet.budget.frames_in(pause)
            && let Some(plan) = self.stream.plan_sparingly(
                now,
                PROBE_BYTES,
                self.stream.has_gap() || !self.stream.has_unsent(),
            )
        {
            outlet.writer.clear();
            self.stream.write_plan(now, plan, uplink.report(now, speed), outlet.writer);
            self.finish_datagram(uplink, outlet);
        }
    }

    /// On a slow link headers are dear, so several frames share a datagram with each other and with a channel's packet.
    #[cold]
    fn transmit_sparingly<I: Input>(
        &mut self,
        mut room: Room,
        uplink: &mut Uplink<I>,
        mut messages: Option<&mut Channel>,
        outlet: &mut Outlet<'_, impl Carrier>,
    ) {
        let TickTime { now, speed } = outlet.time;
        if !self.is_due(outlet.budget) {
            return;
        }
        let most = self.pace().datagram_bytes().min(MIN_DATAGRAM_BYTES - 4 * PACKET_HEADER_BYTES);
        outlet.writer.clear();
        while self.pacer.credit() > 0
            && let Some(plan) = self.stream.plan_sparingly(now, most, true)
            && room.total_bytes >= plan.bytes + 2 * PACKET_HEADER_BYTES
        {
            if room.total_bytes >= MIN_DATAGRAM_BYTES {
                self.write_rider(plan.bytes, messages.as_deref_mut(), outlet);
            }
            self.stream.write_plan(now, plan, uplink.report(now, speed), outlet.writer);
            room.total_bytes =
                room.total_bytes.saturating_sub(self.finish_datagram(uplink, outlet));
        }
    }

    /// Begins a datagram, of which so many bytes are spoken for, with a packet of messages or of parcels.
    fn write_rider(
        &mut self,
        used: usize,
        messages: Option<&mut Channel>,
        outlet: &mut Outlet<'_, impl Carrier>,
    ) {
        let now = outlet.time.now;
        let space =
            if self.credit_bytes > 0 { self.pacer.space_beside(used) } else { Space::default() };
        let has_messages = messages.as_ref().is_some_and(|it| it.has_due(now));
        let parcels = self
            .parcels
            .as_mut()
            .filter(|it| it.has_due(now) && (self.is_parcels_turn || !has_messages));
        let is_parcels = parcels.is_some();
        let mut has_had_turn = false;
        if let Some(packet) = parcels.and_then(|parcels| parcels.transmit(now, space)) {
            write_packet(Down::Parcels, &packet, true, outlet.writer);
            has_had_turn = true;
        }
        // An ack is so small that it needs no turn.
        let space = if is_parcels { Space::default() } else { space };
        if let Some(packet) = messages.and_then(|it| {
            it.transmit(now, space, used < MIN_DATAGRAM_BYTES - 6 * PACKET_HEADER_BYTES)
        }) {
            has_had_turn |= packet.has_content();
            write_packet(Down::Channel, &packet, true, outlet.writer);
        }
        if has_had_turn {
            self.is_parcels_turn = !is_parcels;
        }
    }
}

pub(super) fn write_packet(
    sort: Down,
    packet: &ChannelPacket,
    goes_on: bool,
    writer: &mut BitWriter,
) {
    sort.write(writer);
    packet.write(goes_on, writer);
}
