//! Opens a host's ports, and closes them only once its last datagrams have gone out.

use std::{
    net::{SocketAddr, ToSocketAddrs},
    sync::{Arc, Weak},
};

use quinn::{Endpoint, rustls::sign::SingleCertAndKey};

use super::{
    accept::{Acceptor, accept},
    config::HostConfig,
};
#[cfg(feature = "web")]
use crate::native::web::{
    config::WebConfig,
    page::{self, Page},
    site::Website,
    webtransport,
};
use crate::{
    error::Error,
    native::{
        identity::Identity,
        invite::{Invite, split_address},
        peer::admission::Admission,
        quic::{
            config::{ALPN, server_config, transport},
            endpoint::server_endpoint,
            runtime::runtime,
            socket::CountingSocket,
        },
        wait::{FAREWELL_TIMEOUT, wait_while},
    },
};

/// Any free TCP port may be taken for UDP, so with port 0 a host that serves a page tries a few.
#[cfg(feature = "web")]
const PORT_TRIES: usize = 16;

pub(super) struct Listener {
    /// It is there until the listener is dropped.
    endpoint: Option<Endpoint>,
    pub(super) socket: Weak<CountingSocket>,
    pub(super) address: SocketAddr,
    pub(super) invite: Invite,
    #[cfg(feature = "web")]
    pub(super) page: Option<Page>,
}

impl Listener {
    pub(super) fn start(
        text: &str,
        config: HostConfig,
        admission: Admission,
    ) -> Result<Self, Error> {
        let address = listen_address(text)?;
        let identity = config.identity.map_or_else(Identity::generate, Ok)?;
        #[cfg(feature = "web")]
        if let Some(web) = config.web {
            return Self::open_with_page(address, web, &identity, admission);
        }
        let certificate = Arc::new(SingleCertAndKey::from(identity.certify()?));
        let config = server_config(certificate, &[ALPN], transport())?;
        let acceptor = Acceptor {
            admission,
            #[cfg(feature = "web")]
            site: None,
        };
        Self::open(address, config, &identity, acceptor)
    }

    /// Opens a TCP port and the UDP port of the same number.
    #[cfg(feature = "web")]
    fn open_with_page(
        address: SocketAddr,
        web: WebConfig,
        identity: &Identity,
        admission: Admission,
    ) -> Result<Self, Error> {
        let site = Website::load(web, identity.key())?;
        let mut tries = if address.port() == 0 { PORT_TRIES } else { 1 };
        loop {
            tries -= 1;
            let tcp = page::listen(address)?;
            let address = tcp.local_addr().map_err(Error::system)?;
            let site = Arc::new(site.on_port(address.port()));
            let config = webtransport::quic_config(identity, &site)?;
            let acceptor = Acceptor { admission: admission.clone(), site: Some(site.clone()) };
            let mut listener = match Self::open(address, config, identity, acceptor) {
                Err(Error::PortInUse { .. }) if tries > 0 => continue,
                listener => listener?,
            };
            listener.page = Some(Page::start(tcp, site, admission)?);
            return Ok(listener);
        }
    }

    fn open(
        address: SocketAddr,
        config: quinn::ServerConfig,
        identity: &Identity,
        acceptor: Acceptor,
    ) -> Result<Self, Error> {
        let (endpoint, socket) = server_endpoint(address, config)?;
        let address = endpoint.local_addr().map_err(Error::system)?;
        runtime()?.spawn(accept(endpoint.clone(), acceptor));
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

impl Drop for Listener {
    fn drop(&mut self) {
        #[cfg(feature = "web")]
        drop(self.page.take());
        let endpoint = self.endpoint.take().expect("only dropping a listener takes its endpoint");
        endpoint.close(0_u32.into(), &[]);
        drop(endpoint);
        // The socket lives until the farewells are out, and only then can its port be used again.
        wait_while(FAREWELL_TIMEOUT, || self.socket.strong_count() > 0);
    }
}
