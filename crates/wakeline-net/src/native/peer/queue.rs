//! The one queue through which every transport's connections and datagrams reach the tick loop's thread.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Instant,
};

use bytes::Bytes;
use tokio::sync::mpsc::{self, Receiver, Sender};
use wakeline::PeerId;

use super::sender::PeerSender;

/// How many events, mostly datagrams, can wait for the next tick.
pub(crate) const MAX_PEER_EVENTS: usize = 32 * 1024;

pub(crate) enum PeerEvent {
    Opened(PeerId, Arc<dyn PeerSender>),
    Datagram(PeerId, Instant, Bytes),
    /// Unless the player has left, the server keeps their place for its grace.
    Closed {
        peer: PeerId,
        has_left: bool,
    },
}

/// The sending end of the queue, with the counters that all connections share.
#[derive(Clone)]
pub(crate) struct PeerQueue {
    pub(crate) events: Sender<PeerEvent>,
    lost_packets: Arc<AtomicU64>,
    next_peer: Arc<AtomicU64>,
}

impl PeerQueue {
    pub(crate) fn new() -> (Self, Receiver<PeerEvent>) {
        let (events, receiver) = mpsc::channel(MAX_PEER_EVENTS);
        (Self { events, lost_packets: Arc::default(), next_peer: Arc::default() }, receiver)
    }

    pub(crate) fn new_peer(&self) -> PeerId {
        PeerId(self.next_peer.fetch_add(1, Ordering::Relaxed))
    }

    /// How many packets all connections together have given up as lost.
    pub(crate) fn lost_packets(&self) -> u64 {
        self.lost_packets.load(Ordering::Relaxed)
    }

    pub(super) fn add_lost_packets(&self, count: u64) {
        self.lost_packets.fetch_add(count, Ordering::Relaxed);
    }
}
