use glam::Vec2;
use wakeline::{Point, Random, Referee, Stick, math};

use crate::{Boat, Chart, Controls, Terrain, spot::bearing};

/// A pilot tours the docks within this distance of home, so that there is company near the start.
const TOUR_DISTANCE: f32 = 480.0;
const ARRIVAL_DISTANCE: f32 = 14.0;
/// It looks up this often, as a person would, which also keeps its inputs few.
const TICKS_PER_LOOK: u64 = 15;
/// How far ahead it checks the water, in metres, and how far to each side.
const SOUNDINGS: [f32; 7] = [3.0, 6.0, 9.0, 12.0, 18.0, 26.0, 36.0];
const BERTH: f32 = 3.0;
const DETOUR_STEP: f32 = 0.4;
/// After this many looks at a standstill it backs off, for this many ticks.
const PATIENCE: u32 = 6;
const BACKING_TICKS: u64 = 100;

/// Sails from dock to dock with the same stick that a player has.
#[derive(Clone, Debug)]
pub struct Pilot {
    random: Random,
    home: Option<Point>,
    destination: Option<Point>,
    /// Which way round it goes when land is ahead. It keeps to one, or it would dither.
    detour_side: f32,
    next_look: u64,
    looks_at_standstill: u32,
    stick: Stick,
    arrivals: u32,
}

impl Pilot {
    /// A pilot whose choices follow from `seed`. Its home is where it first steers.
    pub fn new(seed: u64) -> Self {
        let random = Random::new(seed);
        Self {
            random,
            home: None,
            destination: None,
            detour_side: 1.0,
            next_look: 0,
            looks_at_standstill: 0,
            stick: Stick::NEUTRAL,
            arrivals: 0,
        }
    }

    /// How many docks it has reached.
    pub fn arrivals(&self) -> u32 {
        self.arrivals
    }

    /// The stick for `boat` at `tick`.
    pub fn steer(&mut self, chart: &Chart, tick: u64, boat: &Boat) -> Stick {
        if tick >= self.next_look {
            self.next_look = tick + TICKS_PER_LOOK + u64::from(self.random.below(4));
            self.stick = self.look(chart, boat);
            self.looks_at_standstill =
                if boat.velocity.length() < 0.8 { self.looks_at_standstill + 1 } else { 0 };
            if self.looks_at_standstill > PATIENCE {
                (self.next_look, self.looks_at_standstill) = (tick + BACKING_TICKS, 0);
                self.stick = Stick::new(self.random.between(-1.0..1.0), -1.0);
            }
        }
        self.stick
    }

    fn look(&mut self, chart: &Chart, boat: &Boat) -> Stick {
        let destination = match self.destination {
            Some(destination) if destination.distance(boat.at) > ARRIVAL_DISTANCE => destination,
            reached => {
                self.arrivals += u32::from(reached.is_some());
                self.choose_destination(chart.terrain(), boat.at)
            }
        };
        let (direct, range) = (bearing(boat.at, destination), destination.distance(boat.at));
        let mut courses =
            (0..16_u8).map(|step| direct + self.detour_side * DETOUR_STEP * f32::from(step));
        let course = courses.find(|&course| is_clear(chart, boat.at, course, range));
        let course = course
            .unwrap_or_else(|| bearing(chart.terrain().nearest_island(boat.at).centre(), boat.at));
        stick_for(boat, course)
    }

    fn choose_destination(&mut self, terrain: &Terrain, from: Point) -> Point {
        let home = *self.home.get_or_insert(from);
        let docks = terrain
            .islands_near(home, TOUR_DISTANCE)
            .map(|island| island.centre() + island.dock().approach());
        let docks: Vec<Point> =
            docks.filter(|dock| dock.distance(from) > 2.0 * ARRIVAL_DISTANCE).collect();
        self.detour_side = if self.random.chance(0.5) { 1.0 } else { -1.0 };
        *self.destination.insert(
            docks.get(self.random.below(docks.len() as u32) as usize).copied().unwrap_or(home),
        )
    }
}

fn is_clear(chart: &Chart, from: Point, course: f32, range: f32) -> bool {
    let ahead = Vec2::from(math::direction(course));
    let is_open = |distance: f32, side: f32| {
        chart.is_navigable(from + (ahead * distance + ahead.perp() * side))
    };
    SOUNDINGS
        .into_iter()
        .take_while(|&distance| distance < range)
        .all(|distance| [-BERTH, 0.0, BERTH].into_iter().all(|side| is_open(distance, side)))
}

/// The stick that brings a boat onto a course.
pub(crate) fn stick_for(boat: &Boat, course: f32) -> Stick {
    // Less the turn that is already under way, so that it does not overshoot.
    let error = math::wrap_angle(course - boat.heading - boat.turn * 0.45);
    let throttle = if error.abs() < 0.6 { 1.0 } else { 0.3 };
    Stick::new(if error.abs() < 0.08 { 0.0 } else { -error * 1.5 }, throttle)
}

pub(crate) fn steer_bots(world: &mut Referee<Controls>) {
    let tick = world.tick();
    let due = world.iter::<Pilot>().filter(|(_, pilot)| tick >= pilot.next_look);
    for (bot, mut pilot) in due.map(|(bot, pilot)| (bot, pilot.clone())).collect::<Vec<_>>() {
        let Some(boat) = world.get::<Boat>(bot) else { continue };
        let stick = pilot.steer(&Chart::new(world.seed(), world.ground()), tick, boat);
        world.insert(bot, pilot);
        world.set_input(bot, Controls { stick, ..Controls::default() });
    }
}
