//! The connections of a running server: its carrier, and its log of who comes and goes.

use std::{
    cell::Cell,
    collections::{HashMap, VecDeque},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use bytes::Bytes;
use tokio::sync::mpsc::Receiver;
use wakeline::{Carrier, Disconnect, Input, PeerId, Server, ServerEvent};

use super::{
    outlet::{Courier, Outlet},
    quic::{DATAGRAM_BYTES, SEND_QUEUE_BYTES},
    tick_loop::{Arrival, MAX_ARRIVALS},
};

const MAX_EVENTS: usize = 4096;
const AMPLE_ROOM_BYTES: usize = SEND_QUEUE_BYTES * 3 / 4;
/// A connection that has not joined by then is closed.
const JOIN_TIMEOUT: Duration = Duration::from_secs(15);

struct Peer {
    outlet: Arc<dyn Outlet>,
    /// The last tick in which it was sent anything, and how many bytes.
    batched: (u64, usize),
    /// The least that it can queue: what it last said, less all that was sent since. Asking takes its lock.
    room: Cell<usize>,
}

pub(crate) struct Peers {
    all: HashMap<PeerId, Peer>,
    /// When each of those that have not joined yet connected.
    waiting: HashMap<PeerId, Instant>,
    courier: Courier,
    ticks: u64,
}

impl Peer {
    fn batched_in(&self, tick: u64) -> usize {
        if self.batched.0 == tick { self.batched.1 } else { 0 }
    }
}

impl Carrier for Peers {
    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        match self.all.get_mut(&peer) {
            Some(peer) if peer.outlet.is_local() => {
                peer.outlet.send(Bytes::copy_from_slice(datagram))
            }
            Some(peer) => {
                peer.batched = (self.ticks, peer.batched_in(self.ticks) + datagram.len());
                peer.room.update(|room| room.saturating_sub(datagram.len()));
                self.courier.add(peer.outlet.clone(), datagram);
            }
            None => {}
        }
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        self.waiting.remove(&peer);
        self.all.remove(&peer).inspect(|peer| peer.outlet.close(farewell));
    }

    fn room(&self, peer: PeerId) -> usize {
        self.all.get(&peer).map_or(usize::MAX, |peer| {
            if peer.room.get() < AMPLE_ROOM_BYTES {
                peer.room.set(peer.outlet.room().saturating_sub(peer.batched_in(self.ticks)));
            }
            peer.room.get()
        })
    }

    fn is_local(&self, peer: PeerId) -> bool {
        self.all.get(&peer).is_some_and(|peer| peer.outlet.is_local())
    }

    fn max_datagram(&self) -> usize {
        DATAGRAM_BYTES
    }
}

/// If the rules panic, the players hear of it now and not at their time-out.
impl Drop for Peers {
    fn drop(&mut self) {
        self.all.values().filter(|_| thread::panicking()).for_each(|peer| peer.outlet.abort());
    }
}

impl Peers {
    pub(crate) fn new(courier: Courier) -> Self {
        Self { all: HashMap::new(), waiting: HashMap::new(), courier, ticks: 0 }
    }

    pub(crate) fn end_tick(&mut self) {
        self.ticks += 1;
        self.courier.dispatch();
    }

    pub(crate) fn take_arrivals<I: Input>(
        &mut self,
        arrivals: &mut Receiver<Arrival>,
        server: &mut Server<I>,
        start: Instant,
    ) {
        for arrival in (0..MAX_ARRIVALS).map_while(|_| arrivals.try_recv().ok()) {
            match arrival {
                Arrival::Opened(peer, outlet) => {
                    self.all.insert(peer, Peer { outlet, batched: (0, 0), room: Cell::new(0) });
                    if self.is_local(peer) {
                        server.trust(peer);
                    } else {
                        self.waiting.insert(peer, Instant::now());
                    }
                }
                Arrival::Datagram(peer, at, datagram) if self.all.contains_key(&peer) => {
                    server.receive(at - start, peer, &datagram);
                }
                Arrival::Datagram(..) => {}
                Arrival::Closed { peer, is_for_good } => {
                    self.close(peer, &[]);
                    if is_for_good {
                        server.disconnect(peer, Disconnect::Left);
                    }
                }
            }
        }
    }

    pub(crate) fn take_events<I: Input>(
        &mut self,
        server: &mut Server<I>,
        kept: &mut VecDeque<ServerEvent>,
    ) {
        while let Some(event) = server.poll_event() {
            match &event {
                ServerEvent::Joined { player, name, .. } => {
                    tracing::info!("player {player} ({name:?}) joined")
                }
                ServerEvent::Rejoined { player, name, .. } => {
                    tracing::info!("player {player} ({name:?}) logged in again")
                }
                ServerEvent::Away { player, .. } => {
                    tracing::info!("player {player} has fallen silent")
                }
                ServerEvent::Back { player, .. } => tracing::info!("player {player} is back"),
                ServerEvent::Left { player, name, reason, .. } => {
                    tracing::info!("player {player} ({name:?}) is gone: {reason}")
                }
                ServerEvent::Refused { reason, .. } => tracing::info!("refused a client: {reason}"),
                ServerEvent::Desynced { player, .. } => {
                    tracing::warn!("player {player} desynced, and gets a fresh baseline")
                }
                ServerEvent::Overloaded { speed_percent, .. } => tracing::warn!(
                    "the server is overloaded, and slows the game to {speed_percent}%"
                ),
                ServerEvent::Overreached { component, .. } => tracing::warn!(
                    "the step of `{component}` reads ground beyond its reach, so its actors are sent whole; raise `reach` in `Rules::ground`"
                ),
                ServerEvent::Recovered => tracing::info!("the server runs at full speed again"),
                _ => {}
            }
            kept.push_back(event);
        }
        kept.drain(..kept.len().saturating_sub(MAX_EVENTS));
        self.waiting.retain(|&peer, _| server.player_at(peer).is_none());
        let overdue = self.waiting.iter().filter(|(_, since)| since.elapsed() > JOIN_TIMEOUT);
        for peer in overdue.map(|(&peer, _)| peer).collect::<Vec<_>>() {
            self.close(peer, &[]);
        }
    }
}
