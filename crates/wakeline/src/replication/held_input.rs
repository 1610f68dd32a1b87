//! Keeps each actor's input as a hidden element. An input then holds until the next, so only changes are sent, and an
//! actor that comes into view brings its input with it.

use crate::{
    input::{Input, axes::Axes},
    wire::{BitReader, BitWriter, DecodeError, Schema, Wire},
    world::{ActorId, World},
};

/// The input that an actor steps with, until another replaces it.
#[derive(Clone, Default)]
pub(crate) struct Held<I> {
    pub(crate) input: I,
    /// The one that it replaced, which shows how its numbers are moving. An input with no numbers has none.
    pub(crate) before: Option<I>,
}

impl<I: Input> Wire for Held<I> {
    fn encode(&self, writer: &mut BitWriter) {
        self.input.encode(writer);
        writer.write_bool(self.before.is_some());
        if let Some(before) = &self.before {
            before.encode_delta(&self.input, writer);
        }
    }

    fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let input = I::decode(reader)?;
        let mut before = reader.read_bool()?.then(|| input.clone());
        if let Some(before) = &mut before {
            before.decode_delta(reader)?;
        }
        Ok(Self { input, before })
    }

    fn schema() -> Schema {
        Schema::Named("Held")
    }

    fn same(&self, other: &Self) -> bool {
        self.input.same(&other.input) && self.before.same(&other.before)
    }
}

/// The held input with its private parts, which only the server and the actor's own client have.
#[derive(Clone)]
pub(crate) struct Unredacted<I>(pub(crate) I);

impl<I: Input> Held<I> {
    /// The actor's input, with its private parts if this machine has them.
    pub(crate) fn in_full(world: &World, actor: ActorId) -> I {
        if I::HAS_PRIVATE
            && let Some(Unredacted(input)) = world.get::<Unredacted<I>>(actor)
        {
            return input.clone();
        }
        world.get::<Self>(actor).map_or_else(I::default, |held| held.input.clone())
    }

    /// Takes an input as its player gave it. If what is relayed of it has changed, it gives that and what was held.
    pub(crate) fn set_in_full(
        world: &mut World,
        axes: &Axes,
        actor: ActorId,
        mut input: I,
    ) -> Option<(I, Self)> {
        if I::HAS_PRIVATE {
            world.insert(actor, Unredacted(input.clone()));
            input.redact();
        }
        let past = Self::set(world, axes, actor, &input)?;
        Some((input, past))
    }

    pub(crate) fn of(world: &World, actor: ActorId) -> Self {
        world.get::<Self>(actor).cloned().unwrap_or_default()
    }

    /// Gives an actor a new input, which wakes it. If that was a change, it gives what was held.
    pub(crate) fn set(world: &mut World, axes: &Axes, actor: ActorId, input: &I) -> Option<Self> {
        let past = Self::of(world, actor);
        if !world.contains(actor) || input.same(&past.input) {
            return None;
        }
        let mut before = axes.has_numbers().then(|| past.input.clone());
        // An actor starts with the default input, which the wire may round.
        before.quantize();
        world.insert(actor, Self { input: input.clone(), before });
        world.set_asleep(actor, false);
        Some(past)
    }

    /// Clears the one-shot fields of the actor's input.
    pub(crate) fn end_tick(world: &mut World, actor: ActorId) {
        if let Some(Self { input, .. }) = world.get_mut(actor) {
            input.end_tick();
        }
        if I::HAS_PRIVATE
            && let Some(Unredacted(input)) = world.get_mut::<Unredacted<I>>(actor)
        {
            input.end_tick();
        }
    }
}
