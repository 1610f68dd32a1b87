//! Stones and cannonballs. Their flight is a step, so it costs no bytes.

use glam::Vec3;
use wakeline::{ActorId, Interact, NetId, Step, Wire};

use crate::{Boat, Chart, Controls, Prop, Puff, PuffKind, Spot, Tag, Walker, health, prop};

/// Shots fall more gently than people do, which gives them their range.
const GRAVITY: f32 = 9.8;
const LIFE_TICKS: u16 = 6 * 60;
/// How far a walker can be from where a shooter saw it, in metres: top speed for the longest rewind.
const STRAYING: f32 = Walker::TOP_SPEED * 0.4;

/// What is shot.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ammo {
    /// From a sling.
    Stone,
    /// From a cannon.
    Ball,
}

impl Ammo {
    /// Metres a second, as it leaves.
    pub fn speed(self) -> f32 {
        match self {
            Self::Stone => 42.0,
            Self::Ball => 48.0,
        }
    }

    /// In metres.
    pub fn radius(self) -> f32 {
        match self {
            Self::Stone => 0.08,
            Self::Ball => 0.25,
        }
    }

    fn damage(self, target: Target) -> u8 {
        match (self, target) {
            (Self::Stone, Target::Boat) => 5,
            (Self::Stone, _) | (Self::Ball, Target::Boat) => 34,
            (Self::Ball, _) => 100,
        }
    }
}

/// A shot in flight.
#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Shot {
    /// Where it is.
    #[wire(position)]
    pub at: Spot,
    /// Metres a second.
    #[wire(range = -100.0..=100.0, step = 1.0 / 64.0)]
    pub velocity: Vec3,
    /// What it is.
    pub ammo: Ammo,
    /// Whom it cannot hit.
    pub shooter: NetId,
    /// How many ticks in the past its shooter saw the walkers, which is where it looks for them.
    #[wire(bits = 5)]
    pub lag: u32,
    /// It was fired from a safe place, so it hurts nobody.
    pub is_blunt: bool,
    /// How long it has flown.
    #[wire(bits = 9)]
    pub age_ticks: u16,
    /// It has met land or sea.
    pub has_landed: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Walker,
    Boat,
    Prop,
}

impl Shot {
    /// How much of a way it flies before it meets land or sea, if it does.
    fn landing(&self, chart: &Chart, way: Vec3) -> Option<f32> {
        let sea = (way.z < 0.0 && self.at.z + way.z < 0.0).then(|| (self.at.z / -way.z).max(0.0));
        chart.field(self.at.point).cast(self.at, way).into_iter().chain(sea).reduce(f32::min)
    }
}

pub(crate) fn fire(
    world: &mut Interact<Controls>,
    actor: ActorId,
    ammo: Ammo,
    at: Spot,
    velocity: Vec3,
) {
    let Some(shooter) = world.net_id(actor) else { return };
    let (lag, is_blunt) = (world.lag(actor), health::is_safe(world, world.seed(), actor));
    let shot = Shot { at, velocity, ammo, shooter, lag, is_blunt, age_ticks: 0, has_landed: false };
    if let Some(shot) = world.spawn_from(actor, shot) {
        world.tag(shot, Tag::SHOT);
    }
}

pub(crate) fn fly(shot: &mut Shot, step: &Step<Controls>) {
    let way = shot.velocity * step.dt();
    let landing = shot.landing(&Chart::new(step.seed(), step.ground()), way);
    shot.at += way * landing.unwrap_or(1.0);
    shot.velocity.z -= GRAVITY * step.dt();
    (shot.has_landed, shot.age_ticks) = (landing.is_some(), shot.age_ticks + 1);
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
            let damage = shot.ammo.damage(target);
            if target == Target::Prop {
                prop::strike(world, victim, shot.velocity * 0.08, damage);
            } else if !shot.is_blunt {
                world.defer(move |world| health::hurt(world, victim, damage));
            }
        } else if shot.age_ticks < LIFE_TICKS {
            continue;
        }
        world.destroy(actor);
    }
}

fn first_hit(
    world: &mut Interact<Controls>,
    shot: &Shot,
    way: Vec3,
) -> Option<(f32, ActorId, Target)> {
    let (at, length) = (shot.at.point, way.length() + shot.ammo.radius());
    let walkers =
        world.near::<Walker>(at, length + 2.0 + if shot.lag > 0 { STRAYING } else { 0.0 });
    let (boats, props) =
        (world.near::<Boat>(at, length + 3.0), world.near::<Prop>(at, length + Prop::RADIUS));
    let walkers = walkers.into_iter().filter_map(|actor| {
        let walker = world.rewound::<Walker>(actor, shot.lag)?;
        Some((
            actor,
            Target::Walker,
            [walker.at + walker.axes()[2] * Walker::RADIUS, walker.eye()],
            Walker::RADIUS,
        ))
    });
    let boats = boats.into_iter().filter_map(|actor| {
        let boat = world.get::<Boat>(actor)?;
        Some((
            actor,
            Target::Boat,
            [-1.0, 1.2].map(|along| Spot::new(boat.at + boat.forward() * along, 0.6)),
            1.3,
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
        shot.landing(&Chart::new(world.seed(), world.ground()), way)
            .is_none_or(|landing| landing >= *share)
    };
    hits.min_by(|a, b| a.0.total_cmp(&b.0)).filter(is_in_the_open)
}

/// Where a way from the origin comes nearest to a line between two ends, as a share of it, and how near.
fn closest_approach(way: Vec3, [start, end]: [Vec3; 2]) -> (f32, f32) {
    let share_along = |line: Vec3, offset: Vec3| {
        (offset.dot(line) / line.length_squared().max(1e-9)).clamp(0.0, 1.0)
    };
    let (axis, across) = (end - start, way.cross(end - start));
    let unbounded = start.cross(axis).dot(across) / across.length_squared().max(1e-9);
    let nearest = start + axis * share_along(axis, way * unbounded.clamp(0.0, 1.0) - start);
    let share = share_along(way, nearest);
    (share, nearest.distance(way * share))
}
