//! Makes the world that is drawn from the prediction: between two of its ticks, and with its mistakes faded out
//! instead of snapped away.

use std::{collections::BTreeMap, mem, sync::Arc, time::Duration};

use super::glide::Glides;
use crate::{
    client::{
        predict::{Context, Prediction, Timeline},
        replica::Replica,
    },
    input::Input,
    math,
    replication::drawing::Past,
    rules::rulebook::Rulebook,
    world::{ActorId, World},
};

/// An error shrinks to 1/e in this many seconds.
const FADE_SECONDS: f32 = 0.1;

/// The difference between two worlds, as far as it is continuous.
struct Delta<'a> {
    from: &'a World,
    to: &'a World,
    /// Sorted. These actors went too far to glide.
    teleported: &'a [ActorId],
}

impl Delta<'_> {
    fn add_to<I>(&self, world: &mut World, part: f32, rules: &Rulebook<I>) {
        if part > 0.0 {
            let by = rules.locator.blend_by(part);
            for drawer in rules.kinds.drawers() {
                drawer.blend(world, self.from, self.to, &by, self.teleported);
            }
        }
    }
}

/// What drawing found out.
#[derive(Default)]
pub(super) struct Drawn {
    pub(super) has_rewound: bool,
    /// Whether the controlled actor was not as predicted.
    pub(super) was_mispredicted: bool,
}

pub(super) struct Picture<I> {
    rules: Arc<Rulebook<I>>,
    prediction: Prediction<I>,
    shown: World,
    /// What was shown last time.
    before: World,
    /// The error is the delta from `right` to `wrong`, both as of the last rewind, times `weight`.
    wrong: World,
    right: World,
    weight: f32,
    misplaced: Vec<ActorId>,
    teleported: Vec<ActorId>,
    last_drawn: Duration,
    local_tags: BTreeMap<ActorId, u64>,
}

impl<I: Input> Picture<I> {
    pub(super) fn new(rules: Arc<Rulebook<I>>) -> Self {
        Self {
            prediction: Prediction::new(rules.clone()),
            shown: rules.template.plain_world(),
            before: rules.template.plain_world(),
            wrong: rules.template.plain_world(),
            right: rules.template.plain_world(),
            rules,
            weight: 0.0,
            misplaced: Vec::new(),
            teleported: Vec::new(),
            last_drawn: Duration::ZERO,
            local_tags: BTreeMap::new(),
        }
    }

    pub(super) fn tick(&self) -> u64 {
        self.prediction.tick()
    }

    pub(super) fn shown(&self) -> &World {
        &self.shown
    }

    pub(super) fn set_local_tags(&mut self, actor: ActorId, tags: u64) {
        self.local_tags.insert(actor, tags & self.rules.local_tags & !self.rules.controlled_tags);
    }

    /// Brings what is [shown](Self::shown) to the present.
    pub(super) fn draw(
        &mut self,
        now: Duration,
        delay_ticks: f64,
        glides: &mut Glides,
        context: &mut Context<'_, I, impl Timeline<I>>,
    ) -> Drawn {
        let elapsed = now.saturating_sub(mem::replace(&mut self.last_drawn, now));
        self.weight *= math::exp(-elapsed.as_secs_f32() / FADE_SECONDS);
        mem::swap(&mut self.before, &mut self.shown);
        let present = context.timeline.present().unwrap_or(0.0);
        let target = self.prediction.reachable(context.replica, present as u64);
        let drawn = self.predict(target, delay_ticks.round() as u32, context);

        let (from, to) = (self.prediction.world(), self.prediction.previous());
        let behind = if target == present as u64 { 1.0 - present.fract() as f32 } else { 0.0 };
        self.shown.copy_from(from);
        self.rules.locator.find_teleports(from, to, &mut self.teleported);
        Delta { from, to, teleported: &self.teleported }.add_to(
            &mut self.shown,
            behind,
            &self.rules,
        );
        self.add_error();
        self.show_late((present - 1.0 - delay_ticks).max(0.0), context.replica);
        glides.draw(&self.rules, &mut self.shown, &self.before, elapsed);
        self.add_local_tags(context.replica.controlled());
        drawn
    }

    fn add_local_tags(&mut self, controlled: Option<ActorId>) {
        self.local_tags.retain(|&actor, _| self.shown.contains(actor));
        let controlled = controlled.map(|actor| (actor, self.rules.controlled_tags));
        for (actor, tags) in
            self.local_tags.iter().map(|(&actor, &tags)| (actor, tags)).chain(controlled)
        {
            self.shown.set_tag_bits(actor, self.shown.tag_bits(actor) | tags);
        }
    }

    fn show_late(&mut self, time: f64, replica: &Replica<I>) {
        let locator = &self.rules.locator;
        let past = Past {
            history: replica.history(),
            tick: time as u64,
            by: locator.blend_by(time.fract() as f32),
            locator,
        };
        for kind in self.rules.kinds.shown_late() {
            let drawer = kind.drawer.as_ref().expect("only an element is shown late");
            drawer.show_past(&mut self.shown, self.prediction.shown_late(), &past);
            // No step predicts a container, so the player's own would move only once a frame.
            if !kind.is_component {
                drawer.show_past(&mut self.shown, replica.controlled().as_slice(), &past);
            }
        }
    }

    fn predict(
        &mut self,
        target: u64,
        lag: u32,
        context: &mut Context<'_, I, impl Timeline<I>>,
    ) -> Drawn {
        let is_continuous = self.prediction.leads_to(target, context.replica);
        if is_continuous {
            self.prediction.run_to(target, lag, context);
            if self.prediction.is_based_on(context.replica) {
                return Drawn::default();
            }
            // What would have been drawn without the news becomes the new `wrong`.
            self.shown.copy_from(self.prediction.world());
            self.add_error();
            mem::swap(&mut self.wrong, &mut self.shown);
            self.right.copy_from(self.prediction.world());
        }
        self.prediction.rewind(context.replica, context.guesses);
        self.prediction.run_to(target, lag, context);
        self.weight = if is_continuous { 1.0 } else { 0.0 };
        if !is_continuous {
            return Drawn { has_rewound: true, was_mispredicted: false };
        }
        let (stale, fresh) = (&self.right, self.prediction.world());
        let differs = |actor| {
            self.rules
                .kinds
                .components()
                .any(|kind| kind.codec.compare((stale, actor), (fresh, actor)).is_some())
        };
        let was_mispredicted = context
            .replica
            .controlled()
            .is_some_and(|actor| stale.contains(actor) && differs(actor));
        self.right.copy_from(fresh);
        self.rules.locator.find_teleports(&self.right, &self.wrong, &mut self.misplaced);
        // These glide instead.
        self.misplaced.extend(context.replica.loose().frozen());
        self.misplaced.sort_unstable();
        Drawn { has_rewound: true, was_mispredicted }
    }

    fn add_error(&mut self) {
        let error = Delta { from: &self.right, to: &self.wrong, teleported: &self.misplaced };
        error.add_to(&mut self.shown, self.weight, &self.rules);
    }
}
