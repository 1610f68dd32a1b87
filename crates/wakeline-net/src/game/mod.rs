//! Drives a client in real time. At each drawn frame it moves datagrams between the client and its server,
//! whether that server is remote, on another thread or inside the game.

#[cfg(target_family = "wasm")]
mod browser;
pub(crate) mod config;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod native;
mod reconnect;
mod travel;

use std::fmt;

use bytes::Bytes;
use tokio::sync::mpsc::{self, Receiver, error::TryRecvError};
use wakeline::{Client, Input, Rules, Server, ServerConfig, View, sim::Link};
use web_time::Instant;

use self::{config::JoinConfig, reconnect::Reconnector, travel::Hops};
use crate::{
    conditioner::LinkConditioner,
    connection::{BoxedConnection, ConnectionEvent, MAX_CONNECTION_EVENTS, Transport},
    error::Error,
    offline::{Offline, PLAYER},
    platform::Connector,
    secret::PlayerSecret,
};
#[cfg(not(target_family = "wasm"))]
use crate::{invite::Invite, native::host::Host};

/// Where the client's datagrams go.
enum Route<I> {
    Connecting,
    Open(BoxedConnection),
    Lost,
    Offline(Box<Offline<I>>),
}

/// One player's game in real time: over the network, or with a server of its own. Dropping it leaves.
///
/// If its connection breaks it opens a new one, and plays on as the same player. If its server
/// [sends it on](wakeline::Referee::redirect) it joins the next, unless 16 in a row have done so at once.
pub struct Game<I> {
    client: Client<I>,
    route: Route<I>,
    events: Receiver<ConnectionEvent>,
    /// Only a game over the network has one.
    reconnector: Option<Reconnector>,
    config: JoinConfig,
    hops: Hops,
    added_link: Link,
    up: LinkConditioner,
    down: LinkConditioner,
    start: Instant,
    has_failed: bool,
    #[cfg(not(target_family = "wasm"))]
    invite: Option<Invite>,
    #[cfg(not(target_family = "wasm"))]
    host: Option<Host<I>>,
}

impl<I: Input> Game<I> {
    /// Plays alone, as an admin, on a server that runs inside [`frame`](Self::frame). It needs no threads.
    pub fn offline(rules: Rules<I>, server: ServerConfig, name: &str) -> Result<Self, Error> {
        let route = Route::Offline(Offline::new(Server::new(rules.clone(), server)?).into());
        Ok(Self::new(Client::new(rules, name)?, route, mpsc::channel(1).1))
    }

    fn connect(rules: Rules<I>, connector: Connector, config: JoinConfig) -> Result<Self, Error> {
        let client = Client::new(rules, &config.name)?;
        let client = if config.is_light { client.light() } else { client };
        let mut game = Self::new(client, Route::Connecting, mpsc::channel(1).1);
        game.config = config;
        game.start_connecting(connector)?;
        Ok(game)
    }

    fn start_connecting(&mut self, connector: Connector) -> Result<(), Error> {
        let secret = self.config.secret.take().map_or_else(PlayerSecret::generate, Ok)?;
        self.config.secret = Some(secret.clone());
        (self.route, self.events) = (Route::Connecting, connector.start()?);
        self.reconnector = Some(Reconnector::new(connector, secret));
        Ok(())
    }

    fn new(client: Client<I>, route: Route<I>, events: Receiver<ConnectionEvent>) -> Self {
        Self {
            client,
            route,
            events,
            reconnector: None,
            config: JoinConfig::default(),
            hops: Hops::default(),
            added_link: Link::default(),
            up: LinkConditioner::new(1),
            down: LinkConditioner::new(2),
            start: Instant::now(),
            has_failed: false,
            #[cfg(not(target_family = "wasm"))]
            invite: None,
            #[cfg(not(target_family = "wasm"))]
            host: None,
        }
    }

    /// Takes what the player is doing, and gives the world to draw. Call it once for each drawn frame.
    ///
    /// It never blocks. The view is empty until the server has answered. An error ends the game.
    /// A remote server drops a player whose game has not called this for its grace, 90 seconds by default.
    pub fn frame(&mut self, input: I) -> Result<View<'_>, Error> {
        self.update(input)?;
        Ok(self.client.view())
    }

    /// As [`frame`](Self::frame), but with nothing to draw it spares the work of predicting.
    pub fn update(&mut self, input: I) -> Result<(), Error> {
        self.follow_redirect()?;
        if let Route::Offline(offline) = &mut self.route {
            offline.run_to(self.start.elapsed(), &mut self.client);
        } else if let Err(error) = self.take_events() {
            self.has_failed = true;
            if self.client.redirect().is_none() {
                return Err(error);
            }
        }
        while let Some((at, datagram)) = self.down.pop_due() {
            self.client.receive(at - self.start, &datagram);
        }
        if !matches!(self.route, Route::Connecting) {
            self.client.update(self.start.elapsed(), input);
            while let Some(datagram) = self.client.transmit() {
                self.up.push(self.added_link, Instant::now(), Bytes::copy_from_slice(datagram));
            }
        }
        while let Some((_, datagram)) = self.up.pop_due() {
            match &mut self.route {
                Route::Open(connection) => connection.send(datagram),
                Route::Offline(offline) => {
                    offline.server.receive(self.start.elapsed(), PLAYER, &datagram)
                }
                Route::Connecting | Route::Lost => {}
            }
        }
        while let Some(warning) = self.client.poll_warning() {
            tracing::warn!("{warning}");
        }
        while let Some(mismatch) = self.client.poll_mismatch() {
            tracing::warn!(
                "healed a desync in {mismatch}; if the builds' steps differ, raise the rules' version, and otherwise run `Trial::check_determinism`"
            );
        }
        match self.client.ended() {
            Some(reason) if self.client.redirect().is_none() => Err(reason.clone().into()),
            _ => Ok(()),
        }
    }

    /// Adds a link's latency, jitter, loss, bandwidth and queue to this player's own connection, to see how the game bears them.
    /// Delayed datagrams move on only as frames are drawn.
    pub fn set_added_link(&mut self, link: Link) {
        self.added_link = link;
    }

    /// The client, for its statistics and its confirmed world.
    pub fn client(&self) -> &Client<I> {
        &self.client
    }

    /// The client, for its messages and local tags, and before the first frame its greeting. The game sets its key, and logs its mismatches and warnings.
    pub fn client_mut(&mut self) -> &mut Client<I> {
        &mut self.client
    }

    /// How it reaches its server, unless it is connecting.
    pub fn transport(&self) -> Option<Transport> {
        match &self.route {
            Route::Open(connection) => Some(connection.transport()),
            Route::Offline(_) => Some(Transport::Memory),
            Route::Connecting | Route::Lost => None,
        }
    }

    fn take_events(&mut self) -> Result<(), Error> {
        let broken = |cause: &str| Err(Error::Broken { cause: cause.into() });
        if self.has_failed {
            return broken("it had already ended");
        }
        let is_lost = matches!(self.route, Route::Lost);
        if self.client.ended().is_none()
            && let Some(reconnector) = &mut self.reconnector
            && let Some((connection, events)) =
                reconnector.poll(is_lost, self.client.is_reconnecting())?
        {
            self.route = Route::Open(connection);
            self.events = events;
        }
        for _ in 0..MAX_CONNECTION_EVENTS {
            match self.events.try_recv() {
                Ok(ConnectionEvent::Connected(connection, server)) => {
                    self.route = Route::Open(connection);
                    let reconnector =
                        self.reconnector.as_mut().expect("only a game over the network connects");
                    self.client.set_key(reconnector.pin_server(server));
                }
                Ok(ConnectionEvent::Lost) => self.route = Route::Lost,
                Ok(ConnectionEvent::Datagram(at, datagram)) => {
                    self.down.push(self.added_link, at, datagram)
                }
                Ok(ConnectionEvent::Farewell(datagram)) => {
                    self.client.receive(self.start.elapsed(), &datagram)
                }
                Ok(ConnectionEvent::Failed(error)) => return Err(error),
                Err(TryRecvError::Disconnected)
                    if self.client.ended().is_none() && !matches!(self.route, Route::Lost) =>
                {
                    return broken("the server closed it");
                }
                Err(_) => break,
            }
        }
        Ok(())
    }
}

impl<I> Drop for Game<I> {
    fn drop(&mut self) {
        if let Route::Open(connection) = &self.route {
            connection.leave(&self.client.leave());
        }
    }
}

impl<I> fmt::Debug for Game<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Game").field("client", &self.client).finish_non_exhaustive()
    }
}
