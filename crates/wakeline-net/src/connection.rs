//! What a game needs of its connection to a server, whichever transport carries it.

use bytes::Bytes;
use web_time::Instant;

use crate::{error::Error, key::ServerKey};

/// How many events, mostly datagrams, can wait for the next drawn frame.
pub(crate) const MAX_CONNECTION_EVENTS: usize = 1024;
/// The close code of a player who leaves. After any other code the client may come back.
pub(crate) const GOODBYE: u32 = 1;
/// The close code of a server whose rules have panicked.
pub(crate) const CRASHED: u32 = 2;
/// A WebSocket adds this to a close code.
#[cfg(any(feature = "web", target_family = "wasm"))]
pub(crate) const WEBSOCKET_CODES: u16 = 4000;

/// How a game reaches its server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Transport {
    /// The server is in this process.
    Memory,
    /// QUIC datagrams, from a desktop.
    Quic,
    /// QUIC datagrams, from a browser.
    WebTransport,
    /// A WebSocket over TLS. One lost packet holds up all that follow it.
    SecureWebSocket,
    /// A WebSocket that is not encrypted, as from a plain-HTTP page.
    PlainWebSocket,
}

/// Sends to a server. A datagram may be lost, and a broken connection is reported as a [`ConnectionEvent`].
pub(crate) trait Connection {
    fn send(&self, datagram: Bytes);

    /// Tells the server that the player has left for good. The client's `goodbye` holds its last messages.
    fn leave(&self, goodbye: &[u8]);

    fn transport(&self) -> Transport;
}

#[cfg(not(target_family = "wasm"))]
pub(crate) type BoxedConnection = Box<dyn Connection + Send + Sync>;
/// A browser's objects cannot leave their thread.
#[cfg(target_family = "wasm")]
pub(crate) type BoxedConnection = Box<dyn Connection>;

/// What a transport tells a game.
pub(crate) enum ConnectionEvent {
    Connected(BoxedConnection, ServerKey),
    Datagram(Instant, Bytes),
    /// The server's last datagram, which says why it closed the connection.
    Farewell(Bytes),
    /// The connection is gone, but the server may not be.
    Lost,
    Failed(Error),
}

impl ConnectionEvent {
    /// What it means that the server closed the connection with this code and last datagram.
    pub(crate) fn from_close(code: u64, farewell: Bytes) -> Self {
        if code == u64::from(CRASHED) {
            Self::Failed(Error::Broken { cause: "the server has failed".into() })
        } else if farewell.is_empty() {
            Self::Lost
        } else {
            Self::Farewell(farewell)
        }
    }
}
