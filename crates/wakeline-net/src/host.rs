use std::{
    fmt,
    net::{SocketAddr, ToSocketAddrs},
    ops::DerefMut,
    sync::{Arc, Weak, atomic::Ordering},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use quinn::Endpoint;
use wakeline::{Input, Rules, Server, ServerConfig, ServerEvent};

use crate::{
    Error, Game, HostStats, Identity, Invite,
    invite::split_address,
    listen,
    outlet::Courier,
    peers::Peers,
    quic,
    socket::CountingSocket,
    tick_loop::{self, Door, Shared},
};

/// How long a host that stops waits for its farewells to go out.
const FAREWELL_TIMEOUT: Duration = Duration::from_secs(2);

/// How to host. By default only this process can join.
#[derive(Debug, Default)]
#[must_use]
pub struct HostConfig {
    server: ServerConfig,
    listen: Option<String>,
    identity: Option<Identity>,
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
}

struct Listener {
    endpoint: Endpoint,
    socket: Weak<CountingSocket>,
    address: SocketAddr,
    invite: Invite,
}

/// A running server. Dropping it tells the players, and stops it.
///
/// It logs who comes and goes through `tracing`.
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
        let max_players = config.server.max_players;
        let server = Server::new(rules.clone(), config.server)?;
        let listener =
            config.listen.map(|address| Listener::bind(&address, config.identity)).transpose()?;
        let (door, arrivals) = Door::new();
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
        let host = Self { rules, shared, door, listener, thread: Some(thread) };
        if let Some(listener) = &host.listener {
            quic::runtime()?.spawn(listen::accept(
                listener.endpoint.clone(),
                max_players,
                host.door.clone(),
            ));
        }
        Ok(host)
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

    /// The server, to read or change between ticks. No tick runs while this is held.
    pub fn server(&self) -> impl DerefMut<Target = Server<I>> {
        self.shared.is_wanted.store(true, Ordering::Relaxed);
        self.shared.server()
    }

    /// Takes the oldest of the server's events, which come here and not from [`server`](Self::server).
    /// The last 4,096 are kept.
    pub fn poll_event(&self) -> Option<ServerEvent> {
        self.shared.events().pop_front()
    }

    /// How long its ticks have taken, and what has gone through its socket.
    pub fn stats(&self) -> HostStats {
        let mut stats = self.shared.stats().clone();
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

impl Listener {
    fn bind(text: &str, identity: Option<Identity>) -> Result<Self, Error> {
        let port_alone = text.trim().trim_start_matches(':');
        let is_port = !port_alone.is_empty()
            && !text.contains("::")
            && port_alone.bytes().all(|c| c.is_ascii_digit());
        let address = if is_port { format!("[::]:{port_alone}") } else { text.trim().into() };
        let (host, port) = split_address(&address)
            .map_err(|problem| Error::BadAddress { address: text.into(), problem })?;
        let found = (&*host, port)
            .to_socket_addrs()
            .ok()
            .and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
        let identity = identity.map_or_else(Identity::generate, Ok)?;
        let (endpoint, socket) =
            quic::server_endpoint(found.ok_or(Error::UnknownHost { host })?, &identity)?;
        let address = endpoint.local_addr().map_err(Error::system)?;
        Ok(Self { endpoint, socket, address, invite: Invite::to(address, identity.key()) })
    }
}

impl<I> Drop for Host<I> {
    fn drop(&mut self) {
        self.shared.should_stop.store(true, Ordering::Relaxed);
        // A panic in the rules has already been printed.
        _ = self.thread.take().map(JoinHandle::join);
        if let Some(Listener { endpoint, socket, .. }) = self.listener.take() {
            endpoint.close(0_u32.into(), &[]);
            drop(endpoint);
            // The socket lives until the farewells are out, and only then can its port be used again.
            let since = Instant::now();
            while socket.strong_count() > 0 && since.elapsed() < FAREWELL_TIMEOUT {
                thread::sleep(Duration::from_millis(1));
            }
        }
    }
}

impl<I: Input> fmt::Debug for Host<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("address", &self.address()).finish_non_exhaustive()
    }
}
