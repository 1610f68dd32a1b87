//! Starts a server: for the dedicated command, and for a player's own game.

use std::{
    hash::{BuildHasher, RandomState},
    io::{self, Write},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use boatgame_rules::{Controls, Setup, rules};
use wakeline::ServerConfig;
use wakeline_net::{Host, HostConfig, HostStats, Identity, WebConfig};

use super::{
    cli::{Serve, Shared, WebOptions, WorldOptions, checked_key},
    stop::Stop,
};

/// A folder that was not named is served only if it has this file, so that it is surely the web client.
const BUILT_MARK: &str = "boatgame.txt";

/// Listens on `address` with this user's lasting identity.
pub fn listening(address: &str, web: &WebOptions, shared: &Shared) -> Result<HostConfig> {
    let config = page(web)
        .into_iter()
        .fold(HostConfig::default().with_listen(address), HostConfig::with_web);
    let Some(path) = shared.data_file("identity.key") else {
        tracing::warn!(
            "there is no data folder, so this server's invite ends with it; name one with --data-dir"
        );
        return Ok(config);
    };
    Ok(config.with_identity(Identity::load_or_create(&path)?))
}

fn page(options: &WebOptions) -> Option<WebConfig> {
    let built = || {
        let program = std::env::current_exe().ok()?;
        program
            .ancestors()
            .skip(1)
            .take(2)
            .map(|folder| folder.join("web"))
            .find(|it| it.join(BUILT_MARK).is_file())
    };
    let mut config =
        WebConfig::new(options.web_dir.clone().or_else(built).filter(|_| !options.no_web)?);
    if let Some((chain, key)) = options.tls_cert.as_ref().zip(options.tls_key.as_ref()) {
        config = config.with_certificate(chain, key);
    }
    Some(options.web_origin.iter().fold(config, |config, origin| config.with_origin(origin)))
}

pub fn random_seed() -> u64 {
    RandomState::new().hash_one(()) % 1_000_000
}

pub fn start(config: HostConfig, world: &WorldOptions, bots: u32) -> Result<Host<Controls>> {
    let seed = world.seed.unwrap_or_else(random_seed);
    let server =
        ServerConfig::default().with_seed(seed).with_max_players(world.max_players as usize);
    let (allows_spectators, admin_key) =
        (world.allow_spectators, checked_key(world.admin_key.as_ref())?);
    Ok(Host::start(
        rules(Setup { bots, allows_spectators, admin_key, ..Setup::default() }),
        config.with_server(server),
    )?)
}

/// Says where a host listens, if it does, and how to join it.
pub fn announce(host: &Host<Controls>, web: &WebOptions) -> io::Result<()> {
    let Some((address, invite)) = host.address().zip(host.invite()) else { return Ok(()) };
    let (seed, mut out) = (host.server().world().seed(), io::stdout());
    writeln!(out, "listening on {address}")?;
    let who = if address.ip().is_loopback() { "From this machine" } else { "From this network" };
    writeln!(out, "The world's seed is {seed}. {who}, join with: boatgame join {invite}")?;
    match host.link() {
        Some(link) if link.starts_with("https") || address.ip().is_loopback() => {
            writeln!(out, "In a browser: {link}")
        }
        Some(link) => writeln!(out, "In a browser: {link} (not encrypted; --tls-cert makes it so)"),
        None if web.no_web => Ok(()),
        None => writeln!(
            out,
            "For players in browsers, build the web client with `cargo web`, or name one with --web-dir."
        ),
    }
}

pub fn serve(arguments: &Serve, shared: &Shared, stop: &Stop) -> Result<()> {
    let host = start(
        listening(&arguments.listen, &arguments.world.web, shared)?,
        &arguments.world,
        arguments.bots,
    )?;
    // A script may close the pipe once it has the address, and the server must play on.
    _ = announce(&host, &arguments.world.web);
    let (mut since, mut before) = (Instant::now(), host.stats());
    for () in stop.after(shared.seconds).frames() {
        if arguments.stats.is_some_and(|seconds| since.elapsed().as_secs() >= seconds.into()) {
            let (now, players) = (host.stats(), host.server().world().players().len());
            log_load(&now.since(&before), players, since.elapsed());
            (since, before) = (Instant::now(), now);
        }
        ensure!(host.is_running(), "the server stopped, because its rules panicked");
    }
    tracing::info!("stopping");
    Ok(())
}

fn log_load(stats: &HostStats, players: usize, time: Duration) {
    let [median, high] = [0.5, 0.99].map(|share| stats.tick_time(share).as_secs_f64() * 1000.0);
    let on_time = 100.0 * (1.0 - stats.late_ticks as f64 / stats.ticks.max(1) as f64);
    let [down, up] = [stats.sent, stats.received]
        .map(|flow| flow.bytes as f64 / time.as_secs_f64() / players.max(1) as f64);
    tracing::info!(
        "{players} players; {on_time:.1}% of ticks on time, taking {median:.2} ms, or {high:.2} at the 99th percentile; \
         each player {down:.0} B/s down and {up:.0} up on the wire"
    );
}
