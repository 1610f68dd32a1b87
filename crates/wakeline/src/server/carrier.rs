//! The little that a server needs of a transport, so that any which can move datagrams will do.

use crate::protocol::MIN_DATAGRAM_BYTES;

/// A carrier's own name for the far end of a connection. A new connection needs a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PeerId(pub u64);

/// Takes the server's datagrams to its clients. It may lose, repeat and reorder them, but not alter them.
pub trait Carrier {
    /// Sends one datagram, without blocking.
    fn send(&mut self, peer: PeerId, datagram: &[u8]);

    /// Ends a connection. The client should receive `farewell` as its last datagram.
    /// It is empty if the client has moved to another peer.
    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        self.send(peer, farewell);
    }

    /// How many bytes it can take for `peer` now. It should queue no more than a frame or two.
    fn room(&self, _peer: PeerId) -> usize {
        usize::MAX
    }

    /// Whether `peer` is in the server's own process. Such a player never times out.
    fn is_local(&self, _peer: PeerId) -> bool {
        false
    }

    /// The largest datagram that it takes: at least [`MIN_DATAGRAM_BYTES`].
    fn max_datagram(&self) -> usize {
        MIN_DATAGRAM_BYTES
    }
}
