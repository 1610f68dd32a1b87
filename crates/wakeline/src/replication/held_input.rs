//! Keeps each actor's input as a hidden element. An input then holds until the next, so only changes are sent, and an
//! actor that comes into view brings its input with it.

use crate::{
    input::Input,
    wire::Wire,
    world::{ActorId, World},
};

/// The input that an actor steps with, until another replaces it.
#[derive(Wire, Clone)]
pub(crate) struct Held<I>(pub(crate) I);

/// The held input with its private parts, which only the server and the actor's own client have.
#[derive(Clone)]
pub(crate) struct Unredacted<I>(I);

impl<I: Input> Held<I> {
    /// The actor's input, with its private parts if this machine has them.
    pub(crate) fn in_full(world: &World, actor: ActorId) -> I {
        if I::HAS_PRIVATE
            && let Some(Unredacted(input)) = world.get::<Unredacted<I>>(actor)
        {
            return input.clone();
        }
        Self::of(world, actor)
    }

    /// Takes an input as its player gave it. Gives what to relay, if that has changed.
    pub(crate) fn set_in_full(world: &mut World, actor: ActorId, mut input: I) -> Option<I> {
        if I::HAS_PRIVATE {
            world.insert(actor, Unredacted(input.clone()));
            input.redact();
        }
        let is_change = Self::set(world, actor, &input);
        is_change.then_some(input)
    }

    fn of(world: &World, actor: ActorId) -> I {
        world.get::<Self>(actor).map_or_else(I::default, |held| held.0.clone())
    }

    /// Gives an actor a new input, which wakes it, and says whether that was a change.
    pub(crate) fn set(world: &mut World, actor: ActorId, input: &I) -> bool {
        let is_change = world.contains(actor) && !input.same(&Self::of(world, actor));
        if is_change {
            world.insert(actor, Self(input.clone()));
            world.set_asleep(actor, false);
        }
        is_change
    }

    /// Clears the one-shot fields of the actor's input.
    pub(crate) fn end_tick(world: &mut World, actor: ActorId) {
        if let Some(Self(input)) = world.get_mut(actor) {
            input.end_tick();
        }
        if I::HAS_PRIVATE
            && let Some(Unredacted(input)) = world.get_mut::<Unredacted<I>>(actor)
        {
            input.end_tick();
        }
    }
}
