//! The way down to one client.

use std::time::Duration;

use super::{
    Carrier, PeerId,
    stream::{Room, Stream},
    uplink::Uplink,
    viewer::Viewer,
};
use crate::{Input, protocol::MIN_DATAGRAM_BYTES, wire::BitWriter};

pub(super) struct Connection {
    pub(super) peer: PeerId,
    pub(super) viewer: Viewer,
    pub(super) stream: Stream,
}

impl Connection {
    pub(super) fn acknowledge<I: Input>(&mut self, uplink: &mut Uplink<I>) {
        if let Some((heard, ack)) = uplink.take_ack() {
            self.stream.acknowledge(heard, ack);
        }
    }

    pub(super) fn transmit<I: Input>(
        &mut self,
        now: Duration,
        mut room: Room,
        uplink: &mut Uplink<I>,
        writer: &mut BitWriter,
        carrier: &mut impl Carrier,
    ) {
        loop {
            writer.clear();
            let (report, is_restarting) = (uplink.report(now), self.stream.is_restarting());
            if is_restarting {
                self.stream.write_restart(report, writer);
            } else if !self.stream.write_datagram(now, room, report, writer) {
                return;
            }
            let datagram = writer.finish();
            carrier.send(self.peer, datagram);
            uplink.mark_reported();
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
