//! The replicated state that is no element: tags and sleep.

use super::kind::{ChangeSink, Difference, Kind};
use crate::{
    ActorId, World,
    grid::Space,
    wire::{BitReader, BitWriter, DecodeError},
};

/// The tags that replicate, in as many bits as the highest of them needs.
pub(super) struct TagsKind {
    pub(super) bits: u32,
}

impl Kind for TagsKind {
    fn name(&self) -> String {
        "tags".into()
    }

    fn write(&self, world: &World, actor: ActorId, writer: &mut BitWriter) {
        writer.write_bits(world.shared_tag_bits(actor), self.bits);
    }

    fn read(
        &self,
        world: &mut World,
        actor: ActorId,
        reader: &mut BitReader<'_>,
    ) -> Result<Difference, DecodeError> {
        let (before, tags) = (world.tag_bits(actor), reader.read_bits(self.bits)?);
        world.set_tag_bits(actor, tags);
        Ok((before != tags).then_some(""))
    }

    fn settle(
        &self,
        world: &mut World,
        _space: Option<Space>,
        scratch: &mut BitWriter,
        sink: ChangeSink<'_>,
    ) {
        let Some(mut touched) =
            world.journal().map(|journal| std::mem::take(&mut journal.tags_before))
        else {
            return;
        };
        for (actor, before) in touched.drain() {
            if world.contains(actor) && world.shared_tag_bits(actor) != before {
                scratch.clear();
                self.write(world, actor, scratch);
                sink(actor, scratch);
            }
        }
        if let Some(journal) = world.journal() {
            journal.tags_before = touched;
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
        (a.0.shared_tag_bits(a.1) != b.0.shared_tag_bits(b.1)).then_some("")
    }
}

pub(super) struct SleepKind;

impl Kind for SleepKind {
    fn name(&self) -> String {
        "sleep".into()
    }

    fn write(&self, world: &World, actor: ActorId, writer: &mut BitWriter) {
        writer.write_bool(world.is_asleep(actor));
    }

    fn read(
        &self,
        world: &mut World,
        actor: ActorId,
        reader: &mut BitReader<'_>,
    ) -> Result<Difference, DecodeError> {
        let (before, is_asleep) = (world.is_asleep(actor), reader.read_bool()?);
        world.set_asleep(actor, is_asleep);
        Ok((before != is_asleep).then_some(""))
    }

    fn settle(
        &self,
        world: &mut World,
        _space: Option<Space>,
        scratch: &mut BitWriter,
        sink: ChangeSink<'_>,
    ) {
        let Some(mut touched) =
            world.journal().map(|journal| std::mem::take(&mut journal.sleep_before))
        else {
            return;
        };
        for (actor, before) in touched.drain() {
            if world.contains(actor) && world.is_asleep(actor) != before {
                scratch.clear();
                self.write(world, actor, scratch);
                sink(actor, scratch);
            }
        }
        world
            .journal()
            .into_iter()
            .for_each(|journal| journal.sleep_before = std::mem::take(&mut touched));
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
        (a.0.is_asleep(a.1) != b.0.is_asleep(b.1)).then_some("")
    }
}
