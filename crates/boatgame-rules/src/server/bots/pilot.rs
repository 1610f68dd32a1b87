//! Steers a boat from dock to dock to deliver cargo, with only the stick and the buttons that a player has.

use std::f32::consts::FRAC_PI_2;

use glam::Vec2;
use wakeline::{ActorId, Point, Random, Referee, Stick, World, math};

use crate::{
    actors::{
        boat::Boat,
        cargo::Cargo,
        controls::{Button, Controls},
    },
    interact::offers::{MOORING_RADIUS, moored_at, next_stop},
    land::{chart::Chart, island::Island, spot::bearing, terrain::Terrain},
};

/// Further from home than this it sails back empty, so that there is company near the start.
const TOUR_DISTANCE: f32 = 600.0;
/// It looks up this often, as a person would, which also keeps its inputs few.
const TICKS_PER_LOOK: u64 = 15;
/// How far ahead it checks the water, in metres, and how far to each side.
const PROBE_DISTANCES: [f32; 7] = [3.0, 6.0, 9.0, 12.0, 18.0, 26.0, 36.0];
const PROBE_WIDTH: f32 = 3.0;
const DETOUR_STEP: f32 = 0.4;
/// It heads straight for a dock from within this angle of it, as seen from the island's centre.
const APPROACH_ANGLE: f32 = 0.3;
/// It keeps clear of the boats within this many metres, for this many seconds ahead and by this many metres.
const LOOKOUT: f32 = 50.0;
const FORESIGHT: f32 = 3.5;
const SEA_ROOM: f32 = 7.0;
/// After this many looks at a standstill it backs off, for this many ticks.
const PATIENCE: u32 = 8;
const BACKING_TICKS: u64 = 100;

/// An AI for a boat.
#[derive(Clone, Debug)]
pub struct Pilot {
    random: Random,
    home: Option<Point>,
    /// Which way round it goes when something is ahead. It keeps to one, or it would dither.
    detour_side: f32,
    next_look: u64,
    looks_at_standstill: u32,
    stick: Stick,
}

impl Pilot {
    /// A pilot whose choices follow from `seed`. Its home is where it first steers.
    pub fn new(seed: u64) -> Self {
        Self {
            random: Random::new(seed),
            home: None,
            detour_side: -1.0,
            next_look: 0,
            looks_at_standstill: 0,
            stick: Stick::NEUTRAL,
        }
    }

    /// The stick and the buttons for a boat at `tick`. `others` are the boats that it can see.
    pub fn steer(
        &mut self,
        world: &World,
        seed: u64,
        tick: u64,
        me: ActorId,
        others: &[ActorId],
    ) -> Option<(Stick, Button)> {
        if tick < self.next_look {
            return Some((self.stick, Button::empty()));
        }
        let chart = Chart::new(seed, world.ground());
        let boat = world.get::<Boat>(me)?;
        let cargo = world.get::<Cargo>(me)?;
        let home = *self.home.get_or_insert(boat.at);
        let is_far_out = cargo.0.is_empty() && home.distance(boat.at) > TOUR_DISTANCE;
        let stop = next_stop(chart.terrain(), if is_far_out { home } else { boat.at }, cargo);
        let others = others
            .iter()
            .filter(|&&other| other != me)
            .filter_map(|&other| world.get::<Boat>(other));
        let traffic: Vec<_> = others.filter(|other| other.at.distance(boat.at) < LOOKOUT).collect();

        self.next_look = tick + TICKS_PER_LOOK + u64::from(self.random.below(4));
        self.stick = self.look(&chart, boat, &stop, &traffic);
        self.looks_at_standstill =
            if boat.velocity.length() < 0.8 { self.looks_at_standstill + 1 } else { 0 };
        if self.looks_at_standstill > PATIENCE {
            self.next_look = tick + BACKING_TICKS;
            self.looks_at_standstill = 0;
            self.stick = Stick::new(self.random.between(-1.0..1.0), -1.0);
            self.detour_side = -self.detour_side;
        }
        let loads = cargo.0.is_empty() && !is_far_out && moored_at(chart.terrain(), boat).is_some();
        Some((self.stick, if loads { Button::LOAD } else { Button::empty() }))
    }

    fn look(&mut self, chart: &Chart, boat: &Boat, stop: &Island, traffic: &[&Boat]) -> Stick {
        let range = stop.mooring().distance(boat.at);
        let direct = course_around_islands(chart.terrain(), boat.at, stop.mooring());
        let courses =
            || (0..16_u8).map(|step| direct + self.detour_side * DETOUR_STEP * f32::from(step));
        let is_open = |course: &f32| is_clear(chart, boat.at, *course, range);
        let gives_way = |course: &f32| traffic.iter().all(|other| misses(boat, *course, other));
        let course =
            courses().take(4).filter(gives_way).find(is_open).or_else(|| courses().find(is_open));
        let stick = stick_for(
            boat,
            course.unwrap_or_else(|| {
                bearing(chart.terrain().nearest_island(boat.at).centre(), boat.at)
            }),
        );
        let mooring_speed = 3.0 + (range - 0.8 * MOORING_RADIUS).max(0.0) * 0.6;
        if boat.velocity.length() > mooring_speed {
            Stick::new(stick.axes()[0], -0.5)
        } else {
            stick
        }
    }
}

/// The direct course, or the one that grazes the shallows of an island in the way.
fn course_around_islands(terrain: &Terrain, from: Point, to: Point) -> f32 {
    let way = Vec2::from(to - from);
    let around = |island: Island| {
        let centre = Vec2::from(island.centre() - from);
        let radius = island.reach() - 10.0;
        let along = centre.dot(way) / way.length();
        let aside = centre.perp_dot(way) / way.length();
        let is_there = if island.centre().distance(to) < radius {
            math::wrap_angle(bearing(island.centre(), from) - bearing(island.centre(), to)).abs()
                < APPROACH_ANGLE
        } else {
            along > way.length()
        };
        let turn = if centre.length() > radius {
            math::asin(radius / centre.length())
        } else {
            FRAC_PI_2 + 0.3
        };
        let course = bearing(from, island.centre()) + turn * aside.signum();
        (!is_there && along > 0.0 && aside.abs() < radius)
            .then_some((centre.length() - radius, course))
    };
    let nearest =
        terrain.islands_near(from, 300.0).filter_map(around).min_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map_or_else(|| bearing(from, to), |(_, course)| course)
}

fn is_clear(chart: &Chart, from: Point, course: f32, range: f32) -> bool {
    let ahead = Vec2::from(math::direction(course));
    let is_open = |distance: f32, side: f32| {
        chart.is_navigable(from + (ahead * distance + ahead.perp() * side))
    };
    PROBE_DISTANCES.into_iter().take_while(|&distance| distance < range).all(|distance| {
        [-PROBE_WIDTH, 0.0, PROBE_WIDTH].into_iter().all(|side| is_open(distance, side))
    })
}

/// Whether a boat on a course keeps clear of another that holds its own.
fn misses(boat: &Boat, course: f32, other: &Boat) -> bool {
    let closing =
        Vec2::from(math::direction(course)) * boat.velocity.length().max(5.0) - other.velocity;
    let apart = Vec2::from(other.at - boat.at);
    let soonest = apart.dot(closing) / closing.length_squared().max(0.01);
    soonest <= 0.0 || (apart - closing * soonest.min(FORESIGHT)).length() > SEA_ROOM
}

/// The stick that brings a boat onto a course.
pub(crate) fn stick_for(boat: &Boat, course: f32) -> Stick {
    // Less the turn that is already under way, so that it does not overshoot.
    let error = math::wrap_angle(course - boat.heading - boat.turn * 0.45);
    let throttle = if error.abs() < 0.6 { 1.0 } else { 0.3 };
    Stick::new(if error.abs() < 0.08 { 0.0 } else { -error * 1.5 }, throttle)
}

pub(crate) fn steer_bots(world: &mut Referee<Controls>) {
    let seed = world.seed();
    let tick = world.tick();
    let due = world.iter::<Pilot>().filter(|(_, pilot)| tick >= pilot.next_look);
    for (bot, mut pilot) in due.map(|(bot, pilot)| (bot, pilot.clone())).collect::<Vec<_>>() {
        let Some(at) = world.get::<Boat>(bot).map(|boat| boat.at) else { continue };
        let others = world.near::<Boat>(at, LOOKOUT);
        let Some((stick, presses)) = pilot.steer(world, seed, tick, bot, &others) else { continue };
        let mut controls = Controls { stick, ..Controls::default() };
        controls.buttons.tap(presses);
        world.insert(bot, pilot);
        world.set_input(bot, controls);
    }
}
