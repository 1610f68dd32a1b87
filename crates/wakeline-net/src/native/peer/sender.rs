//! What a host needs in order to send to one client, and how a QUIC connection provides it.

use bytes::Bytes;

use crate::connection::CRASHED;

/// Sends to one client. A datagram may be lost, and a broken connection is reported by its receiver.
pub(crate) trait PeerSender: Send + Sync {
    fn send(&self, datagram: Bytes);

    fn close(&self, farewell: &[u8]);

    /// Closes it because the rules have panicked.
    fn abort(&self) {}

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

    fn lost_packets(&self) -> u64 {
        0
    }
}

impl PeerSender for quinn::Connection {
    fn send(&self, datagram: Bytes) {
        _ = self.send_datagram(datagram);
    }

    fn close(&self, farewell: &[u8]) {
        self.close(0_u32.into(), farewell);
    }

    fn abort(&self) {
        self.close(CRASHED.into(), &[]);
    }

    fn room(&self) -> usize {
        self.datagram_send_buffer_space()
    }

    fn lost_packets(&self) -> u64 {
        self.stats().path.lost_packets
    }
}
