//! What the server does with a datagram: it reads its parts, and gives each to the end that it is for.

use std::time::Duration;

use super::{Server, carrier::PeerId, connection::uplink::Packet, report::ServerEvent};
use crate::{
    input::Input,
    protocol::{
        channel::ChannelPacket,
        pacer::Pace,
        packet::{Up, handshake::Opening, play::Play},
    },
    simulation::incoming::Incoming,
    stable_vec::Id,
    wire::{BitReader, DecodeError, Wire},
};

/// The rules hear of a link's limit when it has changed by this factor, and not at every step.
const NOTABLE_CHANGE: f32 = 1.25;

impl<I: Input> Server<I> {
    #[inline]
    pub(super) fn try_receive(
        &mut self,
        now: Duration,
        peer: PeerId,
        mut reader: BitReader<'_>,
    ) -> Result<(), DecodeError> {
        let (id, mut pace) = (self.connections.at_peer(peer), None);
        loop {
            match (Up::read(&mut reader)?, id) {
                (Up::Play, Some(id)) => self.hear_play(now, id, pace, reader)?,
                (Up::Pace, _) => {
                    pace = Some(Pace::decode(&mut reader)?);
                    continue;
                }
                (sort @ (Up::Channel | Up::Parcels), _) => {
                    let (packet, goes_on) = ChannelPacket::read(&mut reader)?;
                    match (sort, id) {
                        (Up::Channel, Some(id)) => self.hear_messages(now, id, packet),
                        (Up::Channel, None) => self.closings.receive(now, peer, &packet),
                        (_, Some(id)) => {
                            if let Some(parcels) = &mut self.connections[id].downlink.parcels {
                                parcels.receive_ack(now, &packet)
                            }
                        }
                        (_, None) => {}
                    }
                    if goes_on {
                        continue;
                    }
                }
                (Up::Hello, _) => self.hear_hello(now, peer, Opening::read(&mut reader)?),
                (Up::Resume, _) => self.hear_resume(now, peer, &reader.last()?),
                (Up::Goodbye, Some(id)) => self.hear_goodbye(id, Some(reader.last()?)),
                (Up::Goodbye, None) => _ = self.applicants.forget(peer),
                (Up::Play, None) => {}
            }
            return Ok(());
        }
    }

    #[inline]
    fn hear_play(
        &mut self,
        now: Duration,
        id: Id,
        pace: Option<Pace>,
        reader: BitReader<'_>,
    ) -> Result<(), DecodeError> {
        let next_tick = self.world().tick() + 1;
        let (play, changes) = Play::read(reader, self.rules.local_seats)?;
        if let Some(pace) = pace
            && self.uplinks[id].is_newest(play.number)
        {
            self.set_pace(id, pace);
        }
        let packet = Packet { play, changes, wants_report: pace.is_some() };
        let Some(news) = self.uplinks.receive(id, now, next_tick, self.rules.timing, packet) else {
            return Ok(());
        };
        let player = self.connections[id].player();
        if news.has_desynced && self.encoders[id].ask_for_healing() {
            self.stats.desyncs += 1;
            self.events.push(ServerEvent::Desynced { player });
        }
        if let Some(lag) = news.lag {
            self.simulation.apply(Incoming::Lag(player, lag));
        }
        Ok(())
    }

    #[cold]
    fn set_pace(&mut self, id: Id, pace: Pace) {
        let connection = &mut self.connections[id];
        let is_first_slow = connection.downlink.set_pace(pace);
        let (player, limit) = (connection.player(), connection.downlink.pace().limit());
        if let Some(bytes_per_second) = limit.filter(|_| is_first_slow) {
            self.events.push(ServerEvent::SlowLink { player, bytes_per_second });
        }
        let is_notable = match (self.world().link_limit(player), limit) {
            (Some(told), Some(limit)) => {
                told.max(limit) as f32 > NOTABLE_CHANGE * told.min(limit) as f32
            }
            (told, limit) => told != limit,
        };
        if is_notable {
            self.simulation.apply(Incoming::LinkLimit(player, limit));
        }
    }
}
