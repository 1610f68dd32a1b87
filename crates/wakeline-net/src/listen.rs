//! Accepts QUIC connections, and passes their datagrams to the tick loop.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use quinn::{ConnectionError, Endpoint};
use tokio::{sync::Semaphore, time::timeout};
use wakeline::Disconnect;

use crate::{
    quic::DATAGRAM_BYTES,
    tick_loop::{Arrival, Door, Outlet},
};

/// Connections beyond the players' own, so that those who are refused can be told why.
const SPARE_CONNECTIONS: usize = 128;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
/// A client sends at most one a tick. The rest of a second's are dropped, so that a flood crowds nobody out.
const MAX_DATAGRAMS_PER_SECOND: u32 = 300;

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
    if door.arrivals.send(Arrival::Opened(peer, Outlet::Quic(connection.clone()))).await.is_err() {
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
    let reason =
        if cause == ConnectionError::TimedOut { Disconnect::TimedOut } else { Disconnect::Left };
    _ = door.arrivals.send(Arrival::Closed(peer, reason)).await;
}
