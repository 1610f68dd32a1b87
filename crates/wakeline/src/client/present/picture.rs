//! Makes the world that is drawn from the prediction: between two of its ticks, and with its mistakes faded out
//! instead of snapped away.

use std::{collections::BTreeMap, mem, sync::Arc, time::Duration};

use super::{glide::Glides, late::LateActors, riders::Riders};
use crate::{
    client::{
        controlled::Controlled,
        predict::{Context, Prediction, Timeline},
    },
    input::Input,
    replication::{drawing::Drawer, fading::Errors, moment::Moment},
    rules::rulebook::Rulebook,
    wire::Blend,
    world::{ActorId, World},
};

/// A guess from further ahead, as after a stall, can be metres out, and at the usual speed would fade like a jump.
const FAR_AHEAD: Duration = Duration::from_millis(500);

/// The time on each of the clocks that actors are drawn by.
#[derive(Clone, Copy)]
pub(super) struct Times {
    pub(super) now: Duration,
    /// In ticks. It is the end of a tick that has yet to end, so the picture is one tick behind it.
    pub(super) predicted: f64,
    pub(super) late: Option<Moment>,
}

/// What drawing found out.
#[derive(Default)]
pub(super) struct Drawn {
    pub(super) has_rewound: bool,
    /// Whether a controlled actor was not as predicted.
    pub(super) was_mispredicted: bool,
}

pub(super) struct Picture<I> {
    rules: Arc<Rulebook<I>>,
    prediction: Prediction<I>,
    shown: World,
    /// What was shown last time.
    before: World,
    /// One for each type of element.
    errors: Vec<Box<dyn Errors>>,
    late: LateActors,
    riders: Riders,
    /// Sorted, and kept for its memory.
    jumped: Vec<ActorId>,
    last_drawn: Duration,
    local_tags: BTreeMap<ActorId, u64>,
}

impl<I: Input> Picture<I> {
    pub(super) fn new(rules: Arc<Rulebook<I>>) -> Self {
        Self {
            prediction: Prediction::new(rules.clone()),
            shown: rules.template.plain_world(),
            before: rules.template.plain_world(),
            errors: rules.kinds.drawers().map(Drawer::errors).collect(),
            rules,
            late: LateActors::default(),
            riders: Riders::default(),
            jumped: Vec::new(),
            last_drawn: Duration::ZERO,
            local_tags: BTreeMap::new(),
        }
    }

    pub(super) fn prediction(&self) -> &Prediction<I> {
        &self.prediction
    }

    pub(super) fn last_drawn(&self) -> Duration {
        self.last_drawn
    }

    pub(super) fn shown(&self) -> &World {
        &self.shown
    }

    /// What was shown the time before.
    pub(super) fn before(&self) -> &World {
        &self.before
    }

    /// Whether an actor was last drawn at the late moment.
    pub(super) fn is_late(&self, actor: ActorId) -> bool {
        self.late.has(actor)
    }

    pub(super) fn has_error(&self, actor: ActorId) -> bool {
        self.errors.iter().any(|errors| errors.has(actor)) || self.riders.has_moved(actor)
    }

    /// Whether an actor that the client has is kept out of this picture, or was kept out of the last.
    pub(super) fn hides(&self, actor: ActorId) -> bool {
        self.riders.hides(actor)
    }

    pub(super) fn set_local_tags(&mut self, actor: ActorId, tags: u64) {
        self.local_tags.insert(actor, tags & self.rules.local_tags & !self.rules.controlled_tags);
    }

    /// Brings what is [shown](Self::shown) to the present.
    pub(super) fn draw(
        &mut self,
        times: Times,
        glides: &mut Glides,
        context: &mut Context<'_, I, impl Timeline<I>>,
    ) -> Drawn {
        let elapsed = times.now.saturating_sub(mem::replace(&mut self.last_drawn, times.now));
        for errors in &mut self.errors {
            errors.grow_older(elapsed.as_secs_f32());
        }
        mem::swap(&mut self.before, &mut self.shown);
        let target = self.prediction.reachable(context.replica, times.predicted as u64);
        let is_continuous = self.prediction.leads_to(target, context.replica);
        let drawn = self.predict(target, is_continuous, context);
        let is_reached = target == times.predicted as u64;
        self.blend_ticks(if is_reached { 1.0 - times.predicted.fract() as f32 } else { 0.0 });
        if let Some(moment) = times.late {
            self.late.draw(&self.rules, context.replica, moment, &mut self.shown, &self.before);
            if is_continuous {
                self.change_clocks(glides);
            }
        }
        for errors in &self.errors {
            errors.add_to(&mut self.shown, self.rules.locator.space());
        }
        if let Some(moment) = times.late {
            self.late.draw_own_containers(&self.rules, context.replica, moment, &mut self.shown);
        }
        glides.draw(&self.rules, &mut self.shown, &self.before, elapsed);
        let locator = &self.rules.locator;
        if locator.has_attaching() || locator.has_instances() {
            let behind = self.late.actors().chain(context.replica.loose().frozen());
            self.riders.hide(
                locator,
                context.replica,
                (&mut self.shown, self.prediction.world()),
                behind,
            );
        }
        if locator.has_attaching() {
            self.riders.forget(|actor| !is_continuous || glides.has(actor));
            if is_continuous {
                self.riders.close_gaps(&self.rules, (&mut self.shown, &self.before), elapsed);
            }
        }
        self.add_local_tags(context.replica.controlled());
        drawn
    }

    fn predict(
        &mut self,
        target: u64,
        is_continuous: bool,
        context: &mut Context<'_, I, impl Timeline<I>>,
    ) -> Drawn {
        if is_continuous {
            self.prediction.run_to(target, context);
            if self.prediction.is_based_on(context.replica) {
                return Drawn::default();
            }
            // This is what would have been drawn without the news. `shown` is free until the picture is made.
            self.shown.copy_from(self.prediction.world());
        }
        self.prediction.rewind(
            context.replica,
            context.guesses,
            [&mut self.shown, &mut self.before],
        );
        self.prediction.run_to(target, context);
        if !is_continuous {
            forget(&mut self.errors, &|_| true);
            return Drawn { has_rewound: true, was_mispredicted: false };
        }
        let (wrong, right) = (&self.shown, self.prediction.world());
        self.rules.kinds.find_jumps(&self.rules.locator, wrong, right, &mut self.jumped);
        let has_jumped = |actor| self.jumped.binary_search(&actor).is_ok();
        // Those that come as snapshots glide instead.
        forget(&mut self.errors, &|actor| {
            has_jumped(actor)
                || context.replica.loose().is_frozen(actor)
                    && !context.replica.controlled().has(actor)
        });
        let is_far_ahead = target > context.replica.tick() + self.rules.timing.ticks_in(FAR_AHEAD);
        let seconds = if is_far_ahead { Blend::LONGEST_FADE_SECONDS } else { Blend::FADE_SECONDS };
        for errors in &mut self.errors {
            errors.note(wrong, right, seconds, &|actor| {
                self.prediction.is_predicted(actor) && !has_jumped(actor)
            });
        }
        let differs = |actor| {
            self.rules
                .kinds
                .components()
                .any(|kind| kind.codec.compare((wrong, actor), (right, actor)).is_some())
        };
        let was_mispredicted = context
            .replica
            .controlled()
            .actors()
            .any(|actor| wrong.contains(actor) && differs(actor));
        Drawn { has_rewound: true, was_mispredicted }
    }

    /// Starts the picture from the last predicted tick, so far `behind` it toward the one before.
    fn blend_ticks(&mut self, behind: f32) {
        let (last, previous) = (self.prediction.world(), self.prediction.previous());
        self.shown.copy_from(last);
        self.rules.kinds.find_jumps(&self.rules.locator, previous, last, &mut self.jumped);
        if !self.jumped.is_empty() {
            forget(&mut self.errors, &|actor| self.jumped.binary_search(&actor).is_ok());
        }
        if behind > 0.0 {
            let by = self.rules.locator.blend_by(behind);
            for drawer in self.rules.kinds.drawers() {
                drawer.blend(&mut self.shown, last, previous, &by, &self.jumped);
            }
        }
    }

    /// An actor that goes from one clock to another is suddenly elsewhere, which fades as an error does.
    fn change_clocks(&mut self, glides: &Glides) {
        let mut changed = self.late.changed();
        changed.retain(|&actor| self.before.contains(actor) && self.shown.contains(actor));
        if changed.is_empty() {
            return;
        }
        forget(&mut self.errors, &|actor| changed.binary_search(&actor).is_ok());
        self.riders.forget(|actor| changed.binary_search(&actor).is_ok());
        changed.retain(|&actor| {
            let has_jumped = |drawer: &dyn Drawer| {
                drawer.has_jumped(&self.rules.locator, &self.before, &self.shown, actor)
            };
            !glides.has(actor) && !self.rules.kinds.drawers().any(has_jumped)
        });
        for errors in &mut self.errors {
            errors.note(&self.before, &self.shown, Blend::FADE_SECONDS, &|actor| {
                changed.binary_search(&actor).is_ok()
            });
        }
    }

    fn add_local_tags(&mut self, controlled: Controlled<ActorId>) {
        self.local_tags.retain(|&actor, _| {
            self.shown.contains(actor) || self.prediction.world().contains(actor)
        });
        let controlled = controlled.actors().map(|actor| (actor, self.rules.controlled_tags));
        for (actor, tags) in
            self.local_tags.iter().map(|(&actor, &tags)| (actor, tags)).chain(controlled)
        {
            self.shown.set_tag_bits(actor, self.shown.tag_bits(actor) | tags);
        }
    }
}

fn forget(errors: &mut [Box<dyn Errors>], includes: &dyn Fn(ActorId) -> bool) {
    for errors in errors {
        errors.forget(includes);
    }
}
