//! Real clients on autopilot, over real sockets.

use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use boatgame_rules::{Autopilot, Controls, Greeting, Setup, rules};
use serde::Serialize;
use wakeline::{ClientStats, Random, Stick};
use wakeline_net::{Error, Game};

use super::{
    cli::{self, Bots, Shared},
    play,
    stop::Stop,
};

/// How many connect at once, so that handshakes do not crowd out those who already play.
const MAX_JOINING: usize = 32;
/// How many of a light fleet are complete, so that checksums are still verified.
const COMPLETE_AMONG_LIGHT: u32 = 8;
/// A light client draws nothing, so it runs only as often as the server sends: in one frame of so many.
const FRAMES_PER_BLIND_TURN: usize = 3;
const BLIND_CHANGES_PER_TURN: f32 = 2.0 * FRAMES_PER_BLIND_TURN as f32 / 60.0;

#[derive(Serialize)]
struct Report {
    connected: usize,
    desyncs: u64,
    checksums_verified: u64,
    confirmed_ticks: u64,
}

enum Helm {
    Autopilot(Box<Autopilot>),
    /// A light client sees nothing to steer by.
    Blind(Random, Stick),
}

impl Helm {
    fn steer(&mut self, game: &Game<Controls>) -> Controls {
        match self {
            Self::Autopilot(pilot) => pilot.play(&game.client().confirmed()),
            Self::Blind(random, stick) => {
                if random.chance(BLIND_CHANGES_PER_TURN) {
                    *stick =
                        Stick::from_levels(random.below(15) as i8 - 7, random.below(4) as i8 + 4);
                }
                Controls { stick: *stick, ..Controls::default() }
            }
        }
    }
}

#[derive(Default)]
struct Fleet {
    sailing: Vec<(Game<Controls>, Helm)>,
    /// The last figures of those that are gone.
    lost: Vec<ClientStats>,
    first_error: Option<Error>,
    frames: usize,
}

impl Fleet {
    fn update(&mut self) {
        self.frames += 1;
        let mut turn = self.frames;
        self.sailing.retain_mut(|(game, helm)| {
            turn += 1;
            if matches!(helm, Helm::Blind(..)) && !turn.is_multiple_of(FRAMES_PER_BLIND_TURN) {
                return true;
            }
            let controls = helm.steer(game);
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

    fn report(&self, complete: usize) -> Report {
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
            confirmed_ticks: all()
                .take(complete)
                .map(|stats| stats.confirmed_ticks)
                .min()
                .unwrap_or(0),
        }
    }
}

pub fn run(
    Bots { address, password, count, light, json }: &Bots,
    shared: &Shared,
    stop: &Stop,
) -> Result<()> {
    password.as_deref().map_or(Ok(()), cli::check_password)?;
    // Each bot has a socket. If the system refuses, the one that is too many says so.
    _ = rlimit::increase_nofile_limit(4 * u64::from(*count) + 64);
    let (invite, mut fleet, mut numbers) = (address.parse()?, Fleet::default(), 1..=*count);
    for () in stop.frames() {
        let joining = fleet.joining();
        // Once one is refused, so would the rest be.
        for number in numbers.by_ref().take(if fleet.first_error.is_none() {
            MAX_JOINING - joining
        } else {
            0
        }) {
            let seed = u64::from(std::process::id()) << 32 | u64::from(number);
            let config = play::join_config(&format!("Bot {number}"), shared);
            let (config, helm) = if *light && number > COMPLETE_AMONG_LIGHT {
                (config.light(), Helm::Blind(Random::new(seed), Stick::NEUTRAL))
            } else {
                (config, Helm::Autopilot(Autopilot::new(seed).into()))
            };
            let mut game = Game::join(rules(Setup::default()), &invite, config)?;
            game.client_mut()
                .set_greeting(&Greeting { password: password.clone(), ..Greeting::default() })?;
            fleet.sailing.push((game, helm));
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

    let report = fleet.report(if *light { COMPLETE_AMONG_LIGHT } else { *count } as usize);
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
