//! Copies what happened during a frame's ticks: the blocks of the exact scopes and of the followed actors, and the
//! edits to the ground. A large change is left out where the frame has no room for it.

use super::{Draft, Source};
use crate::{
    input::Input,
    protocol::frame::block::{self, Event},
    replication::audience::Credentials,
    server::{encode::Broadcast, interest::coarse_view::Knowledge},
    wire::BitWriter,
    world::ActorId,
};

impl<I: Input> Draft<'_, '_, I> {
    /// Says whether any watched scope has arrivals, effects or snapshots.
    #[inline]
    pub(super) fn copy_events(&mut self) -> bool {
        let (mut has_ops, mut credentials) = (false, *self.viewer.credentials());
        // The player may have been in a group for only a part of the frame, so gets the events of none.
        if self.is_regrouped {
            credentials = Credentials::new(credentials.player, &[]);
        }
        if self.coarse.is_none() && self.source.broadcast.large.is_empty() {
            for scope in self.viewer.scopes() {
                has_ops |= self.source.broadcast.blocks.copy(scope, &credentials, self.frame);
            }
        } else {
            has_ops = self.copy_within_room(credentials);
        }
        if self.source.broadcast.rules.ground.is_some() {
            let before = self.frame.bit_len();
            self.copy_edits();
            // One bit ends the edits.
            self.is_personal |= self.frame.bit_len() > before + 1;
        }
        has_ops
    }

    #[cold]
    fn copy_within_room(&mut self, credentials: Credentials) -> bool {
        let (mut has_ops, mut room_bits) = (false, self.large_bytes * 8);
        for watch in 0..self.viewer.watch_count() {
            let scope = self.viewer.scope(watch);
            has_ops |= self.source.broadcast.blocks.has_ops(scope);
            if self.viewer.is_coarse(watch) {
                continue;
            }
            self.source.broadcast.blocks.copy_events(scope, &credentials, self.frame);
            for (actor, knowledge) in self.copy_large_changes(watch, credentials, &mut room_bits) {
                self.set_apart(actor, knowledge).doubt();
            }
            self.source.broadcast.blocks.copy_ending(scope, self.frame);
        }
        self.copy_followed(credentials);
        has_ops
    }

    /// Gives the actors whose changes it has withheld.
    fn copy_large_changes(
        &mut self,
        watch: usize,
        credentials: Credentials,
        room_bits: &mut usize,
    ) -> Vec<(ActorId, Knowledge)> {
        let (scope, globals) = (self.viewer.scope(watch), self.globals());
        let Broadcast { blocks, large, .. } = &*self.source.broadcast;
        let mut withheld = Vec::new();
        for run in large.in_scope(scope, credentials) {
            let bits = run.events.bit_len();
            if bits <= *room_bits && !self.is_apart(run.actor) || run.actor == globals {
                self.frame.append(&run.events);
                *room_bits = room_bits.saturating_sub(bits);
                continue;
            }
            blocks.write_beside(scope, run.seat.index, Event::Withheld, self.frame);
            if self.source.world.contains(run.actor) && !self.is_apart(run.actor) {
                let has = self.viewer.has_passed(watch, run.seat.index);
                withheld.push((run.actor, if has { Knowledge::Has } else { Knowledge::Maybe }));
            }
        }
        withheld
    }

    fn copy_followed(&mut self, credentials: Credentials) {
        let globals = self.globals();
        let Some(coarse) = self.coarse.as_deref_mut() else { return };
        let Source { world, broadcast, .. } = &self.source;
        let mut destroyed = Vec::new();
        coarse.followed.retain(|&actor| {
            let events = || broadcast.tracked.events(actor, credentials);
            let fits = actor == globals
                || events().map(BitWriter::bit_len).sum::<usize>() <= self.large_bytes * 8;
            if fits {
                for events in events() {
                    self.frame.append(events);
                }
                destroyed.extend(Some(actor).filter(|&actor| !world.contains(actor)));
            } else {
                Event::<&I, &BitWriter>::Withheld
                    .write_followed(broadcast.tracked.shape(), self.frame);
                coarse.entries.get_mut(&actor).expect("a followed actor has an entry").doubt();
            }
            block::write_followed_end(self.frame);
            fits
        });
        for actor in destroyed {
            coarse.remove(actor);
        }
    }
}
