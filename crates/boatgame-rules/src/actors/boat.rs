//! How a boat moves: thrust, drag, steering and storms, and bouncing off the shore without ever entering it.

use std::f32::consts::{FRAC_1_SQRT_2, TAU};

use glam::Vec2;
use wakeline::{Point, Step, Wire, math};

use crate::{
    actors::{
        cannon::Cannon, cargo::Cargo, controls::Controls, events, health::Health, racer::Racer,
        rig::Rig, tag::Tag,
    },
    land::{chart::Chart, clearance, island::Island, weather::Storm},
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

/// What the strongest wind adds to a boat at top speed, in metres a second each second, and in radians a second.
const WIND: f32 = 7.0;
const GUSTS: f32 = 0.3;
/// The water in the bilge changes once in so many ticks.
const TICKS_PER_WAVE: u64 = 15;
/// The shares of a full bilge that come in each second at top speed, from a storm and under freight.
const STORM_WATER: f32 = 0.04;
const FREIGHT_WATER: f32 = 0.025;
/// The share that each grade of pump takes out meanwhile, and that drains when none comes in.
const PUMPING: f32 = 0.007;
const DRAINING: f32 = 0.05;
/// The share of its thrust that a full boat loses.
const WATER_DRAG: f32 = 0.4;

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
    /// How full its bilge is, from 0 to 1.
    #[wire(range = 0.0..=1.0, step = 1.0 / 1000.0)]
    pub water: f32,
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

    /// Whether it has so much water in it that its hull is breaking.
    pub fn is_swamped(&self) -> bool {
        self.water > 0.95
    }
}

pub(crate) fn sail(boat: &mut Boat, step: &Step<Controls>) {
    let is_afloat = step.get::<Health>().is_none_or(Health::is_alive);
    let tags = step.tags::<Tag>();
    let racer = tags.contains(Tag::RACING).then(|| step.get::<Racer>()).flatten();
    let is_held = !is_afloat || racer.is_some_and(|racer| racer.is_held(step.tick()));
    let [rudder, throttle] = if is_held { [0.0; 2] } else { step.input().stick.axes() };
    let dt = step.dt();
    let friction = FRICTION + if is_held || tags.contains(Tag::MOORED) { ANCHOR } else { 0.0 };
    let forward = boat.forward();
    let ahead = boat.velocity.dot(forward);
    let aside = boat.velocity.dot(forward.perp());

    let turn_rate = TURN_AT_REST + (TURN_AT_SPEED - TURN_AT_REST) * (ahead.abs() / 6.0).min(1.0);
    boat.turn += (-rudder * turn_rate - boat.turn).clamp(-TURN_RESPONSE * dt, TURN_RESPONSE * dt);
    boat.heading += boat.turn * dt;

    let power = step.get::<Rig>().map_or(1.0, Rig::power) * (1.0 - WATER_DRAG * boat.water);
    let thrust = throttle * if throttle > 0.0 { THRUST * power } else { REVERSE_THRUST };
    boat.velocity += (forward * (thrust - ahead * DRAG) - forward.perp() * aside * SIDE_DRAG) * dt;
    weather(boat, step, (ahead / Boat::TOP_SPEED).clamp(0.0, 1.0));
    boat.velocity = boat.velocity.move_towards(Vec2::ZERO, friction * dt);

    let chart = super::chart_of(step);
    match chart.terrain().island_at(boat.at) {
        Some(island) => move_near(boat, &chart, &island, dt),
        None => boat.at += boat.velocity * dt,
    }

    let is_still =
        boat.velocity == Vec2::ZERO && boat.turn == 0.0 && [rudder, throttle] == [0.0; 2];
    if is_afloat {
        events::forward_buttons(step);
        let is_idle = is_still && boat.water == 0.0 && racer.is_none();
        if is_idle && step.get::<Cannon>().is_none_or(Cannon::is_loaded) {
            step.sleep();
        }
    }
}

/// A storm acts by how fast a boat goes, so one that lies still rides it out, and can sleep.
fn weather(boat: &mut Boat, step: &Step<Controls>, pace: f32) {
    let storm = Storm::at(step.seed(), step.tick(), boat.at);
    let force = storm.map_or(0.0, |storm| storm.force(boat.at) * pace);
    if let Some(storm) = storm {
        // Each gust takes 256 ticks to come and go.
        let gust = math::sin((step.tick() % 256) as f32 * TAU / 256.0);
        boat.velocity += storm.wind(boat.at) * WIND * force * (0.7 + 0.3 * gust) * step.dt();
        boat.heading += GUSTS * force * gust * step.dt();
    }
    if step.tick().is_multiple_of(TICKS_PER_WAVE) {
        let is_heavy = step.get::<Cargo>().is_some_and(|it| it.0.iter().any(|it| it.is_freight()));
        let inflow = STORM_WATER * force + if is_heavy { FREIGHT_WATER * pace } else { 0.0 };
        let pump = PUMPING * f32::from(1 + step.get::<Rig>().map_or(0, |rig| rig.pump));
        let flow = if inflow > 0.002 { inflow - pump } else { -DRAINING };
        boat.water = (boat.water + flow * TICKS_PER_WAVE as f32 * step.dt()).clamp(0.0, 1.0);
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
