//! Keeps the recent past of the elements that are shown late. Clients draw from it, and the server judges shots by it.

use std::{any::Any, collections::VecDeque, sync::Arc};

use super::codec::ElementType;
use crate::world::{ActorId, ActorMap, Element, World};

/// An `ActorMap` of one type of element.
type ColumnCopy = Box<dyn Any + Send + Sync>;

pub(super) trait Recorder: Send + Sync {
    /// Copies every element of one type, into the memory of an earlier copy if there is one.
    fn copy(&self, world: &World, into: &mut Option<ColumnCopy>);
}

impl<T: Element> Recorder for ElementType<T> {
    fn copy(&self, world: &World, into: &mut Option<ColumnCopy>) {
        let into = into.get_or_insert_with(|| Box::new(ActorMap::<T>::default()));
        let into = into.downcast_mut::<ActorMap<T>>().expect("each type keeps its place in a tick");
        into.clone_from(&world.column::<T>().expect("the world came from rules").elements);
    }
}

pub(crate) struct History {
    recorders: Vec<Arc<dyn Recorder>>,
    /// How many ticks are kept beside the newest.
    depth: usize,
    /// Consecutive ticks, up to the newest.
    ticks: VecDeque<Vec<Option<ColumnCopy>>>,
    newest: u64,
}

impl History {
    pub(super) fn new(recorders: Vec<Arc<dyn Recorder>>, depth: usize) -> Self {
        Self { recorders, depth, ticks: VecDeque::new(), newest: 0 }
    }

    pub(crate) fn clear(&mut self) {
        self.ticks.clear();
    }

    pub(crate) fn record(&mut self, tick: u64, world: &World) {
        if self.recorders.is_empty() {
            return;
        }
        if tick != self.newest + 1 {
            self.clear();
        }
        let is_full = self.ticks.len() > self.depth;
        let mut copies = self.ticks.pop_front_if(|_| is_full).unwrap_or_default();
        copies.resize_with(self.recorders.len(), || None);
        for (recorder, copy) in self.recorders.iter().zip(&mut copies) {
            recorder.copy(world, copy);
        }
        self.ticks.push_back(copies);
        self.newest = tick;
    }

    /// An element as `tick` left it, or as near to then as it is known.
    pub(crate) fn get<T: Element>(&self, actor: ActorId, tick: u64) -> Option<&T> {
        let age = usize::try_from(self.newest.saturating_sub(tick)).unwrap_or(usize::MAX);
        let since = self.ticks.range(self.ticks.len().checked_sub(1)?.saturating_sub(age)..);
        since.flatten().flatten().find_map(|copy| copy.downcast_ref::<ActorMap<T>>()?.get(actor))
    }
}
