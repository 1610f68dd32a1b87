//! The whole game on the simulated network, with every client compared to the server at every tick.

use std::{
    io::{self, Write},
    time::Duration,
};

use anyhow::{Result, bail, ensure};
use boatgame_rules::{Pilot, Setup, rules};
use serde::Serialize;
use wakeline::{
    Client, Point, Random, Server, ServerConfig, Stick,
    sim::{Link, Session},
};

use crate::{
    bots::autopilot,
    cli::{Shared, Soak},
    stop::Stop,
};

const DEFAULT_DURATION: Duration = Duration::from_secs(60);

#[derive(Serialize)]
struct Report {
    states_compared: u64,
    mismatches: u64,
    desyncs: u64,
    checksums_verified: u64,
    /// Only collisions cause them.
    corrections: u64,
    cell_crossings: u64,
    connected: usize,
    /// In hexadecimal, because JSON readers round large numbers.
    world_hash: String,
}

pub fn run(arguments: &Soak, shared: &Shared, stop: &Stop) -> Result<()> {
    let mut session = start(arguments)?;
    let pilot = |player: u32| Pilot::new(Random::new(arguments.seed).keyed(player.into()).bits());
    let mut pilots: Vec<Pilot> = (0..arguments.players).map(pilot).collect();
    while session.now() < shared.seconds.unwrap_or(DEFAULT_DURATION) && !stop.is_due() {
        // They steer by the predicted view, as people do, so that prediction is soaked too.
        session.tick(|player, client| autopilot(&mut pilots[player], &client.view()));
    }

    let (audit, server) = (session.audit(), session.server());
    let report = Report {
        states_compared: audit.states_compared,
        mismatches: audit.mismatches,
        desyncs: session.clients().map(|client| client.stats().desyncs).sum(),
        checksums_verified: session.clients().map(|client| client.stats().checksums_verified).sum(),
        corrections: server.stats().corrections,
        cell_crossings: server.stats().crossings,
        connected: session.clients().filter(|client| client.is_playing()).count(),
        world_hash: format!("{:016x}", server.world().state_hash()),
    };
    print(&report, arguments.json)?;
    let seed = arguments.seed;
    if let Some((tick, mismatch)) = &audit.first_mismatch {
        bail!(
            "with seed {seed}, a client first differed from the server at tick {tick}, in {mismatch}"
        );
    }
    ensure!(report.desyncs == 0, "with seed {seed}, {} checksums failed", report.desyncs);
    ensure!(
        report.states_compared > 0 || stop.is_due(),
        "no client got a frame, so nothing was compared"
    );
    Ok(())
}

fn start(arguments: &Soak) -> Result<Session<Stick>> {
    let metres = f64::from(arguments.distance_km) * 1000.0;
    let rules = rules(Setup { bots: arguments.bots, start: Point::new(metres, metres) });
    let config = ServerConfig::default()
        .with_seed(arguments.seed)
        .with_max_players(arguments.players as usize);
    let link = Link::new(Duration::from_millis(arguments.rtt))
        .with_jitter(Duration::from_millis(arguments.jitter))
        .with_loss(arguments.loss as f32 / 100.0);
    let mut session = Session::new(Server::new(rules.clone(), config)?, link);
    for _ in 0..arguments.players {
        session.join(Client::new(rules.clone(), "")?);
    }
    Ok(session)
}

fn print(report: &Report, json: bool) -> Result<()> {
    let Report {
        states_compared,
        mismatches,
        desyncs,
        checksums_verified,
        corrections,
        cell_crossings,
        connected,
        world_hash,
    } = report;
    let text = if json {
        serde_json::to_string(report)?
    } else {
        format!(
            "{connected} players, through {corrections} corrections and {cell_crossings} cell crossings\n\
             {states_compared} states compared, {mismatches} mismatches\n\
             {checksums_verified} checksums verified, {desyncs} desyncs\n\
             world hash {world_hash}"
        )
    };
    Ok(writeln!(io::stdout(), "{text}")?)
}
