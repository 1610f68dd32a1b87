//! What a host needs in order to send to one client.

use std::sync::{Arc, atomic::AtomicUsize};

use bytes::Bytes;

pub(crate) enum Route {
    /// One of the connections on the UDP port, whose thread takes a whole tick's datagrams at once.
    Quic { shard: usize, slot: usize, room: Arc<AtomicUsize> },
    /// A connection that has a queue of its own.
    Direct(Arc<dyn PeerSender>),
}

/// Sends to one client. A datagram may be lost, and a broken connection is reported by its receiver.
pub(crate) trait PeerSender: Send + Sync {
    fn send(&self, datagram: Bytes);

    fn close(&self, farewell: &[u8]);

    /// Closes it because the rules have panicked.
    fn abort(&self);

    /// Closes it without waiting for an answer, so that its place is free at once.
    fn evict(&self) {
        self.close(&[]);
    }

    /// How many bytes it can queue.
    fn room(&self) -> usize {
        usize::MAX
    }

    fn is_local(&self) -> bool {
        false
    }
}

/// What the tick loop asks of a connection. The first two come with bytes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    Send,
    Close,
    Abort,
    Evict,
}
