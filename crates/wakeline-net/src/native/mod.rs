//! Hosting and joining on a desktop or a server, where there are sockets, files and threads.

mod batch;
mod bind;
pub(crate) mod host;
pub(crate) mod identity;
mod interface;
pub(crate) mod join;
mod peer;
pub(crate) mod port;
mod quic;
mod throttle;
pub(crate) mod wait;
#[cfg(feature = "web")]
pub(crate) mod web;
