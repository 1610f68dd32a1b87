//! Crates, barrels and buoys. They sleep once they are at rest, and then cost nothing.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use wakeline::{ActorId, Interact, Point, Referee, Step, Wire, grid::Cell, math};

use crate::{
    Boat, Chart, Controls, Dock, GRAVITY, Island, Puff, PuffKind, Spot, Tag, Terrain, Walker,
};

/// Its middle floats at this height.
const FLOATING_HEIGHT: f32 = 0.12;
/// Metres a second lost each second, on land and in water.
const FRICTION: f32 = 9.0;
const WATER_FRICTION: f32 = 2.5;
const BUOYS: u8 = 14;

/// What a prop is.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum PropKind {
    /// It starts on a dock.
    Crate,
    /// It starts on the beach or in the shallows.
    Barrel,
    /// It marks the edge of the safe water.
    Buoy,
    /// It fell off a boat, and has a [`Flotsam`](crate::Flotsam).
    Cargo,
}

/// A loose thing.
#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Prop {
    /// Where its middle is.
    #[wire(position)]
    pub at: Spot,
    /// Metres a second.
    #[wire(range = -24.0..=24.0, step = 1.0 / 128.0)]
    pub velocity: Vec3,
    /// What it is.
    pub kind: PropKind,
    /// At zero it breaks.
    #[wire(range = 0..=100)]
    pub strength: u8,
}

/// The cell that a prop came with, and goes with.
#[derive(Clone)]
pub(crate) struct Home(Cell);

impl Prop {
    /// It collides as a ball of this radius, in metres.
    pub const RADIUS: f32 = 0.5;

    /// A whole one, at rest.
    pub fn new(kind: PropKind, at: Spot) -> Self {
        Self { at, velocity: Vec3::ZERO, kind, strength: 100 }
    }
}

pub(crate) fn drift(prop: &mut Prop, step: &Step<Controls>) {
    let (dt, depth) = (step.dt(), FLOATING_HEIGHT - prop.at.z);
    let floats = depth > -0.2;
    prop.velocity.z +=
        if floats { (depth * 3.0).min(3.0) - prop.velocity.z } else { -GRAVITY / 12.0 } * 12.0 * dt;
    prop.at += prop.velocity * dt;
    let mut field = Chart::new(step.seed(), step.ground()).field(prop.at.point);
    let touch = field.touch(prop.at, Prop::RADIUS, Vec3::Z, 0.0);
    if let Some(touch) = &touch {
        let out = touch.shift.normalize_or(Vec3::Z);
        prop.at += touch.shift;
        prop.velocity -= out * prop.velocity.dot(out).min(0.0);
    }
    let stands = touch.is_some_and(|touch| touch.is_floor);
    if stands || floats {
        let friction = if stands { FRICTION } else { WATER_FRICTION };
        prop.velocity = prop
            .velocity
            .truncate()
            .move_towards(Vec2::ZERO, friction * dt)
            .extend(prop.velocity.z);
    }
    if prop.velocity.length() < 0.1 && ((stands && !field.is_land(prop.at)) || depth.abs() < 0.05) {
        prop.velocity = Vec3::ZERO;
        step.sleep();
    }
}

/// Props are light: they give way to boats and walkers, and slow neither.
pub(crate) fn jostle(world: &mut Interact<Controls>) {
    let boats = world
        .awake_where(|boat: &Boat| boat.velocity != Vec2::ZERO)
        .into_iter()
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
            pusher.map(|(at, velocity)| shove(world, to, at, velocity * 0.9));
        }
    }
}

/// Makes a prop move away from a spot at least as fast as `velocity` closes on it.
fn shove(world: &mut Interact<Controls>, actor: ActorId, from: Spot, velocity: Vec2) -> Option<()> {
    let prop = world.get::<Prop>(actor).filter(|prop| (prop.at.z - from.z).abs() < 1.0)?;
    let away = (prop.at - from).truncate().normalize_or(Vec2::X);
    let closing = (velocity - prop.velocity.truncate()).dot(away);
    (closing > 0.5 && velocity.dot(away) > 0.0).then_some(())?;
    world.get_mut::<Prop>(actor)?.velocity += (away * closing).extend(0.0);
    world.wake(actor);
    Some(())
}

pub(crate) fn strike(world: &mut Interact<Controls>, actor: ActorId, impulse: Vec3, damage: u8) {
    let Some(prop) = world.get_mut::<Prop>(actor) else { return };
    (prop.velocity, prop.strength) =
        (prop.velocity + impulse, prop.strength.saturating_sub(damage));
    let (at, breaks) = (prop.at, prop.strength == 0);
    world.wake(actor);
    if breaks {
        world.effect(actor, &Puff { kind: PuffKind::Splinters, at });
        world.destroy(actor);
    }
}

fn islands_docked_in(world: &Referee<Controls>, cell: Cell) -> Vec<Island> {
    let Some(space) = world.space() else { return Vec::new() };
    let is_here = |island: &Island| space.cell_of(island.centre() + island.dock().root) == cell;
    Terrain::new(world.seed())
        .islands_near(space.centre(cell), 2.0 * space.cell_size())
        .filter(is_here)
        .collect()
}

/// Sets out a dock's props when someone comes within sight of it.
pub(crate) fn stock(world: &mut Referee<Controls>, cell: Cell) {
    for island in islands_docked_in(world, cell) {
        let dock = island.dock();
        let beside = |along: f32, aside: f32| {
            island.centre() + (dock.along(along) + dock.outward.perp() * aside)
        };
        let crates = [(2.0, 1.1), (3.2, 1.1), (9.0, -1.1)]
            .map(|(along, aside)| (PropKind::Crate, beside(along, aside), 1.7));
        let barrels = [(-5.0, 4.2), (-6.2, 4.6), (11.0, 5.0)]
            .map(|(along, aside)| (PropKind::Barrel, beside(along, aside), 2.0));
        let ring = (0..BUOYS)
            .map(|index| Vec2::from(math::direction(f32::from(index) * TAU / f32::from(BUOYS))));
        let ring = ring
            .map(|way| island.centre() + (dock.along(Dock::LENGTH / 2.0) + way * Dock::SAFE_WATER));
        let chart = Chart::new(world.seed(), world.ground());
        let buoys: Vec<Point> = ring.filter(|&at| chart.is_navigable(at)).collect();
        let buoys = buoys.into_iter().map(|at| (PropKind::Buoy, at, FLOATING_HEIGHT));
        for (kind, point, z) in crates.into_iter().chain(barrels).chain(buoys) {
            let prop = world.spawn(Prop::new(kind, Spot::new(point, z)));
            world.insert(prop, Home(cell));
            world.tag(prop, Tag::PROP);
        }
    }
}

pub(crate) fn clear(world: &mut Referee<Controls>, cell: Cell) {
    if !islands_docked_in(world, cell).is_empty() {
        let homed = world.iter::<Home>().filter(|(_, home)| home.0 == cell).map(|(prop, _)| prop);
        homed.collect::<Vec<_>>().into_iter().for_each(|prop| _ = world.destroy(prop));
    }
}
