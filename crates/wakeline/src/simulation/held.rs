use crate::{ActorId, Input, Wire, World};

/// The input that an actor steps with, until another replaces it.
#[derive(Wire, Clone)]
pub(crate) struct Held<I>(pub(crate) I);

/// The same with its private parts, on the server and in its own client's prediction.
#[derive(Clone)]
pub(crate) struct Unredacted<I>(I);

impl<I: Input> Held<I> {
    /// The actor's input, with its private parts if this machine has them.
    pub(crate) fn in_full(world: &World, actor: ActorId) -> I {
        let unredacted = I::HAS_PRIVATE.then(|| world.get::<Unredacted<I>>(actor)).flatten();
        unredacted.map_or_else(|| Self::of(world, actor), |input| input.0.clone())
    }

    /// Takes an input as its player gave it. Gives what to relay, if that has changed.
    pub(crate) fn steer(world: &mut World, actor: ActorId, mut input: I) -> Option<I> {
        if I::HAS_PRIVATE {
            world.insert(actor, Unredacted(input.clone()));
            input.redact();
        }
        Self::change(world, actor, &input).then_some(input)
    }

    fn of(world: &World, actor: ActorId) -> I {
        world.get::<Self>(actor).map_or_else(I::default, |held| held.0.clone())
    }

    /// Gives an actor a new input, which wakes it, and says whether that was a change.
    pub(crate) fn change(world: &mut World, actor: ActorId, input: &I) -> bool {
        let is_change = world.contains(actor) && !input.same(&Self::of(world, actor));
        if is_change {
            world.insert(actor, Self(input.clone()));
            world.set_asleep(actor, false);
        }
        is_change
    }

    /// Clears the one-shot fields of the actor's input.
    pub(crate) fn end_tick(world: &mut World, actor: ActorId) {
        if let Some(held) = world.get_mut::<Self>(actor) {
            held.0.end_tick();
        }
        if let Some(input) = I::HAS_PRIVATE.then(|| world.get_mut::<Unredacted<I>>(actor)).flatten()
        {
            input.0.end_tick();
        }
    }
}
