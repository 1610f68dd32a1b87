//! Takes players from browsers: a page over HTTP, WebTransport on the QUIC port, and WebSocket where that fails.

mod certificates;
mod files;
mod http;
mod origin;
mod session;
mod websocket;

use std::{net::SocketAddr, path::PathBuf, sync::Arc};

use certificates::{Certificates, Chooser};
use files::Files;
pub(super) use session::{is_from_browser, serve_session};
use socket2::Type;
use tokio::task::JoinHandle;

use super::{
    listen::Lobby,
    listener::{Listener, wait_while},
    quic,
    socket::bind,
};
use crate::{Error, Identity, ServerKey};

const HTTP3: &[u8] = b"h3";
/// Any free TCP port may be taken for UDP, so with port 0 it tries a few.
const PORT_TRIES: usize = 16;
const PENDING_CONNECTIONS: i32 = 256;
/// HTTP/3 needs a few streams, for its settings and one request.
const STREAMS: u32 = 4;
const STREAM_WINDOW_BYTES: u32 = 32 * 1024;

/// What to serve to browsers. See [`HostConfig::with_web`](crate::HostConfig::with_web).
#[derive(Clone, Debug)]
#[must_use]
pub struct WebConfig {
    folder: PathBuf,
    certificate: Option<[PathBuf; 2]>,
    origins: Vec<String>,
}

impl WebConfig {
    /// Serves the files that lie directly in a folder, as they are when the host starts: up to 256, and 256 MiB.
    /// One must be `index.html`. Hidden files and links are left out.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), certificate: None, origins: Vec::new() }
    }

    /// Serves HTTPS and WebTransport with a certificate chain and its key, from PEM files that are read again every minute.
    ///
    /// Without one the page is plain HTTP, and WebTransport has short-lived certificates that renew themselves.
    /// Browsers give a plain page WebTransport only on `localhost`, and elsewhere its WebSocket is not encrypted.
    pub fn with_certificate(self, chain: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        Self { certificate: Some([chain.into(), key.into()]), ..self }
    }

    /// Also takes players from a page at another origin, such as `https://example.org:8443` behind a proxy.
    pub fn with_origin(mut self, origin: &str) -> Self {
        self.origins.push(origin.trim_end_matches('/').to_ascii_lowercase());
        self
    }
}

pub(super) struct Site {
    files: Files,
    certificates: Arc<Certificates>,
    origins: Vec<String>,
    key: ServerKey,
    port: u16,
    /// Each browser's game connection holds a copy.
    visitors: Arc<()>,
}

/// Dropping it closes the TCP port.
pub(super) struct Page {
    pub(super) scheme: &'static str,
    task: JoinHandle<()>,
    site: Arc<Site>,
}

impl Drop for Page {
    fn drop(&mut self) {
        self.task.abort();
        // A browser's farewell is more than one packet, so the endpoint must stay open for it.
        wait_while(|| !self.task.is_finished() || Arc::strong_count(&self.site.visitors) > 1);
    }
}

pub(super) fn start(
    config: WebConfig,
    address: SocketAddr,
    identity: &Identity,
    lobby: Lobby,
) -> Result<Listener, Error> {
    let (files, certificates) =
        (Files::read(&config.folder)?, Arc::new(Certificates::new(config.certificate)?));
    let mut tries = if address.port() == 0 { PORT_TRIES } else { 1 };
    loop {
        let tcp = bind(address, Type::STREAM)?;
        tcp.listen(PENDING_CONNECTIONS)
            .and_then(|()| tcp.set_nonblocking(true))
            .map_err(Error::system)?;
        let tcp = std::net::TcpListener::from(tcp);
        let address = tcp.local_addr().map_err(Error::system)?;
        let site = Arc::new(Site {
            files: files.clone(),
            certificates: certificates.clone(),
            origins: config.origins.clone(),
            key: identity.key(),
            port: address.port(),
            visitors: Arc::default(),
        });
        let lobby = Lobby { site: Some(site.clone()), ..lobby.clone() };
        tries -= 1;
        let mut listener = match Listener::open(
            address,
            quic_config(identity, &certificates)?,
            identity,
            lobby.clone(),
        ) {
            Err(Error::PortInUse { .. }) if tries > 0 => continue,
            listener => listener?,
        };
        listener.page = Some(Page {
            scheme: if certificates.is_real() { "https" } else { "http" },
            task: http::start(tcp, site.clone(), lobby)?,
            site,
        });
        return Ok(listener);
    }
}

fn quic_config(
    identity: &Identity,
    browsers: &Arc<Certificates>,
) -> Result<quinn::ServerConfig, Error> {
    let mut transport = quic::transport();
    transport
        .max_concurrent_bidi_streams(STREAMS.into())
        .max_concurrent_uni_streams(STREAMS.into())
        .stream_receive_window(STREAM_WINDOW_BYTES.into())
        .receive_window(STREAM_WINDOW_BYTES.into());
    let chooser = Chooser { desktops: identity.certify()?.into(), browsers: browsers.clone() };
    quic::server_config(Arc::new(chooser), &[quic::ALPN, HTTP3], transport)
}
