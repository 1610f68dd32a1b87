//! Opens a new connection to the same server when the old one is lost, or has long been silent.

use std::time::Duration;

use tokio::sync::mpsc::{Receiver, error::TryRecvError};
use wakeline::PlayerKey;
use web_time::Instant;

use crate::{
    connection::{BoxedConnection, ConnectionEvent},
    error::Error,
    key::ServerKey,
    platform::Connector,
    secret::PlayerSecret,
};

/// A silent connection mostly comes back by itself, and a stalled server needs no flood of handshakes.
const SILENCE_LIMIT: Duration = Duration::from_secs(4);
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Reconnector {
    connector: Connector,
    secret: PlayerSecret,
    attempt: Option<Receiver<ConnectionEvent>>,
    last_attempt: Option<Instant>,
    silent_since: Option<Instant>,
}

impl Reconnector {
    pub(super) fn new(connector: Connector, secret: PlayerSecret) -> Self {
        Self { connector, secret, attempt: None, last_attempt: None, silent_since: None }
    }

    /// Makes later connections accept only this server, and gives the player's key for it.
    pub(super) fn pin_server(&mut self, server: ServerKey) -> PlayerKey {
        self.connector.pin_server(server);
        self.secret.key_for(server)
    }

    /// Gives a new connection once there is one. It keeps trying, because the client knows when to give up.
    pub(super) fn poll(
        &mut self,
        is_lost: bool,
        is_silent: bool,
    ) -> Result<Option<(BoxedConnection, Receiver<ConnectionEvent>)>, Error> {
        if !is_silent {
            self.silent_since = None;
        } else if self.silent_since.is_none() {
            self.silent_since = Some(Instant::now());
        }
        if !is_lost && self.silent_since.is_none_or(|since| since.elapsed() < SILENCE_LIMIT) {
            self.attempt = None;
            return Ok(None);
        }
        let Some(mut attempt) = self.attempt.take() else {
            if self.last_attempt.is_none_or(|last| last.elapsed() >= RETRY_INTERVAL) {
                self.attempt = Some(self.connector.start()?);
                self.last_attempt = Some(Instant::now());
            }
            return Ok(None);
        };
        match attempt.try_recv() {
            Ok(ConnectionEvent::Connected(connection, _)) => {
                self.silent_since = None;
                Ok(Some((connection, attempt)))
            }
            Ok(ConnectionEvent::Failed(error @ Error::WrongServer { .. })) => Err(error),
            Err(TryRecvError::Empty) => {
                self.attempt = Some(attempt);
                Ok(None)
            }
            // The attempt has failed, and a later call starts another.
            _ => Ok(None),
        }
    }
}
