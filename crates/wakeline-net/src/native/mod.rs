//! Hosting and joining on a desktop or a server, where there are sockets, files and threads.

pub(crate) mod host;
pub(crate) mod identity;
pub(crate) mod invite;
pub(crate) mod join;
mod peer;
pub(crate) mod quic;
mod throttle;
pub(crate) mod wait;
#[cfg(feature = "web")]
pub(crate) mod web;
