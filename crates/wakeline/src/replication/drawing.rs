//! Blends one type of element between worlds and between ticks, so that the picture moves smoothly although the
//! simulation moves in steps. No simulation reads the result.

use super::{
    fading::{Error, Errors},
    trail::{Trails, TrailsOf},
};
use crate::{
    wire::{Blend, Wire},
    world::{ActorId, Element, World, locator::Locator},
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

pub(crate) enum DrawerOf<T> {
    Smooth,
    Teleporting(Test<T>),
    /// The element says what the actor's position is measured from. So any change is a jump, as is gaining or losing it.
    Frame,
}

impl<T> Clone for DrawerOf<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for DrawerOf<T> {}

impl<T: Wire> DrawerOf<T> {
    #[inline]
    pub(super) fn is_jump(self, locator: &Locator, before: Option<&T>, after: Option<&T>) -> bool {
        let (Some(before), Some(after)) = (before, after) else {
            return matches!(self, Self::Frame) && before.is_some() != after.is_some();
        };
        locator.is_teleport(before.position3(), after.position3())
            || match self {
                Self::Smooth => false,
                Self::Teleporting(test) => !before.same(after) && test(before, after),
                Self::Frame => !before.same(after),
            }
    }

    fn can_jump(self) -> bool {
        T::HAS_POSITION || !matches!(self, Self::Smooth)
    }
}

impl<T: Element + Wire> Drawer for DrawerOf<T> {
    fn trails(&self) -> Box<dyn Trails> {
        Box::new(TrailsOf::new(*self))
    }

    fn errors(&self) -> Box<dyn Errors> {
        Box::new(Vec::<Error<T>>::new())
    }

    fn has_jumped(&self, locator: &Locator, before: &World, after: &World, actor: ActorId) -> bool {
        self.can_jump()
            && before.contains(actor)
            && after.contains(actor)
            && self.is_jump(locator, before.get(actor), after.get(actor))
    }

    fn find_jumps(
        &self,
        locator: &Locator,
        before: &World,
        after: &World,
        jumped: &mut Vec<ActorId>,
    ) {
        if matches!(self, Self::Frame) {
            let changed = after.unlike_or_lacking::<T>(before);
            jumped.extend(changed.filter(|&actor| self.has_jumped(locator, before, after, actor)));
        } else if self.can_jump() {
            for (actor, after, before) in after.unlike::<T>(before) {
                if self.is_jump(locator, Some(before), Some(after)) {
                    jumped.push(actor);
                }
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
