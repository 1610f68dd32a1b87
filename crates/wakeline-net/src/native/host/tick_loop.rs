//! Ticks a server at its rate, and shares it between ticks with the program that hosts it.

use std::{
    collections::VecDeque,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use wakeline::{Input, Server, ServerEvent};

use super::{events, overload::Overload, peers::Peers, stats::HostStats};
use crate::{
    native::{peer::queue::PeerEvents, throttle::Throttle},
    offline::MAX_CATCH_UP,
};

/// What the loop's thread and the `Host` both use.
pub(super) struct Shared<I> {
    server: Mutex<Server<I>>,
    events: Mutex<VecDeque<ServerEvent>>,
    stats: Mutex<HostStats>,
    should_stop: AtomicBool,
    pub(super) has_panicked: AtomicBool,
    /// Whether another thread has asked for the server.
    is_wanted: AtomicBool,
}

impl<I> Shared<I> {
    pub(super) fn new(server: Server<I>) -> Self {
        Self {
            server: server.into(),
            events: Mutex::default(),
            stats: Mutex::default(),
            should_stop: false.into(),
            has_panicked: false.into(),
            is_wanted: false.into(),
        }
    }

    /// Makes the loop shut the server down after its current tick.
    pub(super) fn stop(&self) {
        self.should_stop.store(true, Ordering::Relaxed);
    }

    /// Locks the server for a thread other than the loop's. The loop makes way even when it is behind.
    pub(super) fn borrow_server(&self) -> MutexGuard<'_, Server<I>> {
        self.is_wanted.store(true, Ordering::Relaxed);
        self.server()
    }

    pub(super) fn events(&self) -> MutexGuard<'_, VecDeque<ServerEvent>> {
        self.events.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn stats(&self) -> MutexGuard<'_, HostStats> {
        self.stats.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn server(&self) -> MutexGuard<'_, Server<I>> {
        self.server.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Notes a panic before the server's lock is released, so that whoever takes it next knows.
struct PanicNote<'a>(&'a AtomicBool);

impl Drop for PanicNote<'_> {
    fn drop(&mut self) {
        self.0.fetch_or(thread::panicking(), Ordering::Relaxed);
    }
}

pub(super) fn run<I: Input>(shared: &Shared<I>, mut peer_events: PeerEvents, mut peers: Peers) {
    let start = Instant::now();
    let tick_duration = shared.server().tick_duration();
    let mut due = start;
    let warnings = Throttle::default();
    let mut overload = Overload::default();
    while !shared.should_stop.load(Ordering::Relaxed) {
        due += tick_duration;
        thread::sleep(due.saturating_duration_since(Instant::now()));
        let next_due = due + tick_duration;
        if due.elapsed() > MAX_CATCH_UP {
            if warnings.is_due() {
                tracing::warn!(
                    "the server fell {} ms behind, and skips that time",
                    due.elapsed().as_millis()
                );
            }
            due = Instant::now();
        }
        let began = Instant::now();
        let mut server = shared.server();
        let _note = PanicNote(&shared.has_panicked);
        peers.receive(&mut peer_events, &mut server, start);
        server.tick(start.elapsed(), &mut peers);
        events::collect(&mut server, &mut shared.events());
        peers.close_idle(&mut server);
        overload.watch(began, &mut server);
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
    peers.end_tick();
}
