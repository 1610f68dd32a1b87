//! Runs a server in real time, on a thread of its own.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use bytes::Bytes;
use tokio::sync::mpsc::{self, Receiver, Sender};
use wakeline::{Input, PeerId, Server, ServerEvent};

use super::{outlet::Outlet, peers::Peers};
use crate::{HostStats, offline::MAX_CATCH_UP};

/// How many datagrams can wait for the next tick.
pub(crate) const MAX_ARRIVALS: usize = 32 * 1024;
const WARNING_INTERVAL: Duration = Duration::from_secs(10);

pub(crate) enum Arrival {
    Opened(PeerId, Arc<dyn Outlet>),
    Datagram(PeerId, Instant, Bytes),
    Closed { peer: PeerId, is_for_good: bool },
}

/// The way into the loop, for every transport.
#[derive(Clone)]
pub(crate) struct Door {
    pub(crate) arrivals: Sender<Arrival>,
    pub(crate) lost_packets: Arc<AtomicU64>,
    last_peer: Arc<AtomicU64>,
}

impl Door {
    pub(crate) fn new() -> (Self, Receiver<Arrival>) {
        let (arrivals, receiver) = mpsc::channel(MAX_ARRIVALS);
        (Self { arrivals, lost_packets: Arc::default(), last_peer: Arc::default() }, receiver)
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

pub(crate) fn run<I: Input>(shared: &Shared<I>, mut arrivals: Receiver<Arrival>, mut peers: Peers) {
    let (start, tick_duration) = (Instant::now(), shared.server().tick_duration());
    let (mut due, mut last_warning) = (start, None::<Instant>);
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
        shared.stats().server = server.stats();
        drop(server);
        shared.stats().count_tick(began.elapsed(), Instant::now() > next_due);
        peers.end_tick();
        // The lock is not fair, so a loop that never sleeps would keep it from the host's other threads.
        if Instant::now() > next_due && shared.is_wanted.swap(false, Ordering::Relaxed) {
            thread::sleep(Duration::from_micros(200));
        }
    }
    shared.server().shut_down(&mut peers);
}
