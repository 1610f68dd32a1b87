//! Draws an actor that comes as snapshots gliding straight from each to the next, so that it does not jump.

use std::{collections::BTreeMap, mem, time::Duration};

use crate::{
    replication::drawing::Drawer,
    rules::rulebook::Rulebook,
    world::{ActorId, World},
};

/// A glide takes a little longer than the last interval did, so that a late snapshot does not stop the actor.
const SLACK: f32 = 1.25;
/// How long before an actor's first snapshot the one before it is taken to have been.
const FIRST_INTERVAL: Duration = Duration::from_millis(150);
const LONGEST_GLIDE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Glides {
    /// The actors that have jumped since the picture was last drawn, each after how many ticks.
    jumps: BTreeMap<ActorId, Option<u64>>,
    /// How long each glide has left to go.
    left: BTreeMap<ActorId, Duration>,
}

impl Glides {
    pub(super) fn note_jump(&mut self, actor: ActorId, ticks: Option<u64>) {
        self.jumps.insert(actor, ticks);
    }

    /// Forgets the jumps of actors that have gone, and of the player's own, which is predicted.
    pub(super) fn end_frame(&mut self, confirmed: &World, controlled: Option<ActorId>) {
        self.jumps.retain(|&actor, _| confirmed.contains(actor) && Some(actor) != controlled);
    }

    pub(super) fn has(&self, actor: ActorId) -> bool {
        self.left.contains_key(&actor) || self.jumps.contains_key(&actor)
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
            let interval = ticks.map_or(FIRST_INTERVAL, |ticks| {
                rules.timing.tick_duration() * ticks.min(1000) as u32
            });
            let duration = interval.mul_f32(SLACK).min(LONGEST_GLIDE);
            let left = self.left.entry(actor).or_default();
            *left = duration.max(*left);
        }
        let locator = &rules.locator;
        self.left.retain(|&actor, left| {
            let has_jumped = |drawer: &dyn Drawer| drawer.has_jumped(locator, before, shown, actor);
            if *left <= elapsed || rules.kinds.drawers().any(has_jumped) {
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
