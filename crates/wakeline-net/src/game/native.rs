//! The ways to start a [`Game`] that need sockets or threads: hosting one, and joining one by an invite.

use std::thread;

use wakeline::{Client, Input, Rules};

use super::{
    Game, Route,
    config::{DEFAULT_NAME, JoinConfig},
};
use crate::{
    error::Error,
    invite::Invite,
    native::{
        host::{Host, config::HostConfig},
        join::{connector::Connector, known_servers},
        wait::POLL_INTERVAL,
    },
};

/// Starts a server on `address`, and joins it in memory. It stops when the game is dropped.
///
/// Others join with the game's [`invite`](Game::invite). See [`HostConfig::with_listen`] for the address.
pub fn host<I: Input>(rules: Rules<I>, address: &str) -> Result<Game<I>, Error> {
    Host::start(rules, HostConfig::default().with_listen(address))?.play(DEFAULT_NAME)
}

/// Starts to join the server that an [`Invite`], a `host` or a `host:port` names.
///
/// It does not wait: if the server cannot be reached or refuses, [`Game::frame`] says so.
pub fn join<I: Input>(rules: Rules<I>, invite: &str) -> Result<Game<I>, Error> {
    Game::join(rules, &invite.parse()?, JoinConfig::default())
}

fn connector(invite: &Invite, config: &JoinConfig) -> Result<Connector, Error> {
    let known_servers = config.known_servers.clone();
    let expected = match (invite.key, &known_servers) {
        (None, Some(path)) => known_servers::recall(path, &invite.address())?,
        (key, _) => key,
    };
    Ok(Connector { invite: invite.clone(), expected, known_servers })
}

impl<I: Input> Host<I> {
    /// Joins in memory, as the player at this machine, who is an admin. The game then owns the host.
    pub fn play(self, name: &str) -> Result<Game<I>, Error> {
        let client = Client::new(self.rules().clone(), name)?;
        let (connection, events) = self.connect_in_memory()?;
        let mut game = Game::new(client, Route::Open(connection), events);
        game.invite = self.invite().cloned();
        game.host = Some(self);
        Ok(game)
    }
}

impl<I: Input> Game<I> {
    /// Starts to join a server. It does not wait for an answer.
    pub fn join(rules: Rules<I>, invite: &Invite, config: JoinConfig) -> Result<Self, Error> {
        let mut game = Self::connect(rules, connector(invite, &config)?, config)?;
        game.invite = Some(invite.clone());
        Ok(game)
    }

    pub(super) fn connector_to(&mut self, invite: Invite) -> Result<Connector, Error> {
        let connector = connector(&invite, &self.config)?;
        self.invite = Some(invite);
        Ok(connector)
    }

    /// Blocks until the server has let the player in, or it is clear that it will not.
    pub fn wait_until_joined(&mut self) -> Result<(), Error> {
        while !self.client().is_playing() {
            self.update(I::default())?;
            thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }

    /// What others join this game with, unless it is offline. It follows the player from server to server.
    pub fn invite(&self) -> Option<&Invite> {
        self.invite.as_ref()
    }

    /// The host, if this game has its own.
    pub fn host(&self) -> Option<&Host<I>> {
        self.host.as_ref()
    }
}
