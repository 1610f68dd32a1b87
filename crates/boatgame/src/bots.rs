//! Real clients on autopilot, over real sockets.

use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use boatgame_rules::{Autopilot, Controls, Setup, rules};
use serde::Serialize;
use wakeline::ClientStats;
use wakeline_net::{Error, Game};

use crate::{
    cli::{Bots, Shared},
    play,
    stop::Stop,
};

/// How many connect at once, so that handshakes do not crowd out those who already play.
const MAX_JOINING: usize = 32;

#[derive(Serialize)]
struct Report {
    connected: usize,
    desyncs: u64,
    checksums_verified: u64,
    confirmed_ticks: u64,
}

#[derive(Default)]
struct Fleet {
    sailing: Vec<(Game<Controls>, Autopilot)>,
    /// The last figures of those that are gone.
    lost: Vec<ClientStats>,
    first_error: Option<Error>,
}

impl Fleet {
    fn update(&mut self) {
        self.sailing.retain_mut(|(game, pilot)| {
            let controls = pilot.play(&game.client().confirmed());
            let Err(error) = game.update(controls) else { return true };
            self.lost.push(game.client().stats());
            self.first_error.get_or_insert(error);
            false
        });
    }

    fn joining(&self) -> usize {
        self.sailing.iter().filter(|(game, _)| !game.client().is_playing()).count()
    }

    fn connected(&self) -> usize {
        let clients = self.sailing.iter().map(|(game, _)| game.client());
        clients.filter(|client| client.is_playing() && !client.is_reconnecting()).count()
    }

    fn report(&self) -> Report {
        let all = || {
            self.sailing
                .iter()
                .map(|(game, _)| game.client().stats())
                .chain(self.lost.iter().copied())
        };
        Report {
            connected: self.connected(),
            desyncs: all().map(|stats| stats.desyncs).sum(),
            checksums_verified: all().map(|stats| stats.checksums_verified).sum(),
            confirmed_ticks: all().map(|stats| stats.confirmed_ticks).min().unwrap_or(0),
        }
    }
}

pub fn run(Bots { address, count, json }: &Bots, shared: &Shared, stop: &Stop) -> Result<()> {
    let (invite, mut fleet, mut numbers) = (address.parse()?, Fleet::default(), 1..=*count);
    for () in stop.frames() {
        let joining = fleet.joining();
        // Once one is refused, so would the rest be.
        for number in numbers.by_ref().take(if fleet.first_error.is_none() {
            MAX_JOINING - joining
        } else {
            0
        }) {
            let pilot = Autopilot::new(u64::from(std::process::id()) << 32 | u64::from(number));
            let config = play::join_config(&format!("Bot {number}"), shared);
            fleet.sailing.push((Game::join(rules(Setup::default()), &invite, config)?, pilot));
        }
        if fleet.joining() == 0 {
            break;
        }
        fleet.update();
    }
    for () in stop.after(shared.seconds).frames() {
        if fleet.sailing.is_empty() {
            break;
        }
        fleet.update();
    }

    let report = fleet.report();
    let Report { connected, desyncs, checksums_verified, confirmed_ticks } = report;
    if *json {
        writeln!(io::stdout(), "{}", serde_json::to_string(&report)?)?;
    } else {
        writeln!(
            io::stdout(),
            "{connected} of {count} connected: {checksums_verified} checksums verified, {desyncs} desyncs, \
             at least {confirmed_ticks} ticks confirmed by each."
        )?;
    }
    fleet.first_error.map_or(Ok(()), Err).with_context(|| {
        format!("{} of {count} bots could not play to the end", *count as usize - connected)
    })?;
    ensure!(
        connected == fleet.sailing.len(),
        "the server had stopped answering {} of the bots",
        fleet.sailing.len() - connected
    );
    ensure!(desyncs == 0, "{desyncs} checksums failed");
    Ok(())
}
