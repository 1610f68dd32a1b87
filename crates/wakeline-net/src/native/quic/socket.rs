//! Binds a server's sockets, and counts what goes through the one for UDP.

use std::{
    io::{self, IoSliceMut},
    net::SocketAddr,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    task::{Context, Poll, ready},
};

use quinn::{
    AsyncUdpSocket, UdpPoller,
    udp::{RecvMeta, Transmit},
};
use socket2::{Domain, Socket, Type};

use crate::error::Error;

/// The host `[::]` means every interface, of IPv4 too.
pub(crate) fn bind(address: SocketAddr, kind: Type) -> Result<Socket, Error> {
    let failed = |cause: io::Error| match cause.kind() {
        io::ErrorKind::AddrInUse => Error::PortInUse { address },
        _ => Error::Listen { address, cause },
    };
    let is_everywhere = address.is_ipv6() && address.ip().is_unspecified();
    let socket = match Socket::new(Domain::for_address(address), kind, None) {
        // This machine has no IPv6.
        Err(_) if is_everywhere => return bind(([0; 4], address.port()).into(), kind),
        socket => socket.map_err(failed)?,
    };
    if is_everywhere {
        socket.set_only_v6(false).map_err(failed)?;
    }
    // Without this a restart would wait for the last run's connections to expire. On Windows it would let others share the port.
    if kind == Type::STREAM && cfg!(unix) {
        socket.set_reuse_address(true).map_err(failed)?;
    }
    socket.bind(&address.into()).map_err(failed)?;
    Ok(socket)
}

/// What has gone through a socket one way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flow {
    /// Packets.
    pub packets: u64,
    /// Their bytes, with the headers of QUIC, UDP and IP.
    pub bytes: u64,
}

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

    /// The system may carry several packets of `stride` bytes in one call.
    fn add(&self, peer: SocketAddr, len: usize, stride: usize) {
        let packets = len.div_ceil(stride.max(1)) as u64;
        let header_bytes = if peer.ip().to_canonical().is_ipv4() { 28 } else { 48 };
        self.packets.fetch_add(packets, Ordering::Relaxed);
        self.bytes.fetch_add(len as u64 + packets * header_bytes, Ordering::Relaxed);
    }
}

#[derive(Debug)]
pub(crate) struct CountingSocket {
    inner: Arc<dyn AsyncUdpSocket>,
    pub(crate) sent: Counter,
    pub(crate) received: Counter,
}

impl CountingSocket {
    pub(crate) fn new(inner: Arc<dyn AsyncUdpSocket>) -> Self {
        Self { inner, sent: Counter::default(), received: Counter::default() }
    }
}

impl AsyncUdpSocket for CountingSocket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        self.inner.clone().create_io_poller()
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        self.inner.try_send(transmit)?;
        let len = transmit.contents.len();
        self.sent.add(transmit.destination, len, transmit.segment_size.unwrap_or(len));
        Ok(())
    }

    fn poll_recv(
        &self,
        context: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        meta: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let count = ready!(self.inner.poll_recv(context, buffers, meta))?;
        for received in &meta[..count] {
            self.received.add(received.addr, received.len, received.stride);
        }
        Poll::Ready(Ok(count))
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.inner.local_addr()
    }

    fn max_transmit_segments(&self) -> usize {
        self.inner.max_transmit_segments()
    }

    fn max_receive_segments(&self) -> usize {
        self.inner.max_receive_segments()
    }

    fn may_fragment(&self) -> bool {
        self.inner.may_fragment()
    }
}
