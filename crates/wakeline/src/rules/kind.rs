//! How each kind of replicated state is written, read, compared and blended.

use std::marker::PhantomData;

use crate::{
    ActorId, Element, Point, Wire, World,
    grid::Space,
    wire::{BitReader, BitWriter, Blend, DecodeError},
    world::Column,
};

/// Hears of each change, with the bits that make it on a client.
pub(crate) type ChangeSink<'a> = &'a mut dyn FnMut(ActorId, &BitWriter);

/// One type of element, or the tags, with the type erased.
pub(crate) trait Kind: Send + Sync {
    fn name(&self) -> String;

    /// Writes whether the actor has it, and if so its value.
    fn write(&self, world: &World, actor: ActorId, writer: &mut BitWriter);

    /// Makes the actor's value what [`write`](Self::write) wrote, and names the field that this changed.
    fn read(
        &self,
        world: &mut World,
        actor: ActorId,
        reader: &mut BitReader<'_>,
    ) -> Result<Difference, DecodeError>;

    /// Quantises all that was written to since the last call, and reports what really changed.
    fn settle(
        &self,
        world: &mut World,
        space: Option<Space>,
        scratch: &mut BitWriter,
        sink: ChangeSink<'_>,
    );

    /// Applies what [`settle`](Self::settle) reported.
    fn correct(
        &self,
        world: &mut World,
        actor: ActorId,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError>;

    fn compare(&self, a: (&World, ActorId), b: (&World, ActorId)) -> Difference;

    fn is_on(&self, _world: &World, _actor: ActorId) -> bool {
        false
    }

    fn position(&self, _world: &World, _actor: ActorId) -> Option<Point> {
        None
    }

    fn each_position(&self, _world: &World, _visit: &mut dyn FnMut(ActorId, Option<Point>)) {}

    /// Blends every value of `world` that both other worlds have too, but for the actors in `except`.
    fn blend(
        &self,
        _world: &mut World,
        _from: &World,
        _to: &World,
        _by: &Blend,
        _except: &[ActorId],
    ) {
    }
}

/// The first field that differs, if any does. It is empty for a value without fields.
pub(crate) type Difference = Option<&'static str>;

fn difference<T: Wire>(a: Option<&T>, b: Option<&T>) -> Difference {
    match (a, b) {
        (Some(a), Some(b)) => (!a.same(b)).then(|| a.differing_field(b).unwrap_or_default()),
        (None, None) => None,
        _ => Some("presence"),
    }
}

/// Rounds a value through its wire form, so that server and clients go on from the same bits.
#[inline]
pub(crate) fn normalize<T: Wire>(value: &mut T, space: Option<Space>) {
    value.quantize();
    if let (Some(space), Some(position)) = (space, value.position_mut()) {
        *position = space.wrap(*position);
    }
}

pub(super) struct ElementKind<T>(pub(super) PhantomData<fn() -> T>);

impl<T: Element + Wire> Kind for ElementKind<T> {
    fn name(&self) -> String {
        T::schema().name()
    }

    fn write(&self, world: &World, actor: ActorId, writer: &mut BitWriter) {
        let value = world.get::<T>(actor);
        writer.write_bool(value.is_some());
        if let Some(value) = value {
            value.encode(writer);
        }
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

    fn settle(
        &self,
        world: &mut World,
        space: Option<Space>,
        scratch: &mut BitWriter,
        sink: ChangeSink<'_>,
    ) {
        let Some(Column { elements, before: Some(before), .. }) = world.column_mut::<T>() else {
            return;
        };
        for (actor, before) in before.drain() {
            let mut now = elements.get_mut(actor);
            now.iter_mut().for_each(|value| normalize(*value, space));
            if difference(before.as_ref(), now.as_deref()).is_none() {
                continue;
            }
            scratch.clear();
            scratch.write_bool(now.is_some());
            match (now, before) {
                (Some(now), Some(before)) => now.encode_delta(&before, scratch),
                (Some(now), None) => now.encode(scratch),
                (None, _) => {}
            }
            sink(actor, scratch);
        }
    }

    fn correct(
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

    fn is_on(&self, world: &World, actor: ActorId) -> bool {
        world.get::<T>(actor).is_some()
    }

    fn position(&self, world: &World, actor: ActorId) -> Option<Point> {
        T::HAS_POSITION.then(|| world.get::<T>(actor)?.position())?
    }

    fn each_position(&self, world: &World, visit: &mut dyn FnMut(ActorId, Option<Point>)) {
        if T::HAS_POSITION {
            world.iter::<T>().for_each(|(actor, value)| visit(actor, value.position()));
        }
    }

    fn blend(&self, world: &mut World, from: &World, to: &World, by: &Blend, except: &[ActorId]) {
        let (Some(from), Some(to)) = (from.column::<T>(), to.column::<T>()) else { return };
        for (actor, value) in world.iter_mut::<T>() {
            if let (Some(from), Some(to)) = (from.elements.get(actor), to.elements.get(actor))
                && except.binary_search(&actor).is_err()
            {
                value.blend(from, to, by);
            }
        }
    }
}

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
