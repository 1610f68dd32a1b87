//! The realm's processes: a login service, a lobby and the worlds.

pub mod agones;
pub mod calls;
pub mod launch;
pub mod ledger;
pub mod lobby;
pub mod service;
pub mod ticket;
pub mod world;

use std::{path::PathBuf, time::Duration};

use wakeline_net::{HostConfig, WebConfig};

/// How players reach the lobby or a world.
#[derive(clap::Args)]
pub struct Door {
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1:0")]
    listen: String,
    /// Takes browsers too, and serves them the page in this folder
    #[arg(long)]
    page: Option<PathBuf>,
    /// The origin of the lobby's page, from which browsers come to a world
    #[arg(long, requires = "page")]
    origin: Option<String>,
}

impl Door {
    fn config(&self) -> HostConfig {
        let config = HostConfig::default().with_listen(&self.listen);
        let Some(web) = self.page.as_ref().map(WebConfig::new) else { return config };
        config.with_web(self.origin.iter().fold(web, |web, origin| web.with_origin(origin)))
    }
}

/// For calls within the realm, which go through no proxy.
fn http_client() -> ureq::Agent {
    let config = ureq::Agent::config_builder().timeout_global(Some(Duration::from_secs(5)));
    config.proxy(None).build().into()
}
