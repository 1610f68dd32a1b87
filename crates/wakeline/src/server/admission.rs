//! Lets players in, takes them back after an outage, and removes them, keeping the simulation's players and the
//! connections in step.

use std::{mem, time::Duration};

use super::{
    Server,
    carrier::{Carrier, PeerId},
    encode::frame::FrameEncoder,
    report::ServerEvent,
};
use crate::{
    ids::PlayerId,
    input::Input,
    limits::{MAX_NAME_BYTES, MAX_REASON_BYTES},
    protocol::{
        disconnect::Disconnect,
        packet::handshake::{Hello, JOIN_TIMEOUT, Resume},
    },
    simulation::incoming::{Incoming, Login},
    stable_vec::Id,
    text::plain_text,
};

const AWAY_AFTER: Duration = Duration::from_secs(3);

impl<I: Input> Server<I> {
    /// Has a peer that has yet to join be an [admin](crate::Referee::is_admin) from the start, as a host's own player is.
    pub fn trust(&mut self, peer: PeerId) {
        self.handshakes.trust(peer);
    }

    /// The player whose client is at a peer.
    pub fn player_at(&self, peer: PeerId) -> Option<PlayerId> {
        self.connections.at_peer(peer).map(|id| self.connections[id].player())
    }

    /// Removes a peer's player for good. The next tick tells the peer why.
    ///
    /// A connection that merely breaks needs no call: its player has the [`grace`](crate::ServerConfig::grace) to come back.
    pub fn disconnect(&mut self, peer: PeerId, reason: Disconnect) {
        if let Some(id) = self.connections.at_peer(peer) {
            self.remove_player(id, reason);
        }
    }

    /// Tells every client that the server is stopping, and removes their players.
    pub fn shut_down(&mut self, carrier: &mut impl Carrier) {
        while let Some(&id) = self.connections.ids().last() {
            self.remove_player(id, Disconnect::ShutDown);
            self.answer_handshakes(carrier);
        }
    }

    /// A `hello` is missing if it is of another version of the protocol.
    pub(super) fn hear_hello(&mut self, now: Duration, peer: PeerId, hello: Option<Hello>) {
        let outcome = match self.connections.at_peer(peer) {
            Some(id) => Ok(id),
            None => self.admit(now, peer, hello),
        };
        match outcome {
            Ok(id) => self.handshakes.welcome(id),
            Err(reason) => {
                self.handshakes.close(peer, Some(reason.clone()));
                self.events.push(ServerEvent::Refused { peer, reason });
            }
        }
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
            (None, None) => return self.handshakes.refuse_resume(peer, resume),
            // The peer has another login, which this must not end.
            (_, Some(_)) => return,
        };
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

    /// Puts out those who were kicked, and sends the welcomes and farewells that are due.
    pub(super) fn answer_handshakes(&mut self, carrier: &mut impl Carrier) {
        let (simulation, mut router) = self.split();
        simulation.report_kicks(&mut router);
        for (player, reason) in mem::take(&mut self.requests.kicks) {
            if let Some(id) = self.connections.of_player(player) {
                self.remove_player(id, Disconnect::Kicked(reason));
            }
        }
        self.handshakes.send(&self.connections, self.config.grace, &mut self.writer, carrier);
    }

    pub(super) fn remove_player(&mut self, id: Id, reason: Disconnect) {
        let peer = self.connections[id].peer();
        let player = self.end_login(id, reason.clone());
        let name = self.world().name(player).to_owned();
        self.simulation.apply(Incoming::Leave(player));
        self.events.push(ServerEvent::Left { peer, player, name, reason });
    }

    fn admit(
        &mut self,
        now: Duration,
        peer: PeerId,
        hello: Option<Hello>,
    ) -> Result<Id, Disconnect> {
        let Hello { fingerprint, name, greeting, key } =
            hello.ok_or_else(|| Disconnect::DifferentBuild("the network protocol".into()))?;
        if let Some(what) = self.rules.build.first_difference(&fingerprint) {
            return Err(Disconnect::DifferentBuild(what.into()));
        }
        let earlier = key.and_then(|key| self.connections.with_key(key));
        if earlier.is_none() && self.connections.len() >= self.config.max_players {
            return Err(Disconnect::Full);
        }
        let name = plain_text(&name, MAX_NAME_BYTES);
        let login = Box::new(Login {
            name: name.clone(),
            greeting,
            key,
            is_admin: self.handshakes.take_trust(peer),
        });
        self.simulation
            .admits(&login)
            .map_err(|why| Disconnect::Refused(plain_text(&why, MAX_REASON_BYTES)))?;

        let player = if let Some(earlier) = earlier {
            let player = self.end_login(earlier, Disconnect::Replaced);
            self.simulation.apply(Incoming::Rejoin(player, login));
            self.events.push(ServerEvent::Rejoined { peer, player, name });
            player
        } else {
            let player = self.simulation.next_player();
            self.simulation.apply(Incoming::Join(player, login));
            self.events.push(ServerEvent::Joined { peer, player, name });
            player
        };
        let id = self.connections.insert(peer, player, key);
        let beside =
            [self.uplinks.insert(player, now), self.encoders.insert(FrameEncoder::new(player))];
        assert_eq!(beside, [id; 2], "a client's parts come and go together");
        Ok(id)
    }

    /// Drops a client, and gives its player.
    fn end_login(&mut self, id: Id, reason: Disconnect) -> PlayerId {
        let connection = self.connections.remove(id);
        self.uplinks.remove(id);
        self.channels.remove(id);
        let mut encoder = self.encoders.remove(id).expect("each connection has an encoder");
        encoder.start_afresh(&mut self.interest.seating);
        self.handshakes.end_login(&connection, reason);
        connection.player()
    }
}
