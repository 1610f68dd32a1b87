//! Collisions between actors: boats bounce off each other, and boats, walkers and props push props aside.

use glam::{Vec2, Vec3};
use wakeline::{ActorId, Interact};

use crate::{
    actors::{boat::Boat, controls::Controls, prop::Prop, walker::Walker},
    land::spot::Spot,
};

/// The share of the closing speed that comes back when two boats meet.
const BOAT_BOUNCE: f32 = 0.7;
/// How fast overlapping boats part, in metres a second for each metre of overlap.
const PARTING_SPEED: f32 = 3.0;
/// Boats that meet at this many metres a second bounce at once. Slower ones close by less than a radius before a beat.
const HARD_KNOCK: f32 = 5.0;
/// Any other contact waits for a beat, which comes once in so many ticks. Each push is a correction for everyone who
/// sees it, and boats that lean on each other would otherwise get one in every tick.
const TICKS_PER_BEAT: u64 = 20;
/// A push that changes a speed by less than this is not worth its bytes.
const LEAST_PUSH: f32 = 0.25;

/// Only velocities change, so one boat cannot shove another into land.
pub(crate) fn bounce(world: &mut Interact<Controls>) {
    // Every other tick is enough: in two, the fastest boats close by less than a radius.
    if world.tick().is_multiple_of(2) {
        return;
    }
    let is_beat = world.tick() % TICKS_PER_BEAT == 1;
    for pair in world.pairs::<Boat>(2.0 * Boat::RADIUS) {
        let Some([a, b]) = world.get_many_mut::<Boat, 2>([pair.a, pair.b]) else { continue };
        let offset = Vec2::from(pair.offset);
        let across = offset.normalize_or(Vec2::X);
        let overlap = 2.0 * Boat::RADIUS - offset.length();
        let parting = (b.velocity - a.velocity).dot(across);
        let wanted = (-parting * BOAT_BOUNCE).max(overlap * PARTING_SPEED);
        let push = (wanted - parting) / 2.0;
        if push >= LEAST_PUSH && (is_beat || -parting >= HARD_KNOCK) {
            a.velocity -= across * push;
            b.velocity += across * push;
            world.wake(pair.a);
            world.wake(pair.b);
        }
    }
}

/// Props are light: they give way to boats and walkers, and slow neither.
pub(crate) fn jostle(world: &mut Interact<Controls>) {
    // Every other tick is enough for a walker, and a boat is wide enough to be looked at in every fourth.
    if world.tick().is_multiple_of(2) {
        return;
    }
    let boats = (world.tick() % 4 == 1)
        .then(|| world.awake_where(|boat: &Boat| boat.velocity != Vec2::ZERO))
        .into_iter()
        .flatten()
        .filter_map(|actor| {
            world
                .get::<Boat>(actor)
                .map(|boat| (Spot::new(boat.at, 0.0), boat.velocity, Boat::RADIUS))
        });
    let walkers = world
        .awake_where(|walker: &Walker| walker.velocity != Vec3::ZERO)
        .into_iter()
        .filter_map(|actor| {
            world.get::<Walker>(actor).map(|walker| {
                (walker.at + Vec3::Z * 0.7, walker.velocity.truncate(), Walker::RADIUS)
            })
        });
    for (at, velocity, radius) in boats.chain(walkers).collect::<Vec<_>>() {
        for prop in world.near::<Prop>(at.point, radius + Prop::RADIUS) {
            shove(world, prop, at, velocity * 1.3);
        }
    }
    for pair in world.pairs::<Prop>(2.0 * Prop::RADIUS) {
        for [from, to] in [[pair.a, pair.b], [pair.b, pair.a]] {
            let pusher = world.get::<Prop>(from).map(|prop| (prop.at, prop.velocity.truncate()));
            if let Some((at, velocity)) = pusher {
                shove(world, to, at, velocity * 0.9);
            }
        }
    }
}

/// Makes a prop move away from a spot at least as fast as `velocity` closes on it.
fn shove(world: &mut Interact<Controls>, actor: ActorId, from: Spot, velocity: Vec2) {
    let Some(prop) = world.get::<Prop>(actor) else { return };
    let is_level = (prop.at.z - from.z).abs() < 1.0;
    let away = (prop.at - from).truncate().normalize_or(Vec2::X);
    let closing = (velocity - prop.velocity.truncate()).dot(away);
    if is_level
        && closing > 0.5
        && velocity.dot(away) > 0.0
        && let Some(prop) = world.get_mut::<Prop>(actor)
    {
        prop.velocity += (away * closing).extend(0.0);
        world.wake(actor);
    }
}
