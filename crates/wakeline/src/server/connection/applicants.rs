//! Keeps what the server knows of peers that have yet to be let in: their addresses, the parts of a long hello, and the
//! logins that wait for the game's answer.

use std::{collections::BTreeMap, net::SocketAddr, time::Duration};

use crate::{
    protocol::packet::handshake::{HelloPart, PartialHello},
    rules::admission::Question,
    server::carrier::PeerId,
    simulation::incoming::Login,
};

/// Beyond these the lowest peers go, which with most carriers are the oldest.
const MAX_ADDRESSES: usize = 65_536;
const MAX_PARTIAL_HELLOS: usize = 1024;

struct Waiting {
    login: Box<Login>,
    question: Question,
    deadline: Duration,
}

#[derive(Default)]
pub(in crate::server) struct Applicants {
    addresses: BTreeMap<PeerId, SocketAddr>,
    partial: BTreeMap<PeerId, PartialHello>,
    waiting: BTreeMap<PeerId, Waiting>,
}

fn make_room<T>(map: &mut BTreeMap<PeerId, T>, limit: usize, peer: PeerId) {
    if map.len() >= limit && !map.contains_key(&peer) {
        map.pop_first();
    }
}

impl Applicants {
    pub(in crate::server) fn set_address(&mut self, peer: PeerId, address: SocketAddr) {
        make_room(&mut self.addresses, MAX_ADDRESSES, peer);
        self.addresses.insert(peer, address);
    }

    pub(in crate::server) fn take_address(&mut self, peer: PeerId) -> Option<SocketAddr> {
        self.addresses.remove(&peer)
    }

    /// Gives the hello's encoding once all its parts have come.
    pub(in crate::server) fn add_part(&mut self, peer: PeerId, part: HelloPart) -> Option<Vec<u8>> {
        make_room(&mut self.partial, MAX_PARTIAL_HELLOS, peer);
        let whole = self.partial.entry(peer).or_default().add(part)?;
        self.partial.remove(&peer);
        Some(whole)
    }

    pub(in crate::server) fn is_waiting(&self, peer: PeerId) -> bool {
        self.waiting.contains_key(&peer)
    }

    pub(in crate::server) fn waiting(&self) -> usize {
        self.waiting.len()
    }

    pub(in crate::server) fn wait(
        &mut self,
        peer: PeerId,
        login: Box<Login>,
        question: Question,
        deadline: Duration,
    ) {
        self.waiting.insert(peer, Waiting { login, question, deadline });
    }

    /// Says whether it was waiting.
    pub(in crate::server) fn forget(&mut self, peer: PeerId) -> bool {
        self.addresses.remove(&peer);
        self.partial.remove(&peer);
        self.waiting.remove(&peer).is_some()
    }

    /// The logins that have been answered or are out of time, each whole or with the reason against it.
    pub(in crate::server) fn take_settled(
        &mut self,
        now: Duration,
    ) -> Vec<(PeerId, Result<Box<Login>, String>)> {
        let mut verdicts = Vec::new();
        for (&peer, Waiting { login, question, deadline }) in &mut self.waiting {
            let too_late = || {
                (now >= *deadline)
                    .then(|| Err("your login could not be checked in time; try again".into()))
            };
            verdicts
                .extend(question.settle(login).or_else(too_late).map(|verdict| (peer, verdict)));
        }
        let mut take = |peer| self.waiting.remove(&peer).expect("it was just found").login;
        let with_logins = verdicts.into_iter().map(|(peer, verdict)| (peer, take(peer), verdict));
        with_logins.map(|(peer, login, verdict)| (peer, verdict.map(|()| login))).collect()
    }

    pub(in crate::server) fn take_all_waiting(&mut self) -> Vec<PeerId> {
        std::mem::take(&mut self.waiting).into_keys().collect()
    }
}
