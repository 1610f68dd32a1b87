//! Ready-made tests, so that a game's author can find out in one line whether their rules replicate exactly.

use std::time::Duration;

use super::{
    Audit, Failure, Link, Problem, Session,
    keeping::{Hashes, Keeper, check_replay},
    verdict::conclude,
};
use crate::{
    client::Client,
    ids::PlayerKey,
    input::Input,
    math::Random,
    protocol::pacer::OVERHEAD_BYTES,
    rules::Rules,
    server::{Server, config::ServerConfig},
};

const GRACE: Duration = Duration::from_secs(15);
/// Long enough for the server to give up on whoever has gone without a word.
const CALM: Duration = Duration::from_secs(17);
/// The end of that, by when every client's delay has come down to what its link needs.
const SETTLED: Duration = Duration::from_secs(4);

const FRAME_RATES: [u32; 5] = [30, 50, 60, 75, 144];
const CALM_LINK_MS: u64 = 100;
/// How often each client meets a new fault, and the server stalls, in seconds on average.
const SECONDS_PER_FAULT: f32 = 3.0;
const SECONDS_PER_STALL: f32 = 30.0;

/// Plays a game on the simulated network, and compares every client with the server at every tick.
///
/// It also draws the clients' views, and checks what their players would see and hear: each effect once and at its
/// actor's moment, one handle for each actor, every reliable message, a picture that comes to rest on the exact state,
/// shots judged by what was drawn, and no actor that the rules hide. A run in which nobody played, nothing was predicted or a view never became whole
/// fails too. It ends with two seconds in which no input is asked for.
///
/// ```
/// use wakeline::{Point, Rules, Step, Stick, Wire, sim::Trial};
///
/// #[derive(Wire, Clone, Default)]
/// struct Walker { #[wire(position)] at: Point }
///
/// let rules = Rules::new("walk", 1)
///     .component(|me: &mut Walker, step: &Step<Stick>| me.at += step.input().direction())
///     .on_join(|world, player| world.spawn_for(player, Walker::default()));
/// let trial = Trial::new(rules);
/// trial.check_determinism(1, |_, _| Stick::new(1.0, 0.0))?;
/// trial.storm(1, |_, _| Stick::new(1.0, 0.0))?;
/// # Ok::<(), wakeline::sim::Failure>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Trial<I> {
    rules: Rules<I>,
    players: usize,
    duration: Duration,
}

impl<I: Input> Trial<I> {
    /// Four players, for 30 seconds.
    pub fn new(rules: Rules<I>) -> Self {
        Self { rules, players: 4, duration: Duration::from_secs(30) }
    }

    /// Sets how many play at once, which is at least one.
    pub fn with_players(self, players: usize) -> Self {
        Self { players: players.max(1), ..self }
    }

    /// Sets how long they play, in virtual time.
    pub fn with_duration(self, duration: Duration) -> Self {
        Self { duration, ..self }
    }

    /// Plays on a faultless link, and names the first tick, actor, element and field to differ. So it catches a
    /// step that reads a clock, takes a random number of its own, or keeps state that is not on the wire.
    pub fn check_determinism(
        &self,
        seed: u64,
        mut input: impl FnMut(usize, &mut Client<I>) -> I,
    ) -> Result<Audit, Failure> {
        self.run(seed, |session| {
            let joining = self.duration.min(Duration::from_secs(1));
            session.run(joining, &mut input);
            session.witness().is_calm = true;
            session.run(self.duration.saturating_sub(session.now()), &mut input);
            Ok(())
        })
    }

    /// Plays through faults that all follow from `seed`: latency, jitter, bursts of loss, duplicates, bandwidth
    /// caps with short and long queues, outages, clock drift, frame rates from 30 to 144, stalls, changes of address, joins, second logins and leaves. Then they stop, and all must converge.
    ///
    /// `input` is asked for in each of a client's frames. Clients are numbered as they join, so it gets ever higher numbers.
    pub fn storm(
        &self,
        seed: u64,
        mut input: impl FnMut(usize, &mut Client<I>) -> I,
    ) -> Result<Audit, Failure> {
        self.run(seed, |session| self.play_storm(session, seed, &mut input))
    }

    /// Plays the same [storm](Self::storm) twice. The first is recorded, and its replay must have the server's state at every
    /// tick, played through and from any seek. In the second the server is saved and loaded about twice a second, and must
    /// have the same state at every tick as in the first. So it catches state that the rules keep and no save holds.
    pub fn check_saves(
        &self,
        seed: u64,
        mut input: impl FnMut(usize, &mut Client<I>) -> I + Clone,
    ) -> Result<Audit, Failure> {
        let (mut random, mut again) = (Random::new(seed).keyed(u64::MAX - 3), input.clone());
        let (mut hashes, mut replayed_ticks) = (Hashes::new(), 0);
        self.run(seed, |session| {
            session.keeper = Some(Keeper::new(None));
            session.server.record(Some(Duration::MAX));
            self.play_storm(session, seed, &mut input)?;
            hashes = session.keeper.take().expect("it was just given one").hashes;
            let file = session.server.recording().expect("it was just started").to_bytes();
            replayed_ticks = check_replay(&self.rules, file, &hashes, &mut random)?;
            Ok(())
        })?;
        self.run(seed, |session| {
            session.keeper = Some(Keeper::new(Some(random)));
            self.play_storm(session, seed, &mut again)?;
            session.auditor.audit.replayed_ticks = replayed_ticks;
            session.auditor.audit.reloads =
                session.keeper.take().expect("it was just given one").judge(&hashes)?;
            Ok(())
        })
    }

    fn play_storm(
        &self,
        session: &mut Session<I>,
        seed: u64,
        mut input: impl FnMut(usize, &mut Client<I>) -> I,
    ) -> Result<(), Problem> {
        let (mut random, mut present) = (
            Random::new(seed).keyed(u64::MAX - 2),
            Vec::from_iter((0..self.players).map(|client| (client, client))),
        );
        let dt = session.server().tick_duration().as_secs_f32();
        for &(client, _) in &present {
            vary_frame_rate(session, client, &mut random);
        }
        while session.now() < self.duration {
            for (client, player) in &mut present {
                if random.chance(dt / SECONDS_PER_FAULT)
                    && !inject_fault(session, *client, &mut random)
                {
                    // Half of those who go come back at once.
                    *player = if random.chance(0.5) { *player } else { session.clients().len() };
                    *client = self.join(session, *player)?;
                    vary_frame_rate(session, *client, &mut random);
                }
            }
            if random.chance(dt / SECONDS_PER_STALL) {
                session.stall_server(seconds(&mut random, 0.25..5.0));
            }
            session.tick(&mut input);
        }
        session.stall_server(Duration::ZERO);
        for (client, _) in present {
            session.set_link(client, calm_link());
            session.freeze(client, Duration::ZERO);
        }
        // Faults on top of each other can outlast the time-out, and someone must be left to judge.
        self.join(session, usize::MAX)?;
        session.run(CALM - SETTLED, &mut input);
        session.witness().is_calm = true;
        session.run(SETTLED, &mut input);
        Ok(())
    }

    pub(super) fn run(
        &self,
        seed: u64,
        play: impl FnOnce(&mut Session<I>) -> Result<(), Problem>,
    ) -> Result<Audit, Failure> {
        let attempt = || {
            let config = ServerConfig::default()
                .with_seed(seed)
                .with_max_players(usize::MAX)
                .with_grace(GRACE);
            let mut session = Session::new(Server::new(self.rules.clone(), config)?, calm_link());
            session.server.take_notes();
            session.witness = Some(Box::default());
            for player in 0..self.players {
                self.join(&mut session, player)?;
            }
            play(&mut session)?;
            conclude(&mut session)?;
            Ok(session.audit().clone())
        };
        // A panic in the rules should be as easy to repeat.
        let _guard = SeedOnPanic(seed);
        attempt().map_err(|problem| Failure { seed, problem })
    }

    fn join(&self, session: &mut Session<I>, player: usize) -> Result<usize, Problem> {
        let mut client =
            Client::new(self.rules.clone(), &format!("Player {}", session.clients().len()))?;
        client.set_key(PlayerKey((player as u128).to_le_bytes()));
        client.take_notes();
        Ok(session.join(client))
    }
}

struct SeedOnPanic(u64);

impl Drop for SeedOnPanic {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the trial panicked with seed {}", self.0);
        }
    }
}

fn calm_link() -> Link {
    Link::new(Duration::from_millis(CALM_LINK_MS))
}

fn seconds(random: &mut Random, range: std::ops::Range<f32>) -> Duration {
    Duration::from_secs_f32(random.between(range))
}

/// Gives a client its next fault, and says whether it is still in the game.
fn inject_fault<I: Input>(session: &mut Session<I>, client: usize, random: &mut Random) -> bool {
    let link = Link::new(seconds(random, 0.0..0.5)).with_jitter(seconds(random, 0.0..0.1));
    let choice = random.below(14);
    match choice {
        0 => session.leave(client),
        1 => session.freeze(client, Duration::from_secs(1 << 40)),
        2 => session.freeze(client, seconds(random, 0.1..10.0)),
        3 => session.set_clock_rate(client, random.between(0.99..1.01).into()),
        4 => session.set_link(client, link.with_loss(1.0)),
        5 => session.set_link(client, link.with_loss(random.between(0.0..0.3))),
        6 => session.set_link(client, link.with_loss(0.03).with_burst(seconds(random, 0.0..0.5))),
        7 => session.set_link(client, link.with_duplicates(random.fraction())),
        8 => session.set_link(client, link.with_bandwidth(200 + random.below(20_000))),
        11 => {
            let slow =
                link.with_bandwidth(1500 + random.below(6000)).with_overhead(OVERHEAD_BYTES as u32);
            session.set_link(client, slow.with_queue(2000 << random.below(8)));
        }
        9 => session.change_address(client),
        10 => vary_frame_rate(session, client, random),
        _ => session.set_link(client, link),
    }
    choice > 1
}

fn vary_frame_rate<I: Input>(session: &mut Session<I>, client: usize, random: &mut Random) {
    session.set_frame_rate(client, FRAME_RATES[random.below(FRAME_RATES.len() as u32) as usize]);
}
