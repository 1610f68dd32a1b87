use std::fmt;

use bytes::Bytes;
use tokio::sync::mpsc::{self, Receiver, error::TryRecvError};
use wakeline::{Client, Input, Rules, Server, ServerConfig, View, sim::Link};
use web_time::Instant;

use crate::{
    Error, PlayerSecret, Transport,
    detour::Detour,
    line::{Delivery, MAX_DELIVERIES},
    offline::{Offline, PLAYER},
    platform::{AnyLine, Dial},
    redial::Redial,
};

pub(crate) const DEFAULT_NAME: &str = "Player";

pub(crate) enum Route<I> {
    Dialling,
    Open(AnyLine),
    Lost,
    Offline(Box<Offline<I>>),
}

/// How to join.
#[derive(Clone, Debug)]
#[must_use]
pub struct JoinConfig {
    name: String,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) known_servers: Option<std::path::PathBuf>,
    secret: Option<PlayerSecret>,
    is_light: bool,
}

impl Default for JoinConfig {
    fn default() -> Self {
        Self {
            name: DEFAULT_NAME.into(),
            #[cfg(not(target_family = "wasm"))]
            known_servers: None,
            secret: None,
            is_light: false,
        }
    }
}

impl JoinConfig {
    /// Sets the player's name.
    pub fn with_name(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Sets the secret by which servers know this player, so that a new game takes over from one that was
    /// killed. Without one, each game is a new player.
    pub fn with_secret(self, secret: PlayerSecret) -> Self {
        Self { secret: Some(secret), ..self }
    }

    /// Joins with a [light](Client::light) client, for a load test.
    pub fn light(self) -> Self {
        Self { is_light: true, ..self }
    }

    /// Keeps servers' keys in a file, so that a bare address must lead to the same server as last
    /// time. Without it, every join by a bare address is a first use, and is logged as a warning.
    #[cfg(not(target_family = "wasm"))]
    pub fn with_known_servers(self, path: impl Into<std::path::PathBuf>) -> Self {
        Self { known_servers: Some(path.into()), ..self }
    }
}

/// One player's game in real time: over the network, or with a server of its own. Dropping it leaves.
///
/// If its connection breaks it opens a new one, and plays on as the same player.
pub struct Game<I> {
    client: Client<I>,
    route: Route<I>,
    deliveries: Receiver<Delivery>,
    /// Only a game over the network has one.
    redial: Option<Redial>,
    added_link: Link,
    up: Detour,
    down: Detour,
    start: Instant,
    has_failed: bool,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) invite: Option<crate::Invite>,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) host: Option<crate::Host<I>>,
}

impl<I: Input> Game<I> {
    /// Plays alone, as an admin, on a server that runs inside [`frame`](Self::frame). It needs no threads.
    pub fn offline(rules: Rules<I>, server: ServerConfig, name: &str) -> Result<Self, Error> {
        let route = Route::Offline(Offline::new(Server::new(rules.clone(), server)?).into());
        Ok(Self::new(Client::new(rules, name)?, route, mpsc::channel(1).1))
    }

    pub(crate) fn dial(rules: Rules<I>, dial: Dial, config: JoinConfig) -> Result<Self, Error> {
        let client = Client::new(rules, &config.name)?;
        let client = if config.is_light { client.light() } else { client };
        let secret = config.secret.map_or_else(PlayerSecret::generate, Ok)?;
        let mut game = Self::new(client, Route::Dialling, dial.start()?);
        game.redial = Some(Redial::new(dial, secret));
        Ok(game)
    }

    pub(crate) fn new(client: Client<I>, route: Route<I>, deliveries: Receiver<Delivery>) -> Self {
        Self {
            client,
            route,
            deliveries,
            redial: None,
            added_link: Link::default(),
            up: Detour::new(1),
            down: Detour::new(2),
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
        match &mut self.route {
            Route::Offline(offline) => offline.run_to(self.start.elapsed(), &mut self.client),
            _ => self.take_deliveries().inspect_err(|_| self.has_failed = true)?,
        }
        while let Some((at, datagram)) = self.down.leave() {
            self.client.receive(at - self.start, &datagram);
        }
        if !matches!(self.route, Route::Dialling) {
            self.client.update(self.start.elapsed(), input);
            while let Some(datagram) = self.client.transmit() {
                self.up.enter(self.added_link, Instant::now(), Bytes::copy_from_slice(datagram));
            }
        }
        while let Some((_, datagram)) = self.up.leave() {
            match &mut self.route {
                Route::Open(line) => line.send(datagram),
                Route::Offline(offline) => {
                    offline.server.receive(self.start.elapsed(), PLAYER, &datagram)
                }
                Route::Dialling | Route::Lost => {}
            }
        }
        while let Some(mismatch) = self.client.poll_mismatch() {
            tracing::warn!(
                "healed a desync in {mismatch}; if the builds' steps differ, raise the rules' version, and otherwise run `Trial::check_determinism`"
            );
        }
        self.client.ended().map_or(Ok(()), |reason| Err(reason.clone().into()))
    }

    /// Adds a link's latency, jitter and loss to this player's own connection, to see how the game bears them.
    /// Delayed datagrams move on only as frames are drawn.
    pub fn set_added_link(&mut self, link: Link) {
        self.added_link = link;
    }

    /// The client, for its statistics and its confirmed world.
    pub fn client(&self) -> &Client<I> {
        &self.client
    }

    /// The client, for its messages and local tags, and before the first frame its greeting. The game sets its key, and logs its mismatches.
    pub fn client_mut(&mut self) -> &mut Client<I> {
        &mut self.client
    }

    /// How it reaches its server, unless it is connecting.
    pub fn transport(&self) -> Option<Transport> {
        match &self.route {
            Route::Open(line) => Some(line.transport()),
            Route::Offline(_) => Some(Transport::Memory),
            Route::Dialling | Route::Lost => None,
        }
    }

    fn take_deliveries(&mut self) -> Result<(), Error> {
        let broken = |cause: &str| Err(Error::Broken { cause: cause.into() });
        if self.has_failed {
            return broken("it had already ended");
        }
        let is_lost = matches!(self.route, Route::Lost);
        if let Some(redial) = self.redial.as_mut().filter(|_| self.client.ended().is_none())
            && let Some((connection, deliveries)) =
                redial.poll(is_lost, self.client.is_reconnecting())?
        {
            (self.route, self.deliveries) = (Route::Open(connection), deliveries);
        }
        for _ in 0..MAX_DELIVERIES {
            match self.deliveries.try_recv() {
                Ok(Delivery::Connected(connection, server)) => {
                    self.route = Route::Open(connection);
                    self.redial
                        .iter_mut()
                        .for_each(|redial| self.client.set_key(redial.meet(server)));
                }
                Ok(Delivery::Lost) => self.route = Route::Lost,
                Ok(Delivery::Datagram(at, datagram)) => {
                    self.down.enter(self.added_link, at, datagram)
                }
                Ok(Delivery::Farewell(datagram)) => {
                    self.client.receive(self.start.elapsed(), &datagram)
                }
                Ok(Delivery::Failed(error)) => return Err(error),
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
        if let Route::Open(line) = &self.route {
            line.leave();
        }
    }
}

impl<I> fmt::Debug for Game<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Game").field("client", &self.client).finish_non_exhaustive()
    }
}
