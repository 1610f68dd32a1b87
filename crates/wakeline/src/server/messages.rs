//! Passes messages between the rules and the clients' channels.

use std::{mem, time::Duration};

use super::{Server, connection::Connection, notes::ServerNote, report::ServerEvent};
use crate::{
    ids::PlayerId,
    input::Input,
    probe::Probe,
    protocol::{
        channel::{ChannelPacket, Message, Parting},
        disconnect::Disconnect,
    },
    replication::message::{Encoded, Reliability},
    simulation::{
        Simulation,
        incoming::Incoming,
        outbox::{Outgoing, Recipients},
    },
    stable_vec::Id,
};

impl<I: Input> Server<I> {
    pub(super) fn handle_messages(&mut self) {
        let mut taken = Vec::new();
        let (world, messages) = (self.simulation.world(), &self.rules.messages);
        let accepts = |id, message_type, bytes| {
            messages.is_handled(message_type, bytes, world.is_admin(self.connections[id].player()))
        };
        let unreadable =
            self.channels.take_messages(accepts, |id, message| taken.push((id, message)));
        for (id, message) in taken {
            handle_message(&mut self.simulation, &mut self.probe, &self.connections[id], message);
        }
        for id in unreadable {
            self.remove_player(id, Disconnect::Unreadable);
        }
    }

    pub(super) fn hear_messages(&mut self, now: Duration, id: Id, packet: ChannelPacket) {
        let is_admin = self.world().is_admin(self.connections[id].player());
        let accepts =
            |message_type, bytes| self.rules.messages.is_handled(message_type, bytes, is_admin);
        self.channels.receive(id, now, packet, accepts);
    }

    /// Handles what a client that goes has sent, with what its goodbye holds.
    pub(super) fn handle_last_messages(&mut self, id: Id, parting: Option<Parting>) {
        let is_admin = self.world().is_admin(self.connections[id].player());
        let accepts =
            |message_type, bytes| self.rules.messages.is_handled(message_type, bytes, is_admin);
        for message in self.channels.take_last_messages(id, parting, accepts) {
            handle_message(&mut self.simulation, &mut self.probe, &self.connections[id], message);
        }
    }

    /// Puts what the rules have sent into each recipient's channel, between two ticks. A player who has `left` gets
    /// only what was sent to them alone.
    pub(super) fn address_messages(&mut self, left: Option<PlayerId>) {
        let ticks_per_frame = self.rules.timing.ticks_per_frame() as u64;
        self.address_messages_for(
            (self.world().tick() + 1).next_multiple_of(ticks_per_frame),
            left,
        );
    }

    /// Clients get them once `tick` is confirmed.
    pub(super) fn address_messages_for(&mut self, tick: u64, left: Option<PlayerId>) {
        let (simulation, mut router) = self.split();
        simulation.report_messages(&mut router);
        for Outgoing { recipients, message } in mem::take(&mut self.requests.messages) {
            let Encoded { message_type, reliability, bytes } = message;
            let message = Message { message_type, tick, bytes };
            let encoded = message.encode();
            for id in self.recipients(recipients, left, reliability) {
                let connection = &self.connections[id];
                if reliability == Reliability::Unreliable {
                    self.channels.send_unreliably(id, encoded.clone(), self.now, &self.uplinks);
                    continue;
                }
                self.probe.note(|| ServerNote::Sent {
                    peer: connection.peer(),
                    bytes: message.bytes.clone(),
                });
                let was_overwhelmed = self.channels.is_overwhelmed(id);
                if !self.channels.send_reliably(id, encoded.clone()) && !was_overwhelmed {
                    self.requests.overwhelmed.push(connection.player());
                }
            }
        }
    }

    fn recipients(
        &mut self,
        recipients: Recipients,
        left: Option<PlayerId>,
        reliability: Reliability,
    ) -> Vec<Id> {
        let connections = &self.connections;
        let mut ids: Vec<Id> = match recipients {
            Recipients::One(player) => {
                let id = connections.of_player(player);
                if id.is_none() && reliability == Reliability::Reliable {
                    self.events.push(ServerEvent::Undelivered { player, messages: 1 });
                }
                return id.into_iter().collect();
            }
            // What each leave hook tells those who are about to go too would be work for every pair of them.
            _ if self.is_stopping => Vec::new(),
            Recipients::Listed(players) => {
                players.into_iter().filter_map(|player| connections.of_player(player)).collect()
            }
            Recipients::Before(next) => connections
                .ids()
                .iter()
                .copied()
                .filter(|&id| connections[id].player() < next)
                .collect(),
        };
        if let Some(left) = left {
            ids.retain(|&id| connections[id].player() != left);
        }
        ids
    }
}

fn handle_message<I: Input>(
    simulation: &mut Simulation<I>,
    probe: &mut Probe<ServerNote>,
    from: &Connection,
    Message { message_type, bytes, .. }: Message,
) {
    if simulation.rules().messages.is_reliably_handled(message_type) {
        probe.note(|| ServerNote::Handled { peer: from.peer(), bytes: bytes.clone() });
    }
    simulation.apply(Incoming::Message(from.player(), message_type, bytes));
}
