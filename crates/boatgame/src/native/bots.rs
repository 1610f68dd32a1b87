//! The `bots` command, which tests a server under load by connecting many real clients that play by themselves.

use std::{
    io::{self, Write},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use boatgame_rules::{Autopilot, Controls, Greeting, Setup, rules};
use serde::Serialize;
use wakeline::{ClientStats, Random, Stick};
use wakeline_net::{Error, Game};

use super::{
    cli::{Bots, Shared},
    play,
    stop::Stop,
    traffic, typed,
};

/// How many connect at once, so that handshakes do not crowd out those who already play.
const MAX_JOINING: usize = 32;
/// How many of a light swarm are complete, so that checksums are still verified.
const COMPLETE_AMONG_LIGHT: u32 = 8;
/// A light client draws nothing, so it runs only as often as the server sends: in one frame of so many.
const FRAMES_PER_BLIND_TURN: usize = 3;
const BLIND_CHANGES_PER_TURN: f32 = 2.0 * FRAMES_PER_BLIND_TURN as f32 / 60.0;

/// A frame in which every bot has its turn is slow if it takes this long. No bot is added after one.
const SLOW_FRAME: Duration = Duration::from_millis(400);
/// After so many in a row this machine is short of CPU. Each would be slower than the last, with more to catch up on.
const MOST_SLOW_FRAMES: u32 = 3;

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
    fn steer(&mut self, game: &mut Game<Controls>) -> Controls {
        match self {
            Self::Autopilot(pilot) => pilot.play(game.client_mut()),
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
    slow_frames: u32,
    is_short_of_cpu: bool,
}

impl Swarm {
    fn update(&mut self, stop: &Stop) {
        let began = Instant::now();
        self.frames += 1;
        let mut turn = self.frames;
        self.games.retain_mut(|(game, driver)| {
            turn += 1;
            let rests =
                matches!(driver, Driver::Blind(..)) && !turn.is_multiple_of(FRAMES_PER_BLIND_TURN);
            if rests || stop.is_due() {
                return true;
            }
            let controls = driver.steer(game);
            let Err(error) = game.update(controls) else { return true };
            self.lost.push(game.client().stats());
            self.first_error.get_or_insert(error);
            false
        });
        self.pace(began.elapsed());
    }

    /// Sends the newest bots away if this machine cannot keep up, so that the rest play on and the run ends on time.
    fn pace(&mut self, frame: Duration) {
        self.slow_frames = if frame > SLOW_FRAME { self.slow_frames + 1 } else { 0 };
        if self.slow_frames == MOST_SLOW_FRAMES {
            if !self.is_short_of_cpu {
                tracing::warn!(
                    "this machine is short of CPU for {} bots, so some of them leave",
                    self.games.len()
                );
            }
            (self.slow_frames, self.is_short_of_cpu) = (0, true);
            let leavers = self.games.split_off((self.games.len() * 2).div_ceil(3));
            self.lost.extend(leavers.iter().map(|(game, _)| game.client().stats()));
        }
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
    Bots { address, password, count, light, traffic, json }: &Bots,
    shared: &Shared,
    stop: &Stop,
) -> Result<()> {
    typed::check_secrets(None, password.as_deref())?;
    // Each bot has a socket. If the system refuses, the one that is too many says so.
    _ = rlimit::increase_nofile_limit(4 * u64::from(*count) + 64);
    let invite = address.parse()?;
    let mut swarm = Swarm::default();
    let mut numbers = 1..=*count;
    // The time counts from when all have joined, unless this machine is what has held them up.
    let from_start = stop.after(shared.seconds);
    let mut was_slow = false;
    for () in stop.frames() {
        was_slow |= swarm.slow_frames > 0;
        // Once one is refused, so would the rest be.
        if swarm.first_error.is_some() || swarm.is_short_of_cpu {
            numbers.by_ref().for_each(drop);
        }
        let room = if swarm.slow_frames == 0 { MAX_JOINING - swarm.joining() } else { 0 };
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
        if swarm.joining() == 0 && numbers.is_empty() {
            break;
        }
        if was_slow && from_start.is_due() {
            swarm.is_short_of_cpu = true;
            break;
        }
        swarm.update(if was_slow { &from_start } else { stop });
    }
    let stop = if was_slow { from_start } else { stop.after(shared.seconds) };
    for () in stop.frames() {
        if swarm.games.is_empty() {
            break;
        }
        swarm.update(&stop);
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
    if *traffic {
        let complete =
            swarm.games.iter().filter(|(_, driver)| matches!(driver, Driver::Autopilot(_)));
        write!(io::stdout(), "{}", traffic::table(complete.map(|(game, _)| game.client())))?;
    }
    if swarm.is_short_of_cpu && connected < *count as usize {
        let way_out = if *light { "ask for fewer" } else { "ask for fewer, or add --light" };
        bail!(
            "this machine is short of CPU, and could play only {connected} of {count} bots, so this says nothing of the server; {way_out}"
        );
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

#[test]
fn a_swarm_that_falls_behind_sends_bots_away_until_it_keeps_up_and_one_stall_costs_none() {
    let bot = |_| {
        let game = Game::offline(rules(Setup::default()), Default::default(), "Bot").unwrap();
        (game, Driver::Blind(Random::new(1), Stick::NEUTRAL))
    };
    let mut swarm = Swarm { games: (0..9).map(bot).collect(), ..Swarm::default() };
    for seconds in [5, 0, 5, 5, 0] {
        swarm.pace(Duration::from_secs(seconds));
    }
    assert!(!swarm.is_short_of_cpu);
    for _ in 0..20 {
        swarm.pace(SLOW_FRAME * swarm.games.len() as u32 / 4);
    }
    assert_eq!((swarm.is_short_of_cpu, swarm.games.len(), swarm.lost.len()), (true, 4, 5));
}
