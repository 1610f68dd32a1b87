//! How a boat moves: thrust, drag and steering, and bouncing off the shore without ever entering it.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::Vec2;
use wakeline::{Point, Step, Wire, math};

use crate::{
    actors::{cannon::Cannon, controls::Controls, events, health::Health, rig::Rig, tag::Tag},
    land::{chart::Chart, clearance, island::Island},
};

/// Metres a second, each second.
const THRUST: f32 = 7.5;
const REVERSE_THRUST: f32 = 3.5;
/// It also ends the last crawl, which drag alone would lose to rounding.
const FRICTION: f32 = 0.3;
/// The share of its speed that a boat loses in a second, along the keel and across it.
const DRAG: f32 = 0.5;
const SIDE_DRAG: f32 = 2.2;
/// What an anchor adds to the friction.
const ANCHOR: f32 = 6.0;
/// Radians a second, at rest and at speed, and how fast the rudder changes that.
const TURN_AT_REST: f32 = 0.7;
const TURN_AT_SPEED: f32 = 1.2;
const TURN_RESPONSE: f32 = 4.0;
/// The share of the closing speed that comes back off the shore.
const SHORE_BOUNCE: f32 = 0.3;

/// A boat's motion.
#[derive(Wire, Clone, Debug, Default, PartialEq)]
pub struct Boat {
    /// Where its middle is.
    #[wire(position)]
    pub at: Point,
    /// Metres a second.
    #[wire(range = -30.0..=30.0, step = 1.0 / 256.0)]
    pub velocity: Vec2,
    /// Radians, anticlockwise from the x axis.
    #[wire(angle = 14)]
    pub heading: f32,
    /// Radians a second, anticlockwise.
    #[wire(range = -TURN_AT_SPEED..=TURN_AT_SPEED, step = 0.02)]
    pub turn: f32,
}

impl Boat {
    /// Boats collide as circles of this radius, in metres.
    pub const RADIUS: f32 = 2.0;
    /// How deep the water must be, in metres.
    pub const DRAUGHT: f32 = clearance::DRAUGHT;
    /// How high a roof must be, in metres.
    pub const HEADROOM: f32 = clearance::HEADROOM;
    /// Metres a second, at full throttle in open water, with the first motor.
    pub const TOP_SPEED: f32 = (THRUST - FRICTION) / DRAG;

    /// The unit vector along its keel.
    pub fn forward(&self) -> Vec2 {
        math::direction(self.heading).into()
    }
}

pub(crate) fn sail(boat: &mut Boat, step: &Step<Controls>) {
    let is_afloat = step.get::<Health>().is_none_or(Health::is_alive);
    let [rudder, throttle] = if is_afloat { step.input().stick.axes() } else { [0.0; 2] };
    let dt = step.dt();
    let friction = FRICTION
        + if is_afloat && !step.tags::<Tag>().contains(Tag::MOORED) { 0.0 } else { ANCHOR };
    let forward = boat.forward();
    let ahead = boat.velocity.dot(forward);
    let aside = boat.velocity.dot(forward.perp());

    let turn_rate = TURN_AT_REST + (TURN_AT_SPEED - TURN_AT_REST) * (ahead.abs() / 6.0).min(1.0);
    boat.turn += (-rudder * turn_rate - boat.turn).clamp(-TURN_RESPONSE * dt, TURN_RESPONSE * dt);
    boat.heading += boat.turn * dt;

    let power = step.get::<Rig>().map_or(1.0, Rig::power);
    let thrust = throttle * if throttle > 0.0 { THRUST * power } else { REVERSE_THRUST };
    boat.velocity += (forward * (thrust - ahead * DRAG) - forward.perp() * aside * SIDE_DRAG) * dt;
    boat.velocity = boat.velocity.move_towards(Vec2::ZERO, friction * dt);

    let chart = Chart::new(step.seed(), step.ground());
    match chart.terrain().island_at(boat.at) {
        Some(island) => move_near(boat, &chart, &island, dt),
        None => boat.at += boat.velocity * dt,
    }

    let is_still =
        boat.velocity == Vec2::ZERO && boat.turn == 0.0 && [rudder, throttle] == [0.0; 2];
    if is_afloat {
        events::forward_buttons(step);
        if is_still && step.get::<Cannon>().is_none_or(Cannon::is_loaded) {
            step.sleep();
        }
    }
}

/// No move may put more of the hull aground, so a boat never enters land, and can always leave it.
fn move_near(boat: &mut Boat, chart: &Chart, island: &Island, dt: f32) {
    let contact = |boat: &Boat, dt: f32| Contact::of(chart, island, boat.at + boat.velocity * dt);
    let ahead = contact(boat, dt);
    if ahead.points > 0 {
        let allowed = contact(boat, 0.0).points;
        if ahead.points > allowed {
            let closing = boat.velocity.dot(ahead.toward_land).max(0.0);
            boat.velocity -= ahead.toward_land * closing * (1.0 + SHORE_BOUNCE);
            if contact(boat, dt).points > allowed {
                boat.velocity *= -SHORE_BOUNCE;
                return;
            }
        }
    }
    boat.at += boat.velocity * dt;
}

/// Whether a whole hull floats at a point.
pub(crate) fn floats_at(chart: &Chart, at: Point) -> bool {
    let touches =
        |island: Island| !chart.is_navigable(at) || Contact::of(chart, &island, at).points > 0;
    !chart.terrain().island_at(at).is_some_and(touches)
}

/// How a hull touches an island.
#[derive(Default)]
struct Contact {
    points: u32,
    toward_land: Vec2,
}

impl Contact {
    fn of(chart: &Chart, island: &Island, at: Point) -> Self {
        const DIAGONAL: Vec2 = Vec2::splat(FRAC_1_SQRT_2);
        let mut dug = chart.is_dug_near(at, Boat::RADIUS + 1.0).then(|| chart.field(at));
        if dug.is_none() && !island.may_block_near(island.local(at), Boat::RADIUS) {
            return Self::default();
        }
        let rim =
            [Vec2::X, Vec2::Y, DIAGONAL, DIAGONAL.perp()].into_iter().flat_map(|way| [way, -way]);
        let aground = rim.filter(|&way| match &mut dug {
            Some(field) => field.blocks_hull(at + way * Boat::RADIUS),
            None => island.blocks(island.local(at) + way * Boat::RADIUS),
        });
        let (points, sum) =
            aground.fold((0, Vec2::ZERO), |(points, sum), way| (points + 1, sum + way));
        Self { points, toward_land: sum.normalize_or_zero() }
    }
}
