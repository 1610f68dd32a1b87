//! Decides when one QUIC connection sends. It has no socket or clock.
//!
//! Left to itself, QUIC would answer nearly every packet of a game with one that holds only an acknowledgement, and set
//! a timer for each. The core has acknowledgements of its own, so here QUIC's wait for the next datagram, and the
//! timers are looked at only then.

use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::{
    Connection, ConnectionEvent, ConnectionHandle, Endpoint, EndpointEvent, Transmit,
};

use super::ack_delay::ACK_HOLD;

/// So much is answered at once. Bulk data then keeps its window open, and a path's challenge, which is padded to this
/// size, gets its response.
const ANSWERED_BYTES: usize = 1200;
/// How long nothing is held back after a step of opening or closing.
const HURRY: Duration = Duration::from_secs(1);
const LEAST_LINGER: Duration = Duration::from_millis(100);
const MOST_LINGER: Duration = Duration::from_secs(2);

/// Where packets go.
pub(crate) trait PacketSink {
    /// A buffer to build the next packets in, and how many of them one call of `send` can take.
    fn buffer(&mut self) -> (&mut Vec<u8>, usize);

    /// Sends what is in the buffer, and empties it.
    fn send(&mut self, transmit: &Transmit);
}

pub(crate) struct QuicConnection {
    pub(crate) inner: Connection,
    handle: ConnectionHandle,
    unanswered_bytes: usize,
    hurried_until: Instant,
    due: Instant,
    /// The room in its queue of datagrams when that is empty, and as of the last flush.
    full_room: usize,
    room: usize,
}

impl QuicConnection {
    pub(crate) fn new(now: Instant, (handle, mut inner): (ConnectionHandle, Connection)) -> Self {
        let room = inner.datagrams().send_buffer_space();
        let hurried_until = now + HURRY;
        Self { inner, handle, unanswered_bytes: 0, hurried_until, due: now, full_room: room, room }
    }

    /// When it next needs a [`flush`](Self::flush), if no datagram is sent before.
    pub(crate) fn due(&self) -> Instant {
        self.due
    }

    pub(crate) fn room(&self) -> usize {
        self.room
    }

    /// Whether datagrams are waiting for the congestion window, or for a new path to be checked.
    pub(crate) fn is_blocked(&self) -> bool {
        self.room < self.full_room
    }

    /// How long to stay after closing, in case the other end has missed it.
    pub(crate) fn linger(&self) -> Duration {
        (3 * self.inner.rtt()).clamp(LEAST_LINGER, MOST_LINGER)
    }

    pub(crate) fn hurry(&mut self, now: Instant) {
        self.hurried_until = now + HURRY;
        self.due = now;
    }

    pub(crate) fn receive(&mut self, now: Instant, packet: ConnectionEvent, len: usize) {
        if self.inner.is_drained() {
            return;
        }
        let was_handshaking = self.inner.is_handshaking();
        self.inner.handle_event(packet);
        self.unanswered_bytes += len;
        if was_handshaking {
            self.hurry(now);
        } else if self.unanswered_bytes >= ANSWERED_BYTES || self.is_prompt(now) {
            self.due = now;
        }
    }

    /// Queues a datagram for the next flush. In a full queue it takes the place of the oldest.
    pub(crate) fn queue(&mut self, now: Instant, datagram: Bytes) {
        _ = self.inner.datagrams().send(datagram, true);
        self.due = now;
    }

    pub(crate) fn close(&mut self, now: Instant, code: u32, reason: &[u8]) {
        self.inner.close(now, code.into(), Bytes::copy_from_slice(reason));
        self.due = now;
    }

    /// Runs its timers, and sends all that it can.
    pub(crate) fn flush(
        &mut self,
        now: Instant,
        endpoint: &mut Endpoint,
        sink: &mut impl PacketSink,
    ) {
        self.inner.handle_timeout(now);
        while let Some(event) = self.inner.poll_endpoint_events() {
            // Its handle is given up only by `forget`, so that no new connection gets it too soon.
            if !event.is_drained()
                && let Some(answer) = endpoint.handle_event(self.handle, event)
            {
                self.inner.handle_event(answer);
            }
        }
        loop {
            let (buffer, packets) = sink.buffer();
            let Some(transmit) = self.inner.poll_transmit(now, packets, buffer) else { break };
            sink.send(&transmit);
            // A second look would cost nearly as much as the first, and in steady play it finds nothing.
            if !self.is_prompt(now) && self.inner.datagrams().send_buffer_space() == self.full_room
            {
                break;
            }
        }
        self.unanswered_bytes = 0;
        self.room = self.inner.datagrams().send_buffer_space();
        self.due = now + ACK_HOLD;
        if self.is_prompt(now)
            && let Some(timeout) = self.inner.poll_timeout()
        {
            self.due = self.due.min(timeout);
        }
    }

    pub(crate) fn forget(&self, endpoint: &mut Endpoint) {
        endpoint.handle_event(self.handle, EndpointEvent::drained());
    }

    fn is_prompt(&self, now: Instant) -> bool {
        now < self.hurried_until || self.is_blocked() || self.inner.is_closed()
    }
}
