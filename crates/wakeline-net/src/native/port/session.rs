//! The life of one client's QUIC connection on a host: opening, playing and closing.

use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use quinn_proto::{ConnectionEvent, Endpoint, Event};
use wakeline::PeerId;

use super::framing::{Ending, Framer, Framing, Plain, Status};
use crate::{
    connection::CRASHED,
    native::{
        peer::{
            queue::{Inbound, PeerQueue, Permit},
            receiver::PeerReceiver,
            sender::{Order, Route},
        },
        quic::{
            config::HANDSHAKE_TIMEOUT,
            connection::{PacketSink, QuicConnection},
            scratch::Scratch,
        },
    },
};

/// A page that reconnects closes its old connection too. This is time for it to take its seat over the new one.
const HANDOVER: Duration = Duration::from_secs(5);
const LOSS_COUNT_INTERVAL: Duration = Duration::from_secs(1);

/// What the sessions of a shard share.
pub(super) struct Context {
    pub(super) shard: usize,
    pub(super) endpoint: Endpoint,
    pub(super) framer: Framer,
    pub(super) queue: PeerQueue,
    /// What the tick loop has yet to be told.
    pub(super) inbound: Inbound,
    pub(super) datagrams: Scratch,
}

enum Stage {
    Opening(Permit),
    Open(PeerReceiver),
    /// The tick loop is told at the deadline that the player has left.
    Vanished(PeerReceiver),
    /// It stays only to repeat its farewell.
    Closing,
    Over,
}

pub(super) struct Session {
    quic: QuicConnection,
    slot: usize,
    framing: Box<dyn Framing>,
    stage: Stage,
    /// When the stage ends, unless it is `Open`.
    deadline: Instant,
    /// For the tick loop to read.
    room: Arc<AtomicUsize>,
    /// When its lost packets were last counted, and how many there were.
    losses: (Instant, u64),
}

impl Session {
    pub(super) fn new(now: Instant, slot: usize, quic: QuicConnection, permit: Permit) -> Self {
        Self {
            room: Arc::new(quic.room().into()),
            quic,
            slot,
            framing: Box::new(Plain),
            stage: Stage::Opening(permit),
            deadline: now + HANDSHAKE_TIMEOUT,
            losses: (now, 0),
        }
    }

    pub(super) fn is_closing(&self) -> bool {
        matches!(self.stage, Stage::Closing)
    }

    pub(super) fn is_over(&self) -> bool {
        matches!(self.stage, Stage::Over)
    }

    /// When it next needs a [`flush`](Self::flush).
    pub(super) fn due(&self) -> Instant {
        match self.stage {
            Stage::Open(_) => self.quic.due(),
            _ => self.quic.due().min(self.deadline),
        }
    }

    /// The packet has waited for its thread since `arrived`.
    pub(super) fn receive(
        &mut self,
        now: Instant,
        arrived: Instant,
        (packet, len): (ConnectionEvent, usize),
        context: &mut Context,
    ) {
        self.quic.receive(now, packet, len);
        self.pass_datagrams_on(arrived, context);
        self.handle_events(now, context);
    }

    /// An order for a peer that had this slot earlier is ignored.
    pub(super) fn obey(
        &mut self,
        now: Instant,
        peer: PeerId,
        order: Order,
        bytes: &[u8],
        context: &mut Context,
    ) {
        if !matches!(&self.stage, Stage::Open(it) | Stage::Vanished(it) if it.peer() == peer) {
            return;
        }
        match order {
            Order::Send if self.quic.is_blocked() => {
                self.quic.queue(now, [self.framing.prefix(), bytes].concat().into());
            }
            Order::Send => {
                self.quic.queue(now, context.datagrams.copy(self.framing.prefix(), bytes).freeze());
            }
            Order::Close | Order::Evict => self.say_farewell(now, 0, bytes),
            Order::Abort => self.say_farewell(now, CRASHED, &[]),
        }
    }

    /// Closes it because the host stops.
    pub(super) fn stop(&mut self, now: Instant) {
        if !matches!(self.stage, Stage::Closing | Stage::Over) {
            self.say_farewell(now, 0, &[]);
        }
    }

    /// Ends the stage at the next flush.
    pub(super) fn expire(&mut self, now: Instant) {
        self.deadline = now;
    }

    pub(super) fn flush(
        &mut self,
        now: Instant,
        context: &mut Context,
        sink: &mut impl PacketSink,
    ) {
        let room = self.quic.room();
        self.quic.flush(now, &mut context.endpoint, sink);
        if self.quic.room() != room {
            self.room.store(self.quic.room(), Ordering::Relaxed);
        }
        if self.quic.inner.is_closed() {
            self.handle_events(now, context);
        }
        if now - self.losses.0 >= LOSS_COUNT_INTERVAL {
            let lost = self.quic.inner.stats().path.lost_packets;
            context.queue.add_lost_packets(lost.saturating_sub(self.losses.1));
            self.losses = (now, lost);
        }
        if !matches!(self.stage, Stage::Open(_)) && now >= self.deadline {
            if let Stage::Vanished(receiver) = mem::replace(&mut self.stage, Stage::Over) {
                receiver.close(now, Some(&[]), &mut context.inbound);
            }
            self.quic.close(now, self.framing.closing_code(), &[]);
            self.quic.flush(now, &mut context.endpoint, sink);
        }
    }

    /// Frees its slot. A client that was still playing may come back on a new connection.
    pub(super) fn remove(self, now: Instant, context: &mut Context) {
        self.quic.forget(&mut context.endpoint);
        if let Stage::Open(receiver) | Stage::Vanished(receiver) = self.stage {
            receiver.close(now, None, &mut context.inbound);
        }
    }

    fn pass_datagrams_on(&mut self, arrived: Instant, context: &mut Context) {
        let Stage::Open(receiver) = &mut self.stage else { return };
        while let Some(datagram) = self.quic.inner.datagrams().recv() {
            if let Some(datagram) = datagram.strip_prefix(self.framing.prefix()) {
                receiver.receive(arrived, datagram, &mut context.inbound);
            }
        }
    }

    fn handle_events(&mut self, now: Instant, context: &mut Context) {
        while let Some(event) = self.quic.inner.poll() {
            let status = match event {
                Event::ConnectionLost { reason } => Status::Ended(self.framing.ending(&reason)),
                _ if !matches!(self.stage, Stage::Opening(_) | Stage::Open(_)) => continue,
                Event::Connected => {
                    self.framing = (context.framer)(&self.quic.inner);
                    self.deadline = now + HANDSHAKE_TIMEOUT;
                    self.framing.poll(&mut self.quic.inner)
                }
                Event::Stream(_) => self.framing.poll(&mut self.quic.inner),
                _ => continue,
            };
            self.quic.hurry(now);
            match status {
                Status::Opening => {}
                Status::Open => self.open(now, context),
                Status::Ended(ending) => self.end(now, ending, context),
            }
        }
    }

    fn open(&mut self, now: Instant, context: &mut Context) {
        self.stage = match mem::replace(&mut self.stage, Stage::Over) {
            Stage::Opening(permit) => {
                let (peer, room) = (context.queue.new_peer(), self.room.clone());
                let route = Route::Quic { shard: context.shard, slot: self.slot, room };
                let from = (peer, self.quic.inner.remote_address());
                Stage::Open(PeerReceiver::open(from, route, permit, now, &mut context.inbound))
            }
            stage => stage,
        };
        self.pass_datagrams_on(now, context);
    }

    fn end(&mut self, now: Instant, ending: Ending, context: &mut Context) {
        self.deadline = now;
        self.stage = match (mem::replace(&mut self.stage, Stage::Closing), ending) {
            (Stage::Open(receiver), Ending::Vanished) => {
                self.deadline = now + HANDOVER;
                Stage::Vanished(receiver)
            }
            (Stage::Open(receiver), Ending::Left(goodbye)) => {
                receiver.close(now, Some(&goodbye), &mut context.inbound);
                Stage::Closing
            }
            (Stage::Open(receiver) | Stage::Vanished(receiver), _) => {
                receiver.close(now, None, &mut context.inbound);
                Stage::Closing
            }
            (Stage::Over, _) => Stage::Over,
            (Stage::Opening(_) | Stage::Closing, _) => Stage::Closing,
        };
    }

    fn say_farewell(&mut self, now: Instant, code: u32, farewell: &[u8]) {
        self.framing.say_farewell(now, &mut self.quic, code, farewell);
        self.quic.hurry(now);
        self.stage = Stage::Closing;
        self.deadline = now + self.quic.linger();
    }
}
