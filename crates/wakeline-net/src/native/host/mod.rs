//! Runs a server in real time on a thread of its own, and opens the ports through which players reach it.

mod batcher;
pub(crate) mod config;
mod events;
pub(crate) mod listener;
mod memory;
mod overload;
mod peers;
pub(crate) mod stats;
mod tick_loop;

use std::{
    fmt,
    net::SocketAddr,
    ops::DerefMut,
    sync::{Arc, atomic::Ordering},
    thread::{self, JoinHandle},
};

use tokio::sync::mpsc::Receiver;
use wakeline::{Input, Rules, Server, ServerEvent};

use self::{
    batcher::Batcher, config::HostConfig, listener::Listener, peers::Peers, stats::HostStats,
    tick_loop::Shared,
};
use super::peer::{admission::Admission, queue::PeerQueue};
use crate::{
    connection::{BoxedConnection, ConnectionEvent},
    error::Error,
    invite::Invite,
};

/// A running server. Dropping it tells the players, and stops it.
///
/// It logs who comes and goes through `tracing`, from the thread that ticks. So give it a subscriber that never
/// blocks, such as one with `tracing-appender`'s lossy writer, or a log that nobody reads will stop the game.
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
    queue: PeerQueue,
    listener: Option<Listener>,
    thread: Option<JoinHandle<()>>,
}

impl<I: Input> Host<I> {
    /// Starts a server on a thread of its own.
    pub fn start(rules: Rules<I>, mut config: HostConfig) -> Result<Self, Error> {
        #[cfg(feature = "web")]
        if config.web.is_some() && config.listen.is_none() {
            return Err(Error::BadAddress {
                address: String::new(),
                problem: "`with_web` needs `with_listen`",
            });
        }
        let server = match config.save.take() {
            Some(save) => {
                Server::load(rules.clone(), config.server.clone(), &save.0).map_err(Error::Save)?
            }
            None => Server::new(rules.clone(), config.server.clone())?,
        };
        let max_players = config.server.max_players;
        let (queue, peer_events) = PeerQueue::new();
        let admission = Admission::new(queue.clone(), max_players);
        let listener = match config.listen.clone() {
            Some(address) => Some(Listener::start(&address, config, admission)?),
            None => None,
        };
        let mailboxes = listener.as_ref().map(|it| it.port.mailboxes.clone()).unwrap_or_default();
        let peers = Peers::new(Batcher::new(mailboxes, server.tick_duration()), max_players);
        let shared = Arc::new(Shared::new(server));
        let in_thread = shared.clone();
        let builder = thread::Builder::new().name("wakeline-tick".into());
        let thread = builder
            .spawn(move || tick_loop::run(&in_thread, peer_events, peers))
            .map_err(Error::system)?;
        Ok(Self { rules, shared, queue, listener, thread: Some(thread) })
    }

    pub(crate) fn rules(&self) -> &Rules<I> {
        &self.rules
    }

    pub(crate) fn connect_in_memory(
        &self,
    ) -> Result<(BoxedConnection, Receiver<ConnectionEvent>), Error> {
        memory::connect(self.queue.clone())
    }

    /// The address that it listens on, with the real port.
    pub fn address(&self) -> Option<SocketAddr> {
        self.listener.as_ref().map(|listener| listener.port.address)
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
        self.shared.borrow_server()
    }

    /// Takes the oldest of the server's events, which come here and not from [`server`](Self::server).
    /// The last 4,096 are kept.
    pub fn poll_event(&self) -> Option<ServerEvent> {
        self.shared.events().pop_front()
    }

    /// How long its ticks have taken, and what has gone through its UDP socket. It never waits for a tick.
    pub fn stats(&self) -> HostStats {
        let mut stats = self.shared.stats().clone();
        stats.lost_packets = self.queue.lost_packets();
        if let Some(listener) = &self.listener {
            (stats.sent, stats.received) = listener.port.flows();
        }
        stats
    }

    /// False once the rules have panicked, which ends the server's thread.
    pub fn is_running(&self) -> bool {
        !self.shared.has_panicked.load(Ordering::Relaxed)
            && self.thread.as_ref().is_some_and(|thread| !thread.is_finished())
    }
}

impl<I> Drop for Host<I> {
    fn drop(&mut self) {
        self.shared.stop();
        let thread = self.thread.take().expect("only dropping a host takes its thread");
        // A panic in the rules has already been printed.
        _ = thread.join();
    }
}

impl<I: Input> fmt::Debug for Host<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("address", &self.address()).finish_non_exhaustive()
    }
}
