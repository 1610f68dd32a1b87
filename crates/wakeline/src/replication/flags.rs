//! Lets an actor's tags and its sleep replicate as its elements do, although the world keeps them apart.

use std::mem;

use super::{
    codec::{Codec, Difference},
    tracking::{ChangeSink, Oversized, Tracker},
};
use crate::{
    wire::{BitReader, BitWriter, DecodeError},
    world::{ActorId, ActorMap, Journal, World, locator::Locator},
};

/// A few bits that every actor has. They always go whole.
pub(super) struct Flags {
    name: &'static str,
    bits: u32,
    get: fn(&World, ActorId) -> u64,
    set: fn(&mut World, ActorId, u64),
    /// What each actor had before its first change since the last flush.
    before: fn(&mut Journal) -> &mut ActorMap<u64>,
}

impl Flags {
    pub(super) const SLEEP: Self = Self {
        name: "sleep",
        bits: 1,
        get: |world, actor| world.is_asleep(actor).into(),
        set: |world, actor, bit| world.set_asleep(actor, bit == 1),
        before: |journal| &mut journal.sleep_before,
    };

    /// The tags that replicate, in as many bits as the highest of them needs.
    pub(super) fn tags(bits: u32) -> Self {
        Self {
            name: "tags",
            bits,
            get: World::shared_tag_bits,
            set: World::set_tag_bits,
            before: |journal| &mut journal.tags_before,
        }
    }
}

impl Codec for Flags {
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
        let before = (self.get)(world, actor);
        let flags = reader.read_bits(self.bits)?;
        (self.set)(world, actor, flags);
        Ok((before != flags).then_some(""))
    }

    fn read_change(
        &self,
        world: &mut World,
        actor: ActorId,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        self.read(world, actor, reader)?;
        Ok(())
    }

    fn compare(&self, a: (&World, ActorId), b: (&World, ActorId)) -> Difference {
        ((self.get)(a.0, a.1) != (self.get)(b.0, b.1)).then_some("")
    }
}

impl Tracker for Flags {
    fn flush(
        &self,
        world: &mut World,
        _locator: &Locator,
        scratch: &mut BitWriter,
        sink: ChangeSink<'_>,
    ) -> Option<Oversized> {
        let journal = world.journal()?;
        let mut touched = mem::take((self.before)(journal));
        for (actor, before) in touched.drain() {
            if world.contains(actor) && (self.get)(world, actor) != before {
                scratch.clear();
                self.write(world, actor, scratch);
                sink(actor, scratch);
            }
        }
        // Put back empty, to keep its memory.
        *(self.before)(world.journal().expect("it was there a moment ago")) = touched;
        None
    }
}
