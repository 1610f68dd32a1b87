//! Accepts QUIC connections, and passes their datagrams to the tick loop.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use quinn::{ConnectionError, Endpoint};
use tokio::{sync::Semaphore, time::timeout};

use crate::{
    quic::{DATAGRAM_BYTES, GOODBYE},
    tick_loop::{Arrival, Door},
};

/// Connections beyond the players' own, so that those who are refused can be told why.
const SPARE_CONNECTIONS: usize = 128;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
/// Enough for an input at every tick and messages at full pace. The rest are dropped, so that a flood crowds nobody out.
const MAX_DATAGRAMS_PER_SECOND: u32 = 600;

pub(crate) async fn accept(endpoint: Endpoint, max_players: usize, door: Door) {
    let places = Arc::new(Semaphore::new(
        max_players.saturating_add(SPARE_CONNECTIONS).min(Semaphore::MAX_PERMITS),
    ));
    while let Some(incoming) = endpoint.accept().await {
        // When places run short, a forged source address must not hold one.
        if places.available_permits() < SPARE_CONNECTIONS && !incoming.remote_address_validated() {
            _ = incoming.retry();
        } else if let Ok(place) = places.clone().try_acquire_owned() {
            let door = door.clone();
            tokio::spawn(async move {
                serve(incoming, door).await;
                drop(place);
            });
        } else {
            incoming.refuse();
        }
    }
}

async fn serve(incoming: quinn::Incoming, door: Door) {
    let Ok(Ok(connection)) = timeout(HANDSHAKE_TIMEOUT, incoming).await else { return };
    let peer = door.new_peer();
    if door.arrivals.send(Arrival::Opened(peer, Arc::new(connection.clone()))).await.is_err() {
        return;
    }
    let (mut second, mut count) = (Instant::now(), 0_u32);
    let cause = loop {
        let (datagram, now) = match connection.read_datagram().await {
            Ok(datagram) => (datagram, Instant::now()),
            Err(cause) => break cause,
        };
        if now - second >= Duration::from_secs(1) {
            (second, count) = (now, 0);
        }
        count = count.saturating_add(1);
        if count <= MAX_DATAGRAMS_PER_SECOND && datagram.len() <= DATAGRAM_BYTES {
            _ = door.arrivals.try_send(Arrival::Datagram(peer, now, datagram));
        }
    };
    let is_for_good =
        matches!(cause, ConnectionError::ApplicationClosed(close) if close.error_code == GOODBYE);
    _ = door.arrivals.send(Arrival::Closed { peer, is_for_good }).await;
}
