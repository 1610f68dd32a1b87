//! Counts what goes through a host's UDP socket.

use std::{
    net::SocketAddr,
    sync::atomic::{AtomicU64, Ordering},
};

/// What has gone through a socket one way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flow {
    /// Packets.
    pub packets: u64,
    /// Their bytes, with the headers of QUIC, UDP and IP.
    pub bytes: u64,
}

impl Flow {
    /// The system may carry several packets of `stride` bytes in one call.
    pub(super) fn count(&mut self, peer: SocketAddr, len: usize, stride: usize) {
        let packets = len.div_ceil(stride.max(1)) as u64;
        let header_bytes = if peer.ip().to_canonical().is_ipv4() { 28 } else { 48 };
        self.packets += packets;
        self.bytes += len as u64 + packets * header_bytes;
    }
}

/// The sum of several threads' flows. Each adds a batch at a time, so that they seldom meet here.
#[derive(Debug, Default)]
pub(crate) struct Counter {
    packets: AtomicU64,
    bytes: AtomicU64,
}

impl Counter {
    pub(crate) fn read(&self) -> Flow {
        Flow {
            packets: self.packets.load(Ordering::Relaxed),
            bytes: self.bytes.load(Ordering::Relaxed),
        }
    }

    pub(super) fn add(&self, flow: Flow) {
        self.packets.fetch_add(flow.packets, Ordering::Relaxed);
        self.bytes.fetch_add(flow.bytes, Ordering::Relaxed);
    }
}
