//! The `soak` command, which looks for desyncs. It plays the whole game on a simulated network, and compares every
//! client with the server at every tick.

use std::{
    io::{self, Write},
    time::Duration,
};

use anyhow::{Result, bail, ensure};
use boatgame_rules::{Autopilot, Cannon, Controls, Purse, Setup, Tally, Tool, Walker, rules};
use serde::Serialize;
use wakeline::{
    Client, Point, Random, Server, ServerConfig, World,
    sim::{Link, Session},
};

use super::{
    cli::{Shared, Soak},
    stop::Stop,
};

const DEFAULT_DURATION: Duration = Duration::from_secs(60);

#[derive(Serialize)]
struct Report {
    states_compared: u64,
    chunks_compared: u64,
    mismatches: u64,
    desyncs: u64,
    checksums_verified: u64,
    corrections: u64,
    cell_crossings: u64,
    #[serde(flatten)]
    actions: ActionCounts,
    ground_edits: u64,
    deliveries: u32,
    #[serde(flatten)]
    tally: Tally,
    connected: usize,
    /// In hexadecimal, because JSON readers round large numbers.
    world_hash: String,
}

/// How often the players did each thing, which shows what a run has covered.
#[derive(Clone, Copy, Default, Serialize)]
struct ActionCounts {
    shots: usize,
    landings: usize,
    /// On foot or by rescue.
    reboardings: usize,
    #[serde(skip)]
    ashore: usize,
}

impl ActionCounts {
    fn count(&mut self, world: &World) {
        self.shots += world.awake::<Cannon>().filter(|(_, cannon)| cannon.fires()).count();
        self.shots +=
            world.awake::<Walker>().filter(|(_, it)| it.acts && it.tool == Tool::Sling).count();
        let ashore = world.iter::<Walker>().count();
        self.landings += ashore.saturating_sub(self.ashore);
        self.reboardings += self.ashore.saturating_sub(ashore);
        self.ashore = ashore;
    }
}

pub fn run(arguments: &Soak, shared: &Shared, stop: &Stop) -> Result<()> {
    let mut session = start(arguments)?;
    let duration = shared.seconds.unwrap_or(DEFAULT_DURATION);
    let pilot =
        |player: u32| Autopilot::new(Random::new(arguments.seed).keyed(player.into()).bits());
    let mut pilots: Vec<_> = (0..arguments.players).map(pilot).collect();
    let mut actions = ActionCounts::default();
    let mut joins = Vec::new();
    while session.now() < duration && !stop.is_due() {
        // The last of several joins late, into whatever the others have dug.
        let is_late = session.now() > duration * 2 / 3;
        while session.clients().len()
            < if is_late { pilots.len() } else { (pilots.len() - 1).max(1) }
        {
            session.join(Client::new(rules(Setup::default()), "")?);
            joins.push(session.now());
        }
        // They play by the predicted view, as people do, so that prediction is soaked too.
        session.tick(|player, client| pilots[player].play_predicted(client));
        actions.count(session.server().world());
    }

    let audit = session.audit();
    let server = session.server();
    let report = Report {
        states_compared: audit.states_compared,
        chunks_compared: audit.chunks_compared,
        actions,
        ground_edits: server.stats().ground_edits,
        deliveries: server.world().iter::<Purse>().map(|(_, purse)| purse.deliveries).sum(),
        tally: *server.world().resource(),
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
    // A run can end before its last player has had time to join.
    let time_to_join = Duration::from_millis(2000 + 4 * (arguments.rtt + arguments.jitter));
    let clients = session.clients().zip(joins);
    let lost = clients
        .filter(|(client, at)| !client.is_playing() && session.now() > *at + time_to_join)
        .count();
    ensure!(
        lost == 0,
        "with seed {seed}, {lost} of {} players could not join, or were disconnected",
        arguments.players
    );
    Ok(())
}

fn start(arguments: &Soak) -> Result<Session<Controls>> {
    let metres = f64::from(arguments.distance_km) * 1000.0;
    let rules = rules(Setup {
        bots: arguments.bots,
        start: Point::new(metres, metres),
        ..Setup::default()
    });
    let config = ServerConfig::default()
        .with_seed(arguments.seed)
        .with_max_players(arguments.players as usize);
    let link = Link::new(Duration::from_millis(arguments.rtt))
        .with_jitter(Duration::from_millis(arguments.jitter))
        .with_loss(arguments.loss as f32 / 100.0);
    Ok(Session::new(Server::new(rules, config)?, link))
}

fn print(report: &Report, json: bool) -> Result<()> {
    let Report {
        states_compared,
        chunks_compared,
        actions: ActionCounts { shots, landings, reboardings, .. },
        ground_edits,
        deliveries,
        tally: _,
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
             {deliveries} deliveries, {landings} landings, {reboardings} reboardings, {shots} shots and {ground_edits} edits of the ground\n\
             {states_compared} states and {chunks_compared} chunks compared, {mismatches} mismatches\n\
             {checksums_verified} checksums verified, {desyncs} desyncs\n\
             world hash {world_hash}"
        )
    };
    Ok(writeln!(io::stdout(), "{text}")?)
}
