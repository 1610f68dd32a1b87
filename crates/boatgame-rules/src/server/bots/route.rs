//! Finds a boat's way through the water as it is now, so that it goes round reefs and through any canal that helps.
//!
//! The search is on a lattice that is coarse in open water, and a metre fine where the shore has been dug.

use glam::{IVec2, Vec2};
use pathfinding::prelude::astar;
use rustc_hash::FxHashMap;
use wakeline::Point;

use crate::{
    actors::boat::{Boat, floats_at},
    land::chart::{Chart, OPEN_WATER},
};

/// It gives up after looking at so many places, which bounds a search to a few milliseconds.
const MOST_PLACES: usize = 8000;
/// The least room that a hull needs from untouched land, in metres.
const LEAST_ROOM: f32 = Boat::RADIUS + 0.6;
const BANK_ROOM: f32 = Boat::RADIUS + 1.2;
/// A search that overrates the way that is left looks at far fewer places, for a slightly longer route.
const HASTE: f32 = 1.2;
const DIRECTIONS: [[i32; 2]; 8] =
    [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];

/// What the water is like at a place.
#[derive(Clone, Copy)]
struct Water {
    is_passable: bool,
    /// How far apart the places around it are, in metres.
    stride: i32,
    /// What a metre there counts as. Boats go slowly near land.
    toll: f32,
}

impl Water {
    fn at(chart: &Chart, point: Point) -> Self {
        let room = chart.sea_room(point);
        let is_dug = room < 8.0 && chart.is_dug_near(point, 7.0);
        let (stride, toll) = match room {
            OPEN_WATER.. => (16, 1.0),
            12.0.. => (8, 1.0),
            ..4.0 if is_dug => (1, 2.0),
            _ if is_dug => (2, 1.5),
            6.0.. => (4, 1.2),
            _ => (4, 2.0),
        };
        let is_passable = if is_dug { floats_at(chart, point) } else { room > LEAST_ROOM };
        // The middle of a canal is cheapest, because a hull catches on its banks.
        let is_bank = |way: &[i32; 2]| {
            !chart.is_navigable(point + IVec2::from(*way).as_vec2().normalize() * BANK_ROOM)
        };
        let banks = if is_passable && stride == 1 {
            DIRECTIONS.iter().filter(|it| is_bank(it)).count()
        } else {
            0
        };
        Self { is_passable, stride, toll: toll + banks as f32 }
    }
}

/// The places that a boat should pass, with the last first. It is only `to` if that is in plain sight, or out of reach.
pub(crate) fn plan(chart: &Chart, from: Point, to: Point) -> Vec<Point> {
    let mut route = vec![to];
    if is_open(chart, from, to) {
        return route;
    }
    let point = |place: IVec2| Point::new(place.x.into(), place.y.into());
    let mut known = FxHashMap::<[i32; 2], Water>::default();
    let onward = |&place: &IVec2| {
        let is_spent = known.len() > MOST_PLACES;
        let mut water = |place: IVec2| {
            *known.entry(place.into()).or_insert_with(|| Water::at(chart, point(place)))
        };
        let stride = water(place).stride;
        DIRECTIONS
            .map(|way| {
                let next = (place + IVec2::from(way) * stride + stride / 2)
                    .div_euclid(IVec2::splat(stride));
                let next = next * stride;
                let water = (!is_spent).then(|| water(next)).filter(|it| it.is_passable)?;
                Some((next, decimetres((next - place).as_vec2().length() * water.toll)))
            })
            .into_iter()
            .flatten()
    };
    let left = |&place: &IVec2| decimetres(point(place).distance(to) * HASTE);
    let is_there =
        |&place: &IVec2| point(place).distance(to) < 16.0 && is_open(chart, point(place), to);
    let start = IVec2::new(from.x().round() as i32, from.y().round() as i32);
    if let Some((places, _)) = astar(&start, onward, left, is_there) {
        route.extend(places.into_iter().skip(1).rev().map(point));
    }
    route
}

fn decimetres(metres: f32) -> u32 {
    (metres * 10.0) as u32
}

/// Whether a straight line keeps clear of untouched land, and no nearer to it than its ends are.
pub(crate) fn is_open(chart: &Chart, from: Point, to: Point) -> bool {
    let way = Vec2::from(to - from);
    let least = (chart.sea_room(from).min(chart.sea_room(to)) - 0.5).clamp(LEAST_ROOM - 0.6, 7.0);
    let mut along = 0.0;
    while along < way.length() {
        let room = chart.sea_room(from + way.normalize() * along);
        if room < least {
            return false;
        }
        along += (room - least).max(2.0);
    }
    true
}
