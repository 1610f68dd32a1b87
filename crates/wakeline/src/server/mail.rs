//! The server's end of each client's post.

use std::{mem, time::Duration};

use super::{Carrier, Connection, Server, connection::EARSHOT};
use crate::{
    Disconnect, Id, Input, Wire,
    grid::{Grid, Space},
    protocol::{
        MIN_DATAGRAM_BYTES,
        packet::Down,
        post::{Message, Post},
    },
    rules::Delivery,
    simulation::Recipients,
};

/// How many of one client's messages of each delivery are handled in a tick. The rest wait.
const MAX_HANDLED_PER_TICK: usize = 2;

impl<I: Input> Server<I> {
    /// A client's post, which the next tick will look at.
    pub(super) fn post(&mut self, id: Id) -> &mut Post {
        let connection = &mut self.connections[id];
        if !mem::replace(&mut connection.has_busy_post, true) {
            self.busy_posts.push(id);
        }
        connection.post.get_or_insert_with(|| Box::new(Post::new(self.config.bytes_per_second)))
    }

    /// Runs the hooks for the messages that have come.
    pub(super) fn read_mail(&mut self) {
        let mut garbled = Vec::new();
        for &id in &self.busy_posts {
            let Some(Connection { peer, viewer, post: Some(post), .. }) =
                self.connections.get_mut(id)
            else {
                continue;
            };
            for _ in 0..MAX_HANDLED_PER_TICK {
                let reliable = post.take_reliable().inspect_err(|_| garbled.push(*peer));
                for message in reliable.ok().flatten().into_iter().chain(post.take_unreliable()) {
                    self.simulation.deliver(viewer.player, message.message_type, &message.bytes);
                }
            }
        }
        garbled.into_iter().for_each(|peer| self.disconnect(peer, Disconnect::Unreadable));
    }

    /// Puts what the rules have sent in this frame into each recipient's post.
    pub(super) fn address_mail(&mut self, now: Duration) {
        let (outbox, tick) = (mem::take(&mut self.world_mut().outbox), self.world().tick());
        let (mut listeners, mut overwhelmed) = (None, Vec::new());
        for outgoing in outbox.messages {
            let recipients: Vec<Id> = match outgoing.recipients {
                Recipients::All => self.connections.ids().to_vec(),
                Recipients::Listed(players) => players
                    .iter()
                    .filter_map(|player| self.door.by_player.get(player).copied())
                    .collect(),
                Recipients::Near { at, extent, except } => {
                    let near = listeners.get_or_insert_with(|| self.listeners()).within(at, extent);
                    near.map(|found| *found.value)
                        .filter(|&id| Some(self.connections[id].viewer.player) != except)
                        .collect()
                }
            };
            let sealed =
                Message { message_type: outgoing.message_type, tick, bytes: outgoing.bytes }.seal();
            for id in recipients {
                match outgoing.delivery {
                    Delivery::Reliable if self.post(id).send_reliably(sealed.clone()) => {}
                    Delivery::Reliable => overwhelmed.push(self.connections[id].peer),
                    Delivery::Unreliable if self.uplinks[id].silence(now) > EARSHOT => {}
                    Delivery::Unreliable => self.post(id).send_unreliably(sealed.clone()),
                }
            }
        }
        overwhelmed.into_iter().for_each(|peer| self.disconnect(peer, Disconnect::Overwhelmed));
    }

    /// Sends what the frames have left room for.
    pub(super) fn send_mail(&mut self, now: Duration, carrier: &mut impl Carrier) {
        self.busy_posts.retain(|&id| {
            let Some(connection) = self.connections.get_mut(id) else { return false };
            let Connection { peer, stream, credit_bytes, post: Some(post), .. } = connection else {
                return false;
            };
            let is_listening =
                self.uplinks[id].has_played() && self.uplinks[id].silence(now) <= EARSHOT;
            let may_send = is_listening && !stream.has_unsent();
            while let Some(mail) = post.transmit(
                now,
                may_send && *credit_bytes > 0 && carrier.room(*peer) >= MIN_DATAGRAM_BYTES,
            ) {
                self.writer.clear();
                Down::Mail.write(&mut self.writer);
                mail.encode(&mut self.writer);
                let datagram = self.writer.finish();
                *credit_bytes -= datagram.len() as isize;
                carrier.send(*peer, datagram);
            }
            connection.has_busy_post = !post.is_idle();
            connection.has_busy_post
        });
    }

    fn listeners(&mut self) -> Grid<Id> {
        let mut listeners = Grid::new(self.rules.space.unwrap_or(Space::new(64.0)));
        for (id, Connection { viewer, .. }) in &mut self.connections {
            viewer.follow_actor(self.simulation.world()).map(|at| listeners.insert(at, id));
        }
        listeners
    }
}
