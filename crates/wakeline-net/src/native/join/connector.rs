//! Opens a client's QUIC connection in the background, and passes all that happens to it on to the game.

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use quinn_proto::{ConnectionError, TransportErrorCode};
use tokio::{
    net::lookup_host,
    sync::mpsc::{self, Receiver, Sender},
    task::JoinSet,
    time::timeout,
};
use wakeline::Disconnect;

use super::{known_servers, socket::ClientSocket};
use crate::{
    connection::{ConnectionEvent, MAX_CONNECTION_EVENTS},
    error::Error,
    invite::Invite,
    key::ServerKey,
    native::quic::{config::client_config, runtime::runtime},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(6);
/// How many of a host's addresses are tried, all at once.
const MAX_ADDRESSES: usize = 8;

#[derive(Clone)]
pub(crate) struct Connector {
    pub(crate) invite: Invite,
    pub(crate) expected: Option<ServerKey>,
    pub(crate) known_servers: Option<PathBuf>,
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
        let unreachable = || Err(Error::Unreachable { address: self.invite.address() });
        // A handshake needs far more state than play does, so it has a box of its own.
        let outcome = tokio::select! {
            outcome = Box::pin(timeout(CONNECT_TIMEOUT, self.connect())) => outcome,
            () = events.closed() => return,
        };
        let (socket, key) = match outcome.unwrap_or_else(|_| unreachable()) {
            Ok(connected) => connected,
            Err(error) => {
                _ = events.send(ConnectionEvent::Failed(error)).await;
                return;
            }
        };
        self.remember_key(key);
        _ = events.send(ConnectionEvent::Connected(Box::new(socket.clone()), key)).await;
        // A game that has stopped drawing loses datagrams, as it would on any network.
        let pass_on = |at, datagram| _ = events.try_send(ConnectionEvent::Datagram(at, datagram));
        let cause = tokio::select! {
            biased;
            cause = socket.play(pass_on) => cause,
            () = events.closed() => return socket.linger().await,
        };
        let last = match cause {
            ConnectionError::ApplicationClosed(close) => {
                ConnectionEvent::from_close(close.error_code.into(), close.reason)
            }
            _ => ConnectionEvent::Lost,
        };
        _ = events.send(last).await;
    }

    /// `localhost` may mean IPv6 here and IPv4 to the server, so the first address to answer wins.
    async fn connect(&self) -> Result<(ClientSocket, ServerKey), Error> {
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
    server: SocketAddr,
    expected: Option<ServerKey>,
    address: String,
) -> Result<(ClientSocket, ServerKey), Error> {
    let (config, verifier) = client_config(expected)?;
    let socket = ClientSocket::open(server, config)?
        .ok_or_else(|| Error::Unreachable { address: address.clone() })?;
    match (socket.handshake().await, verifier.presented.get()) {
        (Ok(()), Some(&key)) => Ok((socket, key)),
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
