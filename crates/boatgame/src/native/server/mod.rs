//! The `server` command, which runs a dedicated server with an operator's console, metrics and reports to Agones.

mod agones;
mod console;
mod metrics;
mod monitor;

use std::time::{Duration, Instant};

use agones::Sidecar;
use anyhow::{Result, ensure};
use boatgame_rules::Archive;
use console::Console;
use monitor::Monitor;
use wakeline_net::HostStats;

use super::{
    cli::{Serve, Shared},
    hosting::{self, Storage},
    stop::Stop,
    world::World,
};

pub fn run(arguments: &Serve, shared: &Shared, stop: &Stop) -> Result<()> {
    let options = &arguments.world;
    let monitor = Monitor::default();
    let sidecar_port = agones::port()?;
    ensure!(
        options.world.is_none() || arguments.worlds.is_none(),
        "give either `world` or `worlds`, and not both"
    );
    let metrics = arguments
        .metrics
        .as_deref()
        .map(|address| metrics::serve(address, monitor.clone()))
        .transpose()?;
    let storage = match (&options.world, &arguments.worlds) {
        (Some(folder), _) => Storage::Saved(World::open(folder, options.seed)?.into()),
        (_, Some(pool)) => Storage::Saved(World::open_any(pool, options.seed)?.into()),
        _ => Storage::Unsaved(None),
    };
    let (host, mut persistence) =
        hosting::start(Some(&arguments.listen), storage, options, arguments.bots, shared)?;
    // A script may close the pipe once it has the address, and the server must play on.
    _ = hosting::announce(&host, &persistence, &options.web);
    if let Some(address) = metrics {
        tracing::info!("metrics are at http://{address}/metrics");
    }

    if host.server().world().resource::<Archive>().has_unclaimed_host_boat() {
        tracing::info!(
            "whoever hosted this world has left a boat in it; the command `host PLAYER` gives it to them"
        );
    }

    let sidecar = sidecar_port
        .map(|port| Sidecar::start(port, monitor.clone(), &host, &persistence, options.max_players))
        .transpose()?;
    let mut console = Console::start()?;
    let mut since = Instant::now();
    let mut before = host.stats();
    for () in stop.after(shared.seconds).frames() {
        let stats = host.stats();
        if arguments.stats.is_some_and(|seconds| since.elapsed().as_secs() >= seconds.into()) {
            tracing::info!("{}", load(&stats.since(&before), since.elapsed()));
            since = Instant::now();
            before = stats.clone();
        }
        monitor.record(stats, persistence.queue.warning().is_some());
        console.answer(&host, &persistence.queue);
        if !host.is_running() {
            break;
        }
    }
    tracing::info!("stopping");
    let has_panicked = !host.is_running();
    drop(host);
    let saved = persistence.finish();
    // Last, because the pod may then go at once.
    drop(sidecar);
    ensure!(!has_panicked, "the server stopped, because its rules panicked");
    saved
}

fn load(stats: &HostStats, time: Duration) -> String {
    let [median, high] = [0.5, 0.99].map(|share| stats.tick_time(share).as_secs_f64() * 1000.0);
    let on_time = 100.0 * (1.0 - stats.late_ticks as f64 / stats.ticks.max(1) as f64);
    let players = stats.server.players;
    let [down, up] = [stats.sent, stats.received]
        .map(|flow| flow.bytes as f64 / time.as_secs_f64() / players.max(1) as f64);
    format!(
        "{players} players; {on_time:.1}% of ticks on time, taking {median:.2} ms, or {high:.2} at the 99th percentile; \
         each player {down:.0} B/s down and {up:.0} up on the wire"
    )
}
