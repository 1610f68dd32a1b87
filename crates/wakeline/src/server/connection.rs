//! The way down to one client.

use std::{num::NonZeroU8, time::Duration};

use super::{
    Carrier, PeerId,
    stream::{Room, Stream},
    uplink::Uplink,
    viewer::Viewer,
};
use crate::{
    Input,
    protocol::{MIN_DATAGRAM_BYTES, post::Post},
    wire::BitWriter,
};

/// Nothing but frames goes to a client that has been silent for longer, and they soon stop.
pub(super) const EARSHOT: Duration = Duration::from_secs(1);

/// The time of a tick, and the speed to report.
#[derive(Clone, Copy)]
pub(super) struct Beat {
    pub(super) now: Duration,
    pub(super) speed: Option<NonZeroU8>,
}

pub(super) struct Connection {
    pub(super) peer: PeerId,
    pub(super) viewer: Viewer,
    pub(super) stream: Stream,
    /// What is left of this frame's budget, for messages.
    pub(super) credit_bytes: isize,
    pub(super) login: u64,
    pub(super) owes_welcome: bool,
    /// Made by the first message either way.
    pub(super) post: Option<Box<Post>>,
    pub(super) has_busy_post: bool,
}

impl Connection {
    pub(super) fn new(peer: PeerId, viewer: Viewer, login: u64) -> Self {
        Self {
            peer,
            viewer,
            stream: Stream::new(),
            credit_bytes: 0,
            login,
            owes_welcome: false,
            post: None,
            has_busy_post: false,
        }
    }

    /// Starts a frame's budget. A debt lasts a few frames at most, so that one large element does not stop the messages.
    pub(super) fn earn(&mut self, bytes: usize) {
        self.credit_bytes = self.credit_bytes.clamp(-4 * bytes as isize, 0) + bytes as isize;
    }

    pub(super) fn acknowledge<I: Input>(&mut self, uplink: &mut Uplink<I>) {
        if let Some((heard, ack)) = uplink.take_ack() {
            self.stream.acknowledge(heard, ack);
        }
    }

    pub(super) fn transmit<I: Input>(
        &mut self,
        Beat { now, speed }: Beat,
        mut room: Room,
        uplink: &mut Uplink<I>,
        writer: &mut BitWriter,
        carrier: &mut impl Carrier,
    ) {
        loop {
            writer.clear();
            let (report, is_restarting) = (uplink.report(now, speed), self.stream.is_restarting());
            if is_restarting && uplink.silence(now) > EARSHOT {
                return;
            } else if is_restarting {
                self.stream.write_restart(report, writer);
            } else if !self.stream.write_datagram(now, room, report, writer) {
                return;
            }
            let datagram = writer.finish();
            carrier.send(self.peer, datagram);
            uplink.mark_reported();
            self.credit_bytes -= datagram.len() as isize;
            room.total_bytes = room.total_bytes.saturating_sub(datagram.len());
            if is_restarting {
                return;
            }
        }
    }
}

pub(super) fn room_for(peer: PeerId, carrier: &impl Carrier) -> Room {
    Room {
        datagram_bytes: carrier.max_datagram().clamp(MIN_DATAGRAM_BYTES, u16::MAX.into()),
        total_bytes: carrier.room(peer),
    }
}
