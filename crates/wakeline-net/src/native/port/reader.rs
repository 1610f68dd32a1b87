//! The thread that reads a host's UDP socket, and deals its packets out to the shards.

use std::{
    io::{ErrorKind, IoSliceMut},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use mio::{Events, Poll};
use quinn_udp::{BATCH_SIZE, RecvMeta};

use super::{
    flow::Flow,
    mailbox::Mailbox,
    routing::Routing,
    shard::{Arrival, Packets},
    socket::Socket,
};
use crate::native::peer::admission::Admission;

/// The system may join packets from one client, up to this size.
const READ_BYTES: usize = 64 * 1024;
/// QUIC's handshake tells clients to send none larger.
const MAX_PACKET_BYTES: usize = 1472;
/// After so many reads the packets are handed on, even if more are waiting.
const MAX_READS: usize = 32;
/// Waking threads costs more than a packet does, so the reader lets packets gather: the more clients, the longer.
const REST_PER_CONNECTION: Duration = Duration::from_micros(4);
const LEAST_REST: Duration = Duration::from_micros(100);
const MOST_REST: Duration = Duration::from_millis(2);

pub(super) struct Reader {
    pub(super) socket: Arc<Socket>,
    pub(super) poll: Poll,
    pub(super) routing: Routing,
    pub(super) mailboxes: Arc<[Mailbox]>,
    pub(super) admission: Admission,
    pub(super) should_stop: Arc<AtomicBool>,
}

impl Reader {
    pub(super) fn run(mut self) {
        let mut bytes = vec![0; BATCH_SIZE * READ_BYTES];
        let mut buffers = Vec::from_iter(bytes.chunks_mut(READ_BYTES).map(IoSliceMut::new));
        let mut dealt = Vec::from_iter(self.mailboxes.iter().map(|_| Packets::default()));
        let mut events = Events::with_capacity(2);
        while !self.should_stop.load(Ordering::Relaxed) {
            let is_drained = self.read(&mut buffers, &mut dealt);
            let has_read = dealt.iter().any(|packets| !packets.is_empty());
            for (mailbox, packets) in self.mailboxes.iter().zip(&mut dealt) {
                if !packets.is_empty() {
                    mailbox.leave_packets(packets);
                }
            }
            let connections = self.admission.connections().try_into().unwrap_or(u32::MAX);
            let rest = REST_PER_CONNECTION.saturating_mul(connections).min(MOST_REST);
            if is_drained && has_read && rest >= LEAST_REST {
                thread::sleep(rest);
            } else if is_drained {
                _ = self.poll.poll(&mut events, None);
            }
        }
    }

    /// Says whether the socket is now empty.
    fn read(&self, buffers: &mut [IoSliceMut], dealt: &mut [Packets]) -> bool {
        let mut meta = [RecvMeta::default(); BATCH_SIZE];
        let mut flow = Flow::default();
        let is_drained = (0..MAX_READS).any(|_| {
            let count = match self.socket.receive(buffers, &mut meta) {
                Ok(count) => count,
                // Other errors are about one packet, such as Windows's report of a closed port.
                Err(error) => return error.kind() == ErrorKind::WouldBlock,
            };
            let at = Instant::now();
            for (meta, buffer) in meta[..count].iter().zip(&*buffers) {
                flow.count(meta.addr, meta.len, meta.stride);
                for packet in buffer[..meta.len].chunks(meta.stride.max(1)) {
                    if packet.len() <= MAX_PACKET_BYTES {
                        let arrival = Arrival { at, from: meta.addr, to: meta.dst_ip };
                        dealt[self.routing.shard_of(packet)].push(arrival, packet);
                    }
                }
            }
            false
        });
        self.socket.received.add(flow);
        is_drained
    }
}
