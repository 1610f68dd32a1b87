//! Judges whether the player would notice if a frame came a little late.

use super::{Draft, Source};
use crate::{input::Input, protocol::stream::sender::MAX_HELD_BYTES, server::encode::Broadcast};

#[derive(Clone, Copy)]
pub(in crate::server) enum Urgency {
    /// Nothing has happened in view for a second or two.
    Idle,
    /// All that it tells of is far from the player.
    Far,
    Near,
}

impl<I: Input> Draft<'_, '_, I> {
    #[inline]
    pub(super) fn urgency(&self) -> Urgency {
        if self.told.quiet_checksums >= 2 {
            return if self.frame.is_all_zeros() { Urgency::Idle } else { Urgency::Near };
        }
        let Source { broadcast, perspective, allowance, .. } = &self.source;
        let Broadcast { blocks, stirs, .. } = &**broadcast;

        // Not even a frame's timing may depend on what is hidden.
        let has_large = || {
            !broadcast.large.is_empty()
                && (!broadcast.rules.locator.has_hiding()
                    || self.viewer.scopes().any(|id| {
                        broadcast.large.in_scope(id, *self.viewer.credentials()).next().is_some()
                    }))
        };
        // Actors that are shown late or by snapshots move only as frames come. A slow link has a pace of its own.
        let must_go = self.is_personal
            || self.told.late_checksums > 0
            || self.coarse.is_some()
            || allowance.pace.is_slow
            || !self.viewer.has_all()
            || has_large()
            || self.frame.bit_len() > MAX_HELD_BYTES * 8
            || stirs.is_any_near(self.viewer.scopes(), perspective.outlook)
            || blocks.has_private_events(self.viewer.scopes(), self.viewer.credentials());
        if must_go { Urgency::Near } else { Urgency::Far }
    }
}
