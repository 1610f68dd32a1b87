//! Ends a frame with the hash of what the client should have exactly, so that it can notice a step that is not
//! deterministic. A client whose view is not all exact gets one of the parts that are.

use std::mem;

use super::{Draft, LATE_CHECKSUMS, Source};
use crate::{
    input::Input,
    protocol::frame::ops::{Op, PartChecksum},
    replication::{actor, audience::Audience},
    server::{encode::Broadcast, interest::coarse_view::Knowledge},
    wire::BitWriter,
};

impl<I: Input> Draft<'_, '_, I> {
    #[inline]
    pub(super) fn write_checksum(&mut self) {
        let Source { world, interest, broadcast, has_checksum, allowance, .. } = &mut self.source;
        let Broadcast { rules, checksums, crowds, .. } = &mut **broadcast;
        if !self.frame.is_all_zeros() {
            self.told.quiet_checksums = 0;
        }
        if !(*has_checksum || self.told.is_owed_checksum) {
            return;
        }
        if self.coarse.is_some() || !self.viewer.has_all() {
            if !*has_checksum {
                return;
            }
            // On a fast link a view is soon whole, unless it moves as fast as it is filled.
            let has_missed = mem::replace(&mut self.told.has_missed_checksum, true);
            if has_missed || self.coarse.is_some() || allowance.pace.is_slow {
                self.write_part_checksum();
            }
            return;
        }
        self.told.has_missed_checksum = false;
        self.told.is_owed_checksum = false;
        *self.kept = None;
        let mut sum = checksums.of_ground(self.viewer.ground.regions(), &interest.regions, world);
        let mut sees_shown_late = false;
        for id in self.viewer.scopes() {
            sum = sum.wrapping_add(checksums.of_scope(
                id,
                self.viewer.credentials(),
                &rules.kinds,
                interest,
                crowds,
                world,
            ));
            sees_shown_late |= checksums.has_shown_late(id);
        }
        Op::Checksum(sum as u32).write(self.frame);
        self.told.late_checksums = if sees_shown_late {
            LATE_CHECKSUMS
        } else {
            self.told.late_checksums.saturating_sub(1)
        };
        self.told.quiet_checksums =
            if sees_shown_late { 0 } else { self.told.quiet_checksums.saturating_add(1) };
    }

    #[cold]
    fn write_part_checksum(&mut self) {
        let watches = 0..self.viewer.watch_count();
        let mut has_named_all = !watches.clone().any(|watch| self.viewer.lacks_actors(watch));
        let mut scopes: Vec<_> = watches
            .map(|watch| !self.viewer.is_coarse(watch) && !self.viewer.lacks_actors(watch))
            .collect();
        for (&actor, entry) in self.coarse.iter().flat_map(|coarse| &coarse.entries) {
            if let Some((watch, _)) = self.seat_of(actor) {
                scopes[watch] = false;
                has_named_all &= entry.knowledge != Knowledge::Maybe;
            }
        }
        if has_named_all {
            *self.kept = None;
        }
        let (mut sum, mut scratch) = (0_u64, BitWriter::new());
        for &followed in self.coarse.iter().flat_map(|coarse| &coarse.followed) {
            let secrets = Audience::SECRET
                .into_iter()
                .zip(self.cleared_for(followed))
                .filter_map(|(audience, is_cleared)| is_cleared.then_some(audience));
            for audience in secrets.chain([Audience::All]) {
                sum = sum.wrapping_add(actor::hash(
                    &self.source.broadcast.rules.kinds,
                    self.source.world,
                    followed,
                    audience,
                    &mut scratch,
                ));
            }
        }
        let Source { world, interest, broadcast, .. } = &mut self.source;
        let Broadcast { rules, checksums, crowds, .. } = &mut **broadcast;
        let has_ground = self.viewer.ground.is_whole();
        if has_ground {
            sum = sum.wrapping_add(checksums.of_ground(
                self.viewer.ground.regions(),
                &interest.regions,
                world,
            ));
        }
        for (id, _) in self.viewer.scopes().zip(&scopes).filter(|(_, is_covered)| **is_covered) {
            sum = sum.wrapping_add(checksums.of_scope(
                id,
                self.viewer.credentials(),
                &rules.kinds,
                interest,
                crowds,
                world,
            ));
        }
        Op::PartChecksum(PartChecksum { hash: sum as u32, scopes, has_ground, has_named_all })
            .write(self.frame);
    }
}
