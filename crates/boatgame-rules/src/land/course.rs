//! Lays out each dock's race: a row of starting places, buoys round the island, and a finish at the dock.

use std::f32::consts::TAU;

use glam::Vec2;
use wakeline::{Point, math};

use crate::land::{dock::Dock, island::Island, memo::Memo};

const BUOYS: usize = Course::MARKS as usize - 1;
/// The straight line from one mark to the next keeps this far from anything that blocks a keel, in metres.
const LEG_ROOM: f32 = 12.0;

thread_local! {
    /// By region. A race asks for its course in every tick and every frame.
    static COURSES: Memo<Course, 16> = Memo::new();
}

/// The way round one island. It follows from the seed, so its buoys cost no bytes.
#[derive(Clone)]
pub struct Course {
    start: Point,
    marks: [Point; Self::MARKS as usize],
}

impl Course {
    /// How many marks it has. The last is the finish, and the others are buoys.
    pub const MARKS: u8 = 10;
    /// A boat has rounded a mark once it is within this many metres.
    pub const MARK_RADIUS: f32 = 12.0;
    /// How many boats can start together.
    pub const PLACES: u8 = 6;

    /// An island's course.
    pub fn round(island: &Island) -> Self {
        let key = (island.identity(), [island.region().x, island.region().y]);
        COURSES.with(|it| it.read(key, || Self::lay_out(island), Self::clone))
    }

    /// Its buoys lie at the edge of the shallows, and every other one closer in, so that it weaves.
    fn lay_out(island: &Island) -> Self {
        let (dock, reach) = (island.dock(), island.reach());
        let start = dock.along(Dock::LENGTH + 30.0);
        // The way straight out from a dock is always clear.
        let out = dock.root.dot(dock.outward);
        let exit =
            dock.along((out * out + reach * reach - dock.root.length_squared()).sqrt() - out);
        let on_rim = |turns: f32| exit.rotate(math::direction(turns * TAU).into());
        let is_clear = |from: Vec2, to: Vec2| {
            (2..=16_u8)
                .all(|step| island.sea_room(from.lerp(to, f32::from(step) / 16.0)) > LEG_ROOM)
        };
        let finish = island.local(island.mooring());
        let [first, last] =
            [(start, 1.0), (finish + dock.outward * 8.0, -1.0)].map(|(from, side)| {
                let mut turns = [0.1, 0.075, 0.05, 0.025].into_iter();
                turns.find(|turns| is_clear(from, on_rim(side * turns))).unwrap_or(0.0)
            });
        let mut buoys: [Vec2; BUOYS] = std::array::from_fn(|index| {
            on_rim(first + (1.0 - first - last) * index as f32 / (BUOYS - 1) as f32)
        });
        for index in (1..BUOYS - 1).step_by(2) {
            let mut nearer = [0.55, 0.7, 0.85].into_iter().map(|share| buoys[index] * share);
            let fits =
                |&buoy: &Vec2| is_clear(buoys[index - 1], buoy) && is_clear(buoys[index + 1], buoy);
            buoys[index] = nearer.find(fits).unwrap_or(buoys[index]);
        }
        let mark = |index: usize| island.centre() + *buoys.get(index).unwrap_or(&finish);
        Self { start: island.centre() + start, marks: std::array::from_fn(mark) }
    }

    /// Where its marks are, in their order.
    pub fn marks(&self) -> &[Point] {
        &self.marks
    }

    /// One of the starting places, which are abreast, and the unit vector from there to the first mark.
    pub fn starting_place(&self, place: u8) -> (Point, Vec2) {
        let way = Vec2::from(self.start - self.marks[0]);
        // They lie on an arc about the mark, so all are as far from it.
        let side = if place.is_multiple_of(2) { -1.0 } else { 1.0 };
        let turn = side * (3.0 + 6.0 * f32::from(place / 2)) / way.length().max(20.0);
        let way = way.rotate(math::direction(turn).into());
        (self.marks[0] + way, -way.normalize_or(Vec2::X))
    }
}
