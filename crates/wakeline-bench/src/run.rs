//! Plays a workload on the simulated network, and counts what it costs.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use cpu_time::ThreadTime;
use wakeline::{
    Client, ClientStats, Random, Server, ServerConfig, Stick,
    sim::{Link, Session},
};

use crate::boats;

const TICK_RATE: u32 = 60;
/// These clients simulate all that they see, and are compared with the server at every tick.
const COMPLETE_CLIENTS: usize = 8;
const SETTLING_TIME: Duration = Duration::from_secs(2);
/// What QUIC, UDP and IP add to a datagram.
const PACKET_OVERHEAD_BYTES: f64 = 55.0;

/// What the players do, and on what link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Workload {
    /// Boats that change course twice a second, on a clean link with a 100 ms round trip.
    Cruise,
}

/// What a run cost. Bytes are per client and per second, but for the join's.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Report {
    /// How many boats a client sees, its own included.
    pub visible: f64,
    /// Every byte that the server hands to the transport.
    pub payload_down: f64,
    /// Every byte that a client hands to the transport.
    pub payload_up: f64,
    /// The payload down, plus an estimate of 55 bytes of headers for each datagram.
    pub wire_down: f64,
    /// The same, up.
    pub wire_up: f64,
    /// The payload that a client had received by the time counting began.
    pub join_bytes: f64,
    /// The server's CPU time for each simulated second, on one thread.
    pub server_ms: f64,
    /// How many times a complete client's actor was compared with the server's.
    pub states_compared: u64,
    /// How many of those differed.
    pub mismatches: u64,
}

struct Players {
    random: Random,
    sticks: Vec<Stick>,
    changes_per_second: f32,
}

impl Players {
    fn stick(&mut self, client: usize) -> Stick {
        if self.random.chance(self.changes_per_second / TICK_RATE as f32) {
            self.sticks[client] = boats::random_stick(&mut self.random);
        }
        self.sticks[client]
    }
}

/// Runs a workload for `seconds` of virtual time, or until `stop` is set.
/// All but `server_ms` depends on the arguments alone.
pub fn run(
    workload: Workload,
    players: usize,
    seconds: u32,
    seed: u64,
    stop: &AtomicBool,
) -> Report {
    let (link, changes_per_second) = match workload {
        Workload::Cruise => (Link::new(Duration::from_millis(100)), 2.0),
    };
    let mut session = start(players, link, seed);
    let mut random = Random::new(seed);
    let sticks = (0..players).map(|_| boats::random_stick(&mut random)).collect();
    let mut crowd = Players { random, sticks, changes_per_second };
    while !session.clients().all(Client::is_playing) {
        session.tick(|client, _| crowd.stick(client));
    }
    session.run(SETTLING_TIME, |client, _| crowd.stick(client));

    let before: Vec<_> = session.clients().map(Client::stats).collect();
    let (mut ticks, mut server_time, mut boats_seen) = (0, Duration::ZERO, 0);
    while ticks == 0 || (ticks < seconds * TICK_RATE && !stop.load(Ordering::Relaxed)) {
        ticks += 1;
        let timer = |server_work: &mut dyn FnMut()| {
            let start = ThreadTime::now();
            server_work();
            server_time += start.elapsed();
        };
        session.tick_timed(|client, _| crowd.stick(client), timer);
        boats_seen += session
            .clients()
            .take(COMPLETE_CLIENTS)
            .map(|client| client.confirmed().len())
            .sum::<usize>();
    }

    let seconds = f64::from(ticks) / f64::from(TICK_RATE);
    let rate = |count: fn(&ClientStats) -> u64| {
        let each = session
            .clients()
            .zip(&before)
            .map(|(client, before)| count(&client.stats()) - count(before));
        each.sum::<u64>() as f64 / players as f64 / seconds
    };
    let (payload_down, payload_up) = (rate(|stats| stats.bytes_down), rate(|stats| stats.bytes_up));
    Report {
        visible: boats_seen as f64 / f64::from(ticks) / players.min(COMPLETE_CLIENTS) as f64,
        payload_down,
        payload_up,
        wire_down: payload_down + PACKET_OVERHEAD_BYTES * rate(|stats| stats.datagrams_down),
        wire_up: payload_up + PACKET_OVERHEAD_BYTES * rate(|stats| stats.datagrams_up),
        join_bytes: before.iter().map(|stats| stats.bytes_down).sum::<u64>() as f64
            / players as f64,
        server_ms: server_time.as_secs_f64() * 1000.0 / seconds,
        states_compared: session.audit().states_compared,
        mismatches: session.audit().mismatches,
    }
}

fn start(players: usize, link: Link, seed: u64) -> Session<Stick> {
    const VALID: &str = "the workloads' rules are valid";
    let (rules, config) =
        (boats::rules(players), ServerConfig::default().with_seed(seed).with_max_players(players));
    let mut session = Session::new(Server::new(rules.clone(), config).expect(VALID), link);
    for index in 0..players {
        let client = Client::new(rules.clone(), "").expect(VALID);
        session.join(if index < COMPLETE_CLIENTS { client } else { client.light() });
    }
    session
}
