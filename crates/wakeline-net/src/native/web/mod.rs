//! Takes players from browsers: a page over HTTP, WebTransport on the QUIC port, and WebSocket where that fails.

mod certificates;
pub(crate) mod config;
mod files;
mod http;
mod origin;
pub(super) mod page;
mod request_stream;
pub(super) mod site;
mod stalls;
mod websocket;
pub(super) mod webtransport;
