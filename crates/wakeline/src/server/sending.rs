//! What the server does as a frame ends: it writes and sends each client's frame.

use std::time::Duration;

use super::{
    Server, carrier::Carrier, connection::downlink::TickTime, encode::frame::Source,
    notes::ServerNote, report::ServerEvent,
};
use crate::{input::Input, warning::Trap};

/// How often a client that sees nothing happen gets its frames.
const IDLE_DATAGRAMS_PER_SECOND: usize = 4;

impl<I: Input> Server<I> {
    pub(super) fn end_frame(&mut self, time: TickTime, carrier: &mut impl Carrier) {
        self.follow_players();
        self.address_messages_for(self.world().tick(), None);
        self.address_news();
        self.stats.crossings +=
            self.broadcast.seal_frame(&mut self.interest, self.simulation.world());
        self.send_frames(time, carrier);
        if self.broadcast.end_frame(&mut self.interest.seating) {
            self.probe.note(|| ServerNote::EffectsDropped);
            self.simulation.warnings().warn(Trap::EffectsOverBudget, || {
                "effects were dropped, because those of one cell took over a quarter of a frame's budget or 4 KiB: raise fewer or smaller ones, or raise them in Step".into()
            });
        }
        while let Some(warning) = self.simulation.poll_warning() {
            self.events.push(ServerEvent::Warning(warning));
        }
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

    /// Gives each client's encoder what only that client is to hear of the frame.
    fn address_news(&mut self) {
        let (simulation, mut router) = self.split();
        simulation.report_caused(&mut router);
        let (connections, uplinks) = (&self.connections, &self.uplinks);
        for caused in self.requests.caused.drain(..) {
            if let Some(id) = connections.of_player(caused.player) {
                self.encoders[id].acts().add_spawn(caused);
            }
        }
        // Effects are lost to a client that gets no frame now.
        let listener = |player| {
            let id = connections.of_player(player)?;
            (uplinks[id].has_played() && !connections[id].downlink.stream.is_restarting())
                .then_some(id)
        };
        for (index, (player, number)) in (0..).zip(self.broadcast.take_commands()) {
            if let Some(id) = listener(player) {
                self.encoders[id].acts().add_command(index, number);
            }
        }
        for (player, effect) in self.requests.secret_effects.drain(..) {
            if let Some(id) = listener(player) {
                self.encoders[id].acts().add_secret_effect(effect);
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
                    encoder.restart();
                    self.stats.restarts += 1;
                }
            }
            downlink.transmit(time, room, uplink, &mut self.writer, carrier);
            self.has_backlog |= downlink.stream.has_unsent();
        }
    }
}
