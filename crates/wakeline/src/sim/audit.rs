//! Compares each client's confirmed world with the server's at every tick, which only a simulated network makes possible.

use std::collections::VecDeque;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    client::replica::loose::LooseActors,
    replication::{actor, kinds::Kinds, mismatch::Mismatch},
    server::carrier::PeerId,
    warning::Warning,
    world::World,
};

/// What comparing clients with the server has found so far.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Audit {
    /// How many times an actor of a client, or its globals, was compared at a confirmed tick.
    pub states_compared: u64,
    /// The same, without the globals.
    pub actors_compared: u64,
    /// The same, for chunks of the ground.
    pub chunks_compared: u64,
    /// How many of those differed from the server's in any bit.
    pub mismatches: u64,
    /// The first of them, with its tick.
    pub first_mismatch: Option<(u64, Mismatch)>,
    /// How many views a [`Trial`](super::Trial) drew ahead of the confirmed world. This and the counts below are zero
    /// for a plain session.
    pub views_predicted: u64,
    /// How many effects a client had to hear, and was checked for.
    pub effects_checked: u64,
    /// How many of the server's actors took over a predicted handle.
    pub spawns_matched: u64,
    /// How many reliable messages were followed from sender to receiver.
    pub messages_checked: u64,
    /// How many times an actor that the server rewound was compared with what its shooter had drawn.
    pub rewinds_compared: u64,
    /// How many times a frame was checked to be without an actor that the rules hid from its player.
    pub hidden_checked: u64,
    /// How often [`check_saves`](super::Trial::check_saves) saved the world and went on from the save.
    pub reloads: u64,
    /// How many ticks of a replay it compared with the world that was recorded.
    pub replayed_ticks: u64,
    /// The server's and the clients' warnings in a trial.
    pub warnings: Vec<Warning>,
    /// A hash of every datagram that either end has sent, in order. The library's own tests pin the protocol by it.
    #[doc(hidden)]
    pub datagram_hash: u64,
}

/// The server's world at each tick that some client has yet to confirm.
#[derive(Default)]
pub(super) struct Auditor {
    pub(super) audit: Audit,
    history: VecDeque<(u64, World)>,
    spare: Option<World>,
}

impl Auditor {
    pub(super) fn hash_datagram(&mut self, peer: PeerId, datagram: &[u8]) {
        self.audit.datagram_hash = xxh3_64_with_seed(datagram, self.audit.datagram_hash ^ peer.0);
    }

    /// Keeps a copy of the server's world, and drops those from before `oldest_needed`.
    pub(super) fn record(&mut self, tick: u64, world: &World, oldest_needed: u64) {
        while let Some((_, old)) = self.history.pop_front_if(|(tick, _)| *tick < oldest_needed) {
            self.spare = Some(old);
        }
        let mut copy = self.spare.take().unwrap_or_else(|| world.clone());
        copy.copy_from(world);
        self.history.push_back((tick, copy));
    }

    pub(super) fn compare(
        &mut self,
        kinds: &Kinds,
        tick: u64,
        client: &World,
        loose: &LooseActors,
    ) {
        let index = self.history.binary_search_by_key(&tick, |&(tick, _)| tick);
        if index == Err(0) && !self.history.is_empty() {
            // A client that was frozen for very long replays ticks that are no longer kept.
            return;
        }
        let server = index.ok().map(|index| &self.history[index].1);
        for (actor, net_id) in client
            .actors_and_globals()
            .filter(|&actor| !loose.is_frozen(actor))
            .filter_map(|actor| Some((actor, client.net_id(actor)?)))
        {
            self.audit.states_compared += 1;
            self.audit.actors_compared += u64::from(!client.is_globals(actor));
            let mismatch = match server
                .and_then(|server| Some((server, server.resolve_with_globals(net_id)?)))
            {
                Some(original) => actor::compare(kinds.iter(), (client, actor), original),
                None => Some(Mismatch {
                    actor: net_id,
                    element: "an actor that the server lacks".into(),
                    field: "",
                }),
            };
            if let Some(mismatch) = mismatch {
                self.audit.mismatches += 1;
                self.audit.first_mismatch.get_or_insert((tick, mismatch));
            }
        }
        for (cell, _) in client.chunks.iter().filter(|_| !loose.ground_lags) {
            self.audit.chunks_compared += 1;
            if server.is_none_or(|server| server.chunks.hash(cell) != client.chunks.hash(cell)) {
                self.audit.mismatches += 1;
                self.audit.first_mismatch.get_or_insert_with(|| (tick, Mismatch::of_ground(cell)));
            }
        }
    }
}
