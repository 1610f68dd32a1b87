//! Says which shard a packet belongs to, from its connection id alone, so that a client may change its address.

use std::{
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use quinn_proto::{ConnectionId, ConnectionIdGenerator, RandomConnectionIdGenerator};

/// A connection id goes in every packet, so it is as short as a host can use.
const ID_BYTES: usize = 4;
/// The least first byte of a packet that states the length of its id.
const LONG_HEADER: u8 = 0x80;

/// It goes by a keyed hash, so an onlooker cannot tell that two ids are of one shard, nor a client choose its shard.
#[derive(Clone)]
pub(super) struct Routing {
    key: RandomState,
    shards: usize,
}

impl Routing {
    pub(super) fn new(shards: usize) -> Self {
        Self { key: RandomState::new(), shards }
    }

    /// Every version of QUIC has the id in the same place (RFC 8999). The first shard gets what is too short for one.
    pub(super) fn shard_of(&self, packet: &[u8]) -> usize {
        let id = match packet {
            _ if self.shards == 1 => None,
            [LONG_HEADER..=u8::MAX, _, _, _, _, len, rest @ ..] => rest.get(..usize::from(*len)),
            [LONG_HEADER..=u8::MAX, ..] => None,
            _ => packet.get(1..=ID_BYTES),
        };
        id.map_or(0, |id| self.shard_of_id(id))
    }

    pub(super) fn ids_for(&self, shard: usize) -> Box<dyn ConnectionIdGenerator> {
        Box::new(ShardIds { routing: self.clone(), shard })
    }

    fn shard_of_id(&self, id: &[u8]) -> usize {
        (self.key.hash_one(id) % self.shards as u64) as usize
    }
}

struct ShardIds {
    routing: Routing,
    shard: usize,
}

impl ConnectionIdGenerator for ShardIds {
    fn generate_cid(&mut self) -> ConnectionId {
        loop {
            let id = RandomConnectionIdGenerator::new(ID_BYTES).generate_cid();
            if self.routing.shard_of_id(&id) == self.shard {
                return id;
            }
        }
    }

    fn cid_len(&self) -> usize {
        ID_BYTES
    }

    fn cid_lifetime(&self) -> Option<Duration> {
        None
    }
}

#[test]
fn a_packet_goes_to_the_shard_that_issued_its_id_and_one_that_is_cut_short_to_the_first() {
    let routing = Routing::new(5);
    for shard in 0..5 {
        let id = routing.ids_for(shard).generate_cid();
        for head in [&[0x40][..], &[0xc0, 0, 0, 0, 1, ID_BYTES as u8]] {
            let packet = [head, &id, b"payload"].concat();
            for len in 0..=packet.len() {
                let expected = if len < head.len() + ID_BYTES { 0 } else { shard };
                assert_eq!(routing.shard_of(&packet[..len]), expected);
            }
        }
    }
}
