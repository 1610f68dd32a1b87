//! Blends one type of element between worlds and between ticks, so that the picture moves smoothly although the
//! simulation moves in steps. No simulation reads the result.

use super::{codec::ElementType, history::History, locator::Locator};
use crate::{
    wire::{Blend, Wire},
    world::{ActorId, Element, World},
};

/// A moment between two ticks of a history.
pub(crate) struct Past<'a> {
    pub(crate) history: &'a History,
    pub(crate) tick: u64,
    /// How far the moment is from `tick` toward the next.
    pub(crate) by: Blend,
    pub(crate) locator: &'a Locator,
}

pub(crate) trait Drawer: Send + Sync {
    /// Sets these actors' values to what they were at a past moment.
    fn show_past(&self, world: &mut World, actors: &[ActorId], past: &Past<'_>);

    /// Moves an actor's value a part of the way to what it is in another world.
    fn blend_toward(&self, world: &mut World, actor: ActorId, to: &World, by: &Blend);

    /// Adds a part of the delta between two other worlds to every value that both have. It leaves out the actors in
    /// `except`, which is sorted.
    fn blend(&self, world: &mut World, from: &World, to: &World, by: &Blend, except: &[ActorId]);
}

impl<T: Element + Wire> Drawer for ElementType<T> {
    fn show_past(&self, world: &mut World, actors: &[ActorId], past: &Past<'_>) {
        for &actor in actors {
            let [from, to] = [0, 1].map(|later| past.history.get::<T>(actor, past.tick + later));
            let (Some(value), Some(from), Some(to)) = (world.get_mut::<T>(actor), from, to) else {
                continue;
            };
            value.clone_from(from);
            if !past.locator.is_teleport(from.position(), to.position()) {
                value.blend(from, to, &past.by);
            }
        }
    }

    fn blend_toward(&self, world: &mut World, actor: ActorId, to: &World, by: &Blend) {
        if let (Some(value), Some(to)) = (world.get_mut::<T>(actor), to.get(actor)) {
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
