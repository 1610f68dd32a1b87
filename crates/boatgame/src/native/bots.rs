//! The `bots` command, which tests a server under load by connecting many real clients that play by themselves.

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
/// How many of a light swarm are complete, so that checksums are still verified.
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

enum Driver {
    Autopilot(Box<Autopilot>),
    /// A light client sees nothing to steer by.
    Blind(Random, Stick),
}

impl Driver {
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
struct Swarm {
    games: Vec<(Game<Controls>, Driver)>,
    /// The last figures of the clients that have disconnected.
    lost: Vec<ClientStats>,
    first_error: Option<Error>,
    frames: usize,
}

impl Swarm {
    fn update(&mut self) {
        self.frames += 1;
        let mut turn = self.frames;
        self.games.retain_mut(|(game, driver)| {
            turn += 1;
            if matches!(driver, Driver::Blind(..)) && !turn.is_multiple_of(FRAMES_PER_BLIND_TURN) {
                return true;
            }
            let controls = driver.steer(game);
            let Err(error) = game.update(controls) else { return true };
            self.lost.push(game.client().stats());
            self.first_error.get_or_insert(error);
            false
        });
    }

    fn joining(&self) -> usize {
        self.games.iter().filter(|(game, _)| !game.client().is_playing()).count()
    }

    fn connected(&self) -> usize {
        let clients = self.games.iter().map(|(game, _)| game.client());
        clients.filter(|client| client.is_playing() && !client.is_reconnecting()).count()
    }

    fn report(&self, complete: usize) -> Report {
        let all = || {
            self.games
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
    if let Some(password) = password {
        cli::check_password(password)?;
    }
    // Each bot has a socket. If the system refuses, the one that is too many says so.
    _ = rlimit::increase_nofile_limit(4 * u64::from(*count) + 64);
    let invite = address.parse()?;
    let mut swarm = Swarm::default();
    let mut numbers = 1..=*count;
    for () in stop.frames() {
        // Once one is refused, so would the rest be.
        let room = if swarm.first_error.is_none() { MAX_JOINING - swarm.joining() } else { 0 };
        for number in numbers.by_ref().take(room) {
            let seed = u64::from(std::process::id()) << 32 | u64::from(number);
            let config = play::join_config(&format!("Bot {number}"), shared);
            let (config, driver) = if *light && number > COMPLETE_AMONG_LIGHT {
                (config.light(), Driver::Blind(Random::new(seed), Stick::NEUTRAL))
            } else {
                (config, Driver::Autopilot(Autopilot::new(seed).into()))
            };
            let mut game = Game::join(rules(Setup::default()), &invite, config)?;
            game.client_mut()
                .set_greeting(&Greeting { password: password.clone(), ..Greeting::default() })?;
            swarm.games.push((game, driver));
        }
        if swarm.joining() == 0 {
            break;
        }
        swarm.update();
    }
    for () in stop.after(shared.seconds).frames() {
        if swarm.games.is_empty() {
            break;
        }
        swarm.update();
    }

    let report = swarm.report(if *light { COMPLETE_AMONG_LIGHT } else { *count } as usize);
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
    if let Some(error) = swarm.first_error {
        let lost = *count as usize - connected;
        return Err(error).context(format!("{lost} of {count} bots could not play to the end"));
    }
    ensure!(
        connected == swarm.games.len(),
        "the server had stopped answering {} of the bots",
        swarm.games.len() - connected
    );
    ensure!(desyncs == 0, "{desyncs} checksums failed");
    Ok(())
}
