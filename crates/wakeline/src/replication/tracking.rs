//! Finds what changed outside Step without scanning the world. The first write to an element keeps its old value, so
//! only written elements are compared, and each difference becomes a correction.

use super::codec::{ElementType, difference, write_change};
use crate::{
    grid::Space,
    wire::{BitWriter, Wire},
    world::{ActorId, ActorMap, Column, Element, World},
};

/// The half of a tick in which a change takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Half {
    /// For changes that host code and hooks made since the last tick.
    BeforeStep,
    AfterStep,
}

/// Hears of each change, with the bits that make it on a client.
pub(crate) type ChangeSink<'a> = &'a mut dyn FnMut(ActorId, &BitWriter);

pub(crate) trait Tracker: Send + Sync {
    /// Quantises all that was written to since the last call, and reports what really changed.
    fn flush(
        &self,
        world: &mut World,
        space: Option<Space>,
        scratch: &mut BitWriter,
        sink: ChangeSink<'_>,
    );

    /// Undoes the writes to these actors' elements since the last flush.
    fn revert(&self, _world: &mut World, _actors: &ActorMap<()>) {}
}

/// Rounds a value through its wire form, so that server and clients go on from the same bits.
#[inline]
pub(crate) fn normalize<T: Wire>(value: &mut T, space: Option<Space>) {
    value.quantize();
    if let (Some(space), Some(position)) = (space, value.position_mut()) {
        *position = space.wrap(*position);
    }
}

impl<T: Element + Wire> Tracker for ElementType<T> {
    fn flush(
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
            if let Some(value) = now.as_deref_mut() {
                normalize(value, space);
            }
            if difference(before.as_ref(), now.as_deref()).is_some() {
                scratch.clear();
                write_change(before.as_ref(), now.as_deref(), scratch);
                sink(actor, scratch);
            }
        }
    }

    fn revert(&self, world: &mut World, actors: &ActorMap<()>) {
        let Some(Column { elements, before: Some(before), .. }) = world.column_mut::<T>() else {
            return;
        };
        for (actor, before) in before.iter_mut() {
            if actors.contains(actor)
                && let (Some(now), Some(before)) = (elements.get_mut(actor), before)
            {
                now.clone_from(before);
            }
        }
    }
}
