//! Encodes each scope's effects once, within a limit. Clients raise a step's effects themselves, so those are sent
//! only for an actor that they do not step: one that is new in this frame, or loose.

use rustc_hash::FxHashSet;

use super::per_scope::PerScope;
use crate::{
    protocol::frame::ops::{Op, Raised},
    server::{budget::Budget, interest::seating::Seating},
    stable_vec::Id,
    wire::BitWriter,
    world::{ActorId, location::Address},
};

/// Past this size in one scope and frame, effects are dropped.
const MAX_BYTES: usize = 4096;

pub(super) struct Effects {
    limit_bits: usize,
    /// As operations.
    scopes: PerScope<BitWriter>,
    /// The effects of steps, each with its scope. An actor that becomes loose is so from the start of the frame, so
    /// whether they are needed is known only at its end.
    undecided: Vec<(ActorId, Address, Raised)>,
    /// The loose actors that were destroyed in this frame.
    destroyed: FxHashSet<ActorId>,
    has_dropped: bool,
}

impl Effects {
    pub(super) fn new(budget: Budget) -> Self {
        Self {
            limit_bits: budget.snapshot_bits().min(MAX_BYTES * 8),
            scopes: PerScope::default(),
            undecided: Vec::new(),
            destroyed: FxHashSet::default(),
            has_dropped: false,
        }
    }

    #[inline]
    pub(super) fn of(&self, id: Id) -> &BitWriter {
        &self.scopes[id]
    }

    pub(super) fn add(&mut self, seating: &mut Seating, scope: Address, effect: &Op<'_>) {
        let Some(id) = seating.find(scope).filter(|&id| seating.touch(id).is_watched()) else {
            return;
        };
        if self.scopes[id].bit_len() < self.limit_bits {
            effect.write(&mut self.scopes[id]);
        } else {
            self.has_dropped = true;
        }
    }

    pub(super) fn add_if_loose(&mut self, actor: ActorId, scope: Address, effect: Raised) {
        self.undecided.push((actor, scope, effect));
    }

    pub(super) fn destroy_loose(&mut self, actor: ActorId) {
        self.destroyed.insert(actor);
    }

    /// It must run before the frame's snapshots make any actor exact again.
    pub(super) fn decide(&mut self, seating: &mut Seating, is_loose: impl Fn(ActorId) -> bool) {
        for (actor, scope, effect) in std::mem::take(&mut self.undecided) {
            if is_loose(actor) || self.destroyed.contains(&actor) {
                self.add(seating, scope, &Op::LooseEffect(effect));
            }
        }
        self.destroyed.clear();
    }

    #[inline]
    pub(super) fn clear_scope(&mut self, id: Id) {
        if self.scopes[id].bit_len() > 0 {
            self.scopes[id].clear();
        }
    }

    /// Says whether any has been dropped since the last call.
    pub(super) fn take_has_dropped(&mut self) -> bool {
        std::mem::take(&mut self.has_dropped)
    }
}
