//! What a game needs of a transport.

use bytes::Bytes;
use web_time::Instant;

use crate::{Error, ServerKey, platform::AnyLine};

/// How many datagrams can wait for the next drawn frame.
pub(crate) const MAX_DELIVERIES: usize = 1024;
/// The codes with which a connection is closed. With any other the client may come back.
pub(crate) const GOODBYE: u32 = 1;
pub(crate) const CRASHED: u32 = 2;
/// A WebSocket's codes count from here.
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

/// The way up to a server. A datagram may be lost, and a broken connection is reported by its reader.
pub(crate) trait Line {
    fn send(&self, datagram: Bytes);

    /// Tells the server that the player has left for good.
    fn leave(&self) {}

    fn transport(&self) -> Transport;
}

/// What a transport tells a game.
pub(crate) enum Delivery {
    Connected(AnyLine, ServerKey),
    Datagram(Instant, Bytes),
    /// The last datagram.
    Farewell(Bytes),
    /// The connection is gone, but the server may not be.
    Lost,
    Failed(Error),
}

impl Delivery {
    /// What it means that the server closed the connection so.
    pub(crate) fn of_close(code: u64, farewell: Bytes) -> Self {
        if code == u64::from(CRASHED) {
            Self::Failed(Error::Broken { cause: "the server has failed".into() })
        } else if farewell.is_empty() {
            Self::Lost
        } else {
            Self::Farewell(farewell)
        }
    }
}
