//! Opens a client's QUIC connection in the background, and passes all that happens to it on to the game.

use std::{
    net::SocketAddr,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use bytes::Bytes;
use quinn::{ConnectionError, TransportErrorCode};
use tokio::{
    net::lookup_host,
    sync::mpsc::{self, Receiver, Sender},
    task::JoinSet,
    time::timeout,
};
use wakeline::Disconnect;

use super::known_servers;
use crate::{
    connection::{Connection, ConnectionEvent, GOODBYE, MAX_CONNECTION_EVENTS, Transport},
    error::Error,
    key::ServerKey,
    native::{
        invite::Invite,
        quic::{endpoint::client_endpoint, runtime::runtime},
        wait::{POLL_INTERVAL, wait_while},
    },
};

/// How long a game that is dropped waits for its goodbye to go out.
const GOODBYE_TIMEOUT: Duration = Duration::from_millis(100);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(6);
/// How many of a host's addresses are tried, all at once.
const MAX_ADDRESSES: usize = 8;

#[derive(Clone)]
pub(crate) struct Connector {
    pub(crate) invite: Invite,
    pub(crate) expected: Option<ServerKey>,
    pub(crate) known_servers: Option<PathBuf>,
}

impl Connection for quinn::Connection {
    fn send(&self, datagram: Bytes) {
        _ = self.send_datagram(datagram);
    }

    fn leave(&self, goodbye: &[u8]) {
        if self.close_reason().is_none() {
            let before = self.stats().udp_tx.datagrams;
            self.close(GOODBYE.into(), goodbye);
            // The program may be about to exit, and the server would keep the player for its whole grace.
            wait_while(GOODBYE_TIMEOUT, || self.stats().udp_tx.datagrams == before);
            // The packet is counted just before it is sent.
            thread::sleep(POLL_INTERVAL);
        }
    }

    fn transport(&self) -> Transport {
        Transport::Quic
    }
}

impl Connector {
    /// Makes later connections accept only this server.
    pub(crate) fn pin_server(&mut self, server: ServerKey) {
        self.expected = Some(server);
        self.known_servers = None;
    }

    /// Connects in the background, until the receiver is dropped.
    pub(crate) fn start(&self) -> Result<Receiver<ConnectionEvent>, Error> {
        let (sender, events) = mpsc::channel(MAX_CONNECTION_EVENTS);
        runtime()?.spawn(self.clone().run_until_dropped(sender));
        Ok(events)
    }

    async fn run_until_dropped(self, events: Sender<ConnectionEvent>) {
        let last = tokio::select! {
            last = self.run(&events) => last.unwrap_or_else(ConnectionEvent::Failed),
            () = events.closed() => return,
        };
        _ = events.send(last).await;
    }

    /// Passes events on while the connection lasts, and gives the last one.
    async fn run(&self, events: &Sender<ConnectionEvent>) -> Result<ConnectionEvent, Error> {
        let unreachable = || Error::Unreachable { address: self.invite.address() };
        let (connection, key) =
            timeout(CONNECT_TIMEOUT, self.connect()).await.map_err(|_| unreachable())??;
        self.remember_key(key);
        _ = events.send(ConnectionEvent::Connected(Box::new(connection.clone()), key)).await;
        loop {
            match connection.read_datagram().await {
                // A game that has stopped drawing loses datagrams, as it would on any network.
                Ok(datagram) => {
                    _ = events.try_send(ConnectionEvent::Datagram(Instant::now(), datagram))
                }
                Err(ConnectionError::ApplicationClosed(close)) => {
                    return Ok(ConnectionEvent::from_close(close.error_code.into(), close.reason));
                }
                Err(_) => return Ok(ConnectionEvent::Lost),
            }
        }
    }

    /// `localhost` may mean IPv6 here and IPv4 to the server, so the first address to answer wins.
    async fn connect(&self) -> Result<(quinn::Connection, ServerKey), Error> {
        let unknown = || Error::UnknownHost { host: self.invite.host.clone() };
        let addresses =
            lookup_host((&*self.invite.host, self.invite.port)).await.map_err(|_| unknown())?;
        let attempt = |address| connect_to(address, self.expected, self.invite.address());
        let mut attempts: JoinSet<_> = addresses.take(MAX_ADDRESSES).map(attempt).collect();
        let mut failure = unknown();
        while let Some(outcome) = attempts.join_next().await {
            match outcome.map_err(Error::system)? {
                // This machine cannot use that kind of address, but may another.
                Err(error @ Error::System { .. }) => failure = error,
                outcome => return outcome,
            }
        }
        Err(failure)
    }

    fn remember_key(&self, key: ServerKey) {
        let address = self.invite.address();
        let mut is_new = true;
        if let Some(path) = &self.known_servers {
            match known_servers::remember(path, &address, key) {
                Ok(was_added) => is_new = was_added,
                Err(cause) => {
                    tracing::warn!("cannot keep the server's key in {}: {cause}", path.display())
                }
            }
        }
        if is_new && self.expected.is_none() {
            tracing::warn!("trusting {address} on first use; its key is {key}");
        }
    }
}

async fn connect_to(
    socket: SocketAddr,
    expected: Option<ServerKey>,
    address: String,
) -> Result<(quinn::Connection, ServerKey), Error> {
    let (endpoint, verifier) = client_endpoint(socket, expected)?;
    let connecting = endpoint
        .connect(socket, "wakeline")
        .map_err(|_| Error::Unreachable { address: address.clone() })?;
    match (connecting.await, verifier.presented.get()) {
        (Ok(connection), Some(&key)) => Ok((connection, key)),
        (Err(ConnectionError::ConnectionClosed(close)), _)
            if close.error_code == TransportErrorCode::CONNECTION_REFUSED =>
        {
            Err(Disconnect::Full.into())
        }
        (Err(cause), _) if !verifier.saw_wrong_key() => Err(broken(&cause)),
        _ => Err(Error::WrongServer { address }),
    }
}

/// The cause may quote the server, so it is escaped.
fn broken(cause: &ConnectionError) -> Error {
    Error::Broken { cause: cause.to_string().escape_debug().collect() }
}
