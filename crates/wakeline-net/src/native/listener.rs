//! A host's open ports.

use std::{
    net::{SocketAddr, ToSocketAddrs},
    sync::{Arc, Weak},
    thread,
    time::{Duration, Instant},
};

use quinn::{Endpoint, rustls::sign::SingleCertAndKey};

use super::{
    invite::split_address,
    listen::{self, Lobby},
    play::POLL,
    quic,
    socket::CountingSocket,
};
use crate::{Error, HostConfig, Identity, Invite};

/// How long a host that stops waits for its farewells to go out.
const FAREWELL_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Listener {
    /// It is there until the listener is dropped.
    endpoint: Option<Endpoint>,
    pub(super) socket: Weak<CountingSocket>,
    pub(super) address: SocketAddr,
    pub(super) invite: Invite,
    #[cfg(feature = "web")]
    pub(super) page: Option<super::web::Page>,
}

impl Listener {
    pub(super) fn start(text: &str, config: HostConfig, lobby: Lobby) -> Result<Self, Error> {
        let (address, identity) =
            (listen_address(text)?, config.identity.map_or_else(Identity::generate, Ok)?);
        #[cfg(feature = "web")]
        if let Some(web) = config.web {
            return super::web::start(web, address, &identity, lobby);
        }
        let certificate = Arc::new(SingleCertAndKey::from(identity.certify()?));
        let config = quic::server_config(certificate, &[quic::ALPN], quic::transport())?;
        Self::open(address, config, &identity, lobby)
    }

    pub(super) fn open(
        address: SocketAddr,
        config: quinn::ServerConfig,
        identity: &Identity,
        lobby: Lobby,
    ) -> Result<Self, Error> {
        let (endpoint, socket) = quic::server_endpoint(address, config)?;
        let address = endpoint.local_addr().map_err(Error::system)?;
        quic::runtime()?.spawn(listen::accept(endpoint.clone(), lobby));
        Ok(Self {
            endpoint: Some(endpoint),
            socket,
            address,
            invite: Invite::to(address, identity.key()),
            #[cfg(feature = "web")]
            page: None,
        })
    }
}

/// The address that [`HostConfig::with_listen`] takes a text to mean, as for checking a configuration.
pub fn listen_address(text: &str) -> Result<SocketAddr, Error> {
    let port_alone = text.trim().trim_start_matches(':');
    let is_port = !port_alone.is_empty()
        && !text.contains("::")
        && port_alone.bytes().all(|c| c.is_ascii_digit());
    let address = if is_port { format!("[::]:{port_alone}") } else { text.trim().into() };
    let (host, port) = split_address(&address)
        .map_err(|problem| Error::BadAddress { address: text.into(), problem })?;
    let found =
        (&*host, port).to_socket_addrs().ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    found.ok_or(Error::UnknownHost { host })
}

pub(super) fn wait_while(mut is_busy: impl FnMut() -> bool) {
    let since = Instant::now();
    while is_busy() && since.elapsed() < FAREWELL_TIMEOUT {
        thread::sleep(POLL);
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        #[cfg(feature = "web")]
        drop(self.page.take());
        self.endpoint.take().inspect(|endpoint| endpoint.close(0_u32.into(), &[]));
        // The socket lives until the farewells are out, and only then can its port be used again.
        wait_while(|| self.socket.strong_count() > 0);
    }
}
