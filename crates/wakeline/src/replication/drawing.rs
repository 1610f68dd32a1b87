//! Blends one type of element between worlds and between ticks, so that the picture moves smoothly although the
//! simulation moves in steps. No simulation reads the result.

use super::{
    fading::{Error, Errors},
    locator::Locator,
    trail::{Trails, TrailsOf},
};
use crate::{
    wire::{Blend, Wire},
    world::{ActorId, Element, World},
};

pub(crate) trait Drawer: Send + Sync {
    fn trails(&self) -> Box<dyn Trails>;

    fn errors(&self) -> Box<dyn Errors>;

    /// Whether an actor's value changed between two worlds in a way that is drawn as a jump.
    fn has_jumped(&self, locator: &Locator, before: &World, after: &World, actor: ActorId) -> bool;

    /// Adds each actor that has.
    fn find_jumps(
        &self,
        locator: &Locator,
        before: &World,
        after: &World,
        jumped: &mut Vec<ActorId>,
    );

    /// Moves an actor's value a part of the way to what it is in another world.
    fn blend_toward(&self, world: &mut World, actor: ActorId, to: &World, by: &Blend);

    /// Adds a part of the delta between two other worlds to every value that both have. It leaves out the actors in
    /// `except`, which is sorted.
    fn blend(&self, world: &mut World, from: &World, to: &World, by: &Blend, except: &[ActorId]);
}

/// The game's test of whether a change is a teleport.
type Test<T> = fn(&T, &T) -> bool;

pub(crate) struct DrawerOf<T>(pub(crate) Option<Test<T>>);

impl<T: Wire> DrawerOf<T> {
    #[inline]
    pub(super) fn is_jump(&self, locator: &Locator, before: &T, after: &T) -> bool {
        locator.is_teleport(before.position(), after.position())
            || self.0.is_some_and(|test| !before.same(after) && test(before, after))
    }
}

impl<T: Element + Wire> Drawer for DrawerOf<T> {
    fn trails(&self) -> Box<dyn Trails> {
        Box::new(TrailsOf::new(Self(self.0)))
    }

    fn errors(&self) -> Box<dyn Errors> {
        Box::new(Vec::<Error<T>>::new())
    }

    fn has_jumped(&self, locator: &Locator, before: &World, after: &World, actor: ActorId) -> bool {
        (T::HAS_POSITION || self.0.is_some())
            && before
                .get(actor)
                .zip(after.get(actor))
                .is_some_and(|(a, b)| self.is_jump(locator, a, b))
    }

    fn find_jumps(
        &self,
        locator: &Locator,
        before: &World,
        after: &World,
        jumped: &mut Vec<ActorId>,
    ) {
        if !T::HAS_POSITION && self.0.is_none() {
            return;
        }
        for (actor, after, before) in after.unlike::<T>(before) {
            if self.is_jump(locator, before, after) {
                jumped.push(actor);
            }
        }
    }

    fn blend_toward(&self, world: &mut World, actor: ActorId, to: &World, by: &Blend) {
        if let (Some(value), Some(to)) = (world.get_mut::<T>(actor), to.get(actor)) {
            value.blend(&value.clone(), to, by);
        }
    }

    fn blend(&self, world: &mut World, from: &World, to: &World, by: &Blend, except: &[ActorId]) {
        for (actor, from, to) in from.unlike::<T>(to) {
            if except.binary_search(&actor).is_err()
                && let Some(value) = world.get_mut::<T>(actor)
            {
                value.blend(from, to, by);
            }
        }
    }
}
