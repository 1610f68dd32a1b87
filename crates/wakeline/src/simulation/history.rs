//! The recent past of the elements that are shown late. Clients draw from it, and shots are judged by it.

use std::{any::Any, collections::VecDeque};

use crate::{ActorId, Element, World, rules::Rulebook, world::ActorMap};

/// An `ActorMap` of one type of element.
pub(crate) type Snapshot = Box<dyn Any + Send + Sync>;

#[derive(Default)]
pub(crate) struct History {
    /// One after another, up to the newest.
    ticks: VecDeque<Vec<Option<Snapshot>>>,
    newest: u64,
}

impl History {
    pub(crate) fn record<I>(&mut self, rules: &Rulebook<I>, tick: u64, world: &World) {
        if rules.late.is_empty() {
            return;
        }
        if tick != self.newest + 1 {
            self.ticks.clear();
        }
        let is_full = self.ticks.len() > rules.history_ticks();
        let mut snapshots = self.ticks.pop_front_if(|_| is_full).unwrap_or_default();
        snapshots.resize_with(rules.late.len(), || None);
        rules
            .late
            .iter()
            .zip(&mut snapshots)
            .for_each(|(kind, snapshot)| kind.snapshot(world, snapshot));
        self.ticks.push_back(snapshots);
        self.newest = tick;
    }

    /// An element as `tick` left it, or as near to then as it is known.
    pub(crate) fn get<T: Element>(&self, actor: ActorId, tick: u64) -> Option<&T> {
        let age = usize::try_from(self.newest.saturating_sub(tick)).unwrap_or(usize::MAX);
        let since = self.ticks.range(self.ticks.len().checked_sub(1)?.saturating_sub(age)..);
        since
            .flatten()
            .flatten()
            .find_map(|snapshot| snapshot.downcast_ref::<ActorMap<T>>()?.get(actor))
    }
}
