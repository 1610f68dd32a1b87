//! What the server does as a frame ends: it finds the recipients of each message, and writes and sends each client's frame.

use std::{mem, time::Duration};

use super::{Server, carrier::Carrier, connection::downlink::TickTime, encode::frame::Source};
use crate::{
    grid::{Grid, Space},
    input::Input,
    protocol::{channel::Message, disconnect::Disconnect},
    replication::message::{Encoded, Reliability},
    simulation::{
        outbox::{Outgoing, Recipients},
        output::Caused,
    },
    stable_vec::Id,
};

/// How often a client that sees nothing happen gets its frames.
const IDLE_DATAGRAMS_PER_SECOND: usize = 4;

impl<I: Input> Server<I> {
    pub(super) fn end_frame(&mut self, time: TickTime, carrier: &mut impl Carrier) {
        self.follow_players();
        let (simulation, mut router) = self.split();
        simulation.end_frame(&mut router);
        for id in self.address_messages(time.now) {
            self.remove_player(id, Disconnect::Overwhelmed);
        }
        self.address_caused();
        self.stats.crossings +=
            self.broadcast.seal_frame(&mut self.interest, self.simulation.world());
        self.send_frames(time, carrier);
        self.broadcast.end_frame(&mut self.interest.seating);
    }

    /// Sends more of the frames that the carrier had no room for.
    pub(super) fn send_backlog(&mut self, time: TickTime, carrier: &mut impl Carrier) {
        for ((_, connection), uplink) in
            self.connections.iter_mut().zip(self.uplinks.as_mut_slice())
        {
            let downlink = &mut connection.downlink;
            if downlink.stream.has_unsent() {
                let room = downlink.prepare(uplink, carrier);
                downlink.transmit(time, room, uplink, &mut self.writer, carrier);
            }
        }
    }

    /// Puts what the rules have sent in this frame into each recipient's channel. Gives the clients whose channels were full.
    fn address_messages(&mut self, now: Duration) -> Vec<Id> {
        let tick = self.world().tick();
        let (mut listeners, mut overwhelmed) = (None, Vec::new());
        for Outgoing { recipients, message } in mem::take(&mut self.requests.messages) {
            let recipients: Vec<Id> = match recipients {
                Recipients::All => self.connections.ids().to_vec(),
                Recipients::Listed(players) => players
                    .into_iter()
                    .filter_map(|player| self.connections.of_player(player))
                    .collect(),
                Recipients::Near { at, extent, except } => {
                    let near = listeners.get_or_insert_with(|| self.listeners()).within(at, extent);
                    near.map(|found| *found.value)
                        .filter(|&id| Some(self.connections[id].player()) != except)
                        .collect()
                }
            };
            let Encoded { message_type, reliability, bytes } = message;
            let encoded = Message { message_type, tick, bytes }.encode();
            for id in recipients {
                if reliability == Reliability::Unreliable {
                    self.channels.send_unreliably(id, encoded.clone(), now, &self.uplinks);
                } else if !self.channels.send_reliably(id, encoded.clone())
                    && !overwhelmed.contains(&id)
                {
                    overwhelmed.push(id);
                }
            }
        }
        overwhelmed
    }

    /// Every client that has a viewpoint, by place.
    fn listeners(&mut self) -> Grid<Id> {
        let mut listeners = Grid::new(self.rules.locator.space().unwrap_or(Space::new(64.0)));
        for (id, connection) in self.connections.iter_mut() {
            if let Some(viewpoint) = self.simulation.perspective(connection.player()).viewpoint {
                listeners.insert(viewpoint, id);
            }
        }
        listeners
    }

    fn address_caused(&mut self) {
        for Caused { player, kind, actor } in self.requests.caused.drain(..) {
            if let Some(id) = self.connections.of_player(player)
                && self.uplinks[id].has_played()
                && !self.connections[id].downlink.stream.is_restarting()
            {
                self.encoders[id].add_caused(kind, actor);
            }
        }
    }

    fn send_frames(&mut self, time: TickTime, carrier: &mut impl Carrier) {
        let (tick, timing) = (self.world().tick(), self.rules.timing);
        let rate = u64::from(timing.tick_rate());
        let has_checksum = tick % rate < timing.ticks_per_frame() as u64;
        let most_deferred = (rate as usize / IDLE_DATAGRAMS_PER_SECOND / timing.ticks_per_frame())
            .saturating_sub(1);
        let made = Duration::from_millis(tick * 1000 / rate);
        self.has_backlog = false;
        let beside = self.uplinks.as_mut_slice().iter_mut().zip(self.encoders.as_mut_slice());
        for ((id, connection), (uplink, encoder)) in self.connections.iter_mut().zip(beside) {
            if !uplink.has_played() {
                continue;
            }
            let player = connection.player();
            let downlink = &mut connection.downlink;
            let room = downlink.prepare(uplink, carrier);
            downlink.earn(self.budget);
            if !downlink.stream.is_restarting() {
                let source = Source {
                    perspective: self.simulation.perspective(player),
                    world: self.simulation.world(),
                    resets: self.simulation.resets(),
                    interest: &mut self.interest,
                    broadcast: &mut self.broadcast,
                    has_checksum,
                    baseline_bytes: downlink.baseline_bytes(room, self.budget),
                };
                self.writer.clear();
                encoder.write(source, &mut self.writer);
                let frame = self.writer.finish();
                let is_idle = encoder.is_idle() && !self.channels.is_busy(id);
                let is_deferred = is_idle && downlink.stream.defer(frame, most_deferred);
                if !is_deferred && !downlink.stream.push(frame, made, room) {
                    encoder.restart(&mut self.interest.seating);
                    self.stats.restarts += 1;
                }
            }
            downlink.transmit(time, room, uplink, &mut self.writer, carrier);
            self.has_backlog |= downlink.stream.has_unsent();
        }
    }
}
