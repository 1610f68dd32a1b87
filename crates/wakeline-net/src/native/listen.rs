//! Accepts QUIC connections, and passes their datagrams to the tick loop.

use std::{sync::Arc, time::Duration};

use quinn::{Connection, ConnectionError, Endpoint};
use tokio::{sync::Semaphore, time::timeout};

use super::{inlet::Inlet, tick_loop::Door};
use crate::line::GOODBYE;

/// Connections beyond the players' own, so that those who are refused can be told why.
const SPARE_CONNECTIONS: usize = 128;
pub(super) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);

/// What the listeners of all transports share.
#[derive(Clone)]
pub(super) struct Lobby {
    pub(super) door: Door,
    /// A permit for each connection.
    pub(super) places: Arc<Semaphore>,
    #[cfg(feature = "web")]
    pub(super) site: Option<Arc<super::web::Site>>,
}

impl Lobby {
    pub(super) fn new(door: Door, max_players: usize) -> Self {
        let places = Semaphore::new(
            max_players.saturating_add(SPARE_CONNECTIONS).min(Semaphore::MAX_PERMITS),
        );
        Self {
            door,
            places: places.into(),
            #[cfg(feature = "web")]
            site: None,
        }
    }
}

pub(super) async fn accept(endpoint: Endpoint, lobby: Lobby) {
    while let Some(incoming) = endpoint.accept().await {
        // When places run short, a forged source address must not hold one.
        if lobby.places.available_permits() < SPARE_CONNECTIONS
            && !incoming.remote_address_validated()
        {
            _ = incoming.retry();
        } else if let Ok(place) = lobby.places.clone().try_acquire_owned() {
            let lobby = lobby.clone();
            tokio::spawn(async move {
                if let Ok(Ok(connection)) = timeout(HANDSHAKE_TIMEOUT, incoming).await {
                    serve(connection, lobby).await;
                }
                drop(place);
            });
        } else {
            incoming.refuse();
        }
    }
}

async fn serve(connection: Connection, lobby: Lobby) -> Option<()> {
    #[cfg(feature = "web")]
    if let Some(site) = lobby.site.filter(|_| super::web::is_from_browser(&connection)) {
        return Box::pin(super::web::serve_session(connection, site, lobby.door)).await;
    }
    let mut inlet = Inlet::open(lobby.door, Arc::new(connection.clone())).await?;
    let cause = loop {
        match connection.read_datagram().await {
            Ok(datagram) => inlet.take(datagram),
            Err(cause) => break cause,
        }
    };
    let is_for_good = matches!(cause, ConnectionError::ApplicationClosed(close) if close.error_code == GOODBYE.into());
    inlet.close(is_for_good).await;
    Some(())
}
