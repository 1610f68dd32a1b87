use std::{
    fmt,
    path::PathBuf,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use bytes::Bytes;
use tokio::sync::mpsc::{self, Receiver, error::TryRecvError};
use wakeline::{Client, Disconnect, Input, PeerId, Rules, View, sim::Link};

use crate::{
    Error, Host, Invite, PlayerSecret, ServerKey,
    detour::Detour,
    dial::Dial,
    quic::GOODBYE,
    redial::Redial,
    tick_loop::{Arrival, Door},
    trust,
};

pub(crate) const DEFAULT_NAME: &str = "Player";
/// How many datagrams can wait for the next drawn frame.
pub(crate) const MAX_DELIVERIES: usize = 1024;
/// How long a game that is dropped waits for its goodbye to go out.
const GOODBYE_TIMEOUT: Duration = Duration::from_millis(100);
const POLL: Duration = Duration::from_millis(1);

/// What a transport tells a game.
pub(crate) enum Delivery {
    Connected(quinn::Connection, ServerKey),
    Datagram(Instant, Bytes),
    /// The last datagram.
    Farewell(Bytes),
    /// The connection is gone, but the server may not be.
    Lost,
    Failed(Error),
}

enum Route {
    Dialling,
    Quic(quinn::Connection),
    Lost,
    Memory(Door, PeerId),
}

/// How to join.
#[derive(Clone, Debug)]
#[must_use]
pub struct JoinConfig {
    name: String,
    known_servers: Option<PathBuf>,
    secret: Option<PlayerSecret>,
    is_light: bool,
}

impl Default for JoinConfig {
    fn default() -> Self {
        Self { name: DEFAULT_NAME.into(), known_servers: None, secret: None, is_light: false }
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
    pub fn with_known_servers(self, path: impl Into<PathBuf>) -> Self {
        Self { known_servers: Some(path.into()), ..self }
    }
}

/// One player's game in real time: over the network, or with its own [`Host`]. Dropping it leaves.
///
/// If its connection breaks it opens a new one, and plays on as the same player.
pub struct Game<I> {
    client: Client<I>,
    route: Route,
    deliveries: Receiver<Delivery>,
    /// Only a game over the network has one.
    redial: Option<Redial>,
    added_link: Link,
    up: Detour,
    down: Detour,
    start: Instant,
    has_failed: bool,
    invite: Option<Invite>,
    host: Option<Host<I>>,
}

impl<I: Input> Game<I> {
    /// Starts to join a server. It does not wait for an answer.
    pub fn join(rules: Rules<I>, invite: &Invite, config: JoinConfig) -> Result<Self, Error> {
        let client = Client::new(rules, &config.name)?;
        let client = if config.is_light { client.light() } else { client };
        let expected = match (invite.key, &config.known_servers) {
            (None, Some(path)) => trust::recall(path, &invite.address())?,
            (key, _) => key,
        };
        let secret = config.secret.map_or_else(PlayerSecret::generate, Ok)?;
        let dial = Dial { invite: invite.clone(), expected, known_servers: config.known_servers };
        let mut game =
            Self::new(client, Route::Dialling, dial.start()?, Some(invite.clone()), None);
        game.redial = Some(Redial::new(dial, secret));
        Ok(game)
    }

    pub(crate) fn in_memory(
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
        Ok(Self::new(
            client,
            Route::Memory(door, peer),
            deliveries,
            host.invite().cloned(),
            Some(host),
        ))
    }

    fn new(
        client: Client<I>,
        route: Route,
        deliveries: Receiver<Delivery>,
        invite: Option<Invite>,
        host: Option<Host<I>>,
    ) -> Self {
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
            invite,
            host,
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
        self.take_deliveries().inspect_err(|_| self.has_failed = true)?;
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
            // A datagram may be lost, and a broken connection is reported by its reader.
            match &self.route {
                Route::Quic(connection) => _ = connection.send_datagram(datagram),
                Route::Memory(door, peer) => {
                    _ = door.arrivals.try_send(Arrival::Datagram(*peer, Instant::now(), datagram))
                }
                Route::Dialling | Route::Lost => {}
            }
        }
        while let Some(mismatch) = self.client.poll_mismatch() {
            tracing::warn!("healed a desync in {mismatch}");
        }
        self.client.ended().map_or(Ok(()), |reason| Err(reason.clone().into()))
    }

    /// Blocks until the server has let the player in, or it is clear that it will not.
    pub fn wait_until_joined(&mut self) -> Result<(), Error> {
        while !self.client.is_playing() {
            self.update(I::default())?;
            thread::sleep(POLL);
        }
        Ok(())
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

    /// The client, for its messages and local tags.
    pub fn client_mut(&mut self) -> &mut Client<I> {
        &mut self.client
    }

    /// What others join this game with, unless it is offline.
    pub fn invite(&self) -> Option<&Invite> {
        self.invite.as_ref()
    }

    /// The server, if this game has its own.
    pub fn host(&self) -> Option<&Host<I>> {
        self.host.as_ref()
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
            (self.route, self.deliveries) = (Route::Quic(connection), deliveries);
        }
        for _ in 0..MAX_DELIVERIES {
            match self.deliveries.try_recv() {
                Ok(Delivery::Connected(connection, server)) => {
                    self.route = Route::Quic(connection);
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
        if let Route::Quic(connection) = &self.route
            && connection.close_reason().is_none()
        {
            let (since, before) = (Instant::now(), connection.stats().udp_tx.datagrams);
            connection.close(GOODBYE, &[]);
            // The program may be about to exit, and the server would keep the player for its whole grace.
            while connection.stats().udp_tx.datagrams == before && since.elapsed() < GOODBYE_TIMEOUT
            {
                thread::sleep(POLL);
            }
            // The packet is counted just before it is sent.
            thread::sleep(POLL);
        }
    }
}

impl<I> fmt::Debug for Game<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Game")
            .field("client", &self.client)
            .field("invite", &self.invite)
            .finish_non_exhaustive()
    }
}
