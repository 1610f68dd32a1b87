//! Passes one client's datagrams to the tick loop, within limits of rate and size that every transport shares.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use wakeline::PeerId;

use super::{
    queue::{PeerEvent, PeerQueue},
    sender::PeerSender,
};
use crate::native::quic::config::DATAGRAM_BYTES;

/// Enough for an input at every tick and messages at full pace. The rest are dropped, so that a flood crowds nobody out.
const MAX_DATAGRAMS_PER_SECOND: u32 = 600;

pub(crate) struct PeerReceiver {
    queue: PeerQueue,
    peer: PeerId,
    /// When the current second of the rate limit began, and how many datagrams have come in it.
    second: Instant,
    count: u32,
    sender: Arc<dyn PeerSender>,
    lost_packets: u64,
}

impl PeerReceiver {
    /// Gives nothing if the server has stopped.
    pub(crate) async fn open(queue: PeerQueue, sender: Arc<dyn PeerSender>) -> Option<Self> {
        let peer = queue.new_peer();
        queue.events.send(PeerEvent::Opened(peer, sender.clone())).await.ok()?;
        Some(Self { queue, peer, second: Instant::now(), count: 0, sender, lost_packets: 0 })
    }

    pub(crate) fn receive(&mut self, datagram: Bytes) {
        let now = Instant::now();
        if now - self.second >= Duration::from_secs(1) {
            self.second = now;
            self.count = 0;
            let lost_packets = self.sender.lost_packets();
            self.queue.add_lost_packets(lost_packets.saturating_sub(self.lost_packets));
            self.lost_packets = lost_packets;
        }
        self.count = self.count.saturating_add(1);
        if self.count <= MAX_DATAGRAMS_PER_SECOND && datagram.len() <= DATAGRAM_BYTES {
            _ = self.queue.events.try_send(PeerEvent::Datagram(self.peer, now, datagram));
        }
    }

    /// A client that has left gives its `goodbye`, which is empty if it has come as a datagram.
    pub(crate) async fn close(self, goodbye: Option<Bytes>) {
        let has_left = goodbye.is_some();
        if let Some(goodbye) = goodbye.filter(|it| (1..=DATAGRAM_BYTES).contains(&it.len())) {
            _ = self
                .queue
                .events
                .send(PeerEvent::Datagram(self.peer, Instant::now(), goodbye))
                .await;
        }
        _ = self.queue.events.send(PeerEvent::Closed { peer: self.peer, has_left }).await;
    }
}
