//! Opens a host's ports.

use std::{
    net::{SocketAddr, ToSocketAddrs},
    sync::Arc,
};

use quinn_proto::rustls::sign::SingleCertAndKey;

use super::config::HostConfig;
#[cfg(feature = "web")]
use crate::native::web::{
    config::WebConfig,
    page::{self, Page},
    site::Website,
    webtransport,
};
use crate::{
    error::Error,
    invite::{Invite, split_address},
    native::{
        identity::Identity,
        peer::admission::Admission,
        port::{Port, framing::Plain, shard::Settings},
        quic::config::{ALPN, server_config, transport},
    },
};

/// Any free TCP port may be taken for UDP, so with port 0 a host that serves a page tries a few.
#[cfg(feature = "web")]
const PORT_TRIES: usize = 16;

pub(super) struct Listener {
    #[cfg(feature = "web")]
    pub(super) page: Option<Page>,
    pub(super) port: Port,
    pub(super) invite: Invite,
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
        let quic = server_config(certificate, &[ALPN], transport())?;
        Self::open(
            address,
            &identity,
            &Settings { quic, framer: Arc::new(|_| Box::new(Plain)), admission },
        )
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
            let settings = Settings {
                quic: webtransport::quic_config(identity, &site)?,
                framer: webtransport::framer(site.clone()),
                admission: admission.clone(),
            };
            let mut listener = match Self::open(address, identity, &settings) {
                Err(Error::PortInUse { .. }) if tries > 0 => continue,
                listener => listener?,
            };
            listener.page = Some(Page::start(tcp, site, admission)?);
            return Ok(listener);
        }
    }

    fn open(address: SocketAddr, identity: &Identity, settings: &Settings) -> Result<Self, Error> {
        let port = Port::open(address, settings)?;
        Ok(Self {
            #[cfg(feature = "web")]
            page: None,
            invite: Invite::to(port.address, identity.key()),
            port,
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
