//! The replicated state that is no element: tags and sleep.

use std::mem;

use super::kind::{ChangeSink, Difference, Kind};
use crate::{
    ActorId, World,
    grid::Space,
    wire::{BitReader, BitWriter, DecodeError},
    world::ActorMap,
};

/// A few bits that every actor has. They always go whole.
pub(super) struct MarkKind {
    name: &'static str,
    bits: u32,
    get: fn(&World, ActorId) -> u64,
    set: fn(&mut World, ActorId, u64),
    /// What each touched actor had before, in a world that tracks changes.
    before: fn(&mut World) -> Option<&mut ActorMap<u64>>,
}

impl MarkKind {
    pub(super) const SLEEP: Self = Self {
        name: "sleep",
        bits: 1,
        get: |world, actor| world.is_asleep(actor).into(),
        set: |world, actor, bit| world.set_asleep(actor, bit == 1),
        before: |world| Some(&mut world.journal()?.sleep_before),
    };

    /// The tags that replicate, in as many bits as the highest of them needs.
    pub(super) fn tags(bits: u32) -> Self {
        Self {
            name: "tags",
            bits,
            get: World::shared_tag_bits,
            set: World::set_tag_bits,
            before: |world| Some(&mut world.journal()?.tags_before),
        }
    }
}

impl Kind for MarkKind {
    fn name(&self) -> String {
        self.name.into()
    }

    fn write(&self, world: &World, actor: ActorId, writer: &mut BitWriter) {
        writer.write_bits((self.get)(world, actor), self.bits);
    }

    fn read(
        &self,
        world: &mut World,
        actor: ActorId,
        reader: &mut BitReader<'_>,
    ) -> Result<Difference, DecodeError> {
        let (before, marks) = ((self.get)(world, actor), reader.read_bits(self.bits)?);
        (self.set)(world, actor, marks);
        Ok((before != marks).then_some(""))
    }

    fn settle(
        &self,
        world: &mut World,
        _space: Option<Space>,
        scratch: &mut BitWriter,
        sink: ChangeSink<'_>,
    ) {
        let Some(mut touched) = (self.before)(world).map(mem::take) else { return };
        for (actor, before) in touched.drain() {
            if world.contains(actor) && (self.get)(world, actor) != before {
                scratch.clear();
                self.write(world, actor, scratch);
                sink(actor, scratch);
            }
        }
        if let Some(before) = (self.before)(world) {
            *before = touched;
        }
    }

    fn correct(
        &self,
        world: &mut World,
        actor: ActorId,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        self.read(world, actor, reader).map(drop)
    }

    fn compare(&self, a: (&World, ActorId), b: (&World, ActorId)) -> Difference {
        ((self.get)(a.0, a.1) != (self.get)(b.0, b.1)).then_some("")
    }
}
