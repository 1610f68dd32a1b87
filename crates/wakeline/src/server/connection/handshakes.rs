//! Keeps the answers that are owed to clients which come and go. A datagram can arrive at any time, but only a tick has a
//! carrier to answer with.

use std::{collections::VecDeque, time::Duration};

use rustc_hash::FxHashSet;

use super::{Connection, Connections};
use crate::{
    ids::PlayerKey,
    limits::push_bounded,
    protocol::{
        disconnect::Disconnect,
        packet::handshake::{Resume, Welcome, farewell},
    },
    server::carrier::{Carrier, PeerId},
    stable_vec::Id,
    wire::BitWriter,
};

/// How many farewells wait to be sent, and how many trusted peers to join. Beyond it the oldest go.
const MAX_WAITING: usize = 4096;
/// How many ended logins are remembered, for a client that missed its farewell.
const MAX_REMEMBERED: usize = 256;

#[derive(Default)]
pub(in crate::server) struct Handshakes {
    /// The peers that will be admins once they join.
    trusted: VecDeque<PeerId>,
    /// In order, and as a set so that each connection is owed one at most.
    welcomes: Vec<Id>,
    is_owed_welcome: FxHashSet<Id>,
    /// One with no reason is for a peer that its client has left for another.
    farewells: VecDeque<(PeerId, Option<Disconnect>)>,
    ended: VecDeque<(u64, Option<PlayerKey>, Disconnect)>,
}

impl Handshakes {
    pub(in crate::server) fn trust(&mut self, peer: PeerId) {
        push_bounded(&mut self.trusted, MAX_WAITING, peer);
    }

    /// Says whether the peer was trusted. Trust is good for one login.
    pub(in crate::server) fn take_trust(&mut self, peer: PeerId) -> bool {
        let Some(index) = self.trusted.iter().position(|&trusted| trusted == peer) else {
            return false;
        };
        self.trusted.remove(index);
        true
    }

    pub(in crate::server) fn welcome(&mut self, id: Id) {
        if self.is_owed_welcome.insert(id) {
            self.welcomes.push(id);
        }
    }

    pub(in crate::server) fn close(&mut self, peer: PeerId, reason: Option<Disconnect>) {
        push_bounded(&mut self.farewells, MAX_WAITING, (peer, reason));
    }

    pub(in crate::server) fn remember(&mut self, connection: &Connection, reason: Disconnect) {
        push_bounded(&mut self.ended, MAX_REMEMBERED, (connection.login, connection.key, reason));
    }

    /// Tells a client whose login is gone why, as far as that is remembered.
    pub(in crate::server) fn refuse_resume(&mut self, peer: PeerId, resume: &Resume) {
        let ended =
            self.ended.iter().find(|(login, key, _)| (*login, *key) == (resume.login, resume.key));
        let reason = ended.map_or(Disconnect::Forgotten, |(.., reason)| reason.clone());
        self.close(peer, Some(reason));
    }

    pub(in crate::server) fn send(
        &mut self,
        connections: &Connections,
        grace: Duration,
        writer: &mut BitWriter,
        carrier: &mut impl Carrier,
    ) {
        for (peer, reason) in self.farewells.drain(..) {
            carrier.close(peer, &reason.as_ref().map(farewell).unwrap_or_default());
        }
        for id in self.welcomes.drain(..) {
            self.is_owed_welcome.remove(&id);
            let Some(connection) = connections.all.get(id) else { continue };
            writer.clear();
            Welcome { login: connection.login, grace_seconds: grace.as_secs_f32().ceil() as u32 }
                .write(writer);
            carrier.send(connection.peer(), writer.finish());
        }
    }
}
