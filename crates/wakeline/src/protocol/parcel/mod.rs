//! A **parcel** is a value that is too large for a frame: a chunk of ground, or an element. It travels in pieces on a
//! channel of its own, so it holds up no frame and no message, and a restart loses none of it. A frame names it only
//! once it has arrived.

pub(crate) mod sender;

use std::{collections::BTreeMap, sync::Arc};

use super::channel::Message;
use crate::{
    ids::MessageId,
    wire::{self, DecodeError, Wire},
};

const MAX_PIECE_BYTES: usize = 2048;
/// How many parcels a client keeps, and their size together.
const MAX_PARCELS: usize = 1024;
const MAX_KEPT_BYTES: usize = 64 << 20;

#[derive(Wire, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ParcelId(#[wire(bits = 10)] u16);

#[derive(Wire)]
enum Piece {
    /// The next bytes of a parcel.
    More(ParcelId, #[wire(max_len = MAX_PIECE_BYTES)] Vec<u8>),
    /// No frame will name these again, and their ids are free.
    Discard(#[wire(max_len = MAX_PARCELS)] Vec<ParcelId>),
}

impl Piece {
    fn encode(&self) -> Arc<[u8]> {
        Message { message_type: MessageId(0), tick: 0, bytes: wire::to_bytes(self) }.encode()
    }
}

/// The parcels that a client has, whole or in part.
#[derive(Default)]
pub(crate) struct ParcelStore {
    parcels: BTreeMap<ParcelId, Vec<u8>>,
    bytes: usize,
}

impl ParcelStore {
    pub(crate) fn receive(&mut self, piece: &Message) -> Result<(), DecodeError> {
        match wire::from_bytes(&piece.bytes)? {
            Piece::More(id, bytes) => {
                self.bytes += bytes.len();
                self.parcels.entry(id).or_default().extend(bytes);
            }
            Piece::Discard(ids) => {
                for id in ids {
                    self.bytes -= self.parcels.remove(&id).map_or(0, |bytes| bytes.len());
                }
            }
        }
        if self.bytes > MAX_KEPT_BYTES { Err(DecodeError::Invalid) } else { Ok(()) }
    }

    pub(crate) fn get(&self, id: ParcelId) -> Result<&[u8], DecodeError> {
        self.parcels.get(&id).map(Vec::as_slice).ok_or(DecodeError::Invalid)
    }
}
