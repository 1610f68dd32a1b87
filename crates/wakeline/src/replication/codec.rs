//! Writes, reads and compares one kind of an actor's state without knowing its type, so that the code for frames is
//! the same for every game.

use std::marker::PhantomData;

use crate::{
    wire::{self, BitReader, BitWriter, DecodeError, Wire},
    world::{ActorId, Element, World},
};

/// The first field that differs, if any does. The name is empty for a value without fields.
pub(crate) type Difference = Option<&'static str>;

pub(crate) trait Codec: Send + Sync {
    fn name(&self) -> String;

    /// Writes whether the actor has this kind, and if so its value.
    fn write(&self, world: &World, actor: ActorId, writer: &mut BitWriter);

    /// Makes the actor's value what [`write`](Self::write) wrote, and names the field that this changed.
    fn read(
        &self,
        world: &mut World,
        actor: ActorId,
        reader: &mut BitReader<'_>,
    ) -> Result<Difference, DecodeError>;

    /// Applies a change that [`Tracker::flush`](super::tracking::Tracker::flush) reported.
    fn read_change(
        &self,
        world: &mut World,
        actor: ActorId,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError>;

    fn compare(&self, a: (&World, ActorId), b: (&World, ActorId)) -> Difference;

    /// The change from an element that [`write`](Self::write) once wrote to what the actor has now.
    fn change_since(&self, _written: &[u8], _world: &World, _actor: ActorId) -> Option<BitWriter> {
        None
    }

    /// Whether this kind is an element, and the actor has it.
    fn is_on(&self, _world: &World, _actor: ActorId) -> bool {
        false
    }

    /// The actors that have the element.
    fn actors<'a>(&self, _world: &'a World) -> &'a [ActorId] {
        &[]
    }

    /// The encoding of the actor's element.
    fn bytes(&self, _world: &World, _actor: ActorId) -> Option<Vec<u8>> {
        None
    }

    /// The reverse.
    fn set_bytes(
        &self,
        _world: &mut World,
        _actor: ActorId,
        _bytes: Option<&[u8]>,
    ) -> Result<(), DecodeError> {
        Err(DecodeError::Invalid)
    }

    /// Encodes those bytes' value again, as for a writer that renames ids.
    fn recode(&self, _bytes: &[u8], _writer: &mut BitWriter) -> Result<(), DecodeError> {
        Err(DecodeError::Invalid)
    }
}

/// Stands for the element type `T` behind the traits that erase it.
pub(super) struct ElementType<T>(pub(super) PhantomData<fn() -> T>);

pub(super) fn difference<T: Wire>(a: Option<&T>, b: Option<&T>) -> Difference {
    match (a, b) {
        (Some(a), Some(b)) => (!a.same(b)).then(|| a.differing_field(b).unwrap_or_default()),
        (None, None) => None,
        _ => Some("presence"),
    }
}

/// Writes what [`Codec::read_change`] reads for an element.
#[inline]
pub(super) fn write_change<T: Wire>(before: Option<&T>, now: Option<&T>, writer: &mut BitWriter) {
    writer.write_bool(now.is_some());
    match (now, before) {
        (Some(now), Some(before)) => now.encode_delta(before, writer),
        (Some(now), None) => now.encode(writer),
        (None, _) => {}
    }
}

/// Writes the change that takes any element away. The next change to that element is then a whole value, as
/// [`Codec::write`] gives, and not a delta.
pub(crate) fn write_removal(writer: &mut BitWriter) {
    writer.write_bool(false);
}

impl<T: Element + Wire> Codec for ElementType<T> {
    fn name(&self) -> String {
        T::schema().name()
    }

    fn write(&self, world: &World, actor: ActorId, writer: &mut BitWriter) {
        write_change(None, world.get::<T>(actor), writer);
    }

    fn read(
        &self,
        world: &mut World,
        actor: ActorId,
        reader: &mut BitReader<'_>,
    ) -> Result<Difference, DecodeError> {
        let value = Option::<T>::decode(reader)?;
        let changed = difference(world.get(actor), value.as_ref());
        match value {
            Some(value) => world.insert(actor, value),
            None => world.remove::<T>(actor),
        };
        Ok(changed)
    }

    fn read_change(
        &self,
        world: &mut World,
        actor: ActorId,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        if !reader.read_bool()? {
            world.remove::<T>(actor);
        } else if let Some(value) = world.get_mut::<T>(actor) {
            value.decode_delta(reader)?;
        } else {
            world.insert(actor, T::decode(reader)?);
        }
        Ok(())
    }

    fn compare(&self, a: (&World, ActorId), b: (&World, ActorId)) -> Difference {
        difference::<T>(a.0.get(a.1), b.0.get(b.1))
    }

    fn change_since(&self, written: &[u8], world: &World, actor: ActorId) -> Option<BitWriter> {
        let before = Option::<T>::decode(&mut BitReader::new(written)).ok()?;
        let mut change = BitWriter::new();
        write_change(before.as_ref(), world.get(actor), &mut change);
        Some(change)
    }

    fn is_on(&self, world: &World, actor: ActorId) -> bool {
        world.get::<T>(actor).is_some()
    }

    fn actors<'a>(&self, world: &'a World) -> &'a [ActorId] {
        world.column::<T>().map_or(&[], |column| column.elements.actors())
    }

    fn bytes(&self, world: &World, actor: ActorId) -> Option<Vec<u8>> {
        world.get::<T>(actor).map(wire::to_bytes)
    }

    fn set_bytes(
        &self,
        world: &mut World,
        actor: ActorId,
        bytes: Option<&[u8]>,
    ) -> Result<(), DecodeError> {
        match bytes {
            Some(bytes) => world.insert(actor, wire::from_bytes::<T>(bytes)?),
            None => world.remove(actor),
        };
        Ok(())
    }

    fn recode(&self, bytes: &[u8], writer: &mut BitWriter) -> Result<(), DecodeError> {
        wire::from_bytes::<T>(bytes).map(|value| value.encode(writer))
    }
}
