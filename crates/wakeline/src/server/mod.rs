//! The authority: it runs the simulation, and tells each client what it could not know.

mod carrier;
mod config;
mod connection;
mod regions;
mod report;
mod scopes;
mod stream;
mod uplink;
mod viewer;

use std::{collections::VecDeque, fmt, mem, sync::Arc, time::Duration};

pub use carrier::{Carrier, PeerId};
pub use config::ServerConfig;
use connection::{Connection, room_for};
pub use report::{ServerEvent, ServerStats};
use rustc_hash::FxHashMap;
use scopes::Scopes;
use stream::Stream;
use uplink::{News, Uplink};
use viewer::{FrameContext, Viewer};

use crate::{
    Disconnect, Id, Input, PlayerId, Referee, Rules, RulesError, Simulation, StableVec, Wire,
    grid::{Grid, Space},
    protocol::{
        TIMEOUT,
        packet::{Hello, Play, Up, farewell},
    },
    push_bounded,
    rules::Rulebook,
    simulation::{Audience, Player},
    wire::{BitReader, BitWriter, DecodeError},
};

/// How many events wait to be polled, and how many farewells to be sent. Beyond it the oldest go.
const MAX_WAITING: usize = 4096;

/// A game server with no sockets, clocks or threads.
///
/// Give it each datagram that arrives, and call [`tick`](Self::tick) at the rules' rate. Times are
/// measured from any fixed moment. `wakeline-net` does all that over QUIC, and
/// [`sim::Session`](crate::sim::Session) on a virtual clock.
pub struct Server<I> {
    rules: Arc<Rulebook<I>>,
    max_players: usize,
    simulation: Simulation<I>,
    scopes: Scopes<I>,
    connections: StableVec<Connection>,
    /// In the same order and under the same ids. They are apart because every packet and every tick
    /// visits them, and a large server's time goes on cache misses.
    uplinks: StableVec<Uplink<I>>,
    by_peer: FxHashMap<PeerId, Id>,
    by_player: FxHashMap<PlayerId, Id>,
    /// The peers that will be admins once they join.
    trusted: VecDeque<PeerId>,
    events: VecDeque<ServerEvent>,
    farewells: VecDeque<(PeerId, Disconnect)>,
    /// Whether the last frame left anything to send, which spares most ticks a visit to every connection.
    has_backlog: bool,
    writer: BitWriter,
    stats: ServerStats,
}

impl<I: Input> Server<I> {
    /// Makes a world, and runs the rules' start hooks in it.
    pub fn new(rules: Rules<I>, config: ServerConfig) -> Result<Self, RulesError> {
        let simulation = Simulation::new(rules, config.seed)?;
        let rules = simulation.world().rules.clone();
        Ok(Self {
            scopes: Scopes::new(rules.clone(), simulation.world()),
            rules,
            max_players: config.max_players,
            simulation,
            connections: StableVec::new(),
            uplinks: StableVec::new(),
            by_peer: FxHashMap::default(),
            by_player: FxHashMap::default(),
            trusted: VecDeque::new(),
            events: VecDeque::new(),
            farewells: VecDeque::new(),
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
            live_cells: self.scopes.len() - 1,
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

    /// Has a peer that has yet to join be an [admin](Referee::is_admin) from the start, as a host's own player is.
    pub fn trust(&mut self, peer: PeerId) {
        push_bounded(&mut self.trusted, MAX_WAITING, peer);
    }

    /// Removes a peer's player, as when its connection has broken. The next tick tells the peer why.
    pub fn disconnect(&mut self, peer: PeerId, reason: Disconnect) {
        let Some(mut connection) = self
            .by_peer
            .remove(&peer)
            .and_then(|id| self.uplinks.remove(id).and(self.connections.remove(id)))
        else {
            return;
        };
        let player = connection.viewer.player;
        let name = self.world().name(player).to_owned();
        self.by_player.remove(&player);
        connection.viewer.reset(&mut self.scopes);
        self.simulation.leave(player);
        push_bounded(&mut self.farewells, MAX_WAITING, (peer, reason.clone()));
        push_bounded(
            &mut self.events,
            MAX_WAITING,
            ServerEvent::Left { peer, player, name, reason },
        );
    }

    /// Tells every client that the server is stopping, and removes their players.
    pub fn shut_down(&mut self, carrier: &mut impl Carrier) {
        while let Some(peer) = self.connections.as_slice().last().map(|connection| connection.peer)
        {
            self.disconnect(peer, Disconnect::ShutDown);
            self.send_farewells(carrier);
        }
    }

    /// Runs one tick, and sends what is due.
    pub fn tick(&mut self, now: Duration, carrier: &mut impl Carrier) {
        let tick = self.world().tick() + 1;
        let frame_ticks = self.rules.frame_ticks() as u64;
        self.scopes.tick = ((tick - 1) % frame_ticks) as usize;
        if self.scopes.tick == 0 {
            self.drop_silent(now, carrier);
        }
        self.drop_kicked();
        self.send_farewells(carrier);
        self.run_cell_hooks();
        self.follow_control();
        for uplink in self.uplinks.as_mut_slice() {
            let input = uplink.take(now, tick);
            if let Some(actor) = uplink.actor {
                self.simulation.world_mut().set_input(actor, input);
            }
        }
        self.simulation.tick_observed(&mut self.scopes);

        if tick.is_multiple_of(frame_ticks) {
            self.send_frames(now, carrier);
        } else if self.has_backlog {
            let all = self.connections.as_mut_slice().iter_mut().zip(self.uplinks.as_mut_slice());
            for (connection, uplink) in all.filter(|(it, _)| it.stream.has_unsent()) {
                let room = room_for(connection.peer, carrier);
                connection.acknowledge(uplink);
                connection.transmit(now, room, uplink, &mut self.writer, carrier);
            }
        }
    }

    fn try_receive(
        &mut self,
        now: Duration,
        peer: PeerId,
        mut reader: BitReader<'_>,
    ) -> Result<(), DecodeError> {
        match (Up::decode(&mut reader)?, self.by_peer.get(&peer)) {
            (Up::Play, Some(&id)) => {
                let packet = Play::<I>::decode(&mut reader)?;
                reader.finish()?;
                let next_tick = self.simulation.world().tick() + 1;
                if let Some(news) = self.uplinks[id].receive(now, next_tick, packet) {
                    self.hear(id, news);
                }
            }
            (Up::Hello, None) => {
                if let Err(reason) = self.admit(now, peer, Hello::read(&mut reader)?) {
                    push_bounded(&mut self.farewells, MAX_WAITING, (peer, reason.clone()));
                    push_bounded(
                        &mut self.events,
                        MAX_WAITING,
                        ServerEvent::Refused { peer, reason },
                    );
                }
            }
            (Up::Goodbye, Some(_)) => {
                reader.finish()?;
                self.disconnect(peer, Disconnect::Left);
            }
            _ => {}
        }
        Ok(())
    }

    fn hear(&mut self, id: Id, news: News) {
        let viewer = &mut self.connections[id].viewer;
        let player = viewer.player;
        if news.has_desynced && !mem::replace(&mut viewer.wants_healing, true) {
            self.stats.desyncs += 1;
            push_bounded(&mut self.events, MAX_WAITING, ServerEvent::Desynced { player });
        }
        if let Some((entry, lag)) =
            self.simulation.world_mut().players.all.get_mut(&player).zip(news.lag)
        {
            entry.lag = lag;
        }
        for letter in news.letters {
            self.simulation.deliver(player, letter.message_type.into(), &letter.bytes);
        }
    }

    fn drop_kicked(&mut self) {
        for (player, reason) in mem::take(&mut self.simulation.world_mut().players.kicked) {
            if let Some(&id) = self.by_player.get(&player) {
                self.disconnect(self.connections[id].peer, Disconnect::Kicked(reason));
            }
        }
    }

    fn admit(
        &mut self,
        now: Duration,
        peer: PeerId,
        hello: Option<Hello>,
    ) -> Result<(), Disconnect> {
        let hello =
            hello.ok_or_else(|| Disconnect::DifferentBuild("the network protocol".into()))?;
        if let Some(what) = self.rules.first_difference(&hello.fingerprint) {
            return Err(Disconnect::DifferentBuild(what.into()));
        }
        if self.connections.len() >= self.max_players {
            return Err(Disconnect::Full);
        }
        let trusted = self.trusted.iter().position(|&trusted| trusted == peer);
        let is_admin = trusted.and_then(|index| self.trusted.remove(index)).is_some();
        let Hello { name, greeting, .. } = hello;
        let player =
            self.simulation.admit(Player { name, greeting, is_admin, ..Player::default() });
        let connection = Connection { peer, viewer: Viewer::new(player), stream: Stream::new() };
        let id = self.connections.insert(connection);
        self.uplinks.insert(Uplink::new(now));
        self.by_peer.insert(peer, id);
        self.by_player.insert(player, id);
        let name = self.world().name(player).to_owned();
        push_bounded(&mut self.events, MAX_WAITING, ServerEvent::Joined { peer, player, name });
        Ok(())
    }

    fn drop_silent(&mut self, now: Duration, carrier: &impl Carrier) {
        let silent = self.uplinks.iter().filter(|(_, uplink)| uplink.silence(now) > TIMEOUT);
        let peers = silent.map(|(id, _)| self.connections[id].peer);
        for peer in peers.filter(|&peer| !carrier.is_local(peer)).collect::<Vec<_>>() {
            self.disconnect(peer, Disconnect::TimedOut);
        }
    }

    fn send_farewells(&mut self, carrier: &mut impl Carrier) {
        self.farewells.drain(..).for_each(|(peer, reason)| carrier.close(peer, &farewell(&reason)));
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
            if let Some(&id) = self.by_player.get(&player) {
                let viewer = &mut self.connections[id].viewer;
                (viewer.actor, viewer.is_admin) =
                    (referee.actor_of(player), referee.is_admin(player));
                let viewpoint =
                    referee.players.all.get_mut(&player).and_then(|it| it.viewpoint.take());
                viewer.viewpoint = viewpoint.or(viewer.viewpoint);
                self.uplinks[id].actor = viewer.actor;
            }
        }
    }

    fn address_messages(&mut self) {
        let referee = self.simulation.world();
        let mut listeners = None;
        for (index, message) in referee.outbox.iter().enumerate() {
            let audience: Vec<Id> = match message.audience {
                Audience::One(player) => self.by_player.get(&player).copied().into_iter().collect(),
                Audience::Near { at, extent, except } => {
                    let listeners = listeners.get_or_insert_with(|| {
                        let mut listeners = Grid::new(self.rules.space.unwrap_or(Space::new(64.0)));
                        for (id, Connection { viewer, .. }) in &mut self.connections {
                            viewer
                                .follow_actor(referee)
                                .map(|at| listeners.insert(at, (id, viewer.player)));
                        }
                        listeners
                    });
                    let near = listeners.within(at, extent).map(|listener| *listener.value);
                    near.filter(|&(_, player)| Some(player) != except).map(|(id, _)| id).collect()
                }
            };
            for id in audience {
                let Connection { viewer, stream, .. } = &mut self.connections[id];
                viewer.messages.extend((!stream.is_restarting()).then_some(index));
            }
        }
        for (player, kind, net_id) in self.simulation.world_mut().players.caused.drain(..) {
            if let Some(Connection { viewer, stream, .. }) =
                self.by_player.get(&player).map(|&id| &mut self.connections[id])
            {
                viewer.caused.extend((!stream.is_restarting()).then_some((kind, net_id)));
            }
        }
    }

    fn send_frames(&mut self, now: Duration, carrier: &mut impl Carrier) {
        self.follow_control();
        self.address_messages();
        let referee = self.simulation.world();
        self.scopes.reseat(referee);
        let (tick, rate) = (referee.tick(), u64::from(self.rules.ticks_per_second()));
        let has_checksum = tick % rate < self.rules.frame_ticks() as u64;
        self.has_backlog = false;
        let made = Duration::from_millis(tick * 1000 / rate);
        for (connection, uplink) in
            self.connections.as_mut_slice().iter_mut().zip(self.uplinks.as_mut_slice())
        {
            let room = room_for(connection.peer, carrier);
            connection.acknowledge(uplink);
            if !connection.stream.is_restarting() {
                let budget_bytes = connection.stream.budget_bytes(room);
                self.writer.clear();
                let context =
                    FrameContext { referee, scopes: &mut self.scopes, has_checksum, budget_bytes };
                connection.viewer.write_frame(context, &mut self.writer);
                if !connection.stream.push(self.writer.finish(), made, room) {
                    connection.viewer.reset(&mut self.scopes);
                    self.stats.restarts += 1;
                }
            }
            connection.transmit(now, room, uplink, &mut self.writer, carrier);
            self.has_backlog |= connection.stream.has_unsent();
        }
        self.scopes.end_frame();
        self.simulation.world_mut().outbox.clear();
    }
}

impl<I> fmt::Debug for Server<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("players", &self.connections.len()).finish_non_exhaustive()
    }
}
