//! Hands one client's frames to the carrier as fast as it takes them, and counts them against the client's budget.

use std::{num::NonZeroU8, time::Duration};

use super::uplink::Uplink;
use crate::{
    input::Input,
    protocol::{
        MIN_DATAGRAM_BYTES,
        stream::sender::{FrameSender, Room},
    },
    server::{
        budget::Budget,
        carrier::{Carrier, PeerId},
    },
    wire::BitWriter,
};

/// A debt is forgiven after this long, so that one large element does not stop the messages.
const LONGEST_DEBT_SECONDS: f32 = 0.2;

/// When a tick runs, and the speed that it reports if the server is overloaded.
#[derive(Clone, Copy)]
pub(in crate::server) struct TickTime {
    pub(in crate::server) now: Duration,
    pub(in crate::server) speed: Option<NonZeroU8>,
}

pub(in crate::server) struct Downlink {
    pub(super) peer: PeerId,
    pub(in crate::server) stream: FrameSender,
    /// What is left of this frame's budget, for messages.
    credit_bytes: isize,
}

impl Downlink {
    pub(super) fn new(peer: PeerId) -> Self {
        Self { peer, stream: FrameSender::new(), credit_bytes: 0 }
    }

    /// Takes in the client's newest ack, and gives the room that the carrier has for it.
    #[inline]
    pub(in crate::server) fn prepare<I: Input>(
        &mut self,
        uplink: &mut Uplink<I>,
        carrier: &impl Carrier,
    ) -> Room {
        uplink.measure_trip(&self.stream);
        if let Some((heard, ack)) = uplink.take_ack() {
            self.stream.acknowledge(heard, ack);
        }
        Room {
            datagram_bytes: carrier.max_datagram().clamp(MIN_DATAGRAM_BYTES, u16::MAX.into()),
            total_bytes: carrier.room(self.peer),
        }
    }

    /// Starts a frame's budget.
    #[inline]
    pub(in crate::server) fn earn(&mut self, budget: Budget) {
        let bytes = budget.bytes as isize;
        let deepest_debt = bytes * budget.frames_in(LONGEST_DEBT_SECONDS) as isize;
        self.credit_bytes = self.credit_bytes.clamp(-deepest_debt, 0) + bytes;
    }

    /// How large the next frame may grow with data that could wait.
    #[inline]
    pub(in crate::server) fn baseline_bytes(&self, room: Room, budget: Budget) -> usize {
        if self.stream.is_backed_up() {
            0
        } else {
            budget.baseline_bytes().min(room.total_bytes / 2)
        }
    }

    /// Whether the frames have left room for a datagram of messages.
    pub(super) fn has_room_for_messages(&self, carrier: &impl Carrier) -> bool {
        !self.stream.has_unsent()
            && self.credit_bytes > 0
            && carrier.room(self.peer) >= MIN_DATAGRAM_BYTES
    }

    #[inline]
    pub(super) fn send(&mut self, datagram: &[u8], carrier: &mut impl Carrier) {
        self.credit_bytes -= datagram.len() as isize;
        carrier.send(self.peer, datagram);
    }

    /// Sends the segments that are due and fit, or the news that the stream has restarted.
    pub(in crate::server) fn transmit<I: Input>(
        &mut self,
        TickTime { now, speed }: TickTime,
        mut room: Room,
        uplink: &mut Uplink<I>,
        writer: &mut BitWriter,
        carrier: &mut impl Carrier,
    ) {
        writer.clear();
        if self.stream.is_restarting() {
            if !uplink.is_silent(now) {
                self.stream.write_restart(uplink.report(now, speed), writer);
                self.send(writer.finish(), carrier);
                uplink.mark_reported();
            }
            return;
        }
        while self.stream.write_datagram(now, room, uplink.report(now, speed), writer) {
            let datagram = writer.finish();
            self.send(datagram, carrier);
            uplink.mark_reported();
            room.total_bytes = room.total_bytes.saturating_sub(datagram.len());
            writer.clear();
        }
    }
}
