//! What a host needs to start: its server's settings, where it listens, and its identity.

use std::fmt;

use wakeline::ServerConfig;

use crate::native::identity::Identity;
#[cfg(feature = "web")]
use crate::native::web::config::WebConfig;

/// How to host. By default only this process can join.
#[derive(Debug, Default)]
#[must_use]
pub struct HostConfig {
    pub(super) server: ServerConfig,
    pub(super) listen: Option<String>,
    pub(super) identity: Option<Identity>,
    pub(super) save: Option<SaveBytes>,
    #[cfg(feature = "web")]
    pub(super) web: Option<WebConfig>,
}

pub(super) struct SaveBytes(pub(super) Vec<u8>);

/// A save is long, and has the players' keys.
impl fmt::Debug for SaveBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.0.len())
    }
}

impl HostConfig {
    /// Sets the seed, the number of players and the like.
    pub fn with_server(self, server: ServerConfig) -> Self {
        Self { server, ..self }
    }

    /// Lets others join on a UDP address: `host:port`, a host, or a port alone.
    /// A port alone, and the host `[::]`, mean every interface. Port 0 means any free port.
    pub fn with_listen(self, address: &str) -> Self {
        Self { listen: Some(address.into()), ..self }
    }

    /// Sets the key by which players know this server. Without one, it has a new key at every start.
    pub fn with_identity(self, identity: Identity) -> Self {
        Self { identity: Some(identity), ..self }
    }

    /// Goes on from a saved world, as [`Server::load`](wakeline::Server::load) does.
    pub fn with_save(self, save: Vec<u8>) -> Self {
        Self { save: Some(SaveBytes(save)), ..self }
    }

    /// Also serves a page, on the TCP port of the same number as it [listens](Self::with_listen) on, and takes players from it.
    #[cfg(feature = "web")]
    pub fn with_web(self, web: WebConfig) -> Self {
        Self { web: Some(web), ..self }
    }
}
