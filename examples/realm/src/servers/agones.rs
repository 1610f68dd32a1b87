//! Talks to Agones over its REST APIs: the lobby to the allocator, and each world to its sidecar.

use std::{thread, time::Duration};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;

use super::{
    calls::{Pass, Verdict},
    http_client,
};

const HEALTH_INTERVAL: Duration = Duration::from_secs(2);

/// Where the lobby asks for the worlds' addresses, if they run as fleets.
#[derive(clap::Args, Clone)]
pub struct Allocator {
    /// The URL of Agones' allocator, over plain HTTP within the cluster
    #[arg(long)]
    allocator: Option<String>,
    /// The namespace of the fleets
    #[arg(long, default_value = "default")]
    namespace: String,
}

#[derive(Deserialize)]
struct Allocation {
    address: String,
    ports: Vec<Port>,
}

#[derive(Deserialize)]
struct Port {
    port: u16,
}

impl Allocator {
    /// Gives the pass the address at which players reach its world. A world knows only the one inside the cluster.
    pub(super) fn place(&self, pass: Pass) -> Result<Verdict<Pass>> {
        let Some(url) = &self.allocator else { return Ok(Ok(pass)) };
        let labels = json!({ "agones.dev/fleet": format!("realm-{}", pass.world) });
        // Every player of a world must get the same server, so the one that has players comes first.
        let selectors = ["ALLOCATED", "READY"]
            .map(|state| json!({ "matchLabels": labels, "gameServerState": state }));
        let body = json!({ "namespace": self.namespace, "gameServerSelectors": selectors });
        let request = http_client().post(format!("{url}/gameserverallocation"));
        let Allocation { address, ports } = match request
            .content_type("application/json")
            .send(body.to_string())
        {
            Err(ureq::Error::StatusCode(409 | 429)) => {
                return Ok(Err(format!("the world `{}` has no server yet; try again", pass.world)));
            }
            response => serde_json::from_str(&response?.body_mut().read_to_string()?)?,
        };
        let port = ports.first().context("the allocator gave no port")?.port;
        let host = if address.contains(':') { format!("[{address}]") } else { address };
        let (_, key) = pass.invite.split_once('/').context("the world gave no key")?;
        Ok(Ok(Pass { invite: format!("{host}:{port}/{key}"), ..pass }))
    }
}

/// Says that this server is ready, and then that it is healthy for as long as the process lives.
pub(super) fn report_to_sidecar(port: u16) {
    let tell = move |what: &str| {
        let request = http_client().post(format!("http://localhost:{port}/{what}"));
        let outcome = request.content_type("application/json").send("{}");
        outcome.inspect_err(|error| eprintln!("Agones' sidecar took no `{what}`: {error}")).is_ok()
    };
    thread::spawn(move || {
        let mut is_ready = false;
        loop {
            is_ready = is_ready || tell("ready");
            tell("health");
            thread::sleep(HEALTH_INTERVAL);
        }
    });
}
