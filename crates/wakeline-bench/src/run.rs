//! Plays a workload on the simulated network, and counts what it costs.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use cpu_time::ThreadTime;
use wakeline::{
    Client, ClientStats, Server, ServerConfig,
    input::{Aim, CoarseAim},
    sim::Session,
};

use crate::{
    Boat, Drawn, DrawnError, PACKET_OVERHEAD_BYTES, Pawn, Players, SETTLING_TIME, Scenario,
    Shooter, Shots, TICK_RATE, Walker, Workload, rules, shots::ShotCheck,
};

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
}

/// [Runs](Scenario::run) a workload on its own link, with no recordings.
pub fn run(
    workload: Workload,
    players: usize,
    seconds: u32,
    seed: u64,
    stop: &AtomicBool,
) -> Report {
    Scenario { players, seconds, seed, ..Scenario::new(workload) }.run(stop)
}

impl Scenario {
    /// Plays it on Wakeline, to its end or until `stop` is set. All but `server_ms` depends on the scenario alone.
    pub fn run(&self, stop: &AtomicBool) -> Report {
        match self.workload {
            Workload::Walkers => measure::<Walker>(self, stop),
            Workload::Shooter => measure::<Shooter<CoarseAim<10>>>(self, stop),
            Workload::Shooter16 => measure::<Shooter<Aim>>(self, stop),
            _ => measure::<Boat>(self, stop),
        }
    }
}

/// A workload's session, and its players' next controls.
pub struct Game<P: Pawn> {
    /// The server and the clients.
    pub session: Session<P::Controls>,
    players: Players<P>,
    controls: Vec<P::Controls>,
    shots: ShotCheck,
}

impl<P: Pawn> Game<P> {
    /// Runs a tick. `draw` is given each client before its frame, and `timer` the server's work.
    pub fn tick(
        &mut self,
        mut draw: impl FnMut(usize, &mut Client<P::Controls>),
        timer: impl FnOnce(&mut dyn FnMut()),
    ) {
        // The light clients have no world to steer by. Pawns and clients are both in the order of joining.
        let world = self.session.server().world();
        for (player, (_, pawn)) in world.iter::<P>().enumerate() {
            self.controls[player] = self.players.controls(player, pawn);
            if let Some(aim) = self.players.mind(player).and_then(P::aimed_shot) {
                self.shots.note_aimed(player, world.tick(), aim);
            }
        }
        let controls = |index, client: &mut _| {
            draw(index, client);
            Clone::clone(&self.controls[index])
        };
        self.session.tick_timed(controls, timer);
    }

    /// Checks the complete clients' shots in the server's last tick, and has them draw the frame that they ran before it.
    fn inspect(&mut self, complete: usize, error: &mut DrawnError) {
        let world = self.session.server().world();
        error.record_server(world.tick(), world.iter::<P>().map(|(_, pawn)| pawn.at()));
        let ids: Vec<_> = world.iter::<P>().map(|(actor, _)| world.net_id(actor)).collect();
        for client in 0..complete {
            // On a bad link the clients do not join in the order of their numbers.
            let world = self.session.server().world();
            let player = self.session.client(client).confirmed().player();
            let Some(actor) = player.and_then(|player| world.actor_of(player)) else { continue };
            if let Some(aim) = P::revealed_shot(&world.input(actor), world) {
                self.shots.check(client, aim);
            }
            let own_id = world.net_id(actor);
            let viewer = ids.iter().position(|&id| id == own_id).expect("a player has a pawn");
            let view = self.session.client_mut(client).view();
            error.record_frame(viewer, view.tick(), |other| {
                view.get::<P>(view.resolve(ids[other]?)?).map(P::at)
            });
        }
    }
}

/// A workload whose players have all joined, and have played for the settling time.
pub fn start<P: Pawn>(workload: Workload, players: usize, seed: u64) -> Game<P> {
    start_timed(workload, players, seed, |server_work| server_work())
}

/// As [`start`], with all the server's work handed to `timer`.
pub fn start_timed<P: Pawn>(
    workload: Workload,
    players: usize,
    seed: u64,
    timer: impl FnMut(&mut dyn FnMut()),
) -> Game<P> {
    settle(&Scenario { players, seed, ..Scenario::new(workload) }, timer)
}

fn settle<P: Pawn>(scenario: &Scenario, mut timer: impl FnMut(&mut dyn FnMut())) -> Game<P> {
    let &Scenario { workload, players, seed, .. } = scenario;
    const VALID: &str = "the workloads' rules are valid";
    let rules = rules::<P>(workload.cells(players));
    let config = ServerConfig::default().with_seed(seed).with_max_players(players);
    let mut session =
        Session::new(Server::new(rules.clone(), config).expect(VALID), scenario.link());
    for index in 0..players {
        let client = Client::new(rules.clone(), "").expect(VALID);
        session.join(if index < scenario.complete_clients() { client } else { client.light() });
    }
    let mut game = Game {
        session,
        players: scenario.people(),
        shots: ShotCheck::new(players),
        controls: vec![P::Controls::default(); players],
    };
    let mut settled = Duration::MAX;
    while game.session.now() < settled {
        game.tick(|_, _| {}, &mut timer);
        if game.session.clients().all(Client::is_playing) {
            settled = settled.min(game.session.now() + SETTLING_TIME);
        }
    }
    game
}

fn measure<P: Pawn>(scenario: &Scenario, stop: &AtomicBool) -> Report {
    let &Scenario { players, seconds, .. } = scenario;
    let mut game = settle::<P>(scenario, |server_work| server_work());
    let mut drawn_error = DrawnError::new(scenario.space());
    let complete = scenario.complete_clients();
    let before: Vec<_> = game.session.clients().map(Client::stats).collect();
    let mut ticks = 0;
    let mut server_time = Duration::ZERO;
    let mut seen = 0;
    while ticks == 0 || (ticks < seconds * TICK_RATE && !stop.load(Ordering::Relaxed)) {
        ticks += 1;
        game.tick(
            |_, _| {},
            |server_work| {
                let start = ThreadTime::now();
                server_work();
                server_time += start.elapsed();
            },
        );
        game.inspect(complete, &mut drawn_error);
        seen += game
            .session
            .clients()
            .take(complete)
            .map(|client| client.confirmed().len())
            .sum::<usize>();
    }

    let session = &game.session;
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
        // A view's tick is not the one at which it draws the actors that are shown late.
        drawn: match drawn_error.summary() {
            drawn if P::IS_SHOWN_LATE => Drawn { tick_error_m: None, ahead_ms: None, ..drawn },
            drawn => drawn,
        },
        shots: game.shots.summary(),
    }
}
