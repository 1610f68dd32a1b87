//! The dedicated server, and what an operator watches and steers it by.

mod agones;
mod console;
mod metrics;
mod pulse;

use std::time::{Duration, Instant};

use agones::Sidecar;
use anyhow::{Result, ensure};
use console::Console;
use pulse::Pulse;
use wakeline_net::HostStats;

use super::{
    cli::{Serve, Shared},
    hosting::{self, Home},
    stop::Stop,
    world::World,
};

pub fn run(arguments: &Serve, shared: &Shared, stop: &Stop) -> Result<()> {
    let (options, pulse, sidecar_port) = (&arguments.world, Pulse::default(), agones::port()?);
    ensure!(
        options.world.is_none() || arguments.worlds.is_none(),
        "give either `world` or `worlds`, and not both"
    );
    let metrics = arguments
        .metrics
        .as_deref()
        .map(|address| metrics::serve(address, pulse.clone()))
        .transpose()?;
    let home = match (&options.world, &arguments.worlds) {
        (Some(folder), _) => Home::Saved(World::open(folder, options.seed)?.into()),
        (_, Some(pool)) => Home::Saved(World::open_any(pool, options.seed)?.into()),
        _ => Home::Nowhere(None),
    };
    let (host, mut keeper) =
        hosting::start(Some(&arguments.listen), home, options, arguments.bots, shared)?;
    // A script may close the pipe once it has the address, and the server must play on.
    _ = hosting::announce(&host, &keeper, &options.web);
    if let Some(address) = metrics {
        tracing::info!("metrics are at http://{address}/metrics");
    }

    let sidecar = sidecar_port
        .map(|port| Sidecar::start(port, pulse.clone(), &host, &keeper, options.max_players))
        .transpose()?;
    let (mut console, mut since, mut before) = (Console::start()?, Instant::now(), host.stats());
    for () in stop.after(shared.seconds).frames() {
        let stats = host.stats();
        if arguments.stats.is_some_and(|seconds| since.elapsed().as_secs() >= seconds.into()) {
            tracing::info!("{}", load(&stats.since(&before), since.elapsed()));
            (since, before) = (Instant::now(), stats.clone());
        }
        pulse.take(stats, keeper.queue.warning().is_some());
        console.answer(&host, &keeper.queue);
        if !host.is_running() {
            break;
        }
    }
    tracing::info!("stopping");
    let has_panicked = !host.is_running();
    drop(host);
    let saved = keeper.finish();
    // Last, because the pod may then go at once.
    drop(sidecar);
    ensure!(!has_panicked, "the server stopped, because its rules panicked");
    saved
}

fn load(stats: &HostStats, time: Duration) -> String {
    let [median, high] = [0.5, 0.99].map(|share| stats.tick_time(share).as_secs_f64() * 1000.0);
    let (on_time, players) =
        (100.0 * (1.0 - stats.late_ticks as f64 / stats.ticks.max(1) as f64), stats.server.players);
    let [down, up] = [stats.sent, stats.received]
        .map(|flow| flow.bytes as f64 / time.as_secs_f64() / players.max(1) as f64);
    format!(
        "{players} players; {on_time:.1}% of ticks on time, taking {median:.2} ms, or {high:.2} at the 99th percentile; \
         each player {down:.0} B/s down and {up:.0} up on the wire"
    )
}
