//! Finds what changed outside Step without scanning the world. The first write to an element keeps its old value, so
//! only written elements are compared, and each difference becomes a correction.

use std::{any::type_name, mem};

use super::codec::{ElementType, difference, write_change};
use crate::{
    grid::Space,
    limits::MAX_ELEMENT_BYTES,
    warning::{Trap, Warnings},
    wire::{BitWriter, Wire},
    world::{ActorId, ActorMap, Column, Element, World, locator::Locator},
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
    /// Quantises all that was written to since the last call, and reports what really changed. It undoes a write that makes an element
    /// too large, and gives the size of one that it undid.
    fn flush(
        &self,
        world: &mut World,
        locator: &Locator,
        scratch: &mut BitWriter,
        sink: ChangeSink<'_>,
    ) -> Option<Oversized>;

    /// Undoes the writes to these actors' elements since the last flush.
    fn revert(&self, _world: &mut World, _actors: &ActorMap<()>) {}
}

/// An element that was refused.
pub(crate) struct Oversized {
    name: &'static str,
    bytes: usize,
}

impl Oversized {
    pub(crate) fn warn(self, warnings: &mut Warnings) {
        let Self { name, bytes } = self;
        warnings.warn(Trap::ElementTooLarge(name), || format!("a write that made a `{name}` of {bytes} bytes was undone, because the limit for an element is {MAX_ELEMENT_BYTES}"));
    }
}

/// Only a type that owns memory can grow, so no other is encoded to find out.
#[inline]
fn excessive_size<T: Wire>(value: &T, scratch: &mut BitWriter) -> Option<usize> {
    if !mem::needs_drop::<T>() {
        return None;
    }
    scratch.clear();
    value.encode(scratch);
    Some(scratch.bit_len().div_ceil(8)).filter(|&bytes| bytes > MAX_ELEMENT_BYTES)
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
        locator: &Locator,
        scratch: &mut BitWriter,
        sink: ChangeSink<'_>,
    ) -> Option<Oversized> {
        let mut attached = ActorMap::default();
        if T::HAS_POSITION && locator.wraps_roots_only() {
            for &actor in world.column::<T>()?.before.as_ref()?.actors() {
                if locator.is_attached(world, actor) {
                    attached.push(actor, ());
                }
            }
        }
        let Some(Column { elements, before: Some(before), .. }) = world.column_mut::<T>() else {
            return None;
        };
        let mut refused = Vec::new();
        for (actor, before) in before.drain() {
            let mut now = elements.get_mut(actor);
            if let Some(value) = now.as_deref_mut() {
                normalize(value, locator.space().filter(|_| !attached.contains(actor)));
            }
            if difference(before.as_ref(), now.as_deref()).is_none() {
                continue;
            }
            if let Some(bytes) = now.as_deref().and_then(|value| excessive_size(value, scratch)) {
                refused.push((actor, before, bytes));
                continue;
            }
            scratch.clear();
            write_change(before.as_ref(), now.as_deref(), scratch);
            sink(actor, scratch);
        }
        let &(.., bytes) = refused.first()?;
        for (actor, before, _) in refused {
            match before {
                Some(before) => world.insert(actor, before),
                None => world.remove::<T>(actor),
            };
        }
        // Undoing a write is no change.
        world.column_mut::<T>()?.before.as_mut()?.clear();
        Some(Oversized { name: type_name::<T>(), bytes })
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
