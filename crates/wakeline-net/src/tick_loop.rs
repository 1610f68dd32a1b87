//! Runs a server in real time, on a thread of its own.

use std::{
    collections::{HashMap, VecDeque},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use bytes::Bytes;
use tokio::sync::mpsc::{self, Receiver, Sender};
use wakeline::{Carrier, Disconnect, Input, PeerId, Server, ServerEvent};

use crate::{
    HostStats,
    game::Delivery,
    quic::{CRASHED, DATAGRAM_BYTES},
};

/// How many datagrams can wait for the next tick.
const MAX_ARRIVALS: usize = 32 * 1024;
const MAX_EVENTS: usize = 4096;
/// A connection that has not joined by then is closed.
const JOIN_TIMEOUT: Duration = Duration::from_secs(15);
/// The loop makes up for this much lost time. After a longer stall the world just goes on from where it was.
const MAX_CATCH_UP: Duration = Duration::from_millis(250);
const WARNING_INTERVAL: Duration = Duration::from_secs(10);

pub(crate) enum Arrival {
    Opened(PeerId, Outlet),
    Datagram(PeerId, Instant, Bytes),
    Closed { peer: PeerId, is_for_good: bool },
}

/// The way to one client.
pub(crate) enum Outlet {
    Quic(quinn::Connection),
    Memory(Sender<Delivery>),
}

/// The way into the loop, for every transport.
#[derive(Clone)]
pub(crate) struct Door {
    pub(crate) arrivals: Sender<Arrival>,
    last_peer: Arc<AtomicU64>,
}

impl Door {
    pub(crate) fn new() -> (Self, Receiver<Arrival>) {
        let (arrivals, receiver) = mpsc::channel(MAX_ARRIVALS);
        (Self { arrivals, last_peer: Arc::default() }, receiver)
    }

    pub(crate) fn new_peer(&self) -> PeerId {
        PeerId(self.last_peer.fetch_add(1, Ordering::Relaxed))
    }
}

pub(crate) struct Shared<I> {
    pub(crate) server: Mutex<Server<I>>,
    pub(crate) events: Mutex<VecDeque<ServerEvent>>,
    pub(crate) stats: Mutex<HostStats>,
    pub(crate) should_stop: AtomicBool,
    /// Whether another thread has asked for the server.
    pub(crate) is_wanted: AtomicBool,
}

impl<I> Shared<I> {
    pub(crate) fn events(&self) -> MutexGuard<'_, VecDeque<ServerEvent>> {
        self.events.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn stats(&self) -> MutexGuard<'_, HostStats> {
        self.stats.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn server(&self) -> MutexGuard<'_, Server<I>> {
        self.server.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
struct Peers {
    outlets: HashMap<PeerId, Outlet>,
    /// When each of those that have not joined yet connected.
    waiting: HashMap<PeerId, Instant>,
}

impl Carrier for Peers {
    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        // A datagram may be lost, and a broken connection is reported by its reader.
        match (self.outlets.get(&peer), Bytes::copy_from_slice(datagram)) {
            (Some(Outlet::Quic(connection)), datagram) => _ = connection.send_datagram(datagram),
            (Some(Outlet::Memory(client)), datagram) => {
                _ = client.try_send(Delivery::Datagram(Instant::now(), datagram))
            }
            (None, _) => {}
        }
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        self.waiting.remove(&peer);
        match self.outlets.remove(&peer) {
            Some(Outlet::Quic(connection)) => connection.close(0_u32.into(), farewell),
            Some(Outlet::Memory(client)) => {
                _ = client.try_send(Delivery::Farewell(Bytes::copy_from_slice(farewell)))
            }
            None => {}
        }
    }

    fn room(&self, peer: PeerId) -> usize {
        match self.outlets.get(&peer) {
            Some(Outlet::Quic(connection)) => connection.datagram_send_buffer_space(),
            _ => usize::MAX,
        }
    }

    fn is_local(&self, peer: PeerId) -> bool {
        matches!(self.outlets.get(&peer), Some(Outlet::Memory(_)))
    }

    fn max_datagram(&self) -> usize {
        DATAGRAM_BYTES
    }
}

/// If the rules panic, the players hear of it now and not at their time-out.
impl Drop for Peers {
    fn drop(&mut self) {
        for outlet in self.outlets.values().filter(|_| thread::panicking()) {
            if let Outlet::Quic(connection) = outlet {
                connection.close(CRASHED, &[]);
            }
        }
    }
}

impl Peers {
    fn take_arrivals<I: Input>(
        &mut self,
        arrivals: &mut Receiver<Arrival>,
        server: &mut Server<I>,
        start: Instant,
    ) {
        for arrival in (0..MAX_ARRIVALS).map_while(|_| arrivals.try_recv().ok()) {
            match arrival {
                Arrival::Opened(peer, outlet) => {
                    self.outlets.insert(peer, outlet);
                    if self.is_local(peer) {
                        server.trust(peer);
                    } else {
                        self.waiting.insert(peer, Instant::now());
                    }
                }
                Arrival::Datagram(peer, at, datagram) if self.outlets.contains_key(&peer) => {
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

    fn take_events<I: Input>(&mut self, server: &mut Server<I>, kept: &mut VecDeque<ServerEvent>) {
        while let Some(event) = server.poll_event() {
            match &event {
                ServerEvent::Joined { player, name, .. } => {
                    tracing::info!("player {player} ({name:?}) joined")
                }
                ServerEvent::Rejoined { player, name, .. } => {
                    tracing::info!("player {player} ({name:?}) logged in again")
                }
                ServerEvent::Away { player } => tracing::info!("player {player} has fallen silent"),
                ServerEvent::Back { player } => tracing::info!("player {player} is back"),
                ServerEvent::Left { player, name, reason, .. } => {
                    tracing::info!("player {player} ({name:?}) is gone: {reason}")
                }
                ServerEvent::Refused { reason, .. } => tracing::info!("refused a client: {reason}"),
                ServerEvent::Desynced { player } => {
                    tracing::warn!("player {player} desynced, and gets a fresh baseline")
                }
                ServerEvent::Overloaded { speed_percent } => tracing::warn!(
                    "the server is overloaded, and slows the game to {speed_percent}%"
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

pub(crate) fn run<I: Input>(shared: &Shared<I>, mut arrivals: Receiver<Arrival>) {
    let (start, tick_duration) = (Instant::now(), shared.server().tick_duration());
    let (mut peers, mut due, mut last_warning) = (Peers::default(), start, None::<Instant>);
    while !shared.should_stop.load(Ordering::Relaxed) {
        due += tick_duration;
        thread::sleep(due.saturating_duration_since(Instant::now()));
        let next_due = due + tick_duration;
        if due.elapsed() > MAX_CATCH_UP {
            if last_warning.is_none_or(|warned| warned.elapsed() > WARNING_INTERVAL) {
                last_warning = Some(Instant::now());
                tracing::warn!(
                    "the server fell {} ms behind, and skips that time",
                    due.elapsed().as_millis()
                );
            }
            due = Instant::now();
        }
        let (began, mut server) = (Instant::now(), shared.server());
        peers.take_arrivals(&mut arrivals, &mut server, start);
        server.tick(start.elapsed(), &mut peers);
        peers.take_events(&mut server, &mut shared.events());
        drop(server);
        shared.stats().count_tick(began.elapsed(), Instant::now() > next_due);
        // The lock is not fair, so a loop that never sleeps would keep it from the host's other threads.
        if Instant::now() > next_due && shared.is_wanted.swap(false, Ordering::Relaxed) {
            thread::sleep(Duration::from_micros(200));
        }
    }
    shared.server().shut_down(&mut peers);
}
