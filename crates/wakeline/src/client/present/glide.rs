//! Draws an actor that comes as snapshots gliding straight from each to the next, so that it does not jump.

use std::{collections::BTreeMap, mem, time::Duration};

use crate::{
    rules::rulebook::Rulebook,
    world::{ActorId, World},
};

/// A glide takes a little longer than the last interval did, so that a late snapshot does not stop the actor.
const SLACK: f32 = 1.25;
const LONGEST_GLIDE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Glides {
    /// The actors that have jumped since the picture was last drawn, each after how many ticks.
    jumps: BTreeMap<ActorId, u64>,
    /// How long each glide has left to go.
    left: BTreeMap<ActorId, Duration>,
}

impl Glides {
    pub(super) fn note_jump(&mut self, actor: ActorId, ticks: u64) {
        self.jumps.insert(actor, ticks);
    }

    /// Forgets the jumps of actors that have gone, and of the player's own, which is predicted.
    pub(super) fn end_frame(&mut self, confirmed: &World, controlled: Option<ActorId>) {
        self.jumps.retain(|&actor, _| confirmed.contains(actor) && Some(actor) != controlled);
    }

    /// Holds each gliding actor back from where it is `shown`, toward where it was drawn `before`, `elapsed` ago.
    pub(super) fn draw<I>(
        &mut self,
        rules: &Rulebook<I>,
        shown: &mut World,
        before: &World,
        elapsed: Duration,
    ) {
        for (actor, ticks) in mem::take(&mut self.jumps) {
            let duration = rules
                .timing
                .tick_duration()
                .mul_f32(ticks.min(1000) as f32 * SLACK)
                .min(LONGEST_GLIDE);
            let left = self.left.entry(actor).or_default();
            *left = duration.max(*left);
        }
        let locator = &rules.locator;
        self.left.retain(|&actor, left| {
            if *left <= elapsed
                || locator
                    .is_teleport(locator.position(before, actor), locator.position(shown, actor))
            {
                return false;
            }
            let by = locator.blend_by(1.0 - elapsed.div_duration_f32(*left));
            for drawer in rules.kinds.drawers() {
                drawer.blend_toward(shown, actor, before, &by);
            }
            *left -= elapsed;
            true
        });
    }
}
