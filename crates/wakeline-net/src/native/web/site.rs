//! What the page's server, WebTransport and WebSocket all need to know about the host that they serve.

use std::sync::Arc;

use axum::http::{HeaderMap, header::ORIGIN};

use super::{certificates::Certificates, config::WebConfig, files::Files, origin::is_own};
use crate::{error::Error, key::ServerKey};

#[derive(Clone)]
pub(crate) struct Website {
    pub(super) files: Files,
    pub(super) certificates: Arc<Certificates>,
    pub(super) origins: Vec<String>,
    pub(super) key: ServerKey,
    pub(super) port: u16,
    /// Each WebSocket holds a copy, so the count of references tells how many are open.
    pub(super) connections: Arc<()>,
}

impl Website {
    /// Reads the files and certificates. The site has no port yet.
    pub(crate) fn load(config: WebConfig, key: ServerKey) -> Result<Self, Error> {
        Ok(Self {
            files: Files::read(&config.folder)?,
            certificates: Certificates::new(config.certificate)?,
            origins: config.origins,
            key,
            port: 0,
            connections: Arc::default(),
        })
    }

    pub(crate) fn on_port(&self, port: u16) -> Self {
        Self { port, connections: Arc::default(), ..self.clone() }
    }

    /// Whether the page that sent these headers may connect. `target` is the host and port that the browser asked for.
    pub(super) fn admits(&self, headers: &HeaderMap, target: &str) -> bool {
        let origin =
            headers.get(ORIGIN).and_then(|origin| origin.to_str().ok()).unwrap_or_default();
        self.origins.iter().any(|allowed| allowed == origin)
            || is_own(origin, target).unwrap_or(false)
    }
}
