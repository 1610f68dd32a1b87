//! Tells one client what its player's presses and commands have led to, so that it knows which of its guesses were
//! right. A fresh frame repeats the latest, because the frames that told of them may have been dropped.

use std::collections::VecDeque;

use crate::{
    ids::NetId,
    limits::push_bounded,
    protocol::{
        counter::Low,
        frame::ops::{MAX_PRESSES_TOLD, Op, Raised, Spawn},
    },
    simulation::output::Caused,
    wire::BitWriter,
};

/// Twice as many as a client predicts between two frames.
const MAX_SPAWNS: usize = 128;

/// The last few of something, of which the newest have yet to be told.
struct Recent<T> {
    items: VecDeque<T>,
    untold: usize,
}

impl<T> Recent<T> {
    fn push(&mut self, limit: usize, item: T) {
        push_bounded(&mut self.items, limit, item);
        self.untold = self.items.len().min(self.untold + 1);
    }

    fn tell(&mut self, is_fresh: bool) -> impl Iterator<Item = &T> {
        let untold = std::mem::take(&mut self.untold);
        self.items.range(if is_fresh { 0 } else { self.items.len() - untold }..)
    }
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self { items: VecDeque::new(), untold: 0 }
    }
}

#[derive(Default)]
pub(in crate::server) struct Acts {
    /// Each with its tick.
    presses: Recent<(Low<12>, u64)>,
    spawns: Recent<Caused>,
    /// For this frame alone.
    ops: Vec<Op<'static>>,
}

impl Acts {
    pub(in crate::server) fn add_press(&mut self, number: Low<12>, tick: u64) {
        self.presses.push(MAX_PRESSES_TOLD, (number, tick));
    }

    pub(in crate::server) fn add_spawn(&mut self, caused: Caused) {
        self.spawns.push(MAX_SPAWNS, caused);
    }

    /// The frame that is ending must be written, here and below.
    pub(in crate::server) fn add_command(&mut self, index: u64, number: u64) {
        self.ops.push(Op::Gave { index, number });
    }

    pub(in crate::server) fn add_secret_effect(&mut self, effect: Raised) {
        self.ops.push(Op::Effect(effect));
    }

    /// Forgets what was for a frame that is not written.
    pub(super) fn skip_frame(&mut self) {
        self.ops.clear();
    }

    /// Gives the spawned actors that it has named. The frame ends with `now`.
    pub(super) fn write(&mut self, now: u64, is_fresh: bool, frame: &mut BitWriter) -> Vec<NetId> {
        let ago = |tick: u64| u32::try_from(now - tick).unwrap_or(u32::MAX);
        for &(number, tick) in self.presses.tell(is_fresh) {
            Op::Pressed { number, ticks_ago: ago(tick) }.write(frame);
        }
        let spawn = |&Caused { kind, actor, origin, tick, .. }| Spawn {
            ticks_ago: ago(tick),
            origin,
            kind,
            actor,
        };
        let spawns: Vec<_> = self.spawns.tell(is_fresh).map(spawn).collect();
        let actors = spawns.iter().map(|spawn| spawn.actor).collect();
        if !spawns.is_empty() {
            Op::Caused(spawns).write(frame);
        }
        for op in self.ops.drain(..) {
            op.write(frame);
        }
        actors
    }
}
