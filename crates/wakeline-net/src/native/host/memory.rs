//! Connects the host's own player to its server through queues, with no socket between them.

use std::{sync::Arc, time::Instant};

use bytes::Bytes;
use tokio::sync::mpsc::{self, Receiver, Sender};
use wakeline::{Disconnect, PeerId};

use crate::{
    connection::{
        BoxedConnection, CRASHED, Connection, ConnectionEvent, MAX_CONNECTION_EVENTS, Transport,
    },
    error::Error,
    native::peer::{
        queue::{Inbound, PeerEvent, PeerQueue},
        sender::{PeerSender, Route},
    },
};

pub(super) fn connect(
    queue: PeerQueue,
) -> Result<(BoxedConnection, Receiver<ConnectionEvent>), Error> {
    let peer = queue.new_peer();
    let (sender, events) = mpsc::channel(MAX_CONNECTION_EVENTS);
    if !tell(&queue, PeerEvent::Opened(peer, Route::Direct(Arc::new(sender)), None), &[]) {
        return Err(Disconnect::ShutDown.into());
    }
    Ok((Box::new(InMemory { queue, peer }), events))
}

fn tell(queue: &PeerQueue, event: PeerEvent, bytes: &[u8]) -> bool {
    let mut inbound = Inbound::default();
    inbound.push(event, bytes);
    queue.append(&mut inbound)
}

/// From the player to the server.
struct InMemory {
    queue: PeerQueue,
    peer: PeerId,
}

impl Connection for InMemory {
    fn send(&self, datagram: Bytes) {
        tell(&self.queue, PeerEvent::Datagram(self.peer, Instant::now()), &datagram);
    }

    fn leave(&self, goodbye: &[u8]) {
        Connection::send(self, Bytes::copy_from_slice(goodbye));
    }

    fn transport(&self) -> Transport {
        Transport::Memory
    }
}

/// From the server to the player.
impl PeerSender for Sender<ConnectionEvent> {
    fn send(&self, datagram: Bytes) {
        _ = self.try_send(ConnectionEvent::Datagram(Instant::now(), datagram));
    }

    fn close(&self, farewell: &[u8]) {
        _ = self.try_send(ConnectionEvent::Farewell(Bytes::copy_from_slice(farewell)));
    }

    fn abort(&self) {
        _ = self.try_send(ConnectionEvent::from_close(CRASHED.into(), Bytes::new()));
    }

    fn is_local(&self) -> bool {
        true
    }
}
