//! Who is let in, who comes back, and who is gone.

use std::{
    collections::{BTreeMap, VecDeque},
    mem,
    time::Duration,
};

use rustc_hash::FxHashMap;

use super::{Carrier, Connection, MAX_WAITING, PeerId, Server, ServerEvent, Uplink, Viewer};
use crate::{
    Applicant, Disconnect, Id, Input, PlayerId, PlayerKey, Wire, plain_text,
    protocol::{
        JOIN_TIMEOUT, MAX_REASON_BYTES,
        packet::{Down, Hello, Resume, Welcome, farewell},
    },
    push_bounded,
    simulation::{MAX_NAME_BYTES, Player},
};

const AWAY_AFTER: Duration = Duration::from_secs(3);
/// How many ended logins are remembered, for a client that missed its farewell.
const MAX_REMEMBERED: usize = 256;

#[derive(Default)]
pub(super) struct Door {
    pub(super) by_peer: FxHashMap<PeerId, Id>,
    pub(super) by_player: FxHashMap<PlayerId, Id>,
    /// Not hashed, because clients choose the keys.
    by_key: BTreeMap<PlayerKey, Id>,
    logins: u64,
    /// The peers that will be admins once they join.
    trusted: VecDeque<PeerId>,
    welcomes: Vec<Id>,
    /// One with no reason is for a peer that its client has left for another.
    farewells: VecDeque<(PeerId, Option<Disconnect>)>,
    ended: VecDeque<(u64, Option<PlayerKey>, Disconnect)>,
}

impl<I: Input> Server<I> {
    /// Has a peer that has yet to join be an [admin](crate::Referee::is_admin) from the start, as a host's own player is.
    pub fn trust(&mut self, peer: PeerId) {
        push_bounded(&mut self.door.trusted, MAX_WAITING, peer);
    }

    /// The player whose client is at a peer.
    pub fn player_at(&self, peer: PeerId) -> Option<PlayerId> {
        self.door.by_peer.get(&peer).map(|&id| self.connections[id].viewer.player)
    }

    /// Removes a peer's player for good. The next tick tells the peer why.
    ///
    /// A connection that merely breaks needs no call: its player has the [`grace`](crate::ServerConfig::grace) to come back.
    pub fn disconnect(&mut self, peer: PeerId, reason: Disconnect) {
        let Some(player) = self.end_login(peer, reason.clone()) else { return };
        let name = self.world().name(player).to_owned();
        self.simulation.leave(player);
        self.announce(ServerEvent::Left { peer, player, name, reason });
    }

    /// Tells every client that the server is stopping, and removes their players.
    pub fn shut_down(&mut self, carrier: &mut impl Carrier) {
        while let Some(peer) = self.connections.as_slice().last().map(|connection| connection.peer)
        {
            self.disconnect(peer, Disconnect::ShutDown);
            self.answer_door(carrier);
        }
    }

    pub(super) fn hear_hello(&mut self, now: Duration, peer: PeerId, hello: Option<Hello>) {
        let outcome = match self.door.by_peer.get(&peer) {
            Some(&id) => Ok(id),
            None => self.admit(now, peer, hello),
        };
        match outcome {
            Ok(id) => self.welcome(id),
            Err(reason) => {
                push_bounded(&mut self.door.farewells, MAX_WAITING, (peer, Some(reason.clone())));
                self.announce(ServerEvent::Refused { peer, reason });
            }
        }
    }

    pub(super) fn hear_resume(&mut self, now: Duration, peer: PeerId, resume: &Resume) {
        let here = self.door.by_peer.get(&peer).copied();
        let id = resume.key.map_or(here, |key| self.door.by_key.get(&key).copied());
        let id = id.filter(|&id| self.connections[id].login == resume.login);
        match (id, here) {
            (Some(id), _) if here.is_none_or(|here| here == id) => {
                let before = mem::replace(&mut self.connections[id].peer, peer);
                if before != peer {
                    self.door.by_peer.remove(&before);
                    self.door.by_peer.insert(peer, id);
                    push_bounded(&mut self.door.farewells, MAX_WAITING, (before, None));
                }
                self.uplinks[id].resume(now, resume);
                self.welcome(id);
            }
            (None, None) => {
                let ended =
                    self.door.ended.iter().find(|it| (it.0, it.1) == (resume.login, resume.key));
                let reason = ended.map_or(Disconnect::Forgotten, |(.., reason)| reason.clone());
                push_bounded(&mut self.door.farewells, MAX_WAITING, (peer, Some(reason)));
            }
            _ => {}
        }
    }

    /// Notes who has fallen silent or come back, and removes those whose time is up.
    pub(super) fn count_silence(&mut self, now: Duration, carrier: &impl Carrier) {
        let (mut ids, patience) = (Vec::new(), AWAY_AFTER.min(self.config.grace));
        for (id, uplink) in self.uplinks.iter_mut() {
            if uplink.has_change(now) {
                uplink.list(id, &mut self.busy_uplinks);
            }
            ids.extend((uplink.is_away || uplink.silence(now) > patience).then_some(id));
        }
        for id in ids {
            let (Connection { peer, viewer: Viewer { player, .. }, .. }, uplink) =
                (&self.connections[id], &mut self.uplinks[id]);
            let (peer, player, silence) = (*peer, *player, uplink.silence(now));
            let patience = if uplink.has_played() { self.config.grace } else { JOIN_TIMEOUT };
            let is_away = silence > AWAY_AFTER;
            if silence > patience && !carrier.is_local(peer) {
                self.disconnect(peer, Disconnect::TimedOut);
            } else if mem::replace(&mut uplink.is_away, is_away) != is_away {
                self.world_mut().players.all.entry(player).and_modify(|it| it.is_away = is_away);
                self.announce(if is_away {
                    ServerEvent::Away { player }
                } else {
                    ServerEvent::Back { player }
                });
            }
        }
    }

    /// Puts out those who were kicked, and sends the welcomes and farewells that are due.
    pub(super) fn answer_door(&mut self, carrier: &mut impl Carrier) {
        for (player, reason) in mem::take(&mut self.simulation.world_mut().players.kicked) {
            if let Some(&id) = self.door.by_player.get(&player) {
                self.disconnect(self.connections[id].peer, Disconnect::Kicked(reason));
            }
        }
        for (peer, reason) in self.door.farewells.drain(..) {
            carrier.close(peer, &reason.as_ref().map(farewell).unwrap_or_default());
        }
        let grace_seconds = self.config.grace.as_secs_f32().ceil() as u32;
        for id in self.door.welcomes.drain(..) {
            let Some(connection) = self.connections.get_mut(id) else { continue };
            connection.owes_welcome = false;
            self.writer.clear();
            Down::Welcome.write(&mut self.writer);
            Welcome { login: connection.login, grace_seconds }.encode(&mut self.writer);
            carrier.send(connection.peer, self.writer.finish());
        }
    }

    fn welcome(&mut self, id: Id) {
        if !mem::replace(&mut self.connections[id].owes_welcome, true) {
            self.door.welcomes.push(id);
        }
    }

    fn admit(
        &mut self,
        now: Duration,
        peer: PeerId,
        hello: Option<Hello>,
    ) -> Result<Id, Disconnect> {
        let Hello { fingerprint, name, greeting, key } =
            hello.ok_or_else(|| Disconnect::DifferentBuild("the network protocol".into()))?;
        if let Some(what) = self.rules.first_difference(&fingerprint) {
            return Err(Disconnect::DifferentBuild(what.into()));
        }
        let earlier =
            key.and_then(|key| self.door.by_key.get(&key)).map(|&id| self.connections[id].peer);
        if earlier.is_none() && self.connections.len() >= self.config.max_players {
            return Err(Disconnect::Full);
        }
        let trusted = self.door.trusted.iter().position(|&trusted| trusted == peer);
        let is_admin = trusted.and_then(|index| self.door.trusted.remove(index)).is_some();
        let name = plain_text(&name, MAX_NAME_BYTES);
        let login = Player { name: name.clone(), greeting, key, is_admin, ..Player::default() };
        for hook in &self.rules.hooks.admit {
            hook(self.world(), &Applicant(&login))
                .map_err(|why| Disconnect::Refused(plain_text(&why, MAX_REASON_BYTES)))?;
        }

        let player = match earlier.and_then(|earlier| self.end_login(earlier, Disconnect::Replaced))
        {
            Some(player) => {
                self.simulation.readmit(player, login);
                self.announce(ServerEvent::Rejoined { peer, player, name });
                player
            }
            None => {
                let player = self.simulation.admit(login);
                self.announce(ServerEvent::Joined { peer, player, name });
                player
            }
        };
        self.door.logins += 1;
        let id =
            self.connections.insert(Connection::new(peer, Viewer::new(player), self.door.logins));
        self.uplinks.insert(Uplink::new(now));
        self.door.by_peer.insert(peer, id);
        self.door.by_player.insert(player, id);
        self.door.by_key.extend(key.map(|key| (key, id)));
        Ok(id)
    }

    /// Drops a client, and gives its player.
    fn end_login(&mut self, peer: PeerId, reason: Disconnect) -> Option<PlayerId> {
        let id = self.door.by_peer.remove(&peer)?;
        let Connection { mut viewer, login, .. } =
            self.uplinks.remove(id).and(self.connections.remove(id))?;
        let key = self.world().key(viewer.player);
        self.door.by_player.remove(&viewer.player);
        key.map(|key| self.door.by_key.remove(&key));
        viewer.reset(&mut self.scopes);
        // The next client of a player who has no actor looks on from the same place.
        self.world_mut()
            .players
            .all
            .entry(viewer.player)
            .and_modify(|it| it.viewpoint = it.viewpoint.or(viewer.viewpoint));
        push_bounded(&mut self.door.farewells, MAX_WAITING, (peer, Some(reason.clone())));
        push_bounded(&mut self.door.ended, MAX_REMEMBERED, (login, key, reason));
        Some(viewer.player)
    }
}
