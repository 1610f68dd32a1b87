//! The settings of a host that serves browsers: its page's files, its certificate, and the origins that it lets in.

use std::path::PathBuf;

/// What to serve to browsers. See [`HostConfig::with_web`](crate::HostConfig::with_web).
#[derive(Clone, Debug)]
#[must_use]
pub struct WebConfig {
    pub(super) folder: PathBuf,
    pub(super) certificate: Option<[PathBuf; 2]>,
    pub(super) origins: Vec<String>,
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

    /// Also takes players from a page at another origin, such as `https://example.org:8443` behind a proxy, or that of a
    /// server which [sends them on](wakeline::Referee::redirect) to this one.
    pub fn with_origin(mut self, origin: &str) -> Self {
        self.origins.push(origin.trim_end_matches('/').to_ascii_lowercase());
        self
    }
}
