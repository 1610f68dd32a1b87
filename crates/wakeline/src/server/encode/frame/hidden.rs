//! Has a client watch the scopes of the hidden actors that its player may see, and no others. Only those are asked
//! about that are in a scope which the client watches anyway.

use std::ops::Range;

use super::{Draft, Source, write_view_change};
use crate::{input::Input, limits::MAX_HIDDEN_IN_VIEW, protocol::frame, stable_vec::Id};

impl<I: Input> Draft<'_, '_, I> {
    /// Takes away the actors that the player may no longer see. It comes before the blocks, so that nothing is told
    /// of the ticks in which they went out of sight, such as where one was teleported to.
    pub(super) fn write_lost_from_sight(&mut self) {
        for watch in (0..self.viewer.watch_count()).rev() {
            let id = self.viewer.scope(watch);
            let scope = &self.source.interest.seating[id];
            // The client needs the block if the actor has been destroyed, or if a rider has left it.
            if scope.hides().is_none() || scope.seats().is_empty() || self.may_see(id) {
                continue;
            }
            self.lost_from_sight.push(id);
            if scope.departures() == 0 {
                frame::write_lost(Some(self.choice(watch)), self.frame);
                self.viewer.unwatch(watch, &mut self.source.interest.seating);
            }
        }
        frame::write_lost(None, self.frame);
    }

    /// It comes after the view has moved. Gives the watches that it adds, which are the last.
    pub(super) fn watch_hidden(&mut self) -> Range<usize> {
        for watch in (0..self.viewer.watch_count()).rev() {
            let id = self.viewer.scope(watch);
            if self.source.interest.seating[id].hides().is_some()
                && (self.lost_from_sight.contains(&id) || !self.is_in_range(id))
            {
                let Source { interest, broadcast, .. } = &mut self.source;
                let change = self.viewer.unwatch(watch, &mut interest.seating);
                let locator = &broadcast.rules.locator;
                write_view_change(change, locator, &mut self.told.last_watch, self.frame);
            }
        }

        let seating = &self.source.interest.seating;
        let mut count = self.viewer.scopes().filter(|&id| seating[id].hides().is_some()).count();
        let near = self.viewer.scopes().flat_map(|id| seating.hidden_in(seating[id].address()));
        let mut seen: Vec<_> = near.filter(|&id| self.viewer.watch_of(id).is_none()).collect();
        seen.retain(|&id| {
            let has_room = count < MAX_HIDDEN_IN_VIEW || self.holds_own(id);
            let is_seen = has_room
                && !self.lost_from_sight.contains(&id)
                && self.is_in_range(id)
                && self.may_see(id);
            count += usize::from(is_seen);
            is_seen
        });
        let first = self.viewer.watch_count();
        for id in seen {
            let Source { interest, broadcast, .. } = &mut self.source;
            let change = self.viewer.watch(interest.seating[id].address(), &mut interest.seating);
            let locator = &broadcast.rules.locator;
            write_view_change(change, locator, &mut self.told.last_watch, self.frame);
        }
        first..self.viewer.watch_count()
    }

    /// An actor that steps into sight must not wait behind a baseline. One that is a rider of it may.
    pub(super) fn write_come_into_sight(&mut self, watches: Range<usize>) {
        let space = self.source.broadcast.rules.locator.space();
        for watch in watches {
            let seating = &self.source.interest.seating;
            let hidden = seating[self.viewer.scope(watch)].hides();
            if let Some(actor) = hidden.and_then(|id| self.source.world.resolve(id))
                && self.viewer.has_ground_for(watch, space, seating)
            {
                self.write_at_once(actor);
            }
        }
    }

    /// Whether a hidden actor is in a scope that the client watches. On a fast link it also waits for its ground. On a
    /// slow one it is coarse meanwhile.
    fn is_in_range(&self, id: Id) -> bool {
        let Source { interest, broadcast, allowance, .. } = &self.source;
        let (seating, space) = (&interest.seating, broadcast.rules.locator.space());
        let around = seating.find(seating[id].place()).and_then(|it| self.viewer.watch_of(it));
        !seating[id].seats().is_empty()
            && around.is_some_and(|watch| {
                allowance.pace.is_slow
                    || self.viewer.has_ground_for(watch, space, seating)
                    || self.holds_own(id)
            })
    }

    fn holds_own(&self, id: Id) -> bool {
        let seat_of = |actor| self.source.interest.seating.seat(actor);
        self.source.own_actors().filter_map(seat_of).any(|seat| seat.scope == id)
    }

    fn may_see(&self, id: Id) -> bool {
        let Source { world, interest, .. } = &self.source;
        let actor = interest.seating[id].hides().and_then(|id| world.resolve(id));
        actor.is_some_and(|actor| world.may_see(self.viewer.credentials().player, actor))
    }
}
