//! Draws an actor that comes as snapshots on a straight way from each to the next.

use std::{collections::BTreeMap, mem, time::Duration};

use super::crowd::Crowd;
use crate::{ActorId, World, rules::Rulebook, wire::Blend};

/// A way takes a little longer than the last did, so that a late snapshot does not stop the actor.
const SLACK: f32 = 1.25;
const LONGEST_WAY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Glides {
    /// How long each has left to go.
    left: BTreeMap<ActorId, Duration>,
}

impl Glides {
    /// Holds each back from where it is `shown`, toward where it was drawn `before`, `elapsed` ago.
    pub(super) fn draw<I>(
        &mut self,
        rules: &Rulebook<I>,
        crowd: &mut Crowd,
        shown: &mut World,
        before: &World,
        elapsed: Duration,
    ) {
        for (actor, ticks) in mem::take(&mut crowd.jumps) {
            let way =
                rules.tick_duration().mul_f32(ticks.min(1000) as f32 * SLACK).min(LONGEST_WAY);
            self.left.entry(actor).and_modify(|left| *left = way.max(*left)).or_insert(way);
        }
        self.left.retain(|&actor, left| {
            let ends = rules.position(before, actor).zip(rules.position(shown, actor));
            let goes_on =
                *left > elapsed && ends.is_none_or(|(from, to)| !rules.is_teleport(from, to));
            if goes_on {
                let mut by = Blend::new(1.0 - elapsed.div_duration_f32(*left));
                by.space = rules.space;
                rules.kinds.iter().for_each(|kind| kind.blend_toward(shown, actor, before, &by));
                *left -= elapsed;
            }
            goes_on
        });
    }
}
