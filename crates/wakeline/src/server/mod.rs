//! The authority: it runs the simulation, and tells each client what it could not know. This file has the order of
//! things in a tick.

mod admission;
mod budget;
pub(crate) mod carrier;
pub(crate) mod config;
mod connection;
mod encode;
mod interest;
mod logins;
mod messages;
pub(crate) mod notes;
mod receiving;
pub(crate) mod report;
mod router;
mod saving;
mod sending;
mod speed;

use std::{fmt, sync::Arc, time::Duration};

use budget::Budget;
use carrier::{Carrier, PeerId};
use config::ServerConfig;
use connection::{
    Connections, applicants::Applicants, channels::Channels, closings::Closings,
    downlink::TickTime, handshakes::Handshakes, uplink::Pressed, uplinks::Uplinks,
};
use encode::{Broadcast, frame::FrameEncoder};
use interest::{Interest, seating::CellChange};
use notes::ServerNote;
use report::{Events, ServerEvent, ServerStats};
use router::{Requests, Router};
use saving::Inheritance;
use speed::Speedometer;

use crate::{
    input::Input,
    probe::Probe,
    replication::{audience::Audience, history::History, moment::Moment},
    rules::{Rules, mistakes::RulesError, rulebook::Rulebook},
    simulation::{Simulation, incoming::Incoming, referee::Referee},
    stable_vec::StableVec,
    wire::{BitReader, BitWriter},
    world::World,
};

/// A game server with no sockets, clocks or threads.
///
/// Give it each datagram that arrives, and call [`tick`](Self::tick) at the rules' rate. Times are
/// measured from any fixed moment. `wakeline-net` does all that over QUIC, and
/// [`sim::Session`](crate::sim::Session) on a virtual clock. See [`Carrier`] to pump one yourself.
///
/// ```
/// use std::time::Duration;
/// use wakeline::{Carrier, Client, PeerId, Rules, Server, ServerConfig, Stick};
///
/// struct Pipe(Vec<Vec<u8>>);
///
/// impl Carrier for Pipe {
///     fn send(&mut self, _: PeerId, datagram: &[u8]) {
///         self.0.push(datagram.into());
///     }
/// }
///
/// let rules = Rules::<Stick>::new("empty", 1);
/// let mut server = Server::new(rules.clone(), ServerConfig::default())?;
/// let (mut client, mut pipe) = (Client::new(rules, "Ada")?, Pipe(Vec::new()));
/// for now in (0..60).map(|tick| Duration::from_secs(tick) / 60) {
///     pipe.0.drain(..).for_each(|datagram| client.receive(now, &datagram));
///     client.update(now, Stick::NEUTRAL);
///     while let Some(datagram) = client.transmit() {
///         server.receive(now, PeerId(0), datagram);
///     }
///     server.tick(now, &mut pipe);
/// }
/// assert!(client.is_playing());
/// # Ok::<(), wakeline::RulesError>(())
/// ```
pub struct Server<I> {
    rules: Arc<Rulebook<I>>,
    config: ServerConfig,
    budget: Budget,
    simulation: Simulation<I>,
    requests: Requests,

    connections: Connections,
    applicants: Applicants,
    inheritance: Inheritance,
    handshakes: Handshakes,
    uplinks: Uplinks<I>,
    channels: Channels,
    closings: Closings,

    interest: Interest,
    broadcast: Broadcast<I>,
    /// In the order of the connections, and under the same ids.
    encoders: StableVec<FrameEncoder>,
    /// Whether the last frame left anything to send, which spares most ticks a visit to every connection.
    has_backlog: bool,
    writer: BitWriter,

    speedometer: Speedometer,
    events: Events,
    stats: ServerStats,
    /// When the last tick ran.
    now: Duration,
    is_stopping: bool,
    /// What newcomers are told, while they are turned away.
    refusal: Option<String>,
    probe: Probe<ServerNote>,
}

impl<I: Input> Server<I> {
    /// Makes a world, and runs the rules' start hooks in it.
    pub fn new(rules: Rules<I>, config: ServerConfig) -> Result<Self, RulesError> {
        Ok(Self::around(Simulation::new(rules, config.seed)?, config))
    }

    fn around(simulation: Simulation<I>, config: ServerConfig) -> Self {
        let config = config.within_limits();
        let rules = simulation.rules().clone();
        let budget = Budget::new(rules.timing, config.bytes_per_second);
        Self {
            budget,
            applicants: Applicants::default(),
            inheritance: Inheritance::default(),
            requests: Requests::default(),
            connections: Connections::default(),
            handshakes: Handshakes::default(),
            uplinks: Uplinks::default(),
            channels: Channels::new(rules.timing.tick_rate()),
            closings: Closings::default(),
            interest: Interest::new(&rules, simulation.world()),
            broadcast: Broadcast::new(rules.clone(), budget, simulation.world()),
            encoders: StableVec::new(),
            has_backlog: false,
            writer: BitWriter::new(),
            speedometer: Speedometer::new(),
            events: Events::default(),
            stats: ServerStats::default(),
            now: Duration::ZERO,
            is_stopping: false,
            refusal: None,
            probe: Probe::default(),
            rules,
            config,
            simulation,
        }
    }

    /// The world.
    pub fn world(&self) -> &Referee<I> {
        self.simulation.world()
    }

    /// The world, to change between ticks. Clients get the changes as corrections.
    pub fn world_mut(&mut self) -> &mut Referee<I> {
        self.simulation.world_mut()
    }

    /// The time from one tick to the next.
    pub fn tick_duration(&self) -> Duration {
        self.rules.timing.tick_duration()
    }

    /// Counts since the server started.
    pub fn stats(&self) -> ServerStats {
        ServerStats {
            players: self.world().players().len(),
            live_cells: self.interest.seating.live_cells(),
            loose_actors: self.broadcast.loose_actors(),
            slow_links: self.connections.slow_links(),
            speed_percent: self.speedometer.percent(),
            ..self.stats
        }
    }

    /// Takes the oldest event. The last 4,096 are kept.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.events.pop()
    }

    /// Takes a datagram that arrived at `now`. One that makes no sense is ignored.
    pub fn receive(&mut self, now: Duration, peer: PeerId, datagram: &[u8]) {
        _ = self.try_receive(now, peer, BitReader::new(datagram));
    }

    /// Runs one tick, and sends what is due.
    pub fn tick(&mut self, now: Duration, carrier: &mut impl Carrier) {
        let tick = self.world().tick() + 1;
        let ticks_per_frame = self.rules.timing.ticks_per_frame();
        let tick_of_frame = ((tick - 1) % ticks_per_frame as u64) as usize;
        self.now = now;
        let time = self.measure_speed(now);
        if tick_of_frame == 0 {
            self.count_silence(now, carrier);
            self.settle_inheritance(now);
            self.reset_if_asked();
            self.check_named_actors_again();
        }
        self.handle_messages();
        self.hear_answers(now);
        self.answer_handshakes(carrier);
        self.run_cell_hooks();
        self.follow_players();
        self.take_inputs(now, tick);

        self.broadcast.begin_tick(tick, tick_of_frame);
        let (simulation, mut router) = self.split();
        simulation.run_tick(&mut router);

        if tick_of_frame == ticks_per_frame - 1 {
            self.end_frame(time, carrier);
        } else if self.has_backlog {
            self.send_backlog(time, carrier);
        }
        self.channels.transmit(
            now,
            &mut self.connections,
            &self.uplinks,
            &mut self.writer,
            carrier,
        );
    }

    pub(crate) fn rules(&self) -> &Rulebook<I> {
        &self.rules
    }

    pub(crate) fn take_notes(&mut self) -> Vec<ServerNote> {
        self.probe.take()
    }

    pub(crate) fn rewound(&self, moment: Moment) -> (World, &History) {
        self.simulation.rewound(moment)
    }

    /// The simulation, and where its output goes.
    fn split(&mut self) -> (&mut Simulation<I>, Router<'_, I>) {
        let Self { simulation, interest, broadcast, requests, events, stats, probe, .. } = self;
        (simulation, Router { interest, broadcast, requests, events, stats, probe })
    }

    fn measure_speed(&mut self, now: Duration) -> TickTime {
        let before = self.speedometer.reported();
        self.speedometer.count_tick(now, self.tick_duration());
        let speed = self.speedometer.reported();
        match (before, speed) {
            (None, Some(_)) => self
                .events
                .push(ServerEvent::Overloaded { speed_percent: self.speedometer.percent() }),
            (Some(_), None) => self.events.push(ServerEvent::Recovered),
            _ => {}
        }
        TickTime { now, speed }
    }

    /// Every client's next frame is then a fresh one.
    fn reset_if_asked(&mut self) {
        if !self.simulation.wants_reset() {
            return;
        }
        for encoder in self.encoders.as_mut_slice() {
            encoder.start_afresh(&mut self.interest.seating);
        }
        // The new world has no cell that is awake, so none falls asleep.
        self.interest.seating.forget_cell_changes();
        self.inheritance.awake_cells.clear();
        self.simulation.apply(Incoming::Reset);
        self.broadcast.replace_ground(&mut self.interest.regions, self.simulation.world());
    }

    fn run_cell_hooks(&mut self) {
        if self.rules.hooks.cell_wake.is_empty() && self.rules.hooks.cell_sleep.is_empty() {
            return self.interest.seating.forget_cell_changes();
        }
        for change in self.interest.seating.take_cell_changes() {
            self.simulation.apply(match change {
                CellChange::Woke(cell) => {
                    self.inheritance.awake_cells.remove(&cell);
                    Incoming::CellWoke(cell)
                }
                CellChange::Slept(cell) => Incoming::CellSlept(cell),
            });
        }
    }

    /// Catches up with the players whom the rules have given other actors or groups.
    fn follow_players(&mut self) {
        let (simulation, mut router) = self.split();
        simulation.report_changed_players(&mut router);
        while let Some(player) = self.requests.changed_players.pop() {
            let Some(id) = self.connections.of_player(player) else { continue };
            if self.rules.kinds.has_secrets(Audience::Group) {
                self.encoders[id].set_groups(self.simulation.world().player_groups(player));
            }
            self.uplinks.repeat_input(id);
        }
    }

    /// Views change only between frames.
    fn check_named_actors_again(&mut self) {
        for id in self.requests.naming.drain(..) {
            if self.encoders.contains(id) {
                self.uplinks.repeat_input(id);
            }
        }
    }

    fn take_inputs(&mut self, now: Duration, tick: u64) {
        // A client's input wins over one that the rules have set.
        for player in self.simulation.overridden_players() {
            if let Some(id) = self.connections.of_player(player) {
                self.uplinks.repeat_input(id);
            }
        }
        self.uplinks.take_inputs(now, tick, |id, player, (inputs, pressed)| {
            for seat in 0..self.rules.local_seats {
                let (mut input, world) = (inputs.seat(seat), self.simulation.world());
                let is_seen = |actor| {
                    self.encoders[id].sees(actor, &self.interest.seating)
                        || world.owner(actor) == Some(player)
                };
                if self
                    .rules
                    .cleaner
                    .clean(&mut input, |named| world.resolve(named).is_some_and(is_seen))
                {
                    self.requests.naming.push(id);
                }
                self.simulation.apply(Incoming::Input(player, seat, input));
            }
            let Some(Pressed { number, lag }) = pressed else { return };
            self.encoders[id].acts().add_press(number, tick);
            if self.rules.kinds.has_shown_late() {
                self.simulation.apply(Incoming::PressLag(player, lag));
                let (peer, moment) =
                    (self.connections[id].peer(), Moment::before(tick, lag.parts()));
                self.probe.note(|| ServerNote::Pressed { peer, number, moment });
            }
        });
        for (id, player, command) in self.uplinks.take_commands(tick) {
            self.encoders[id].count_command();
            self.simulation.apply(Incoming::Command(player, command));
        }
    }
}

impl<I> fmt::Debug for Server<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("players", &self.connections.len()).finish_non_exhaustive()
    }
}
