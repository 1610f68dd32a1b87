//! What is drawn: the prediction, between its ticks, with its mistakes faded out instead of snapped away.

use std::{collections::BTreeMap, mem, sync::Arc, time::Duration};

use super::{glide::Glides, link::Link, prediction::Prediction, replica::Replica};
use crate::{
    ActorId, Input, World, math,
    rules::{Past, Rulebook},
    wire::Blend,
};

/// An error shrinks to 1/e in this many seconds.
const FADE_SECONDS: f32 = 0.1;

/// The way from one world to another, as far as it is continuous.
struct Way<'a> {
    from: &'a World,
    to: &'a World,
    /// Sorted. These actors went too far to glide.
    teleported: &'a [ActorId],
}

pub(super) struct Picture<I> {
    rules: Arc<Rulebook<I>>,
    prediction: Prediction<I>,
    pub(super) shown: World,
    /// What was shown last time.
    before: World,
    glides: Glides,
    /// The error is the way from `right` to `wrong`, both as of the last rewind, times `weight`.
    wrong: World,
    right: World,
    weight: f32,
    misplaced: Vec<ActorId>,
    teleported: Vec<ActorId>,
    last_drawn: Duration,
    pub(super) local_tags: BTreeMap<ActorId, u64>,
}

impl<I: Input> Picture<I> {
    pub(super) fn new(rules: Arc<Rulebook<I>>) -> Self {
        Self {
            prediction: Prediction::new(rules.clone()),
            shown: rules.new_world(false),
            before: rules.new_world(false),
            glides: Glides::default(),
            wrong: rules.new_world(false),
            right: rules.new_world(false),
            rules,
            weight: 0.0,
            misplaced: Vec::new(),
            teleported: Vec::new(),
            last_drawn: Duration::ZERO,
            local_tags: BTreeMap::new(),
        }
    }

    pub(super) fn tick(&self) -> u64 {
        self.prediction.tick
    }

    /// Brings [`shown`](Self::shown) to `present`, and says whether the controlled actor was mispredicted.
    pub(super) fn draw(
        &mut self,
        now: Duration,
        delay_ticks: f64,
        replica: &mut Replica<I>,
        link: &Link<I>,
    ) -> bool {
        let elapsed = now.saturating_sub(mem::replace(&mut self.last_drawn, now));
        self.weight *= math::exp(-elapsed.as_secs_f32() / FADE_SECONDS);
        mem::swap(&mut self.before, &mut self.shown);
        let present = link.present.unwrap_or(0.0);
        let target = self.prediction.reachable(replica, present as u64);
        let was_mispredicted = self.predict(target, delay_ticks.round() as u32, replica, link);

        let Prediction { world, previous, .. } = &self.prediction;
        let behind = if target == present as u64 { 1.0 - present.fract() as f32 } else { 0.0 };
        self.shown.copy_from(world);
        find_teleports(&self.rules, world, previous, &mut self.teleported);
        blend(
            &self.rules,
            &mut self.shown,
            &Way { from: world, to: previous, teleported: &self.teleported },
            behind,
        );
        self.add_error();
        self.show_late((present - 1.0 - delay_ticks).max(0.0), replica);
        self.glides.draw(&self.rules, &mut replica.crowd, &mut self.shown, &self.before, elapsed);
        replica.presence.show(&self.shown);

        self.local_tags.retain(|&actor, _| self.shown.contains(actor));
        let controlled = replica.controlled().map(|actor| (actor, self.rules.controlled_tags()));
        for (actor, tags) in
            self.local_tags.iter().map(|(&actor, &tags)| (actor, tags)).chain(controlled)
        {
            self.shown.set_tag_bits(actor, self.shown.tag_bits(actor) | tags);
        }
        was_mispredicted
    }

    fn show_late(&mut self, time: f64, replica: &Replica<I>) {
        let mut by = Blend::new(time.fract() as f32);
        by.space = self.rules.space;
        let is_teleport = &|from, to| self.rules.is_teleport(from, to);
        let past = Past { history: &replica.history, tick: time as u64, by, is_teleport };
        for kind in &self.rules.late {
            kind.show_past(&mut self.shown, &self.prediction.shown_late, &past);
            // No step predicts a container, so the player's own would move only once a frame.
            let own = replica.controlled().filter(|_| !self.rules.is_component(kind));
            kind.show_past(&mut self.shown, own.as_slice(), &past);
        }
    }

    fn predict(&mut self, target: u64, lag: u32, replica: &mut Replica<I>, link: &Link<I>) -> bool {
        let is_continuous = self.prediction.leads_to(target, replica);
        if is_continuous {
            self.prediction.run_to(target, link, lag, replica);
            if self.prediction.is_based_on(replica) {
                return false;
            }
            // What would have been drawn without the news becomes the new `wrong`.
            self.shown.copy_from(&self.prediction.world);
            self.add_error();
            mem::swap(&mut self.wrong, &mut self.shown);
            self.right.copy_from(&self.prediction.world);
        }
        self.prediction.rewind(replica);
        self.prediction.run_to(target, link, lag, replica);
        replica.drop_wrong_guesses();
        self.weight = if is_continuous { 1.0 } else { 0.0 };
        if !is_continuous {
            return false;
        }
        let (stale, fresh) = (&self.right, &self.prediction.world);
        let differs = |actor| {
            self.rules
                .components
                .iter()
                .any(|kind| kind.compare((stale, actor), (fresh, actor)).is_some())
        };
        let was_mispredicted =
            replica.controlled().is_some_and(|actor| stale.contains(actor) && differs(actor));
        self.right.copy_from(&self.prediction.world);
        find_teleports(&self.rules, &self.right, &self.wrong, &mut self.misplaced);
        // These glide instead.
        self.misplaced.extend(replica.crowd.frozen());
        self.misplaced.sort_unstable();
        was_mispredicted
    }

    fn add_error(&mut self) {
        let way = Way { from: &self.right, to: &self.wrong, teleported: &self.misplaced };
        blend(&self.rules, &mut self.shown, &way, self.weight);
    }
}

fn blend<I>(rules: &Rulebook<I>, world: &mut World, way: &Way<'_>, part: f32) {
    if part > 0.0 {
        let mut by = Blend::new(part);
        by.space = rules.space;
        rules
            .kinds
            .iter()
            .for_each(|kind| kind.blend(world, way.from, way.to, &by, way.teleported));
    }
}

fn find_teleports<I>(rules: &Rulebook<I>, from: &World, to: &World, teleported: &mut Vec<ActorId>) {
    teleported.clear();
    for kind in &rules.kinds {
        kind.actors(from).iter().for_each(|&actor| {
            let here = kind.position(from, actor);
            if here
                .zip(kind.position(to, actor))
                .is_some_and(|(here, there)| rules.is_teleport(here, there))
            {
                teleported.push(actor);
            }
        });
    }
    teleported.sort_unstable();
}
