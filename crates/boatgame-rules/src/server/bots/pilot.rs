//! Steers a boat along a route to any place, with only the stick that a player has.

use glam::Vec2;
use wakeline::{Point, Random, Stick, math};

use crate::{
    actors::{TICK_RATE, boat::Boat},
    land::{chart::Chart, spot::bearing},
    server::bots::route,
};

/// It steers for the furthest place of its route that is in plain sight, and within this many metres.
const LOOK_AHEAD: f32 = 70.0;
/// A place that is this near has been passed.
const PASSED: f32 = 4.0;
/// It plans afresh this often, which finds a canal that it could not see from afar.
const TICKS_PER_PLAN: u64 = 20 * TICK_RATE;
/// With less room than this, in metres, it goes at this many metres a second.
const NARROWS: f32 = 2.6;
const NARROWS_SPEED: f32 = 4.0;
/// How far ahead it checks the water, in metres, and how far to each side.
const PROBE_DISTANCES: [f32; 5] = [4.0, 8.0, 13.0, 20.0, 30.0];
const PROBE_WIDTH: f32 = 2.5;
const DETOUR_STEP: f32 = 0.4;
/// It keeps clear of other boats for this many seconds ahead, and by this many metres.
const FORESIGHT: f32 = 3.5;
const SEA_ROOM: f32 = 7.0;
/// After this many looks at a standstill it backs off, for this many ticks.
const PATIENCE: u32 = 5;
const BACKING_TICKS: u64 = 80;

/// Where to go.
#[derive(Clone, Copy)]
pub(crate) struct Destination {
    pub(crate) at: Point,
    /// It is down to a crawl within this many metres, if it is to stop there.
    pub(crate) stops_within: Option<f32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Pilot {
    random: Random,
    /// The places that are left, with the last first.
    route: Vec<Point>,
    next_plan: u64,
    /// Which way round it goes when something is ahead. It keeps to one, or it would dither.
    detour_side: f32,
    looks_at_standstill: u32,
    /// Until when it backs off, and how.
    backing: (u64, Stick),
}

impl Pilot {
    pub(crate) fn new(random: Random) -> Self {
        Self {
            random,
            route: Vec::new(),
            next_plan: 0,
            detour_side: -1.0,
            looks_at_standstill: 0,
            backing: (0, Stick::NEUTRAL),
        }
    }

    /// Call it about four times a second.
    pub(crate) fn steer(
        &mut self,
        chart: &Chart,
        tick: u64,
        boat: &Boat,
        to: Destination,
        traffic: &[&Boat],
    ) -> Stick {
        if tick < self.backing.0 {
            return self.backing.1;
        }
        self.looks_at_standstill =
            if boat.velocity.length() < 0.8 { self.looks_at_standstill + 1 } else { 0 };
        if self.looks_at_standstill > PATIENCE {
            self.backing = (tick + BACKING_TICKS, Stick::new(self.random.between(-1.0..1.0), -1.0));
            self.detour_side = -self.detour_side;
            (self.looks_at_standstill, self.next_plan) = (0, 0);
            return self.backing.1;
        }
        let next = self.next_place(chart, tick, boat.at, to.at);
        let (direct, range) = (bearing(boat.at, next), boat.at.distance(next));
        // The first narrow place of the few that are next.
        let mut ahead = self.route[1..].iter().rev().take(12);
        let narrows = ahead.find(|&&place| chart.sea_room(place) < NARROWS);
        let course = if narrows.is_some_and(|place| place.distance(boat.at) < 15.0) {
            direct
        } else {
            self.clear_course(chart, boat, direct, range, traffic)
        };
        let stick = stick_for(boat, course);
        let braking = |at: Point, within: f32| (at.distance(boat.at) - within).max(0.0) * 0.6;
        let to_stop = to.stops_within.map(|within| 3.0 + braking(to.at, within));
        let to_pass = narrows.map(|&place| NARROWS_SPEED + braking(place, 10.0));
        if to_stop.into_iter().chain(to_pass).any(|limit| boat.velocity.length() > limit) {
            Stick::new(stick.axes()[0], -0.5)
        } else {
            stick
        }
    }

    fn next_place(&mut self, chart: &Chart, tick: u64, at: Point, to: Point) -> Point {
        let is_astray = |next: &Point| self.route.len() > 1 && next.distance(at) > 1.5 * LOOK_AHEAD;
        if self.route.first().is_none_or(|end| end.distance(to) > PASSED)
            || self.route.last().is_some_and(is_astray)
            || tick >= self.next_plan
        {
            self.route = route::plan(chart, at, to);
            self.next_plan = tick + TICKS_PER_PLAN;
        }
        while let [.., after, next] = self.route[..]
            && (next.distance(at) < PASSED
                || (next.distance(at) < LOOK_AHEAD && route::is_open(chart, at, after)))
        {
            self.route.pop();
        }
        *self.route.last().expect("a route has its end")
    }

    /// The course nearest to `direct` that meets no land, and if it can no other boat.
    fn clear_course(
        &self,
        chart: &Chart,
        boat: &Boat,
        direct: f32,
        range: f32,
        traffic: &[&Boat],
    ) -> f32 {
        let courses =
            || (0..4_u8).map(|step| direct + self.detour_side * DETOUR_STEP * f32::from(step));
        let is_open = |course: &f32| is_clear(chart, boat.at, *course, range);
        let gives_way = |course: &f32| traffic.iter().all(|other| misses(boat, *course, other));
        courses().filter(gives_way).find(is_open).unwrap_or(direct)
    }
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
