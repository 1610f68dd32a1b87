//! Draws an actor that comes as snapshots gliding straight from each to the next, so that it does not jump.

use std::{collections::BTreeMap, mem, time::Duration};

use crate::{
    client::{controlled::Controlled, replica::sink::Jump},
    replication::drawing::Drawer,
    rules::rulebook::Rulebook,
    world::{ActorId, World},
};

/// A glide takes a little longer than the last interval did, so that a late snapshot does not stop the actor.
const SLACK: f32 = 1.25;
/// An actor that is predicted is drawn ahead of its snapshots, and takes at least this long from one way to the other.
const CHANGE_OVER: Duration = Duration::from_millis(600);
const LONGEST_GLIDE: Duration = Duration::from_secs(4);
/// An actor may move by the teleport distance in each such part of the time between two snapshots, and still glide.
const TELEPORT_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Glides {
    /// The jumps since the picture was last drawn.
    jumps: BTreeMap<ActorId, Jumps>,
    glides: BTreeMap<ActorId, Glide>,
}

/// One actor's, taken together.
#[derive(Clone, Copy, Default)]
struct Jumps {
    ticks: u64,
    was_exact: bool,
    is_exact: bool,
}

#[derive(Default)]
struct Glide {
    left: Duration,
    /// How many times the teleport distance it may span.
    stretch: f32,
    /// Whether it ends at an actor that moves on, and not at a snapshot.
    is_chase: bool,
}

impl Glides {
    pub(super) fn note_jump(&mut self, actor: ActorId, jump: Jump) {
        let jumps = self.jumps.entry(actor).or_default();
        match jump {
            Jump::First => jumps.was_exact = true,
            Jump::Next(ticks) | Jump::Last(ticks) => jumps.ticks += ticks,
        }
        jumps.is_exact = matches!(jump, Jump::Last(_));
        // It has been exact all along, but for a part of one frame.
        if jumps.was_exact && jumps.is_exact && jumps.ticks == 0 {
            self.jumps.remove(&actor);
        }
    }

    /// Forgets the jumps of actors that have gone, and of the player's own, which is predicted.
    pub(super) fn end_frame(&mut self, confirmed: &World, controlled: Controlled<ActorId>) {
        self.jumps.retain(|&actor, _| confirmed.contains(actor) && !controlled.has(actor));
    }

    pub(super) fn has(&self, actor: ActorId) -> bool {
        self.glides.contains_key(&actor) || self.jumps.contains_key(&actor)
    }

    /// Holds each gliding actor back from where it is `shown`, toward where it was drawn `before`, `elapsed` ago.
    pub(super) fn draw<I>(
        &mut self,
        rules: &Rulebook<I>,
        shown: &mut World,
        before: &World,
        elapsed: Duration,
    ) {
        for (actor, Jumps { ticks, was_exact, is_exact }) in mem::take(&mut self.jumps) {
            let interval = rules.timing.tick_duration() * ticks.min(1000) as u32;
            let least = if was_exact || is_exact { CHANGE_OVER } else { Duration::ZERO };
            let glide = self.glides.entry(actor).or_default();
            *glide = Glide {
                left: interval.mul_f32(SLACK).clamp(least, LONGEST_GLIDE).max(glide.left),
                stretch: (interval + glide.left)
                    .div_duration_f32(TELEPORT_INTERVAL)
                    .max(1.0)
                    .max(glide.stretch),
                is_chase: is_exact,
            };
        }
        if self.glides.is_empty() {
            return;
        }
        let mut locator = rules.locator.clone();
        self.glides.retain(|&actor, Glide { left, stretch, is_chase }| {
            locator.stretch(&rules.locator, *stretch);
            let has_jumped =
                |drawer: &dyn Drawer| drawer.has_jumped(&locator, before, shown, actor);
            if *left <= elapsed || rules.kinds.drawers().any(has_jumped) {
                return false;
            }
            // A chase that closed the gap evenly would end ever faster. This one ends at twice the actor's speed.
            let closed = elapsed.div_duration_f32(*left) * if *is_chase { 2.0 } else { 1.0 };
            let by = locator.blend_by((1.0 - closed).max(0.0));
            for drawer in rules.kinds.drawers() {
                drawer.blend_toward(shown, actor, before, &by);
            }
            *left -= elapsed;
            true
        });
    }
}
