//! Limits how many connections a host holds, over all its transports together.

use std::sync::Arc;

use tokio::sync::Semaphore;

use super::queue::{PeerQueue, Permit};
use crate::native::throttle::Throttle;

/// Connections beyond the players' own, so that clients who are refused can be told why.
const SPARE_CONNECTIONS: usize = 128;

/// So many of those are kept free for newcomers, by closing the oldest connections that have not joined.
const KEPT_FREE: usize = 64;

/// How many connections a host holds before it makes room.
pub(crate) fn comfortable_connections(max_players: usize) -> usize {
    max_players.saturating_add(SPARE_CONNECTIONS - KEPT_FREE)
}

/// What a listener needs to let a connection in.
#[derive(Clone)]
pub(crate) struct Admission {
    pub(crate) queue: PeerQueue,
    /// A permit for each connection.
    permits: Arc<Semaphore>,
    limit: usize,
    refusals: Arc<Throttle>,
}

impl Admission {
    pub(crate) fn new(queue: PeerQueue, max_players: usize) -> Self {
        let limit = max_players.saturating_add(SPARE_CONNECTIONS).min(Semaphore::MAX_PERMITS);
        Self { queue, permits: Semaphore::new(limit).into(), limit, refusals: Arc::default() }
    }

    pub(crate) fn max_players(&self) -> usize {
        self.limit - SPARE_CONNECTIONS
    }

    pub(crate) fn connections(&self) -> usize {
        self.limit - self.permits.available_permits()
    }

    pub(crate) fn is_nearly_full(&self) -> bool {
        self.permits.available_permits() < SPARE_CONNECTIONS
    }

    /// A permit to hold for as long as a connection lasts, unless the host is full.
    pub(crate) fn try_admit(&self) -> Option<Permit> {
        let permit = self.permits.clone().try_acquire_owned().ok();
        if permit.is_none() && self.refusals.is_due() {
            tracing::warn!("refusing connections, because the host holds as many as it can");
        }
        permit
    }
}
