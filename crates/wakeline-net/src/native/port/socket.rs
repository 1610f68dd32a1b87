//! A host's UDP socket, which one thread reads and every shard's thread writes.

use std::{
    io::{self, IoSliceMut},
    mem,
    net::SocketAddr,
    sync::Arc,
    thread,
    time::Duration,
};

use mio::{Interest, Registry, Token, net::UdpSocket};
use quinn_proto::Transmit;
use quinn_udp::{RecvMeta, UdpSocketState};

use super::flow::{Counter, Flow};
use crate::{
    error::Error,
    native::{bind::bind, quic::connection::PacketSink},
};

const BUFFER_BYTES: usize = 4 << 20;
/// How many packets for one client go in one system call.
const MAX_SEGMENTS: usize = 10;
/// A packet that finds the socket's buffer full tries so often, a millisecond apart, and is then lost.
const SEND_TRIES: usize = 10;

pub(crate) struct Socket {
    udp: UdpSocket,
    state: UdpSocketState,
    pub(crate) sent: Counter,
    pub(crate) received: Counter,
}

impl Socket {
    /// The registry hears when there is something to read.
    pub(super) fn open(address: SocketAddr, registry: &Registry) -> Result<Self, Error> {
        let socket = bind(address, socket2::Type::DGRAM)?;
        // The system may grant less, which only makes a burst likelier to lose packets.
        _ = socket.set_recv_buffer_size(BUFFER_BYTES);
        _ = socket.set_send_buffer_size(BUFFER_BYTES);
        let state = UdpSocketState::new((&socket).into()).map_err(Error::system)?;
        let mut udp = UdpSocket::from_std(socket.into());
        registry.register(&mut udp, Token(0), Interest::READABLE).map_err(Error::system)?;
        Ok(Self { udp, state, sent: Counter::default(), received: Counter::default() })
    }

    pub(super) fn address(&self) -> Result<SocketAddr, Error> {
        self.udp.local_addr().map_err(Error::system)
    }

    pub(super) fn receive(
        &self,
        buffers: &mut [IoSliceMut],
        meta: &mut [RecvMeta],
    ) -> io::Result<usize> {
        self.udp.try_io(|| self.state.recv((&self.udp).into(), buffers, meta))
    }
}

/// One thread's way into the socket.
pub(super) struct Writer {
    socket: Arc<Socket>,
    buffer: Vec<u8>,
    uncounted: Flow,
}

impl Writer {
    pub(super) fn new(socket: Arc<Socket>) -> Self {
        Self { socket, buffer: Vec::new(), uncounted: Flow::default() }
    }

    pub(super) fn add_to_count(&mut self) {
        if self.uncounted.packets > 0 {
            self.socket.sent.add(mem::take(&mut self.uncounted));
        }
    }
}

impl PacketSink for Writer {
    fn buffer(&mut self) -> (&mut Vec<u8>, usize) {
        (&mut self.buffer, self.socket.state.max_gso_segments().min(MAX_SEGMENTS))
    }

    fn send(&mut self, &Transmit { destination, size, segment_size, src_ip, .. }: &Transmit) {
        let contents = &self.buffer[..size];
        let packets =
            quinn_udp::Transmit { destination, ecn: None, contents, segment_size, src_ip };
        for _ in 0..SEND_TRIES {
            // Its only error is a full buffer.
            if self.socket.state.send((&self.socket.udp).into(), &packets).is_ok() {
                self.uncounted.count(destination, size, segment_size.unwrap_or(size));
                break;
            }
            thread::sleep(Duration::from_millis(1));
        }
        self.buffer.clear();
    }
}
