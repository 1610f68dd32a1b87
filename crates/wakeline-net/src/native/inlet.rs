//! The way in for one connection's datagrams, with the limits that every transport shares.

use std::{
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use bytes::Bytes;
use wakeline::PeerId;

use super::{
    outlet::Outlet,
    quic::DATAGRAM_BYTES,
    tick_loop::{Arrival, Door},
};

/// Enough for an input at every tick and messages at full pace. The rest are dropped, so that a flood crowds nobody out.
const MAX_DATAGRAMS_PER_SECOND: u32 = 600;

pub(super) struct Inlet {
    door: Door,
    peer: PeerId,
    second: Instant,
    count: u32,
    outlet: Arc<dyn Outlet>,
    lost_packets: u64,
}

impl Inlet {
    /// Gives nothing if the server has stopped.
    pub(super) async fn open(door: Door, outlet: Arc<dyn Outlet>) -> Option<Self> {
        let peer = door.new_peer();
        door.arrivals.send(Arrival::Opened(peer, outlet.clone())).await.ok()?;
        Some(Self { door, peer, second: Instant::now(), count: 0, outlet, lost_packets: 0 })
    }

    pub(super) fn take(&mut self, datagram: Bytes) {
        let now = Instant::now();
        if now - self.second >= Duration::from_secs(1) {
            (self.second, self.count) = (now, 0);
            let before = std::mem::replace(&mut self.lost_packets, self.outlet.lost_packets());
            self.door
                .lost_packets
                .fetch_add(self.lost_packets.saturating_sub(before), Ordering::Relaxed);
        }
        self.count = self.count.saturating_add(1);
        if self.count <= MAX_DATAGRAMS_PER_SECOND && datagram.len() <= DATAGRAM_BYTES {
            _ = self.door.arrivals.try_send(Arrival::Datagram(self.peer, now, datagram));
        }
    }

    pub(super) async fn close(self, is_for_good: bool) {
        _ = self.door.arrivals.send(Arrival::Closed { peer: self.peer, is_for_good }).await;
    }
}
