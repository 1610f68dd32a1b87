//! Finds the bodies that may have met in a tick, and takes each knot of them through the tick again, together.

use std::collections::{BTreeMap, BTreeSet};

use rapier3d::parry::bounding_volume::BoundingVolume;
use wakeline::{ActorId, Input, Interact};

use crate::{
    body::{Body, MAX_REACH},
    level::Level,
    solver::{self, MARGIN, Member, State},
};

/// Makes [`Body`]s push each other. Give it to [`Rules::interact`](wakeline::Rules::interact).
///
/// A client runs it on the bodies in its view, as a guess. The server sends a correction for each body that another has
/// pushed, and for no other. What the rules have done to a body earlier in the tick still counts.
///
/// # Panics
/// Unless the rules have a [`Level`] as fixed data.
pub fn collide<I: Input>(world: &mut Interact<'_, I>) {
    let (gravity, dt) = (world.fixed::<Level>().gravity(), world.dt());
    let (mut awake, mut largest, mut fastest) = (0, 0.0_f32, 0.0_f32);
    for (_, body) in world.awake::<Body>() {
        awake += 1;
        largest = largest.max(body.build.shape.reach().min(MAX_REACH));
        fastest = fastest.max(body.start().travel(gravity, dt));
    }
    if awake == 0 {
        return;
    }
    let other = if awake < world.iter::<Body>().size_hint().0 { MAX_REACH } else { largest };

    let mut touching = BTreeMap::<ActorId, Vec<ActorId>>::new();
    let mut seeds = Vec::new();
    for pair in world.pairs::<Body>(largest + other + 4.0 * fastest + MARGIN) {
        if may_touch(world, pair.a, pair.b) {
            touching.entry(pair.a).or_default().push(pair.b);
            touching.entry(pair.b).or_default().push(pair.a);
            seeds.extend([pair.a, pair.b].into_iter().filter(|&it| !world.is_asleep(it)));
        }
    }
    let mut solved = BTreeSet::new();
    for seed in seeds {
        if !solved.contains(&seed) {
            let knot = gather(world, seed, &touching, &solved);
            solved.extend(knot.iter().filter(|(_, is_fixed)| !is_fixed).map(|&(actor, _)| actor));
            settle(world, &knot);
        }
    }
}

/// A sleeper took no step, so it began the tick as it is.
fn start_of<I: Input>(world: &Interact<'_, I>, actor: ActorId, body: &Body) -> State {
    if world.is_asleep(actor) { body.state() } else { body.start() }
}

fn may_touch<I: Input>(world: &Interact<'_, I>, a: ActorId, b: ActorId) -> bool {
    let (gravity, dt) = (world.fixed::<Level>().gravity(), world.dt());
    let [Some((a, a_start)), Some((b, b_start))] = [a, b].map(|actor| {
        let body = world.get::<Body>(actor).filter(|_| world.parent(actor).is_none())?;
        Some((&body.build, start_of(world, actor, body)))
    }) else {
        return false;
    };
    let reach = a.shape.reach()
        + b.shape.reach()
        + a_start.travel(gravity, dt)
        + b_start.travel(gravity, dt);
    a_start.pose.translation.distance(b_start.pose.translation) <= reach + MARGIN
        && a.check().and(b.check()).is_ok()
        && a_start.swept(a, gravity, dt).intersects(&b_start.swept(b, gravity, dt))
}

/// All that hangs together with one body, oldest first, and whether each is held fixed. That is a sleeper on which
/// only calm bodies lean, so that a pile can fall asleep one body at a time.
fn gather<I: Input>(
    world: &mut Interact<'_, I>,
    seed: ActorId,
    touching: &BTreeMap<ActorId, Vec<ActorId>>,
    solved: &BTreeSet<ActorId>,
) -> Vec<(ActorId, bool)> {
    let (mut knot, mut open) = (BTreeMap::from([(seed, false)]), vec![seed]);
    while let Some(actor) = open.pop() {
        let body = world.get::<Body>(actor).expect("it was found by its body");
        let (is_asleep, reach) = (world.is_asleep(actor), body.build.shape.reach());
        let disturbs = is_asleep || !body.start().is_calm();
        let mut others = touching.get(&actor).cloned().unwrap_or_default();
        if let Some(here) = world.locate(actor).filter(|_| is_asleep) {
            // Two sleepers are no pair.
            let near = world.around::<Body>(here, reach + MAX_REACH + MARGIN);
            others.extend(
                near.into_iter().filter(|&it| world.is_asleep(it) && may_touch(world, actor, it)),
            );
        }
        for other in others {
            let is_fixed = solved.contains(&other) || world.is_asleep(other) && !disturbs;
            let was_fixed = knot.get(&other).copied().unwrap_or(true);
            knot.insert(other, was_fixed && is_fixed);
            if was_fixed && !is_fixed {
                open.push(other);
            }
        }
    }
    let mut knot = Vec::from_iter(knot);
    knot.sort_by_key(|&(actor, _)| world.net_id(actor));
    knot
}

fn settle<I: Input>(world: &mut Interact<'_, I>, knot: &[(ActorId, bool)]) {
    let (level, dt) = (world.fixed::<Level>(), world.dt());
    let member = |&(actor, is_fixed): &(ActorId, bool)| {
        let body = world.get::<Body>(actor).expect("it was found by its body");
        Member { build: &body.build, state: start_of(world, actor, body), is_fixed }
    };
    let outcomes = solver::solve(level, &Vec::from_iter(knot.iter().map(member)), dt);
    for (&(actor, is_fixed), outcome) in knot.iter().zip(outcomes) {
        let is_asleep = world.is_asleep(actor);
        if is_fixed || if is_asleep { outcome.state.is_calm() } else { !outcome.was_pushed } {
            continue;
        }
        world.wake(actor);
        let body = world.get_mut::<Body>(actor).expect("it was found by its body");
        let state = if is_asleep {
            outcome.state
        } else {
            body.state()
                .shifted(solver::advance_alone(level, &body.build, body.start(), dt), outcome.state)
        };
        body.set_state(state);
    }
}
