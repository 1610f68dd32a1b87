//! The one queue through which every transport's connections and datagrams reach the tick loop's thread.

use std::{
    net::SocketAddr,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::Instant,
};

use tokio::sync::OwnedSemaphorePermit;
use wakeline::PeerId;

use super::sender::Route;
use crate::native::batch::Batch;

/// How many events can wait for the next tick before datagrams are dropped.
const MAX_WAITING: usize = 32 * 1024;

/// A connection's place among those that a host holds.
pub(crate) type Permit = OwnedSemaphorePermit;

pub(crate) enum PeerEvent {
    /// The address is boxed, so that the events of datagrams stay small.
    Opened(PeerId, Route, Option<Box<SocketAddr>>),
    /// It comes with the datagram's bytes.
    Datagram(PeerId, Instant),
    /// Unless the player has left, the server keeps their place for its grace. If they have, it comes with their goodbye.
    Closed {
        peer: PeerId,
        at: Instant,
        has_left: bool,
        /// The place is free only once the tick loop has heard, which bounds the events that are never dropped.
        _permit: Permit,
    },
}

pub(crate) type Inbound = Batch<PeerEvent>;

struct Shared {
    /// It is gone once the server has stopped.
    waiting: Mutex<Option<Inbound>>,
    lost_packets: AtomicU64,
    next_peer: AtomicU64,
}

/// The sending end of the queue, with the counters that all connections share.
#[derive(Clone)]
pub(crate) struct PeerQueue(Arc<Shared>);

/// The tick loop's end.
pub(crate) struct PeerEvents {
    queue: PeerQueue,
    taken: Inbound,
}

impl PeerQueue {
    pub(crate) fn new() -> (Self, PeerEvents) {
        let queue = Self(Arc::new(Shared {
            waiting: Mutex::new(Some(Inbound::default())),
            lost_packets: 0.into(),
            next_peer: 0.into(),
        }));
        (queue.clone(), PeerEvents { queue, taken: Inbound::default() })
    }

    pub(crate) fn new_peer(&self) -> PeerId {
        PeerId(self.0.next_peer.fetch_add(1, Ordering::Relaxed))
    }

    /// Empties `events` into the queue. It is false if the server has stopped.
    pub(crate) fn append(&self, events: &mut Inbound) -> bool {
        let Some(waiting) = &mut *self.waiting() else {
            *events = Inbound::default();
            return false;
        };
        if waiting.len() + events.len() <= MAX_WAITING {
            waiting.append(events);
        }
        events.drain(|event, bytes| {
            if waiting.len() < MAX_WAITING || !matches!(event, PeerEvent::Datagram(..)) {
                waiting.push(event, bytes);
            }
        });
        true
    }

    /// How many packets all connections together have given up as lost.
    pub(crate) fn lost_packets(&self) -> u64 {
        self.0.lost_packets.load(Ordering::Relaxed)
    }

    pub(crate) fn add_lost_packets(&self, count: u64) {
        self.0.lost_packets.fetch_add(count, Ordering::Relaxed);
    }

    fn waiting(&self) -> MutexGuard<'_, Option<Inbound>> {
        self.0.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PeerEvents {
    /// Takes all that has come so far.
    pub(crate) fn drain(&mut self, each: impl FnMut(PeerEvent, &[u8])) {
        if let Some(waiting) = &mut *self.queue.waiting() {
            self.taken.append(waiting);
        }
        self.taken.drain(each);
    }
}

impl Drop for PeerEvents {
    fn drop(&mut self) {
        self.queue.waiting().take();
    }
}
