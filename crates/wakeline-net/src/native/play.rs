//! The ways into a [`Game`] that need sockets or threads.

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use bytes::Bytes;
use tokio::sync::mpsc;
use wakeline::{Client, Disconnect, Input, PeerId, Rules};

use super::{
    Dial,
    tick_loop::{Arrival, Door},
    trust,
};
use crate::{
    Error, Game, Host, Invite, JoinConfig, Transport,
    game::Route,
    line::{Line, MAX_DELIVERIES},
};

pub(super) const POLL: Duration = Duration::from_millis(1);

struct InMemory(Door, PeerId);

impl Line for InMemory {
    fn send(&self, datagram: Bytes) {
        _ = self.0.arrivals.try_send(Arrival::Datagram(self.1, Instant::now(), datagram));
    }

    fn transport(&self) -> Transport {
        Transport::Memory
    }
}

impl<I: Input> Game<I> {
    /// Starts to join a server. It does not wait for an answer.
    pub fn join(rules: Rules<I>, invite: &Invite, config: JoinConfig) -> Result<Self, Error> {
        let known_servers = config.known_servers.clone();
        let expected = match (invite.key, &known_servers) {
            (None, Some(path)) => trust::recall(path, &invite.address())?,
            (key, _) => key,
        };
        let mut game =
            Self::dial(rules, Dial { invite: invite.clone(), expected, known_servers }, config)?;
        game.invite = Some(invite.clone());
        Ok(game)
    }

    pub(super) fn in_memory(
        rules: Rules<I>,
        name: &str,
        door: Door,
        host: Host<I>,
    ) -> Result<Self, Error> {
        let (client, peer) = (Client::new(rules, name)?, door.new_peer());
        let (sender, deliveries) = mpsc::channel(MAX_DELIVERIES);
        door.arrivals
            .try_send(Arrival::Opened(peer, Arc::new(sender)))
            .or(Err(Disconnect::ShutDown))?;
        let mut game = Self::new(client, Route::Open(Box::new(InMemory(door, peer))), deliveries);
        (game.invite, game.host) = (host.invite().cloned(), Some(host));
        Ok(game)
    }

    /// Blocks until the server has let the player in, or it is clear that it will not.
    pub fn wait_until_joined(&mut self) -> Result<(), Error> {
        while !self.client().is_playing() {
            self.update(I::default())?;
            thread::sleep(POLL);
        }
        Ok(())
    }

    /// What others join this game with, unless it is offline.
    pub fn invite(&self) -> Option<&Invite> {
        self.invite.as_ref()
    }

    /// The host, if this game has its own.
    pub fn host(&self) -> Option<&Host<I>> {
        self.host.as_ref()
    }
}
