//! How each kind of replicated state is written, read, compared and blended.

use std::marker::PhantomData;

use crate::{
    ActorId, Element, Point, Wire, World,
    grid::Space,
    simulation::{History, Snapshot},
    wire::{self, BitReader, BitWriter, Blend, DecodeError},
    world::{ActorMap, Column},
};

/// Hears of each change, with the bits that make it on a client.
pub(crate) type ChangeSink<'a> = &'a mut dyn FnMut(ActorId, &BitWriter);

/// One type of element, the tags or sleep, with the type erased.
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

    fn has_position(&self) -> bool {
        false
    }

    fn is_on(&self, _world: &World, _actor: ActorId) -> bool {
        false
    }

    fn position(&self, _world: &World, _actor: ActorId) -> Option<Point> {
        None
    }

    /// Visits those that have it, but of a component only those that may be awake.
    fn each_position(&self, _world: &World, _visit: &mut dyn FnMut(ActorId, Option<Point>)) {}

    fn actors<'a>(&self, _world: &'a World) -> &'a [ActorId] {
        &[]
    }

    fn bytes(&self, _world: &World, _actor: ActorId) -> Option<Vec<u8>> {
        None
    }

    /// Undoes the unsettled writes to these actors.
    fn revert(&self, _world: &mut World, _actors: &ActorMap<()>) {}

    fn snapshot(&self, _world: &World, _into: &mut Option<Snapshot>) {}

    /// Sets these actors' values to what they were a part of the way from `tick` to the next.
    fn show_past(&self, _world: &mut World, _actors: &[ActorId], _past: &Past<'_>) {}

    /// Moves an actor's value a part of the way to what it is in another world.
    fn blend_toward(&self, _world: &mut World, _actor: ActorId, _to: &World, _by: &Blend) {}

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

/// A moment between two ticks of a history.
pub(crate) struct Past<'a> {
    pub(crate) history: &'a History,
    pub(crate) tick: u64,
    pub(crate) by: Blend,
    pub(crate) is_teleport: &'a dyn Fn(Point, Point) -> bool,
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

    fn has_position(&self) -> bool {
        T::HAS_POSITION
    }

    fn is_on(&self, world: &World, actor: ActorId) -> bool {
        world.get::<T>(actor).is_some()
    }

    fn position(&self, world: &World, actor: ActorId) -> Option<Point> {
        T::HAS_POSITION.then(|| world.get::<T>(actor)?.position())?
    }

    fn each_position(&self, world: &World, visit: &mut dyn FnMut(ActorId, Option<Point>)) {
        let Some(Column { elements, awake, .. }) = world.column::<T>().filter(|_| T::HAS_POSITION)
        else {
            return;
        };
        match awake.as_ref().filter(|awake| awake.actors().len() < elements.actors().len()) {
            Some(awake) => awake
                .actors()
                .iter()
                .for_each(|&actor| visit(actor, elements.get(actor).and_then(T::position))),
            None => world.iter::<T>().for_each(|(actor, value)| visit(actor, value.position())),
        }
    }

    fn actors<'a>(&self, world: &'a World) -> &'a [ActorId] {
        world.column::<T>().map_or(&[], |column| column.elements.actors())
    }

    fn bytes(&self, world: &World, actor: ActorId) -> Option<Vec<u8>> {
        world.get::<T>(actor).map(wire::to_bytes)
    }

    fn revert(&self, world: &mut World, actors: &ActorMap<()>) {
        let Some(Column { elements, before: Some(before), .. }) = world.column_mut::<T>() else {
            return;
        };
        for (actor, before) in before.iter_mut().filter(|(actor, _)| actors.row(*actor).is_some()) {
            elements
                .get_mut(actor)
                .zip(before.as_ref())
                .into_iter()
                .for_each(|(now, before)| now.clone_from(before));
        }
    }

    fn snapshot(&self, world: &World, into: &mut Option<Snapshot>) {
        let into = into.get_or_insert_with(|| Box::new(ActorMap::<T>::default()));
        if let Some((into, column)) = into.downcast_mut::<ActorMap<T>>().zip(world.column::<T>()) {
            into.clone_from(&column.elements);
        }
    }

    fn show_past(&self, world: &mut World, actors: &[ActorId], past: &Past<'_>) {
        for &actor in actors {
            let [from, to] = [0, 1].map(|later| past.history.get::<T>(actor, past.tick + later));
            let (Some(value), Some(from), Some(to)) = (world.get_mut::<T>(actor), from, to) else {
                continue;
            };
            value.clone_from(from);
            if !from
                .position()
                .zip(to.position())
                .is_some_and(|(from, to)| (past.is_teleport)(from, to))
            {
                value.blend(from, to, &past.by);
            }
        }
    }

    fn blend_toward(&self, world: &mut World, actor: ActorId, to: &World, by: &Blend) {
        if let Some((value, to)) = world.get_mut::<T>(actor).zip(to.get(actor)) {
            value.blend(&value.clone(), to, by);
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
