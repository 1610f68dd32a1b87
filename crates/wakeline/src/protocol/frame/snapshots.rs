//! Snapshots of a crowd's loose actors: each is a seat, and the whole value of every kind that may have changed.

use super::Choice;
use crate::{
    math::Area,
    replication::{
        audience::Audience,
        kinds::{Kind, Kinds},
    },
    wire::{BitReader, BitWriter, DecodeError},
    world::{ActorId, World},
};

#[derive(Clone, Copy)]
pub(crate) struct Snapshot {
    pub(crate) seat: Choice,
    /// Whether it makes the actor exact again.
    pub(crate) is_last: bool,
}

impl Snapshot {
    /// Writes the public kinds that `includes` picks. Points are encoded relative to `area`.
    pub(crate) fn write(
        self,
        kinds: &Kinds,
        (world, actor): (&World, ActorId),
        area: Option<Area>,
        includes: impl Fn(&Kind) -> bool,
        writer: &mut BitWriter,
    ) {
        writer.write_bool(true);
        self.seat.write(writer);
        writer.write_bool(self.is_last);
        writer.area = area;
        for kind in kinds.of(Audience::All) {
            let is_included = includes(kind);
            writer.write_bool(is_included);
            if is_included {
                kind.codec.write(world, actor, writer);
            }
        }
        writer.area = None;
    }

    /// Reads the next snapshot into the actor that `occupant` gives for its seat. After the last it gives nothing.
    pub(crate) fn read(
        kinds: &Kinds,
        world: &mut World,
        seats: usize,
        occupant: impl FnOnce(usize) -> ActorId,
        area: Option<Area>,
        reader: &mut BitReader<'_>,
        bits: &mut [u64],
    ) -> Result<Option<Self>, DecodeError> {
        if !reader.read_bool()? {
            return Ok(None);
        }
        let seat = Choice::read(seats, reader)?;
        let is_last = reader.read_bool()?;
        let actor = occupant(seat.index);
        reader.area = area;
        for kind in kinds.of(Audience::All) {
            if reader.read_bool()? {
                kind.read(world, actor, reader, bits)?;
            }
        }
        reader.area = None;
        Ok(Some(Self { seat, is_last }))
    }
}

pub(crate) fn write_end(writer: &mut BitWriter) {
    writer.write_bool(false);
}
