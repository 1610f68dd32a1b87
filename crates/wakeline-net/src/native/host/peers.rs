//! Keeps a host's open connections, and joins them to its server, which knows each only by a [`PeerId`].

use std::{
    collections::BTreeMap,
    sync::atomic::Ordering,
    thread,
    time::{Duration, Instant},
};

use rustc_hash::FxHashMap;
use wakeline::{Carrier, Disconnect, Input, PeerId, Server};

use super::batcher::Batcher;
use crate::native::{
    peer::{
        admission::comfortable_connections,
        queue::{PeerEvent, PeerEvents},
        sender::{Order, Route},
    },
    quic::config::DATAGRAM_BYTES,
    throttle::Throttle,
};

/// A connection that has not joined by then is closed.
const JOIN_TIMEOUT: Duration = Duration::from_secs(15);

struct Peer {
    route: Route,
    /// The last tick in which this peer was sent anything, and how many bytes.
    batched: (u64, usize),
}

pub(super) struct Peers {
    all: FxHashMap<PeerId, Peer>,
    /// When each peer connected, until it has joined. Ids rise, so the oldest comes first.
    waiting: BTreeMap<u64, Instant>,
    comfortable_count: usize,
    evictions: Throttle,
    batcher: Batcher,
    ticks: u64,
}

impl Peer {
    fn batched_in(&self, tick: u64) -> usize {
        if self.batched.0 == tick { self.batched.1 } else { 0 }
    }
}

impl Carrier for Peers {
    fn send(&mut self, id: PeerId, datagram: &[u8]) {
        if let Some(peer) = self.all.get_mut(&id) {
            peer.batched = (self.ticks, peer.batched_in(self.ticks) + datagram.len());
            self.batcher.add(id, &peer.route, Order::Send, datagram);
        }
    }

    fn close(&mut self, id: PeerId, farewell: &[u8]) {
        self.waiting.remove(&id.0);
        if let Some(peer) = self.all.remove(&id) {
            self.batcher.add(id, &peer.route, Order::Close, farewell);
        }
    }

    fn room(&self, peer: PeerId) -> usize {
        let Some(peer) = self.all.get(&peer) else { return usize::MAX };
        let room = match &peer.route {
            Route::Quic { room, .. } => room.load(Ordering::Relaxed),
            Route::Direct(sender) => sender.room(),
        };
        room.saturating_sub(peer.batched_in(self.ticks))
    }

    fn is_local(&self, peer: PeerId) -> bool {
        self.all
            .get(&peer)
            .is_some_and(|peer| matches!(&peer.route, Route::Direct(it) if it.is_local()))
    }

    fn max_datagram(&self) -> usize {
        DATAGRAM_BYTES
    }
}

/// If the rules panic, the players hear of it now and not at their time-out.
impl Drop for Peers {
    fn drop(&mut self) {
        if thread::panicking() {
            for (&id, peer) in &self.all {
                self.batcher.add(id, &peer.route, Order::Abort, &[]);
            }
            self.batcher.flush();
        }
    }
}

impl Peers {
    pub(super) fn new(batcher: Batcher, max_players: usize) -> Self {
        Self {
            all: FxHashMap::default(),
            waiting: BTreeMap::new(),
            comfortable_count: comfortable_connections(max_players),
            evictions: Throttle::default(),
            batcher,
            ticks: 0,
        }
    }

    pub(super) fn end_tick(&mut self) {
        self.ticks += 1;
        assert!(self.batcher.flush(), "a thread of the transport has failed");
    }

    pub(super) fn receive<I: Input>(
        &mut self,
        events: &mut PeerEvents,
        server: &mut Server<I>,
        start: Instant,
    ) {
        events.drain(|event, bytes| match event {
            PeerEvent::Opened(peer, route, address) => {
                if let Some(address) = address {
                    server.set_address(peer, *address);
                }
                let earlier = self.all.insert(peer, Peer { route, batched: (0, 0) });
                assert!(earlier.is_none(), "each connection has an id of its own");
                if self.is_local(peer) {
                    server.trust(peer);
                } else {
                    self.waiting.insert(peer.0, Instant::now());
                }
            }
            PeerEvent::Datagram(peer, at) if self.all.contains_key(&peer) => {
                server.receive(at - start, peer, bytes);
            }
            PeerEvent::Datagram(..) => {}
            PeerEvent::Closed { peer, at, has_left, .. } => {
                if !bytes.is_empty() && self.all.contains_key(&peer) {
                    server.receive(at - start, peer, bytes);
                }
                self.close(peer, &[]);
                // An applicant cannot resume, so the game must not admit this one any more.
                if has_left || server.player_at(peer).is_none() {
                    server.disconnect(peer, Disconnect::Left);
                }
            }
        });
    }

    /// Closes the connections that have taken too long to join, or whose places newcomers need.
    pub(super) fn close_idle<I: Input>(&mut self, server: &mut Server<I>) {
        self.waiting.retain(|&peer, _| server.player_at(PeerId(peer)).is_none());
        while let Some(oldest) = self.waiting.first_entry() {
            let is_crowded = self.all.len() > self.comfortable_count;
            if !is_crowded && oldest.get().elapsed() <= JOIN_TIMEOUT {
                break;
            }
            if is_crowded && self.evictions.is_due() {
                tracing::warn!(
                    "closing the oldest connections that have not joined, to keep room for players"
                );
            }
            let id = PeerId(oldest.remove_entry().0);
            let peer = self.all.remove(&id).expect("a waiting peer is connected");
            self.batcher.add(id, &peer.route, Order::Evict, &[]);
            server.disconnect(id, Disconnect::TimedOut);
        }
    }
}
