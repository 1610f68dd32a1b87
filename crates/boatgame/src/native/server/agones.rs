//! Reports to the sidecar that Agones runs beside a server, by its REST API.

use std::{
    sync::mpsc::{self, RecvTimeoutError, Sender},
    thread::{self, JoinHandle},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use boatgame_rules::Controls;
use serde_json::{Value, json};
use ureq::{Agent, http::Request};
use wakeline_net::Host;

use super::monitor::{Monitor, Reading};
use crate::native::hosting::Persistence;

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";
const INTERVAL: Duration = Duration::from_millis(500);
const TIMEOUT: Duration = Duration::from_secs(2);
const SHUTDOWN_TRIES: usize = 3;

/// The sidecar's port, if there is one.
pub fn port() -> Result<Option<u16>> {
    let text = std::env::var_os(PORT_VARIABLE).filter(|text| !text.is_empty());
    text.map(|text| {
        text.to_string_lossy().parse().with_context(|| format!("{PORT_VARIABLE} is not a port"))
    })
    .transpose()
}

/// Dropping it reports the shutdown.
pub struct Sidecar(Option<(Sender<()>, JoinHandle<()>)>);

impl Sidecar {
    pub fn start(
        port: u16,
        monitor: Monitor,
        host: &Host<Controls>,
        persistence: &Persistence,
        capacity: u32,
    ) -> Result<Self> {
        let agent = Agent::config_builder()
            .timeout_global(Some(TIMEOUT))
            .proxy(None)
            .max_redirects(0)
            .build()
            .into();
        // With these, and the address that Agones gives it, a lobby can make the invite.
        let key = host
            .invite()
            .and_then(|invite| Some(invite.to_string().rsplit_once('/')?.1.to_owned()));
        let world = persistence
            .folder
            .as_ref()
            .and_then(|folder| folder.file_name())
            .map(|name| name.to_string_lossy().into_owned());
        let annotations = [("key", key), ("world", world)]
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
            .collect();
        let mut reporter = Reporter {
            agent,
            port,
            capacity,
            annotations,
            is_occupied: None,
            players: None,
            trouble: None,
        };
        let (running, stopped) = mpsc::channel();
        let thread = thread::Builder::new().name("agones".into()).spawn(move || {
            while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                let outcome = reporter.report(&monitor.read());
                reporter.log_outcome(outcome);
            }
            let mut tries =
                (0..SHUTDOWN_TRIES).map(|_| reporter.call("POST", "shutdown", &json!({})));
            if !tries.any(|outcome| outcome.is_ok()) {
                tracing::warn!("cannot tell Agones of the shutdown");
            }
        })?;
        Ok(Self(Some((running, thread))))
    }
}

impl Drop for Sidecar {
    fn drop(&mut self) {
        if let Some((running, thread)) = self.0.take() {
            drop(running);
            _ = thread.join();
        }
    }
}

/// Remembers what the sidecar has been told, so that only changes are sent.
struct Reporter {
    agent: Agent,
    port: u16,
    capacity: u32,
    annotations: Vec<(&'static str, String)>,
    is_occupied: Option<bool>,
    players: Option<usize>,
    trouble: Option<String>,
}

impl Reporter {
    /// What fails is tried again the next time. The counter goes last, because a fleet may lack it.
    fn report(&mut self, reading: &Reading) -> Result<()> {
        ensure!(reading.is_healthy(), "the tick loop is not running");
        self.call("POST", "health", &json!({}))?;
        while let Some((key, value)) = self.annotations.last() {
            self.call("PUT", "metadata/annotation", &json!({ "key": key, "value": value }))?;
            self.annotations.pop();
        }
        // Players also come by invite, and a fleet removes only the servers that are not allocated.
        let players = reading.stats.server.players;
        let is_occupied = players > 0 && self.is_occupied.is_some();
        if self.is_occupied != Some(is_occupied) {
            self.call("POST", if is_occupied { "allocate" } else { "ready" }, &json!({}))?;
            self.is_occupied = Some(is_occupied);
        }
        if self.players != Some(players) {
            // The API takes 64-bit numbers as strings.
            let counter =
                json!({ "count": players.to_string(), "capacity": self.capacity.to_string() });
            self.call("PATCH", "v1beta1/counters/players", &counter)?;
            self.players = Some(players);
        }
        Ok(())
    }

    fn call(&self, method: &str, path: &str, body: &Value) -> Result<()> {
        let request =
            Request::builder().method(method).uri(format!("http://localhost:{}/{path}", self.port));
        let outcome = self
            .agent
            .run(request.header("Content-Type", "application/json").body(body.to_string())?);
        outcome
            .and_then(|mut response| response.body_mut().read_to_vec())
            .with_context(|| format!("/{path} failed"))?;
        Ok(())
    }

    /// Logs an outcome if it differs from the last one.
    fn log_outcome(&mut self, outcome: Result<()>) {
        let trouble = outcome.err().map(|error| format!("{error:#}"));
        match &trouble {
            _ if trouble == self.trouble => {}
            Some(trouble) => {
                tracing::warn!("cannot report to Agones, and will keep trying: {trouble}")
            }
            None => tracing::info!("Agones is answering"),
        }
        self.trouble = trouble;
    }
}
