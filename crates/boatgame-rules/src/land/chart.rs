//! Answers questions about the land as it is now, by combining the seed's terrain with the players' edits.

use glam::Vec2;
use wakeline::{Point, World, ground::GroundView};

use crate::land::{chunk::Land, field::Field, terrain::Terrain};

/// Beyond an island's reach a boat has at least this many metres of room.
pub(crate) const OPEN_WATER: f32 = 28.0;

/// The land as it is now: what the seed grew, and what was done to it since.
#[derive(Clone, Debug)]
pub struct Chart<'a> {
    terrain: Terrain,
    ground: GroundView<'a, Land>,
}

impl<'a> Chart<'a> {
    pub(crate) fn new(terrain: Terrain, ground: GroundView<'a, Land>) -> Self {
        Self { terrain, ground }
    }

    /// The chart of a world which has `seed`.
    pub fn of(world: &'a World, seed: u64) -> Self {
        Self::new(Terrain::of(world, seed), world.ground())
    }

    /// What the seed grew.
    pub fn terrain(&self) -> &Terrain {
        &self.terrain
    }

    /// The solid things within some metres of a point.
    pub fn field(&self, around: Point) -> Field<'a> {
        Field::new(&self.terrain, self.ground, around)
    }

    /// Whether a boat clears the land and the docks at a point.
    pub fn is_navigable(&self, point: Point) -> bool {
        let Some(island) = self.terrain.island_at(point) else { return true };
        if self.is_dug_near(point, 1.0) {
            !self.field(point).blocks_hull(point)
        } else {
            !island.blocks(island.local(point))
        }
    }

    /// About how far a point is from anything untouched that blocks a keel, up to `OPEN_WATER`.
    pub(crate) fn sea_room(&self, point: Point) -> f32 {
        let room = self.terrain.island_at(point).map(|it| it.sea_room(it.local(point)));
        room.unwrap_or(OPEN_WATER).min(OPEN_WATER)
    }

    /// `distance` must be under half a chunk.
    pub(crate) fn is_dug_near(&self, point: Point, distance: f32) -> bool {
        let corners = [Vec2::ONE, -Vec2::ONE, Vec2::ONE.perp(), -Vec2::ONE.perp()];
        corners.into_iter().any(|way| self.ground.at(point + way * distance).is_some())
    }
}
