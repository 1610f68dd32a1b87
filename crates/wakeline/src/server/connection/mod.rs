//! The server's end of each client's connection: its login, the inputs that come up, the frames that go down, and its
//! messages. It knows nothing of what a frame holds.

pub(super) mod applicants;
pub(super) mod channels;
pub(super) mod closings;
pub(super) mod downlink;
pub(super) mod handshakes;
mod lag_limit;
pub(super) mod uplink;
pub(super) mod uplinks;

use std::{
    mem,
    ops::{Index, IndexMut},
};

use downlink::Downlink;
use rustc_hash::FxHashMap;

use super::carrier::PeerId;
use crate::{
    ids::{PlayerId, PlayerKey},
    stable_vec::{Id, StableVec},
};

pub(super) struct Connection {
    pub(super) downlink: Downlink,
    player: PlayerId,
    key: Option<PlayerKey>,
    /// Tells this client from others with the same key.
    login: u64,
}

impl Connection {
    #[inline]
    pub(super) fn peer(&self) -> PeerId {
        self.downlink.peer
    }

    #[inline]
    pub(super) fn player(&self) -> PlayerId {
        self.player
    }
}

/// Every client that is logged in. A peer and a player each have at most one.
#[derive(Default)]
pub(super) struct Connections {
    all: StableVec<Connection>,
    by_peer: FxHashMap<PeerId, Id>,
    by_player: FxHashMap<PlayerId, Id>,
    by_login: FxHashMap<u64, Id>,
    logins: u64,
}

impl Connections {
    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    pub(super) fn slow_links(&self) -> usize {
        self.all.iter().filter(|(_, it)| it.downlink.pace().is_slow).count()
    }

    pub(super) fn ids(&self) -> &[Id] {
        self.all.ids()
    }

    #[inline]
    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (Id, &mut Connection)> {
        self.all.iter_mut()
    }

    #[inline]
    pub(super) fn at_peer(&self, peer: PeerId) -> Option<Id> {
        self.by_peer.get(&peer).copied()
    }

    pub(super) fn of_player(&self, player: PlayerId) -> Option<Id> {
        self.by_player.get(&player).copied()
    }

    pub(super) fn insert(&mut self, peer: PeerId, player: PlayerId, key: Option<PlayerKey>) -> Id {
        self.logins += 1;
        let id = self.all.insert(Connection {
            downlink: Downlink::new(peer),
            player,
            key,
            login: self.logins,
        });
        let earlier = [
            self.by_peer.insert(peer, id),
            self.by_player.insert(player, id),
            self.by_login.insert(self.logins, id),
        ];
        assert_eq!(earlier, [None; 3], "a peer and a player each have one connection");
        id
    }

    pub(super) fn remove(&mut self, id: Id) -> Connection {
        let connection = self.all.remove(id).expect("a connection ends once");
        self.by_peer.remove(&connection.peer());
        self.by_player.remove(&connection.player);
        self.by_login.remove(&connection.login);
        connection
    }

    /// The connection that a client means, if it says from `peer` that it has this login.
    pub(super) fn resumed_by(
        &self,
        peer: PeerId,
        key: Option<PlayerKey>,
        login: u64,
    ) -> Option<Id> {
        let id = match key {
            Some(_) => self.by_login.get(&login).copied(),
            None => self.at_peer(peer),
        };
        id.filter(|&id| (self.all[id].login, self.all[id].key) == (login, key))
    }

    /// Moves a connection to a peer that has none, and gives the peer that it was at.
    pub(super) fn migrate(&mut self, id: Id, peer: PeerId) -> PeerId {
        let before = mem::replace(&mut self.all[id].downlink.peer, peer);
        self.by_peer.remove(&before);
        assert!(self.by_peer.insert(peer, id).is_none(), "a peer has one connection");
        before
    }
}

impl Index<Id> for Connections {
    type Output = Connection;

    fn index(&self, id: Id) -> &Connection {
        &self.all[id]
    }
}

impl IndexMut<Id> for Connections {
    fn index_mut(&mut self, id: Id) -> &mut Connection {
        &mut self.all[id]
    }
}
