//! Passes one client's datagrams to the tick loop, within limits of rate and size that every transport shares.

use std::{
    net::SocketAddr,
    time::{Duration, Instant},
};

use wakeline::PeerId;

use super::{
    queue::{Inbound, PeerEvent, Permit},
    sender::Route,
};
use crate::native::quic::config::DATAGRAM_BYTES;

/// Enough for an input at every tick and messages at full pace. The rest are dropped, so that a flood crowds nobody out.
const MAX_DATAGRAMS_PER_SECOND: u32 = 600;

pub(crate) struct PeerReceiver {
    peer: PeerId,
    permit: Permit,
    /// When the current second of the rate limit began, and how many datagrams have come in it.
    second: Instant,
    count: u32,
}

impl PeerReceiver {
    pub(crate) fn open(
        (peer, address): (PeerId, SocketAddr),
        route: Route,
        permit: Permit,
        now: Instant,
        inbound: &mut Inbound,
    ) -> Self {
        // A socket for both families shows an IPv4 address as one of IPv6.
        let address = SocketAddr::new(address.ip().to_canonical(), address.port());
        inbound.push(PeerEvent::Opened(peer, route, Some(address.into())), &[]);
        Self { peer, permit, second: now, count: 0 }
    }

    pub(crate) fn peer(&self) -> PeerId {
        self.peer
    }

    pub(crate) fn receive(&mut self, at: Instant, datagram: &[u8], inbound: &mut Inbound) {
        if at - self.second >= Duration::from_secs(1) {
            self.second = at;
            self.count = 0;
        }
        self.count = self.count.saturating_add(1);
        if self.count <= MAX_DATAGRAMS_PER_SECOND && datagram.len() <= DATAGRAM_BYTES {
            inbound.push(PeerEvent::Datagram(self.peer, at), datagram);
        }
    }

    /// A client that has left gives its `goodbye`, which is empty if it has come as a datagram.
    pub(crate) fn close(self, at: Instant, goodbye: Option<&[u8]>, inbound: &mut Inbound) {
        let (peer, has_left) = (self.peer, goodbye.is_some());
        let goodbye = goodbye.filter(|it| it.len() <= DATAGRAM_BYTES).unwrap_or_default();
        inbound.push(PeerEvent::Closed { peer, at, has_left, _permit: self.permit }, goodbye);
    }
}
