//! The connections that one thread drives, with a QUIC endpoint of their own. It has no socket or clock.

use std::{
    net::{IpAddr, SocketAddr},
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::{Duration, Instant},
};

use quinn_proto::{DatagramEvent, Endpoint, EndpointConfig, Incoming, ServerConfig};
use wakeline::PeerId;

use super::{
    framing::Framer,
    routing::Routing,
    session::{Context, Session},
};
use crate::native::{
    batch::Batch,
    peer::{admission::Admission, queue::Inbound, sender::Order},
    quic::{
        connection::{PacketSink, QuicConnection},
        scratch::Scratch,
    },
};

/// Connections that are closing hold no permit. Beyond so many, one says its farewell only once.
const MAX_CLOSING: usize = 256;
/// Timers that are due closer together than this share one pass over the connections.
const TIMER_GRAIN: Duration = Duration::from_millis(2);
/// Packets of inputs fit in this, and so need no buffer of their own.
const SMALL_PACKET_BYTES: usize = 256;
const FRAME_BYTES: usize = 2048;

#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub(super) at: Instant,
    pub(super) from: SocketAddr,
    /// A machine with several addresses must answer from the one that was asked.
    pub(super) to: Option<IpAddr>,
}

pub(super) type Packets = Batch<Arrival>;
/// Each is for the peer in a slot.
pub(crate) type Orders = Batch<(usize, PeerId, Order)>;

/// What all the shards of a port are made from.
pub(crate) struct Settings {
    pub(crate) quic: ServerConfig,
    pub(crate) framer: Framer,
    pub(crate) admission: Admission,
}

pub(super) struct Shard {
    context: Context,
    admission: Admission,
    /// By quinn's handles.
    sessions: Vec<Option<Box<Session>>>,
    /// When each is due. These are apart from the sessions so that a pass over them stays in the cache.
    timers: Vec<Option<Instant>>,
    /// No timer is earlier.
    next_timer: Option<Instant>,
    last_pass: Option<Instant>,
    closing: usize,
    is_stopping: bool,
    packets: Scratch,
}

impl Shard {
    pub(super) fn new(shard: usize, routing: &Routing, settings: &Settings) -> Self {
        let mut config = EndpointConfig::default();
        let routing = routing.clone();
        config.cid_generator(move || routing.ids_for(shard));
        let quic = Arc::new(settings.quic.clone());
        Self {
            context: Context {
                shard,
                endpoint: Endpoint::new(config.into(), Some(quic), false, None),
                framer: settings.framer.clone(),
                queue: settings.admission.queue.clone(),
                inbound: Inbound::default(),
                datagrams: Scratch::new(FRAME_BYTES),
            },
            admission: settings.admission.clone(),
            sessions: Vec::new(),
            timers: Vec::new(),
            next_timer: None,
            last_pass: None,
            closing: 0,
            is_stopping: false,
            packets: Scratch::new(SMALL_PACKET_BYTES),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.context.endpoint.open_connections() == 0
    }

    /// When [`run_timers`](Self::run_timers) next has work.
    pub(super) fn next_timer(&self) -> Option<Instant> {
        let next = self.next_timer?;
        Some(self.last_pass.map_or(next, |last| next.max(last + TIMER_GRAIN)))
    }

    pub(super) fn receive(
        &mut self,
        now: Instant,
        packets: &mut Packets,
        sink: &mut impl PacketSink,
    ) {
        packets.drain(|Arrival { at, from, to }, bytes| {
            let packet = self.packets.copy(&[], bytes);
            // The marks of ECN are not passed on: the core measures each link itself, and their counts lengthen every ack.
            match self.context.endpoint.handle(now, from, to, None, packet, sink.buffer().0) {
                Some(DatagramEvent::ConnectionEvent(handle, packet)) => {
                    self.drive(now, handle.0, sink, |session, context| {
                        session.receive(now, at, (packet, bytes.len()), context);
                    });
                }
                Some(DatagramEvent::NewConnection(incoming)) => self.admit(now, incoming, sink),
                Some(DatagramEvent::Response(transmit)) => sink.send(&transmit),
                None => {}
            }
        });
        self.report();
    }

    /// All of a tick's datagrams for one client go out together, in one packet if they fit.
    pub(super) fn obey(&mut self, now: Instant, orders: &mut Orders, sink: &mut impl PacketSink) {
        orders.sort_by_key(|&(slot, ..)| slot);
        let mut unflushed = None;
        orders.drain(|(slot, peer, order), bytes| {
            if let Some(last) = unflushed.replace(slot)
                && (last != slot || order != Order::Send)
            {
                self.drive(now, last, sink, |_, _| {});
            }
            self.change(now, slot, |session, context| {
                session.obey(now, peer, order, bytes, context)
            });
        });
        if let Some(last) = unflushed {
            self.drive(now, last, sink, |_, _| {});
        }
        self.report();
    }

    pub(super) fn run_timers(&mut self, now: Instant, sink: &mut impl PacketSink) {
        if self.next_timer().is_none_or(|next| next > now) {
            return;
        }
        for slot in 0..self.timers.len() {
            if self.timers[slot].is_some_and(|due| due <= now) {
                self.drive(now, slot, sink, |_, _| {});
            }
        }
        self.next_timer = self.timers.iter().flatten().min().copied();
        self.last_pass = Some(now);
        self.report();
    }

    /// Closes every connection, and takes no more.
    pub(super) fn stop(&mut self, now: Instant, sink: &mut impl PacketSink) {
        self.is_stopping = true;
        for slot in 0..self.sessions.len() {
            self.drive(now, slot, sink, |session, _| session.stop(now));
        }
    }

    fn admit(&mut self, now: Instant, incoming: Incoming, sink: &mut impl PacketSink) {
        let (endpoint, (buffer, _)) = (&mut self.context.endpoint, sink.buffer());
        let answer = if self.is_stopping {
            return endpoint.ignore(incoming);
        // When permits run short, a forged source address must not hold one.
        } else if self.admission.is_nearly_full() && !incoming.remote_address_validated() {
            endpoint.retry(incoming, buffer).map_err(|it| endpoint.ignore(it.into_incoming())).ok()
        } else if let Some(permit) = self.admission.try_admit() {
            match endpoint.accept(incoming, now, buffer, None) {
                Ok(accepted) => {
                    let slot = accepted.0.0;
                    let session =
                        Session::new(now, slot, QuicConnection::new(now, accepted), permit);
                    if slot >= self.sessions.len() {
                        self.sessions.resize_with(slot + 1, || None);
                        self.timers.resize(slot + 1, None);
                    }
                    self.sessions[slot] = Some(Box::new(session));
                    return self.drive(now, slot, sink, |_, _| {});
                }
                Err(error) => error.response,
            }
        } else {
            Some(endpoint.refuse(incoming, buffer))
        };
        if let Some(transmit) = answer {
            sink.send(&transmit);
        }
    }

    /// Changes a session, and flushes it if it is then due.
    fn drive(
        &mut self,
        now: Instant,
        slot: usize,
        sink: &mut impl PacketSink,
        change: impl FnOnce(&mut Session, &mut Context),
    ) {
        let is_crowded = self.closing > MAX_CLOSING;
        let due = self.change(now, slot, |session, context| {
            change(session, context);
            if is_crowded && session.is_closing() {
                session.expire(now);
            }
            if session.due() <= now {
                session.flush(now, context, sink);
            }
            session.due()
        });
        sink.buffer().0.clear();
        if let Some(due) = due {
            self.timers[slot] = Some(due);
            self.next_timer = Some(self.next_timer.map_or(due, |next| next.min(due)));
        }
    }

    /// Gives nothing if the session is gone, or then goes.
    fn change<R>(
        &mut self,
        now: Instant,
        slot: usize,
        change: impl FnOnce(&mut Session, &mut Context) -> R,
    ) -> Option<R> {
        let session = self.sessions[slot].as_deref_mut()?;
        self.closing -= usize::from(session.is_closing());
        // If one client's packets find a panic, the thread's other clients play on.
        match catch_unwind(AssertUnwindSafe(|| change(session, &mut self.context))) {
            Ok(result) if !session.is_over() => {
                self.closing += usize::from(session.is_closing());
                Some(result)
            }
            _ => {
                self.timers[slot] = None;
                self.sessions[slot].take()?.remove(now, &mut self.context);
                None
            }
        }
    }

    fn report(&mut self) {
        let Context { queue, inbound, .. } = &mut self.context;
        if !inbound.is_empty() {
            queue.append(inbound);
        }
    }
}
