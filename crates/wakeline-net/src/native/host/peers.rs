//! Keeps a host's open connections, and joins them to its server, which knows each only by a [`PeerId`].

use std::{
    cell::Cell,
    collections::{BTreeMap, HashMap},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use bytes::Bytes;
use tokio::sync::mpsc::Receiver;
use wakeline::{Carrier, Disconnect, Input, PeerId, Server};

use super::batcher::Batcher;
use crate::native::{
    peer::{
        admission::comfortable_connections,
        queue::{MAX_PEER_EVENTS, PeerEvent},
        sender::PeerSender,
    },
    quic::config::{DATAGRAM_BYTES, SEND_QUEUE_BYTES},
    throttle::Throttle,
};

/// While a connection is known to have this much room, it is not asked for the exact figure.
const AMPLE_ROOM_BYTES: usize = SEND_QUEUE_BYTES * 3 / 4;
/// A connection that has not joined by then is closed.
const JOIN_TIMEOUT: Duration = Duration::from_secs(15);

struct Peer {
    sender: Arc<dyn PeerSender>,
    /// The last tick in which this peer was sent anything, and how many bytes.
    batched: (u64, usize),
    /// The least that the connection can queue: the room that it last reported, less all that was sent since.
    /// It is kept here because asking takes the connection's lock.
    room: Cell<usize>,
}

pub(super) struct Peers {
    all: HashMap<PeerId, Peer>,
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
    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        match self.all.get_mut(&peer) {
            Some(peer) if peer.sender.is_local() => {
                peer.sender.send(Bytes::copy_from_slice(datagram))
            }
            Some(peer) => {
                peer.batched = (self.ticks, peer.batched_in(self.ticks) + datagram.len());
                peer.room.update(|room| room.saturating_sub(datagram.len()));
                self.batcher.add(peer.sender.clone(), datagram);
            }
            None => {}
        }
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        self.waiting.remove(&peer.0);
        if let Some(peer) = self.all.remove(&peer) {
            peer.sender.close(farewell);
        }
    }

    fn room(&self, peer: PeerId) -> usize {
        let Some(peer) = self.all.get(&peer) else { return usize::MAX };
        if peer.room.get() < AMPLE_ROOM_BYTES {
            peer.room.set(peer.sender.room().saturating_sub(peer.batched_in(self.ticks)));
        }
        peer.room.get()
    }

    fn is_local(&self, peer: PeerId) -> bool {
        self.all.get(&peer).is_some_and(|peer| peer.sender.is_local())
    }

    fn max_datagram(&self) -> usize {
        DATAGRAM_BYTES
    }
}

/// If the rules panic, the players hear of it now and not at their time-out.
impl Drop for Peers {
    fn drop(&mut self) {
        if thread::panicking() {
            for peer in self.all.values() {
                peer.sender.abort();
            }
        }
    }
}

impl Peers {
    pub(super) fn new(batcher: Batcher, max_players: usize) -> Self {
        Self {
            all: HashMap::new(),
            waiting: BTreeMap::new(),
            comfortable_count: comfortable_connections(max_players),
            evictions: Throttle::default(),
            batcher,
            ticks: 0,
        }
    }

    pub(super) fn end_tick(&mut self) {
        self.ticks += 1;
        self.batcher.flush();
    }

    pub(super) fn receive<I: Input>(
        &mut self,
        events: &mut Receiver<PeerEvent>,
        server: &mut Server<I>,
        start: Instant,
    ) {
        for _ in 0..MAX_PEER_EVENTS {
            let Ok(event) = events.try_recv() else { break };
            match event {
                PeerEvent::Opened(peer, sender) => {
                    let opened = Peer { sender, batched: (0, 0), room: Cell::new(0) };
                    let earlier = self.all.insert(peer, opened);
                    assert!(earlier.is_none(), "each connection has an id of its own");
                    if self.is_local(peer) {
                        server.trust(peer);
                    } else {
                        self.waiting.insert(peer.0, Instant::now());
                    }
                }
                PeerEvent::Datagram(peer, at, datagram) if self.all.contains_key(&peer) => {
                    server.receive(at - start, peer, &datagram);
                }
                PeerEvent::Datagram(..) => {}
                PeerEvent::Closed { peer, has_left } => {
                    self.close(peer, &[]);
                    if has_left {
                        server.disconnect(peer, Disconnect::Left);
                    }
                }
            }
        }
    }

    /// Closes the connections that have taken too long to join, or whose places newcomers need.
    pub(super) fn close_idle<I: Input>(&mut self, server: &Server<I>) {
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
            let peer = self.all.remove(&PeerId(oldest.remove_entry().0));
            peer.expect("a waiting peer is connected").sender.evict();
        }
    }
}
