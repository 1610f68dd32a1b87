//! Places storms from the seed and the tick, so that every machine has the same ones at no cost in bytes.

use glam::Vec2;
use wakeline::{
    Point, Random,
    grid::{Cell, Space},
};

use crate::land::noise::{random_in, smoothstep};

/// Each square of this size has one storm after another, which never leaves it.
const SQUARE_SIZE: f32 = 1400.0;
/// How long each lasts, and how long it takes to gather and to clear, in ticks.
const LIFE_TICKS: u64 = 6 * 60 * 60;
const GATHERING_TICKS: f32 = 40.0 * 60.0;
/// A new world is calm for at least this long.
const CALM_TICKS: u64 = 2 * 60 * 60;
const CHANCE: f32 = 0.75;

/// One storm at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Storm {
    /// Where its middle is.
    pub centre: Point,
    /// How far that will move in all, in metres.
    pub track: Vec2,
    /// From 0 to 1, as it gathers and clears.
    pub strength: f32,
}

impl Storm {
    /// In metres.
    pub const RADIUS: f32 = 260.0;

    /// The one that a point is in, if any.
    pub fn at(seed: u64, tick: u64, point: Point) -> Option<Self> {
        Self::of_square(seed, tick, Space::new(SQUARE_SIZE).cell_of(point))
            .filter(|storm| storm.centre.distance(point) < Self::RADIUS)
    }

    /// Those whose middles are within `distance` of a point.
    pub fn near(seed: u64, tick: u64, point: Point, distance: f32) -> impl Iterator<Item = Self> {
        let squares = Space::new(SQUARE_SIZE);
        squares
            .neighbourhood(squares.cell_of(point), (distance / SQUARE_SIZE).ceil() as u32)
            .filter_map(move |square| Self::of_square(seed, tick, square))
            .filter(move |storm| storm.centre.distance(point) < distance)
    }

    /// How hard it blows at a point, from 0 to 1.
    pub fn force(&self, point: Point) -> f32 {
        self.strength * (1.0 - smoothstep(0.65, 1.0, self.centre.distance(point) / Self::RADIUS))
    }

    /// The unit vector along which it blows at a point: round its middle, anticlockwise.
    pub fn wind(&self, point: Point) -> Vec2 {
        Vec2::from(point - self.centre).perp().normalize_or_zero()
    }

    fn of_square(seed: u64, tick: u64, square: Cell) -> Option<Self> {
        let mut random = random_in(square, &Random::new(seed ^ u64::from_le_bytes(*b"weather1")));
        let ticks = tick.checked_sub(CALM_TICKS + random.bits() % LIFE_TICKS)?;
        let mut random = random.keyed(ticks / LIFE_TICKS);
        random.chance(CHANCE).then(|| {
            let slack = SQUARE_SIZE / 2.0 - Self::RADIUS;
            let [from, to] =
                [(); 2].map(|()| Vec2::from([(); 2].map(|()| random.between(-slack..slack))));
            let (age, life) = ((ticks % LIFE_TICKS) as f32, LIFE_TICKS as f32);
            Self {
                centre: Space::new(SQUARE_SIZE).centre(square) + from.lerp(to, age / life),
                track: to - from,
                strength: (age.min(life - age) / GATHERING_TICKS).min(1.0),
            }
        })
    }
}
