//! What the server does as a frame ends: it writes and sends each client's frame.

use std::time::Duration;

use super::{
    Server,
    carrier::Carrier,
    connection::downlink::{Outlet, TickTime},
    encode::frame::{Source, Urgency},
    notes::ServerNote,
    report::ServerEvent,
};
use crate::{
    input::Input, protocol::stream::sender::Made, simulation::incoming::Incoming, warning::Trap,
};

/// How long a frame may wait to share a datagram, if nothing happens in view, and if nothing happens near the player.
const LONGEST_IDLE_WAIT: Duration = Duration::from_millis(200);
const LONGEST_FAR_WAIT: Duration = Duration::from_millis(100);

impl<I: Input> Server<I> {
    pub(super) fn end_frame(&mut self, time: TickTime, carrier: &mut impl Carrier) {
        self.follow_players();
        self.address_messages_for(self.world().tick(), None);
        self.address_news();
        self.stats.crossings += self.broadcast.seal_frame(
            &mut self.interest,
            self.simulation.world(),
            self.connections.len(),
        );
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
        let mut outlet = Outlet { time, budget: self.budget, writer: &mut self.writer, carrier };
        for ((_, connection), uplink) in
            self.connections.iter_mut().zip(self.uplinks.as_mut_slice())
        {
            let downlink = &mut connection.downlink;
            if downlink.has_backlog() {
                let room = downlink.prepare(uplink, &outlet);
                downlink.transmit(room, uplink, None, &mut outlet);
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
        let [idle_frames, far_frames] = [LONGEST_IDLE_WAIT, LONGEST_FAR_WAIT].map(|wait| {
            (wait.as_millis() as u64 * rate / 1000) as usize / timing.ticks_per_frame()
        });
        let made = Made { tick, tick_rate: timing.tick_rate() };
        let mut outlet = Outlet { time, budget: self.budget, writer: &mut self.writer, carrier };
        self.has_backlog = false;
        let beside = self.uplinks.as_mut_slice().iter_mut().zip(self.encoders.as_mut_slice());
        for ((id, connection), (uplink, encoder)) in self.connections.iter_mut().zip(beside) {
            if !uplink.has_played() {
                continue;
            }
            let player = connection.player();
            let downlink = &mut connection.downlink;
            let mut messages = self.channels.busy(id);
            let room = downlink.prepare(uplink, &outlet);
            downlink.earn(self.budget);
            if has_checksum && let Some(trip) = downlink.stream.take_least_trip() {
                self.simulation.apply(Incoming::RoundTrip(player, trip));
            }
            let mut is_written = true;
            if !downlink.stream.is_restarting() {
                let resets = self.simulation.resets();
                let (perspective, world) = self.simulation.perspective(player);
                let source = Source {
                    perspective,
                    world,
                    resets,
                    interest: &mut self.interest,
                    broadcast: &mut self.broadcast,
                    has_checksum,
                    allowance: downlink.allowance(time.now, room, self.budget, messages.as_deref()),
                    confirmed_tick: downlink.stream.confirmed_tick(),
                    parcels: &mut downlink.parcels,
                };
                outlet.writer.clear();
                let urgency = encoder.write(source, outlet.writer);
                is_written = urgency.is_some();
                if !is_written {
                    downlink.stream.release();
                }
                let is_queued = urgency.is_none_or(|urgency| {
                    let patience = match urgency {
                        _ if messages.is_some() || downlink.has_parcels() => 0,
                        Urgency::Idle => idle_frames,
                        Urgency::Far if !uplink.needs_prompt_report() => far_frames,
                        Urgency::Far | Urgency::Near => 0,
                    };
                    downlink.stream.push(outlet.writer.finish(), made, patience, room)
                });
                if is_queued && downlink.is_hopelessly_behind(self.budget) {
                    downlink.stream.restart();
                }
                if downlink.stream.is_restarting() {
                    encoder.restart(
                        self.simulation.world(),
                        &self.interest.seating,
                        downlink.stream.confirmed_tick(),
                    );
                    self.stats.restarts += 1;
                }
            }
            let has_messages = messages.as_ref().is_some_and(|channel| channel.has_due(time.now));
            downlink.transmit(room, uplink, messages.as_deref_mut(), &mut outlet);
            if !is_written {
                downlink.send_report(uplink, messages, &mut outlet);
            }
            downlink.transmit_parcels(uplink, has_messages, &mut outlet);
            self.has_backlog |= downlink.has_backlog();
        }
    }
}
