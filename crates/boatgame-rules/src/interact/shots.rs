//! Fires shots, and finds what each one hits. Walkers are tested where the shooter saw them, to make up for lag.

use glam::Vec3;
use wakeline::{ActorId, Interact};

use crate::{
    actors::{
        boarding::vessel_of,
        boat::Boat,
        controls::Controls,
        events::{self, Event},
        hand::Crew,
        prop::{Prop, PropKind},
        puff::{Puff, PuffKind},
        shot::{Ammo, Shot},
        tag::Tag,
        walker::Walker,
    },
    interact::safety::is_safe,
    land::{chart::Chart, spot::Spot},
};

const LIFE_TICKS: u16 = 6 * 60;
/// No part of a walker is further from its feet, in metres.
const WALKER_REACH: f32 = 2.0;
/// A boat is hit as a capsule at this height, and of this radius.
const HULL_HEIGHT: f32 = 0.6;
const HULL_RADIUS: f32 = 1.3;

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Walker,
    Boat,
    Prop,
}

fn damage(ammo: Ammo, target: Target) -> u8 {
    match (ammo, target) {
        (Ammo::Stone, Target::Boat) => 5,
        (Ammo::Stone, _) | (Ammo::Ball, Target::Boat) => 34,
        (Ammo::Ball, _) => 100,
    }
}

pub(crate) fn fire(
    world: &mut Interact<Controls>,
    actor: ActorId,
    ammo: Ammo,
    at: Spot,
    velocity: Vec3,
) {
    let Some(shooter) = world.net_id(vessel_of(world, actor)) else { return };
    let lag = world.lag_exact(actor);
    let is_blunt = is_safe(world, world.seed(), vessel_of(world, actor));
    let shot = Shot { at, velocity, ammo, shooter, lag, is_blunt, age_ticks: 0, has_landed: false };
    if let Some(shot) = world.spawn_from(actor, shot) {
        world.tag(shot, Tag::SHOT);
    }
}

/// Each shot is tried along the whole way that its next step flies, so it passes through nothing.
pub(crate) fn strike(world: &mut Interact<Controls>) {
    for actor in world.awake_where(|_: &Shot| true) {
        let Some(shot) = world.get::<Shot>(actor).cloned() else { continue };
        let way = shot.velocity * world.dt();
        if shot.has_landed {
            let kind = if shot.at.z < 0.02 { PuffKind::Spray } else { PuffKind::Dust };
            world.effect(actor, &Puff { kind, at: shot.at });
        } else if let Some((share, victim, target)) = first_hit(world, &shot, way) {
            world.effect(actor, &Puff { kind: PuffKind::Hit, at: shot.at + way * share });
            let damage = damage(shot.ammo, target);
            if target == Target::Prop {
                strike_prop(world, victim, shot.velocity * 0.08, damage);
            } else if !shot.is_blunt {
                events::from_interaction(world, victim, Event::Hit { damage });
            }
        } else if shot.age_ticks < LIFE_TICKS {
            continue;
        }
        world.destroy(actor);
    }
}

fn strike_prop(world: &mut Interact<Controls>, actor: ActorId, impulse: Vec3, damage: u8) {
    let Some(prop) = world.get_mut::<Prop>(actor) else { return };
    prop.velocity += impulse;
    // A chest falls from a boat that is under fire, and is what the fight was for.
    if prop.kind != PropKind::Chest {
        prop.strength = prop.strength.saturating_sub(damage);
    }
    let at = prop.at;
    let breaks = prop.strength == 0;
    world.wake(actor);
    if breaks {
        world.effect(actor, &Puff { kind: PuffKind::Splinters, at });
        world.destroy(actor);
    }
}

fn first_hit(
    world: &mut Interact<Controls>,
    shot: &Shot,
    way: Vec3,
) -> Option<(f32, ActorId, Target)> {
    let at = shot.at.point;
    let length = way.length() + shot.ammo.radius();
    // How far a walker can have gone since the shooter saw it.
    let rewind_margin = Walker::TOP_SPEED * shot.lag.ceil() * world.dt();
    let walkers = world.near::<Walker>(at, length + WALKER_REACH + rewind_margin);
    let is_low = shot.at.z < HULL_HEIGHT + HULL_RADIUS + length;
    let boats = if is_low { world.near::<Boat>(at, length + 4.5) } else { Vec::new() };
    let props = world.near::<Prop>(at, length + Prop::RADIUS);
    let walkers = walkers.into_iter().filter_map(|actor| {
        let walker = world
            .rewound_exact::<Walker>(actor, shot.lag)
            .filter(|walker| (walker.at - shot.at).length() < length + WALKER_REACH)?;
        Some((
            actor,
            Target::Walker,
            [walker.at + walker.axes()[2] * Walker::RADIUS, walker.eye()],
            Walker::RADIUS,
        ))
    });
    let boats = boats.into_iter().filter_map(|actor| {
        let boat = world.get::<Boat>(actor)?;
        let ends = if world.get::<Crew>(actor).is_some() { [-2.3, 2.8] } else { [-1.0, 1.2] };
        Some((
            actor,
            Target::Boat,
            ends.map(|along| Spot::new(boat.at + boat.forward() * along, HULL_HEIGHT)),
            HULL_RADIUS,
        ))
    });
    let props = props.into_iter().filter_map(|actor| {
        Some((actor, Target::Prop, [world.get::<Prop>(actor)?.at; 2], Prop::RADIUS))
    });
    let others = walkers
        .chain(boats)
        .chain(props)
        .filter(|(actor, ..)| world.net_id(*actor) != Some(shot.shooter));
    let hits = others.filter_map(|(actor, target, ends, radius)| {
        let (share, distance) = closest_approach(way, ends.map(|end| end - shot.at));
        (distance < radius + shot.ammo.radius()).then_some((share, actor, target))
    });
    let is_in_the_open = |(share, ..): &(f32, _, _)| {
        shot.landing(&Chart::of(world, world.seed()), way).is_none_or(|landing| landing >= *share)
    };
    hits.min_by(|a, b| a.0.total_cmp(&b.0)).filter(is_in_the_open)
}

/// Where a way from the origin comes nearest to a line between two ends, as a share of it, and how near.
fn closest_approach(way: Vec3, [start, end]: [Vec3; 2]) -> (f32, f32) {
    let share_along = |line: Vec3, offset: Vec3| {
        (offset.dot(line) / line.length_squared().max(1e-9)).clamp(0.0, 1.0)
    };
    let axis = end - start;
    let across = way.cross(end - start);
    let unbounded = start.cross(axis).dot(across) / across.length_squared().max(1e-9);
    let nearest = start + axis * share_along(axis, way * unbounded.clamp(0.0, 1.0) - start);
    let share = share_along(way, nearest);
    (share, nearest.distance(way * share))
}
