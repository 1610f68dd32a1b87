//! Counts what a session costs while a workload plays on it.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use cpu_time::ThreadTime;
use wakeline::{Client, ClientStats, Input, Recording, sim::Session};

use crate::{Drawn, PACKET_OVERHEAD_BYTES, Recorded, Riders, Scenario, Shots, TICK_RATE};

/// How often the recording is emptied, as a game would write it to a file.
const TAKE_INTERVAL: Duration = Duration::from_secs(10);

/// What a run cost. Bytes are per client and per second, but for the join's.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Report {
    /// How many players a client sees, its own included.
    pub visible: f64,
    /// Every byte that the server hands to the transport.
    pub payload_down: f64,
    /// Every byte that a client hands to the transport.
    pub payload_up: f64,
    /// The payload down, plus an estimate of 55 bytes of headers for each datagram.
    pub wire_down: f64,
    /// The same, up.
    pub wire_up: f64,
    /// The payload down of the complete clients, by what it told.
    pub kinds: Vec<(&'static str, f64)>,
    /// The payload that a client had received by the time counting began.
    pub join_bytes: f64,
    /// The server's CPU time for each simulated second, on one thread.
    pub server_ms: f64,
    /// How many times a complete client's actor was compared with the server's.
    pub states_compared: u64,
    /// How many of those differed.
    pub mismatches: u64,
    /// How well the complete clients drew the actors near them.
    #[serde(flatten)]
    pub drawn: Drawn,
    /// How the complete clients' shots reached the server, if there were any.
    #[serde(flatten)]
    pub shots: Option<Shots>,
    /// How the complete clients had the riders of a convoy.
    #[serde(flatten)]
    pub riders: Option<Riders>,
    /// The replay, if one was recorded.
    #[serde(flatten)]
    pub recorded: Option<Recorded>,
    /// How the arena's shots and its hiding did.
    #[cfg(feature = "physics")]
    #[serde(flatten)]
    pub fight: Option<crate::Fight>,
    /// How well a football was drawn.
    #[cfg(feature = "physics")]
    #[serde(flatten)]
    pub ball: Option<crate::Ball>,
}

pub(crate) struct Meter<'a> {
    scenario: &'a Scenario,
    before: Vec<ClientStats>,
    ticks: u32,
    server_time: Duration,
    seen: usize,
    replay: Vec<u8>,
}

impl<'a> Meter<'a> {
    pub(crate) fn start<I: Input>(scenario: &'a Scenario, session: &mut Session<I>) -> Self {
        let before = session.clients().map(Client::stats).collect();
        session.server_mut().record(scenario.records.then_some(2 * TAKE_INTERVAL));
        Self {
            scenario,
            before,
            ticks: 0,
            server_time: Duration::ZERO,
            seen: 0,
            replay: Vec::new(),
        }
    }

    /// A run has one tick at least.
    pub(crate) fn goes_on(&self, stop: &AtomicBool) -> bool {
        self.ticks == 0
            || (self.ticks < self.scenario.seconds * TICK_RATE && !stop.load(Ordering::Relaxed))
    }

    pub(crate) fn time(&mut self, server_work: &mut dyn FnMut()) {
        let start = ThreadTime::now();
        server_work();
        self.server_time += start.elapsed();
    }

    pub(crate) fn count_tick<I: Input>(&mut self, session: &mut Session<I>) {
        let complete = session.clients().take(self.scenario.complete_clients());
        self.seen += complete.map(|client| client.confirmed().len()).sum::<usize>();
        self.ticks += 1;
        if self.ticks.is_multiple_of(TAKE_INTERVAL.as_secs() as u32 * TICK_RATE) {
            self.take_replay(session);
        }
    }

    fn take_replay<I: Input>(&mut self, session: &mut Session<I>) {
        self.replay
            .extend(session.server_mut().recording().map(Recording::take_new).unwrap_or_default());
    }

    pub(crate) fn report<I: Input>(mut self, session: &mut Session<I>, drawn: Drawn) -> Report {
        self.take_replay(session);
        let Self { scenario, before, ticks, server_time, seen, replay } = self;
        let (players, complete) = (scenario.players, scenario.complete_clients());
        let seconds = f64::from(ticks) / f64::from(TICK_RATE);
        let mean = |clients: usize, count: fn(&ClientStats) -> u64| {
            let each = session
                .clients()
                .zip(&before)
                .take(clients)
                .map(|(client, before)| count(&client.stats()) - count(before));
            each.sum::<u64>() as f64 / clients as f64 / seconds
        };
        let payload_down = mean(players, |it| it.bytes_down);
        let payload_up = mean(players, |it| it.bytes_up);
        let mut kinds = vec![
            ("inputs", mean(complete, |it| it.traffic.inputs) / 8.0),
            ("corrections", mean(complete, |it| it.traffic.corrections) / 8.0),
            ("snapshots", mean(complete, |it| it.traffic.snapshots) / 8.0),
            ("arrivals", mean(complete, |it| it.traffic.actors) / 8.0),
        ];
        kinds.push((
            "headers",
            mean(complete, |it| it.bytes_down) - kinds.iter().map(|(_, bytes)| bytes).sum::<f64>(),
        ));
        Report {
            visible: seen as f64 / f64::from(ticks) / complete as f64,
            payload_down,
            payload_up,
            wire_down: payload_down + PACKET_OVERHEAD_BYTES * mean(players, |it| it.datagrams_down),
            wire_up: payload_up + PACKET_OVERHEAD_BYTES * mean(players, |it| it.datagrams_up),
            kinds,
            join_bytes: before.iter().map(|stats| stats.bytes_down).sum::<u64>() as f64
                / players as f64,
            server_ms: server_time.as_secs_f64() * 1000.0 / seconds,
            states_compared: session.audit().states_compared,
            mismatches: session.audit().mismatches,
            drawn,
            shots: None,
            riders: None,
            recorded: scenario.records.then(|| Recorded {
                world_hash: format!("{:016x}", session.server().world().state_hash()),
                ticks: ticks.into(),
                replay_bytes_per_player_minute: replay.len() as f64 / players as f64 / seconds
                    * 60.0,
                file: replay,
            }),
            #[cfg(feature = "physics")]
            fight: None,
            #[cfg(feature = "physics")]
            ball: None,
        }
    }
}
