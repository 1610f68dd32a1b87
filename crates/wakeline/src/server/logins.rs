//! Takes players back after an outage, and removes them, keeping the simulation's players and the connections in step.

use std::{mem, time::Duration};

use super::{
    Server,
    carrier::{Carrier, PeerId},
    connection::closings::Closed,
    encode::frame::FrameEncoder,
    notes::ServerNote,
    report::ServerEvent,
};
use crate::{
    ids::PlayerId,
    input::Input,
    protocol::{
        channel::Parting,
        disconnect::Disconnect,
        packet::handshake::{JOIN_TIMEOUT, Resume},
    },
    simulation::incoming::Incoming,
    stable_vec::Id,
};

const AWAY_AFTER: Duration = Duration::from_secs(3);

impl<I: Input> Server<I> {
    /// The player whose client is at a peer.
    pub fn player_at(&self, peer: PeerId) -> Option<PlayerId> {
        self.connections.at_peer(peer).map(|id| self.connections[id].player())
    }

    /// Removes a peer's player for good. The peer is told why in the next tick, or once it has the messages
    /// that were sent to it, which the server waits 5 seconds for.
    ///
    /// A connection that merely breaks needs no call: its player has the [`grace`](crate::ServerConfig::grace) to come back.
    pub fn disconnect(&mut self, peer: PeerId, reason: Disconnect) {
        match self.connections.at_peer(peer) {
            Some(id) if reason == Disconnect::Left => self.hear_goodbye(id, None),
            Some(id) => self.remove_player(id, reason),
            None if self.applicants.forget(peer) => self.handshakes.close(peer, Some(reason)),
            None => {}
        }
    }

    /// Tells every client that the server is stopping, and removes their players. Messages that have yet to go are sent
    /// as far as the carrier has room, but not waited for. Of what the leave hooks send, only `send_to` goes.
    pub fn shut_down(&mut self, carrier: &mut impl Carrier) {
        for id in self.connections.ids().to_vec() {
            self.handle_last_messages(id, None);
        }
        self.address_messages(None);
        self.is_stopping = true;
        for peer in self.applicants.take_all_waiting() {
            self.handshakes.close(peer, Some(Disconnect::ShutDown));
        }
        self.remove_absent_players(&Disconnect::ShutDown);
        while let Some(&id) = self.connections.ids().last() {
            self.remove_player(id, Disconnect::ShutDown);
            self.answer_handshakes(carrier);
            for closed in self.closings.close_all() {
                self.close(closed);
            }
        }
        for closed in self.closings.close_all() {
            self.close(closed);
        }
        self.answer_handshakes(carrier);
        self.is_stopping = false;
    }

    pub(super) fn hear_goodbye(&mut self, id: Id, parting: Option<Parting>) {
        self.handle_last_messages(id, parting);
        self.remove_player(id, Disconnect::Left);
    }

    pub(super) fn hear_resume(&mut self, now: Duration, peer: PeerId, resume: &Resume) {
        let id = match (
            self.connections.resumed_by(peer, resume.key, resume.login),
            self.connections.at_peer(peer),
        ) {
            (Some(id), Some(here)) if id == here => id,
            (Some(id), None) => {
                let before = self.connections.migrate(id, peer);
                self.handshakes.close(before, None);
                id
            }
            (None, None) => {
                return match self.closings.resume(peer, resume) {
                    Some(before) if before == peer => {}
                    Some(before) => self.handshakes.close(before, None),
                    None => self.handshakes.refuse_resume(peer, resume),
                };
            }
            // The peer has another login, which this must not end.
            (_, Some(_)) => return,
        };
        self.applicants.forget(peer);
        self.uplinks[id].resume(now, resume);
        self.handshakes.welcome(id);
    }

    /// Notes who has fallen silent or come back, and removes those whose time is up.
    pub(super) fn count_silence(&mut self, now: Duration, carrier: &impl Carrier) {
        for id in self.uplinks.find_silent(now, AWAY_AFTER.min(self.config.grace)) {
            let (connection, uplink) = (&self.connections[id], &mut self.uplinks[id]);
            let (player, silence) = (connection.player(), uplink.silence(now));
            let patience = if uplink.has_played() { self.config.grace } else { JOIN_TIMEOUT };
            let is_away = silence > AWAY_AFTER;
            if silence > patience && !carrier.is_local(connection.peer()) {
                self.remove_player(id, Disconnect::TimedOut);
            } else if uplink.set_away(is_away) {
                self.simulation.apply(Incoming::Away(player, is_away));
                self.events.push(if is_away {
                    ServerEvent::Away { player }
                } else {
                    ServerEvent::Back { player }
                });
            }
        }
    }

    /// Puts out those who were kicked or overwhelmed, and sends the welcomes and farewells that are due.
    pub(super) fn answer_handshakes(&mut self, carrier: &mut impl Carrier) {
        let (simulation, mut router) = self.split();
        simulation.report_kicks(&mut router);
        for (player, reason) in mem::take(&mut self.requests.kicks) {
            match self.connections.of_player(player) {
                Some(id) => self.remove_player(id, Disconnect::Kicked(reason)),
                None => self.remove_absent_player(player, Disconnect::Kicked(reason)),
            }
        }
        for player in mem::take(&mut self.requests.overwhelmed) {
            if let Some(id) =
                self.connections.of_player(player).filter(|&id| self.channels.is_overwhelmed(id))
            {
                self.remove_player(id, Disconnect::Overwhelmed);
            }
        }
        for closed in self.closings.transmit(self.now, &mut self.writer, carrier) {
            self.close(closed);
        }
        self.handshakes.send(&self.connections, self.config.grace, &mut self.writer, carrier);
    }

    pub(super) fn remove_player(&mut self, id: Id, reason: Disconnect) {
        let (peer, player) = (self.connections[id].peer(), self.connections[id].player());
        let name = self.world().name(player).to_owned();
        self.address_messages(None);
        self.simulation.apply(Incoming::Leave(player));
        self.address_messages(Some(player));
        self.events.push(ServerEvent::Left { peer, player, name, reason: reason.clone() });
        self.end_login(id, reason).start_afresh(&mut self.interest.seating);
    }

    /// Drops a client, and gives its encoder, which still keeps the cells of its view awake.
    pub(super) fn end_login(&mut self, id: Id, reason: Disconnect) -> FrameEncoder {
        let connection = self.connections.remove(id);
        self.uplinks.remove(id);
        self.handshakes.remember(&connection, reason.clone());
        if let Some(closed) = self.closings.begin(&connection, self.channels.remove(id), reason) {
            self.close(closed);
        }
        self.encoders.remove(id).expect("each connection has an encoder")
    }

    fn close(&mut self, Closed { peer, player, reason, undelivered }: Closed) {
        self.handshakes.close(peer, Some(reason));
        if undelivered > 0 {
            self.events.push(ServerEvent::Undelivered { player, messages: undelivered });
        }
        self.probe.note(|| ServerNote::Closed { peer, undelivered });
    }
}
