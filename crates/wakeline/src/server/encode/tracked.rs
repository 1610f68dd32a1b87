//! Encodes, once for all clients, what any client needs of an actor that has no seat in its view: which kinds have
//! changed, their values, and for a followed actor its events. No other actor costs anything here.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    ids::KindId,
    input::Input,
    math::Area,
    protocol::{
        frame::block::{EventToWrite, Shape},
        parcel::sender::Contents,
    },
    replication::{
        audience::{Clearance, Credentials},
        kinds::Kind,
    },
    wire::BitWriter,
    world::{ActorId, World},
};

/// One kind's value.
#[derive(Clone)]
pub(super) struct Encoding {
    /// With its points relative to the actor's scope.
    pub(super) bits: Arc<BitWriter>,
    pub(super) hash: u64,
}

#[derive(Default)]
struct OfActor {
    /// Whether some client has asked for it in this frame, and whether to follow it.
    is_kept: bool,
    will_be_followed: bool,
    is_followed: bool,
    /// A bit for each kind that has had an event in this frame.
    changed: u128,
    /// This frame's events, by what a client needs in order to get them.
    events: Vec<(Option<Clearance>, BitWriter)>,
    /// These last for one frame.
    encodings: Vec<(KindId, Encoding)>,
    /// These last until their kinds change, because they are dear to make.
    contents: Vec<(KindId, Contents)>,
}

pub(super) struct Tracked {
    shape: Shape,
    actors: FxHashMap<ActorId, OfActor>,
    components: u128,
}

impl Tracked {
    pub(super) fn new<'a>(shape: Shape, components: impl Iterator<Item = &'a Kind>) -> Self {
        Self {
            shape,
            actors: FxHashMap::default(),
            components: components.fold(0, |bits, kind| bits | 1 << kind.id.0),
        }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.actors.is_empty()
    }

    pub(super) fn shape(&self) -> Shape {
        self.shape
    }

    /// A bit for each kind that Step changes.
    pub(super) fn components(&self) -> u128 {
        self.components
    }

    /// Takes an event about a kind, or an actor's destruction. `needs` is nothing for an event that nobody may have.
    pub(super) fn note<I: Input>(
        &mut self,
        actor: ActorId,
        kind: Option<KindId>,
        needs: Option<Option<Clearance>>,
        event: EventToWrite<'_, I>,
    ) {
        let Some(of_actor) = self.actors.get_mut(&actor) else { return };
        if let Some(kind) = kind {
            of_actor.changed |= 1 << kind.0;
            of_actor.contents.retain(|(other, _)| *other != kind);
        }
        if let Some(needs) = needs.filter(|_| of_actor.is_followed) {
            let found = of_actor.events.iter().position(|(other, _)| *other == needs);
            let index = found.unwrap_or(of_actor.events.len());
            if found.is_none() {
                of_actor.events.push((needs, BitWriter::new()));
            }
            event.write_followed(self.shape, &mut of_actor.events[index].1);
        }
    }

    /// Has an actor tracked through the next frame, and gives a bit for each kind that changed in this one.
    pub(super) fn keep(&mut self, actor: ActorId) -> u128 {
        let of_actor = self.actors.entry(actor).or_default();
        of_actor.is_kept = true;
        of_actor.changed
    }

    /// Has its events in the next frame recorded too.
    pub(super) fn follow(&mut self, actor: ActorId) {
        self.actors.get_mut(&actor).expect("it is kept").will_be_followed = true;
    }

    pub(super) fn events(
        &self,
        actor: ActorId,
        credentials: Credentials,
    ) -> impl Iterator<Item = &BitWriter> {
        self.actors[&actor]
            .events
            .iter()
            .filter(move |(needs, _)| credentials.admit(*needs))
            .map(|(_, events)| events)
    }

    /// One kind's value, unless it is too large.
    pub(super) fn encoding(
        &mut self,
        world: &World,
        actor: ActorId,
        kind: &Kind,
        area: Option<Area>,
        most_bytes: usize,
    ) -> Option<Encoding> {
        let of_actor = self.actors.entry(actor).or_default();
        if of_actor
            .contents
            .iter()
            .any(|(id, contents)| *id == kind.id && contents.bytes.len() > most_bytes)
        {
            return None;
        }
        let found = of_actor
            .encodings
            .iter()
            .find(|(id, _)| *id == kind.id)
            .map(|(_, encoding)| encoding.clone());
        let encoding = found.unwrap_or_else(|| {
            let mut bits = BitWriter::new();
            bits.area = area;
            kind.codec.write(world, actor, &mut bits);
            let encoding = Encoding { hash: xxh3_64(bits.clone().finish()), bits: bits.into() };
            of_actor.encodings.push((kind.id, encoding.clone()));
            encoding
        });
        (encoding.bits.bit_len() <= most_bytes * 8).then_some(encoding)
    }

    /// One kind's value, for a parcel.
    pub(super) fn contents(&mut self, world: &World, actor: ActorId, kind: &Kind) -> Contents {
        let known = &mut self.actors.entry(actor).or_default().contents;
        if let Some((_, contents)) = known.iter().find(|(id, _)| *id == kind.id) {
            return contents.clone();
        }
        let mut bits = BitWriter::new();
        kind.codec.write(world, actor, &mut bits);
        let contents = Contents { hash: xxh3_64(bits.finish()), bytes: bits.into_bytes().into() };
        known.push((kind.id, contents.clone()));
        contents
    }

    pub(super) fn end_frame(&mut self) {
        if self.actors.is_empty() {
            return;
        }
        self.actors.retain(|_, of_actor| {
            of_actor.is_followed = std::mem::take(&mut of_actor.will_be_followed);
            of_actor.changed = 0;
            of_actor.events.clear();
            of_actor.encodings.clear();
            of_actor.contents.retain(|(kind, _)| self.components >> kind.0 & 1 == 0);
            std::mem::take(&mut of_actor.is_kept)
        });
    }
}
