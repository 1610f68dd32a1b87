//! Plays a workload on any peer, in virtual time, and counts what it costs.

use std::time::Duration;

use cpu_time::ThreadTime;
use wakeline::Random;
use wakeline_bench::{Drawn, DrawnError, SETTLING_TIME, Scenario, TICK_RATE};

use crate::{
    game::{Command, Game, Played, TICKS_PER_FRAME},
    picture::{Frame, Picture},
    pipe::{Message, Pipe},
};

/// No handshake takes this long, on any link that `--loss` allows.
const MOST_CONNECTING_TICKS: u64 = 600 * TICK_RATE as u64;

/// A netcode's server and all its clients.
pub trait Peer<P: Played> {
    fn is_connected(&self) -> bool {
        true
    }

    /// Runs a frame of one client, half a tick before the server runs `tick`. Gives what it sends.
    fn run_client(
        &mut self,
        tick: u64,
        client: usize,
        arrivals: Vec<Message>,
        command: Command,
    ) -> Vec<Message>;

    /// All that a client knows, just after something has arrived.
    fn frame(&mut self, client: usize) -> Option<Frame>;

    /// Does the server's networking, after the game has run `tick`. Gives what it sends.
    fn run_server(&mut self, tick: u64, arrivals: Vec<Message>, game: &mut Game<P>)
    -> Vec<Message>;
}

/// Bytes are payload and then wire bytes, for each client and second.
pub struct Cost {
    pub visible: f64,
    pub down: [f64; 2],
    pub up: [f64; 2],
    /// How a client draws if it guesses: by Wakeline's prediction, or by a peer's dead reckoning.
    pub guessed: Drawn,
    /// How a peer's client draws if it interpolates.
    pub interpolated: Option<Drawn>,
    pub server_ms: f64,
}

/// Whether clients that batch their commands send them before this tick. On a clean link a frame has just arrived
/// then, so its acknowledgement needs no packet of its own.
pub fn sends_batch(tick: u64) -> bool {
    tick % TICKS_PER_FRAME == 1
}

/// When the server runs a tick.
pub fn server_time(tick: u64) -> Duration {
    Duration::from_secs(tick) / TICK_RATE
}

/// When the clients run their frame before a tick.
pub fn client_time(tick: u64) -> Duration {
    Duration::from_secs(2 * tick - 1) / (2 * TICK_RATE)
}

struct Run<P: Played, N> {
    peer: N,
    game: Game<P>,
    up: Pipe,
    down: Pipe,
    /// Those of the clients that draw.
    pictures: Vec<Picture>,
    tick: u64,
    server_time: Duration,
}

impl<P: Played, N: Peer<P>> Run<P, N> {
    fn run_tick(&mut self, mut command: impl FnMut(usize, &P) -> Command) {
        self.tick += 1;
        let tick = self.tick;
        let mut inboxes: Vec<_> = self.game.pawns.iter().map(|_| Vec::new()).collect();
        for message in self.down.arrivals(client_time(tick)) {
            inboxes[message.client].push(message);
        }
        let mut sent = Vec::new();
        for (client, inbox) in inboxes.into_iter().enumerate() {
            let (has_news, command) =
                (!inbox.is_empty(), command(client, &self.game.pawns[client]));
            sent.extend(self.peer.run_client(tick, client, inbox, command));
            if let Some(picture) = self.pictures.get_mut(client) {
                let news = if has_news { self.peer.frame(client) } else { None };
                picture.update(tick as f64 - 0.5, news);
            }
        }
        self.up.send(client_time(tick), sent);

        let (arrivals, start) = (self.up.arrivals(server_time(tick)), ThreadTime::now());
        self.game.run_tick(tick);
        let sent = self.peer.run_server(tick, arrivals, &mut self.game);
        self.server_time += start.elapsed();
        self.down.send(server_time(tick), sent);
    }
}

pub fn measure<P: Played, N: Peer<P>>(
    scenario: &Scenario,
    new: impl FnOnce(&Game<P>) -> N,
) -> Cost {
    let (link, space, game) = (scenario.link(), scenario.space(), Game::new(scenario));
    let pipe = |key| Pipe::new(link, scenario.players, Random::new(scenario.seed).keyed(key));
    let mut run = Run {
        peer: new(&game),
        game,
        up: pipe(0),
        down: pipe(1),
        pictures: (0..scenario.complete_clients()).map(|_| Picture::new(space)).collect(),
        tick: 0,
        server_time: Duration::ZERO,
    };
    // The people wait for the handshakes, so that every library is counted over the same stretch of their play.
    while !run.peer.is_connected() {
        assert!(run.tick < MOST_CONNECTING_TICKS, "the clients cannot connect");
        run.run_tick(|_, _| Command::default());
    }
    let mut people = scenario.people::<P>();
    let mut command = |player, pawn: &P| {
        let controls = people.controls(player, pawn);
        P::command(&controls, people.mind(player).expect("they have just decided"))
    };
    for _ in 0..SETTLING_TIME.as_secs() * u64::from(TICK_RATE) {
        run.run_tick(&mut command);
    }
    run.up.reset_counts();
    run.down.reset_counts();
    run.server_time = Duration::ZERO;

    // The least delay at which the next frame has always arrived, unless it was lost.
    let slowest_trip = (link.round_trip + link.jitter).as_secs_f64() / 2.0;
    let delay = slowest_trip * f64::from(TICK_RATE) + TICKS_PER_FRAME as f64;
    let (mut guessed, mut interpolated) = (DrawnError::new(space), DrawnError::new(space));
    let (ticks, mut seen) = (scenario.seconds * TICK_RATE, 0);
    for _ in 0..ticks {
        run.run_tick(&mut command);
        guessed.record_server(run.tick, run.game.places());
        interpolated.record_server(run.tick, run.game.places());
        let now = run.tick as f64 - 0.5;
        let past = now - delay;
        for (viewer, picture) in run.pictures.iter().enumerate() {
            guessed.record_frame(viewer, run.tick, |pawn| picture.reckoned(pawn, now));
            interpolated.record_frame(viewer, past.ceil() as u64, |pawn| picture.at(pawn, past));
            seen += picture.in_view();
        }
    }
    Cost {
        visible: seen as f64 / f64::from(ticks) / run.pictures.len() as f64,
        down: run.down.rates(scenario.seconds),
        up: run.up.rates(scenario.seconds),
        guessed: guessed.summary(),
        interpolated: Some(interpolated.summary()),
        server_ms: run.server_time.as_secs_f64() * 1000.0 / f64::from(scenario.seconds),
    }
}
