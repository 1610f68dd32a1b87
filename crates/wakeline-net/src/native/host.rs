use std::{
    fmt,
    net::SocketAddr,
    ops::DerefMut,
    sync::{Arc, atomic::Ordering},
    thread::{self, JoinHandle},
};

use wakeline::{Input, Rules, Server, ServerConfig, ServerEvent};

use super::{
    listen::Lobby,
    listener::Listener,
    outlet::Courier,
    peers::Peers,
    tick_loop::{self, Door, Shared},
};
use crate::{Error, Game, HostStats, Identity, Invite};

/// How to host. By default only this process can join.
#[derive(Debug, Default)]
#[must_use]
pub struct HostConfig {
    server: ServerConfig,
    listen: Option<String>,
    pub(super) identity: Option<Identity>,
    #[cfg(feature = "web")]
    pub(super) web: Option<crate::WebConfig>,
}

impl HostConfig {
    /// Sets the seed, the number of players and the like.
    pub fn with_server(self, server: ServerConfig) -> Self {
        Self { server, ..self }
    }

    /// Lets others join on a UDP address: `host:port`, a host, or a port alone.
    /// A port alone, and the host `[::]`, mean every interface. Port 0 means any free port.
    pub fn with_listen(self, address: &str) -> Self {
        Self { listen: Some(address.into()), ..self }
    }

    /// Sets the key by which players know this server. Without one, it has a new key at every start.
    pub fn with_identity(self, identity: Identity) -> Self {
        Self { identity: Some(identity), ..self }
    }

    /// Also serves a page, on the TCP port of the same number as it [listens](Self::with_listen) on, and takes players from it.
    #[cfg(feature = "web")]
    pub fn with_web(self, web: crate::WebConfig) -> Self {
        Self { web: Some(web), ..self }
    }
}

/// A running server. Dropping it tells the players, and stops it.
///
/// It logs who comes and goes through `tracing`.
///
/// ```
/// use wakeline::{Rules, Stick};
/// use wakeline_net::{Game, Host, HostConfig, JoinConfig};
///
/// let rules = Rules::<Stick>::new("empty", 1);
/// let host = Host::start(rules.clone(), HostConfig::default().with_listen("127.0.0.1:0"))?;
/// let mut game = Game::join(rules, host.invite().unwrap(), JoinConfig::default().with_name("Ada"))?;
/// game.wait_until_joined()?;
/// assert_eq!(host.server().world().players().len(), 1);
/// # Ok::<(), wakeline_net::Error>(())
/// ```
pub struct Host<I> {
    rules: Rules<I>,
    shared: Arc<Shared<I>>,
    door: Door,
    listener: Option<Listener>,
    thread: Option<JoinHandle<()>>,
}

impl<I: Input> Host<I> {
    /// Starts a server on a thread of its own.
    pub fn start(rules: Rules<I>, config: HostConfig) -> Result<Self, Error> {
        #[cfg(feature = "web")]
        if config.web.is_some() && config.listen.is_none() {
            return Err(Error::BadAddress {
                address: String::new(),
                problem: "`with_web` needs `with_listen`",
            });
        }
        let server = Server::new(rules.clone(), config.server.clone())?;
        let (door, arrivals) = Door::new();
        let lobby = Lobby::new(door.clone(), config.server.max_players);
        let listener = config
            .listen
            .clone()
            .map(|address| Listener::start(&address, config, lobby))
            .transpose()?;
        let shared = Arc::new(Shared {
            server: server.into(),
            events: Default::default(),
            stats: Default::default(),
            should_stop: false.into(),
            is_wanted: false.into(),
        });
        let (in_thread, peers) = (shared.clone(), Peers::new(Courier::start()?));
        let builder = thread::Builder::new().name("wakeline-tick".into());
        let thread = builder
            .spawn(move || tick_loop::run(&in_thread, arrivals, peers))
            .map_err(Error::system)?;
        Ok(Self { rules, shared, door, listener, thread: Some(thread) })
    }

    /// Joins in memory, as the player at this machine, who is an admin. The game then owns the host.
    pub fn play(self, name: &str) -> Result<Game<I>, Error> {
        let (rules, door) = (self.rules.clone(), self.door.clone());
        Game::in_memory(rules, name, door, self)
    }

    /// The address that it listens on, with the real port.
    pub fn address(&self) -> Option<SocketAddr> {
        self.listener.as_ref().map(|listener| listener.address)
    }

    /// What others join with, if it listens. Its address is this machine's on the local network.
    pub fn invite(&self) -> Option<&Invite> {
        self.listener.as_ref().map(|listener| &listener.invite)
    }

    /// The address of its page, if it [serves one](HostConfig::with_web). Its host is the invite's.
    #[cfg(feature = "web")]
    pub fn page_url(&self) -> Option<String> {
        let listener = self.listener.as_ref()?;
        Some(format!("{}://{}/", listener.page.as_ref()?.scheme, listener.invite.address()))
    }

    /// The server, to read or change between ticks. No tick runs while this is held, and a second call waits for it.
    pub fn server(&self) -> impl DerefMut<Target = Server<I>> {
        self.shared.is_wanted.store(true, Ordering::Relaxed);
        self.shared.server()
    }

    /// Takes the oldest of the server's events, which come here and not from [`server`](Self::server).
    /// The last 4,096 are kept.
    pub fn poll_event(&self) -> Option<ServerEvent> {
        self.shared.events().pop_front()
    }

    /// How long its ticks have taken, and what has gone through its UDP socket. It never waits for a tick.
    pub fn stats(&self) -> HostStats {
        let mut stats = self.shared.stats().clone();
        stats.lost_packets = self.door.lost_packets.load(Ordering::Relaxed);
        if let Some(socket) = self.listener.as_ref().and_then(|listener| listener.socket.upgrade())
        {
            (stats.sent, stats.received) = (socket.sent.read(), socket.received.read());
        }
        stats
    }

    /// False once the rules have panicked, which ends the server's thread.
    pub fn is_running(&self) -> bool {
        self.thread.as_ref().is_some_and(|thread| !thread.is_finished())
    }
}

impl<I> Drop for Host<I> {
    fn drop(&mut self) {
        self.shared.should_stop.store(true, Ordering::Relaxed);
        // A panic in the rules has already been printed.
        _ = self.thread.take().map(JoinHandle::join);
    }
}

impl<I: Input> fmt::Debug for Host<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("address", &self.address()).finish_non_exhaustive()
    }
}
