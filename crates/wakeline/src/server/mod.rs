//! The authority: it runs the simulation, and tells each client what it could not know.

mod budget;
mod carrier;
mod config;
mod connection;
mod door;
mod mail;
mod regions;
mod report;
mod scopes;
mod speed;
mod stream;
mod uplink;
mod viewer;

use std::{collections::VecDeque, fmt, mem, sync::Arc, time::Duration};

use budget::Budget;
pub use carrier::{Carrier, PeerId};
pub use config::ServerConfig;
use connection::{Beat, Connection, room_for};
use door::Door;
pub use report::{ServerEvent, ServerStats};
use scopes::Scopes;
use speed::Speedometer;
use uplink::{News, Uplink};
use viewer::{FrameContext, Viewer};

use crate::{
    Disconnect, Id, Input, Referee, Rules, RulesError, Simulation, StableVec,
    protocol::{
        packet::{Command, Hello, Play, Resume, Up},
        post::Mail,
    },
    push_bounded,
    rules::{Audience, Rulebook},
    wire::{BitReader, BitWriter, DecodeError},
};

/// How many events wait to be polled, and how many farewells to be sent. Beyond it the oldest go.
const MAX_WAITING: usize = 4096;
/// How often a client that sees nothing happen gets its frames.
const IDLE_DATAGRAMS_PER_SECOND: usize = 4;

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
    simulation: Simulation<I>,
    scopes: Scopes<I>,
    connections: StableVec<Connection>,
    /// In the same order and under the same ids. They are apart because every packet and every tick
    /// visits them, and a large server's time goes on cache misses.
    uplinks: StableVec<Uplink<I>>,
    door: Door,
    /// The uplinks whose input may change. Most ticks bring most players nothing new.
    busy_uplinks: Vec<Id>,
    speedometer: Speedometer,
    /// The connections whose post has something to do.
    busy_posts: Vec<Id>,
    /// Those that wait for their ticks.
    commands: Vec<(u64, Id, Command)>,
    events: VecDeque<ServerEvent>,
    /// Whether the last frame left anything to send, which spares most ticks a visit to every connection.
    has_backlog: bool,
    writer: BitWriter,
    stats: ServerStats,
}

impl<I: Input> Server<I> {
    /// Makes a world, and runs the rules' start hooks in it.
    pub fn new(rules: Rules<I>, config: ServerConfig) -> Result<Self, RulesError> {
        let (simulation, config) = (Simulation::new(rules, config.seed)?, config.within_limits());
        let rules = simulation.world().rules.clone();
        Ok(Self {
            scopes: Scopes::new(
                rules.clone(),
                Budget::new(&rules, config.bytes_per_second),
                simulation.world(),
            ),
            rules,
            config,
            simulation,
            connections: StableVec::new(),
            uplinks: StableVec::new(),
            door: Door::default(),
            busy_uplinks: Vec::new(),
            speedometer: Speedometer::new(),
            busy_posts: Vec::new(),
            commands: Vec::new(),
            events: VecDeque::new(),
            has_backlog: false,
            writer: BitWriter::new(),
            stats: ServerStats::default(),
        })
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
        self.rules.tick_duration()
    }

    /// Counts since the server started.
    pub fn stats(&self) -> ServerStats {
        let Scopes { corrections, crossings, .. } = self.scopes;
        ServerStats {
            corrections,
            crossings,
            ground_edits: self.scopes.regions.edits,
            overreaches: self.simulation.overreaches,
            players: self.connections.len(),
            live_cells: self.scopes.len() - 1,
            loose_actors: self.scopes.loose_actors(),
            speed_percent: self.speedometer.percent(),
            ..self.stats
        }
    }

    /// Takes the oldest event. The last 4,096 are kept.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.events.pop_front()
    }

    /// Takes a datagram that arrived at `now`. One that makes no sense is ignored.
    pub fn receive(&mut self, now: Duration, peer: PeerId, datagram: &[u8]) {
        _ = self.try_receive(now, peer, BitReader::new(datagram));
    }

    /// Runs one tick, and sends what is due.
    pub fn tick(&mut self, now: Duration, carrier: &mut impl Carrier) {
        let tick = self.world().tick() + 1;
        let frame_ticks = self.rules.frame_ticks() as u64;
        self.scopes.tick = ((tick - 1) % frame_ticks) as usize;
        let beat = self.measure_speed(now);
        if self.scopes.tick == 0 {
            self.count_silence(now, carrier);
            self.reset_if_asked();
        }
        self.read_mail();
        self.answer_door(carrier);
        self.run_cell_hooks();
        self.follow_control();
        self.take_inputs(now, tick);
        for (_, id, command) in self.commands.extract_if(.., |(due, ..)| *due <= tick) {
            if let Some(Connection { viewer, .. }) = self.connections.get_mut(id) {
                viewer.commands += 1;
                self.simulation.obey(viewer.player, command);
            }
        }
        let known = self.simulation.overreachers.len();
        self.simulation.tick_observed(&mut self.scopes);
        for &component in &self.simulation.overreachers[known..] {
            push_bounded(&mut self.events, MAX_WAITING, ServerEvent::Overreached { component });
        }

        if tick.is_multiple_of(frame_ticks) {
            self.follow_control();
            self.address_mail(now);
            self.send_frames(beat, carrier);
        } else if self.has_backlog {
            let all = self.connections.as_mut_slice().iter_mut().zip(self.uplinks.as_mut_slice());
            for (connection, uplink) in all.filter(|(it, _)| it.stream.has_unsent()) {
                let room = room_for(connection.peer, carrier);
                connection.acknowledge(uplink);
                connection.transmit(beat, room, uplink, &mut self.writer, carrier);
            }
        }
        self.send_mail(now, carrier);
    }

    fn try_receive(
        &mut self,
        now: Duration,
        peer: PeerId,
        mut reader: BitReader<'_>,
    ) -> Result<(), DecodeError> {
        match (Up::read(&mut reader)?, self.door.by_peer.get(&peer)) {
            (Up::Play, Some(&id)) => {
                let packet = Play::read(reader)?;
                let next_tick = self.simulation.world().tick() + 1;
                if let Some(news) = self.uplinks[id].receive(now, next_tick, packet) {
                    self.hear(id, news);
                }
                if self.uplinks[id].has_change(now) {
                    self.uplinks[id].list(id, &mut self.busy_uplinks);
                }
            }
            (Up::Mail, Some(&id)) => {
                let mail = reader.last::<Mail>()?;
                self.post(id).receive(now, mail);
            }
            (Up::Hello, _) => self.hear_hello(now, peer, Hello::read(&mut reader)?),
            (Up::Resume, _) => self.hear_resume(now, peer, &reader.last::<Resume>()?),
            (Up::Goodbye, Some(_)) => {
                reader.finish()?;
                self.disconnect(peer, Disconnect::Left);
            }
            (Up::Play | Up::Mail | Up::Goodbye, None) => {}
        }
        Ok(())
    }

    fn measure_speed(&mut self, now: Duration) -> Beat {
        let before = self.speedometer.reported;
        self.speedometer.count_tick(now, self.rules.tick_duration());
        let (speed, speed_percent) = (self.speedometer.reported, self.speedometer.percent());
        match (before, speed) {
            (None, Some(_)) => self.announce(ServerEvent::Overloaded { speed_percent }),
            (Some(_), None) => self.announce(ServerEvent::Recovered),
            _ => {}
        }
        Beat { now, speed }
    }

    fn take_inputs(&mut self, now: Duration, tick: u64) {
        let referee = self.simulation.world_mut();
        // A client's input wins over one that the rules have set.
        let overruled = referee.next_inputs.actors().iter().filter_map(|&it| referee.player_of(it));
        for &id in overruled.filter_map(|player| self.door.by_player.get(&player)) {
            self.uplinks[id].list(id, &mut self.busy_uplinks);
        }
        self.busy_uplinks.retain(|&id| {
            let Some(uplink) = self.uplinks.get_mut(id) else { return false };
            let input = uplink.take(now, tick);
            uplink.actor.into_iter().for_each(|actor| referee.set_input(actor, input.clone()));
            uplink.is_listed = uplink.has_change(now);
            uplink.is_listed
        });
    }

    fn announce(&mut self, event: ServerEvent) {
        push_bounded(&mut self.events, MAX_WAITING, event);
    }

    fn hear(&mut self, id: Id, news: News) {
        let viewer = &mut self.connections[id].viewer;
        let player = viewer.player;
        if news.has_desynced && !mem::replace(&mut viewer.wants_healing, true) {
            self.stats.desyncs += 1;
            self.announce(ServerEvent::Desynced { player });
        }
        if let Some((entry, lag)) =
            self.simulation.world_mut().players.all.get_mut(&player).zip(news.lag)
        {
            entry.lag = lag;
        }
        self.commands.extend(news.commands.into_iter().map(|(tick, command)| (tick, id, command)));
    }

    /// Every client's next frame is then a fresh one.
    fn reset_if_asked(&mut self) {
        if self.world().next_reset.is_some() {
            for Connection { viewer, .. } in self.connections.as_mut_slice() {
                viewer.viewpoint = None;
                viewer.reset(&mut self.scopes);
            }
            self.scopes.cell_changes.clear();
            self.simulation.reset_if_asked();
            self.scopes.regions.restart(&self.rules, self.simulation.world());
        }
    }

    fn run_cell_hooks(&mut self) {
        for (cell, woke) in self.scopes.cell_changes.drain(..) {
            let hooks =
                if woke { &self.rules.hooks.cell_wake } else { &self.rules.hooks.cell_sleep };
            hooks.iter().for_each(|hook| hook(self.simulation.world_mut(), cell));
        }
    }

    fn follow_control(&mut self) {
        let referee = self.simulation.world_mut();
        while let Some(player) = referee.players.changed.pop() {
            if let Some(&id) = self.door.by_player.get(&player) {
                let viewer = &mut self.connections[id].viewer;
                let group = referee.player_group(player);
                if mem::replace(&mut viewer.group, group) != group
                    && self.rules.has_secrets(Audience::Group)
                {
                    viewer.reset(&mut self.scopes);
                }
                (viewer.actor, viewer.is_admin) =
                    (referee.actor_of(player), referee.is_admin(player));
                let viewpoint =
                    referee.players.all.get_mut(&player).and_then(|it| it.viewpoint.take());
                viewer.viewpoint = viewpoint.or(viewer.viewpoint);
                self.uplinks[id].actor = viewer.actor;
                self.uplinks[id].list(id, &mut self.busy_uplinks);
            }
        }
    }

    fn address_spawns(&mut self) {
        for (player, kind, net_id) in self.simulation.world_mut().players.caused.drain(..) {
            if let Some(&id) = self.door.by_player.get(&player) {
                let Connection { viewer, stream, .. } = &mut self.connections[id];
                let gets_frames = self.uplinks[id].has_played() && !stream.is_restarting();
                viewer.caused.extend(gets_frames.then_some((kind, net_id)));
            }
        }
    }

    fn send_frames(&mut self, beat: Beat, carrier: &mut impl Carrier) {
        self.address_spawns();
        let referee = self.simulation.world();
        self.scopes.reseat(referee);
        let (tick, rate) = (referee.tick(), u64::from(self.rules.ticks_per_second()));
        let has_checksum = tick % rate < self.rules.frame_ticks() as u64;
        self.has_backlog = false;
        let most_held = (rate as usize / IDLE_DATAGRAMS_PER_SECOND / self.rules.frame_ticks())
            .saturating_sub(1);
        let made = Duration::from_millis(tick * 1000 / rate);
        for (connection, uplink) in
            self.connections.as_mut_slice().iter_mut().zip(self.uplinks.as_mut_slice())
        {
            if !uplink.has_played() {
                continue;
            }
            let room = room_for(connection.peer, carrier);
            connection.acknowledge(uplink);
            connection.earn(self.scopes.budget.bytes);
            if !connection.stream.is_restarting() {
                let budget_bytes = connection.stream.budget_bytes(room, self.scopes.budget);
                self.writer.clear();
                let context =
                    FrameContext { referee, scopes: &mut self.scopes, has_checksum, budget_bytes };
                connection.viewer.write_frame(context, &mut self.writer);
                let frame = self.writer.finish();
                let is_idle = connection.viewer.is_idle() && !connection.has_busy_post;
                let is_held = is_idle && connection.stream.hold(frame, most_held);
                if !is_held && !connection.stream.push(frame, made, room) {
                    connection.viewer.has_lost_backlog = true;
                    connection.viewer.reset(&mut self.scopes);
                    self.stats.restarts += 1;
                }
            }
            connection.transmit(beat, room, uplink, &mut self.writer, carrier);
            self.has_backlog |= connection.stream.has_unsent();
        }
        self.scopes.end_frame();
    }
}

impl<I> fmt::Debug for Server<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("players", &self.connections.len()).finish_non_exhaustive()
    }
}
