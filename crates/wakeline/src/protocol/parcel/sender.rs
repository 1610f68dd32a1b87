//! The server's end of one client's parcels: it sends those that are wanted, shortest first, and knows which have
//! arrived.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use super::{MAX_KEPT_BYTES, MAX_PARCELS, MAX_PIECE_BYTES, ParcelId, Piece};
use crate::{
    grid::Cell,
    ids::KindId,
    protocol::{
        channel::{Channel, ChannelPacket},
        pacer::Space,
    },
    world::ActorId,
};

/// Beyond this share of the limits, parcels that are not wanted now are no longer kept in case they are again.
const SPARE_DIVISOR: usize = 4;

/// What a parcel holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject {
    Chunk(Cell),
    Element(ActorId, usize),
}

impl Subject {
    pub(crate) fn element(actor: ActorId, kind: KindId) -> Self {
        Self::Element(actor, kind.0)
    }
}

/// A value's bytes, which any number of clients' parcels share.
#[derive(Clone)]
pub(crate) struct Contents {
    pub(crate) bytes: Arc<[u8]>,
    pub(crate) hash: u64,
}

struct Parcel {
    /// It has none once a newer value has taken its place.
    subject: Option<Subject>,
    hash: u64,
    len: usize,
    /// They are let go once the parcel has arrived and is no longer wanted.
    bytes: Option<Arc<[u8]>>,
    queued_bytes: usize,
    /// How many pieces the channel had been given with its latest.
    pieces: u64,
    is_wanted: bool,
    /// The last tick of the last frame that named it.
    named: Option<u64>,
}

pub(crate) enum Delivery {
    Absent,
    OnItsWay,
    Arrived { id: ParcelId, hash: u64, bytes: Option<Arc<[u8]>> },
}

pub(crate) struct ParcelSender {
    channel: Channel,
    parcels: BTreeMap<ParcelId, Parcel>,
    by_subject: BTreeMap<Subject, ParcelId>,
    kept_bytes: usize,
    pieces: u64,
}

impl Default for ParcelSender {
    fn default() -> Self {
        Self {
            channel: Channel::new(),
            parcels: BTreeMap::new(),
            by_subject: BTreeMap::new(),
            kept_bytes: 0,
            pieces: 0,
        }
    }
}

impl ParcelSender {
    /// Asking has a parcel that was paused go on.
    pub(crate) fn delivery(&mut self, subject: Subject) -> Delivery {
        let arrived = self.arrived_pieces();
        let Some(&id) = self.by_subject.get(&subject) else { return Delivery::Absent };
        let parcel = self.parcels.get_mut(&id).expect("a subject has its parcel");
        parcel.is_wanted = true;
        if parcel.has_arrived(arrived) {
            Delivery::Arrived { id, hash: parcel.hash, bytes: parcel.bytes.clone() }
        } else {
            Delivery::OnItsWay
        }
    }

    /// Has these contents go, unless they have already. Says whether there was room.
    pub(crate) fn send(&mut self, subject: Subject, Contents { bytes, hash }: Contents) -> bool {
        if let Some(parcel) = self.by_subject.get(&subject).and_then(|id| self.parcels.get_mut(id))
            && parcel.hash == hash
        {
            parcel.is_wanted = true;
            return true;
        }
        self.outdate(subject);
        let free = (0..MAX_PARCELS as u16).map(ParcelId).find(|id| !self.parcels.contains_key(id));
        let Some(id) = free.filter(|_| self.kept_bytes + bytes.len() <= MAX_KEPT_BYTES) else {
            return false;
        };
        self.kept_bytes += bytes.len();
        self.by_subject.insert(subject, id);
        self.parcels.insert(
            id,
            Parcel {
                subject: Some(subject),
                hash,
                len: bytes.len(),
                bytes: Some(bytes),
                queued_bytes: 0,
                pieces: 0,
                is_wanted: true,
                named: None,
            },
        );
        true
    }

    /// A subject's parcel is of no more use.
    pub(crate) fn outdate(&mut self, subject: Subject) {
        if let Some(parcel) =
            self.by_subject.remove(&subject).and_then(|id| self.parcels.get_mut(&id))
        {
            parcel.subject = None;
            parcel.is_wanted = false;
        }
    }

    /// The frame that ends with `tick` names a parcel, so the client must keep it until it has had that frame.
    pub(crate) fn note_named(&mut self, id: ParcelId, tick: u64) {
        self.parcels.get_mut(&id).expect("only a parcel that has arrived is named").named =
            Some(tick);
    }

    /// Pauses the parcels that are not wanted now, and discards those that are of no more use.
    pub(crate) fn review(&mut self, confirmed_tick: u64, is_wanted: impl Fn(Subject) -> bool) {
        let arrived = self.arrived_pieces();
        let is_crowded = self.parcels.len() > MAX_PARCELS / SPARE_DIVISOR
            || self.kept_bytes > MAX_KEPT_BYTES / SPARE_DIVISOR;
        let mut discarded = Vec::new();
        self.parcels.retain(|&id, parcel| {
            parcel.is_wanted = parcel.subject.is_some_and(&is_wanted);
            if parcel.is_wanted {
                return true;
            }
            if parcel.has_arrived(arrived) {
                parcel.bytes = None;
            }
            let is_spent = match parcel.subject {
                // The client's ground has it now, and that outlasts a restart.
                Some(Subject::Chunk(_)) => parcel.named.is_some(),
                Some(Subject::Element(..)) => false,
                None => true,
            };
            if !(is_spent || is_crowded) || parcel.named > Some(confirmed_tick) {
                return true;
            }
            if let Some(subject) = parcel.subject {
                self.by_subject.remove(&subject);
            }
            self.kept_bytes -= parcel.len;
            if parcel.queued_bytes > 0 {
                discarded.push(id);
            }
            false
        });
        if !discarded.is_empty() {
            self.push(&Piece::Discard(discarded));
        }
    }

    /// How many bytes have yet to go, of the wanted parcels whose subjects count.
    pub(crate) fn unsent_bytes(&self, counts: impl Fn(Subject) -> bool) -> usize {
        let wanted =
            self.parcels.values().filter(|it| it.is_wanted && it.subject.is_some_and(&counts));
        wanted.map(|parcel| parcel.len - parcel.queued_bytes).sum::<usize>()
            + self.channel.unsent_bytes()
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.channel.is_idle() && self.shortest().is_none()
    }

    pub(crate) fn has_due(&self, now: Duration) -> bool {
        self.channel.has_due(now) || self.shortest().is_some()
    }

    pub(crate) fn receive_ack(&mut self, now: Duration, packet: &ChannelPacket) {
        self.channel.receive_ack(now, packet);
    }

    pub(crate) fn transmit(&mut self, now: Duration, space: Space) -> Option<ChannelPacket> {
        // The channel is given little at a time, so that a parcel which is shorter can still go first.
        while self.channel.unsent_bytes() < MAX_PIECE_BYTES / 2
            && let Some(id) = self.shortest()
        {
            let parcel = self.parcels.get_mut(&id).expect("it was just found");
            let rest = &parcel.bytes.as_ref().expect("it has not arrived")[parcel.queued_bytes..];
            let bytes = rest[..rest.len().min(MAX_PIECE_BYTES)].to_vec();
            parcel.queued_bytes += bytes.len();
            parcel.pieces = self.pieces + 1;
            self.push(&Piece::More(id, bytes));
        }
        self.channel.transmit(now, space, false)
    }

    fn shortest(&self) -> Option<ParcelId> {
        let unsent = self.parcels.iter().filter(|(_, it)| it.is_wanted && it.queued_bytes < it.len);
        unsent.min_by_key(|(_, it)| it.len - it.queued_bytes).map(|(&id, _)| id)
    }

    fn push(&mut self, piece: &Piece) {
        self.pieces += 1;
        assert!(
            self.channel.send_reliably(piece.encode()),
            "each piece that waits is of one of a few parcels"
        );
    }

    fn arrived_pieces(&self) -> u64 {
        self.pieces - self.channel.unacknowledged() as u64
    }
}

impl Parcel {
    fn has_arrived(&self, arrived_pieces: u64) -> bool {
        self.queued_bytes == self.len && self.pieces <= arrived_pieces
    }
}
