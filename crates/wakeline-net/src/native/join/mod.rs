//! A client's side of QUIC: finding a server, checking that it is the right one, and exchanging datagrams with it.

pub(crate) mod connector;
pub(crate) mod known_servers;
mod socket;
