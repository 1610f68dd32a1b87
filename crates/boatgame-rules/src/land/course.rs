//! Lays out each dock's race: a row of starting places, buoys round the island, and a finish at the dock.

use std::f32::consts::TAU;

use glam::Vec2;
use wakeline::{Point, math};

use crate::land::{dock::Dock, island::Island};

/// A buoy lies at least this far from anything that blocks a keel, in metres.
const BUOY_ROOM: f32 = 14.0;

/// The way round one island. It follows from the seed, so its buoys cost no bytes.
pub struct Course<'a>(pub &'a Island);

impl Course<'_> {
    /// How many marks it has. The last is the finish, and the others are buoys.
    pub const MARKS: u8 = 8;
    /// A boat has rounded a mark once it is within this many metres.
    pub const MARK_RADIUS: f32 = 12.0;
    /// How many boats can start together.
    pub const PLACES: u8 = 6;

    /// Where a mark is. Every other buoy is close in, so the course weaves.
    pub fn mark(&self, index: u8) -> Point {
        let Self(island) = self;
        if index + 1 >= Self::MARKS {
            return island.mooring();
        }
        let start = island.local(self.start()).normalize_or(Vec2::X);
        let way = start
            .rotate(math::direction(f32::from(index + 1) * TAU / f32::from(Self::MARKS)).into());
        let mut distance = island.reach();
        while index % 2 == 1
            && distance > 0.6 * island.reach()
            && island.sea_room(way * (distance - 4.0)) > BUOY_ROOM
        {
            distance -= 4.0;
        }
        island.centre() + way * distance
    }

    /// One of the starting places, which are abreast, and the unit vector from there to the first mark.
    pub fn starting_place(&self, place: u8) -> (Point, Vec2) {
        let first = self.mark(0);
        let way = Vec2::from(self.start() - first);
        // They lie on an arc about the mark, so all are as far from it.
        let side = if place.is_multiple_of(2) { -1.0 } else { 1.0 };
        let turn = side * (3.0 + 6.0 * f32::from(place / 2)) / way.length();
        let way = way.rotate(math::direction(turn).into());
        (first + way, -way.normalize_or(Vec2::X))
    }

    fn start(&self) -> Point {
        self.0.centre() + self.0.dock().along(Dock::LENGTH + 30.0)
    }
}
