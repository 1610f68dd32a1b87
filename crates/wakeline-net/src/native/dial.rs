//! A client's QUIC connection, from looking up the host to the server's last word.

use std::{
    net::SocketAddr,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use bytes::Bytes;
use quinn::{Connection, ConnectionError, TransportErrorCode};
use tokio::{
    net::lookup_host,
    sync::mpsc::{self, Receiver, Sender},
    task::JoinSet,
    time::timeout,
};
use wakeline::Disconnect;

use super::{play::POLL, quic, trust};
use crate::{
    Error, Invite, ServerKey, Transport,
    line::{Delivery, GOODBYE, Line, MAX_DELIVERIES},
};

/// How long a game that is dropped waits for its goodbye to go out.
const GOODBYE_TIMEOUT: Duration = Duration::from_millis(100);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(6);
/// How many of a host's addresses are tried, all at once.
const MAX_ADDRESSES: usize = 8;

#[derive(Clone)]
pub(crate) struct Dial {
    pub(crate) invite: Invite,
    pub(crate) expected: Option<ServerKey>,
    pub(crate) known_servers: Option<PathBuf>,
}

impl Line for Connection {
    fn send(&self, datagram: Bytes) {
        _ = self.send_datagram(datagram);
    }

    fn leave(&self) {
        if self.close_reason().is_none() {
            let (since, before) = (Instant::now(), self.stats().udp_tx.datagrams);
            self.close(GOODBYE.into(), &[]);
            // The program may be about to exit, and the server would keep the player for its whole grace.
            while self.stats().udp_tx.datagrams == before && since.elapsed() < GOODBYE_TIMEOUT {
                thread::sleep(POLL);
            }
            // The packet is counted just before it is sent.
            thread::sleep(POLL);
        }
    }

    fn transport(&self) -> Transport {
        Transport::Quic
    }
}

impl Dial {
    /// Holds later connections to the server that the first one met.
    pub(crate) fn expect(&mut self, server: ServerKey) {
        (self.expected, self.known_servers) = (Some(server), None);
    }

    /// Connects in the background, until the receiver is dropped.
    pub(crate) fn start(&self) -> Result<Receiver<Delivery>, Error> {
        let (sender, deliveries) = mpsc::channel(MAX_DELIVERIES);
        quic::runtime()?.spawn(self.clone().run(sender));
        Ok(deliveries)
    }

    async fn run(self, deliveries: Sender<Delivery>) {
        let last = tokio::select! {
            last = self.converse(&deliveries) => last.unwrap_or_else(Delivery::Failed),
            () = deliveries.closed() => return,
        };
        _ = deliveries.send(last).await;
    }

    async fn converse(&self, deliveries: &Sender<Delivery>) -> Result<Delivery, Error> {
        let unreachable = || Error::Unreachable { address: self.invite.address() };
        let (connection, key) =
            timeout(CONNECT_TIMEOUT, self.connect()).await.map_err(|_| unreachable())??;
        self.note_key(key);
        _ = deliveries.send(Delivery::Connected(Box::new(connection.clone()), key)).await;
        loop {
            match connection.read_datagram().await {
                // A game that has stopped drawing loses datagrams, as it would on any network.
                Ok(datagram) => {
                    _ = deliveries.try_send(Delivery::Datagram(Instant::now(), datagram))
                }
                Err(ConnectionError::ApplicationClosed(close)) => {
                    return Ok(Delivery::of_close(close.error_code.into(), close.reason));
                }
                Err(_) => return Ok(Delivery::Lost),
            }
        }
    }

    /// `localhost` may mean IPv6 here and IPv4 to the server, so the first address to answer wins.
    async fn connect(&self) -> Result<(Connection, ServerKey), Error> {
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

    fn note_key(&self, key: ServerKey) {
        let address = self.invite.address();
        let is_news = self.known_servers.as_ref().is_none_or(|path| {
            trust::remember(path, &address, key).unwrap_or_else(|cause| {
                tracing::warn!("cannot keep the server's key in {}: {cause}", path.display());
                true
            })
        });
        if is_news && self.expected.is_none() {
            tracing::warn!("trusting {address} on first use; its key is {key}");
        }
    }
}

async fn connect_to(
    socket: SocketAddr,
    expected: Option<ServerKey>,
    address: String,
) -> Result<(Connection, ServerKey), Error> {
    let (endpoint, verifier) = quic::client_endpoint(socket, expected)?;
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
        (Err(cause), _) if !verifier.met_a_stranger() => Err(broken(&cause)),
        _ => Err(Error::WrongServer { address }),
    }
}

/// The cause may quote the server, so it is escaped.
fn broken(cause: &ConnectionError) -> Error {
    Error::Broken { cause: cause.to_string().escape_debug().collect() }
}
