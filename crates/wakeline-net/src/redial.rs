//! Opens a new connection to the same server when the old one is lost, or has long been silent.

use std::time::Duration;

use tokio::sync::mpsc::{Receiver, error::TryRecvError};
use wakeline::PlayerKey;
use web_time::Instant;

use crate::{
    Error, PlayerSecret, ServerKey,
    line::Delivery,
    platform::{AnyLine, Dial},
};

/// A silent connection mostly comes back by itself, and a stalled server needs no crowd of handshakes.
const PATIENCE: Duration = Duration::from_secs(4);
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct Redial {
    dial: Dial,
    secret: PlayerSecret,
    attempt: Option<Receiver<Delivery>>,
    last_attempt: Option<Instant>,
    silent_since: Option<Instant>,
}

impl Redial {
    pub(crate) fn new(dial: Dial, secret: PlayerSecret) -> Self {
        Self { dial, secret, attempt: None, last_attempt: None, silent_since: None }
    }

    /// Holds later connections to the server that the first one met, and gives the player's key for it.
    pub(crate) fn meet(&mut self, server: ServerKey) -> PlayerKey {
        self.dial.expect(server);
        self.secret.key_for(server)
    }

    /// Gives a new connection once there is one. It keeps trying, because the client knows when to give up.
    pub(crate) fn poll(
        &mut self,
        is_lost: bool,
        is_silent: bool,
    ) -> Result<Option<(AnyLine, Receiver<Delivery>)>, Error> {
        self.silent_since = is_silent.then(|| self.silent_since.unwrap_or_else(Instant::now));
        if !is_lost && self.silent_since.is_none_or(|since| since.elapsed() < PATIENCE) {
            self.attempt = None;
            return Ok(None);
        }
        match self.attempt.as_mut().map(Receiver::try_recv) {
            Some(Ok(Delivery::Connected(connection, _))) => {
                self.silent_since = None;
                return Ok(self.attempt.take().map(|deliveries| (connection, deliveries)));
            }
            Some(Ok(Delivery::Failed(error @ Error::WrongServer { .. }))) => return Err(error),
            Some(Err(TryRecvError::Empty)) => {}
            Some(_) => self.attempt = None,
            None if self.last_attempt.is_some_and(|last| last.elapsed() < RETRY_INTERVAL) => {}
            None => {
                (self.attempt, self.last_attempt) = (Some(self.dial.start()?), Some(Instant::now()))
            }
        }
        Ok(None)
    }
}
