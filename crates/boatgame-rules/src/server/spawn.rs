//! Finds free water for a new boat, and makes the boat's actor.

use std::f32::consts::TAU;

use glam::Vec2;
use sha2::{Digest, Sha256};
use wakeline::{ActorId, PlayerId, Point, Referee, math};

use crate::{
    actors::{
        boat::{Boat, floats_at},
        cannon::Cannon,
        captain::{Captain, Purse},
        cargo::Cargo,
        controls::Controls,
        health::Health,
        logbook::Logbook,
        rig::Rig,
        tag::Tag,
    },
    interact::offers::next_stop,
    land::{chart::Chart, dock::Dock, spot::bearing, terrain::Terrain},
};

/// How far off the dock's end boats gather, and the room that each gets, in metres.
const SPAWN_DISTANCE: f32 = 40.0;
const SPAWN_SPACING: f32 = 8.0;
const CROWDED_TRIES: u16 = 100;

/// The water off the dock nearest to a point, where boats start.
pub fn spawn_point(terrain: &Terrain, near: Point) -> Point {
    let island = next_stop(terrain, near, &Cargo::default());
    island.centre() + island.dock().along(Dock::LENGTH + SPAWN_DISTANCE)
}

/// A player with no name gets a number from their key, so that it is the same at every visit.
pub(crate) fn name_of(world: &Referee<Controls>, player: PlayerId) -> String {
    match world.name(player) {
        "" => match world.key(player) {
            Some(key) => {
                let [a, b, ..]: [u8; 32] = Sha256::digest(key.0).into();
                format!("Sailor {}", 1000 + u16::from_be_bytes([a, b]) % 9000)
            }
            None => format!("Sailor {player}"),
        },
        name => name.to_owned(),
    }
}

pub(crate) fn launch(world: &mut Referee<Controls>, boat: Boat, name: String, tag: Tag) -> ActorId {
    let boat = world.spawn(boat);
    let colour = world.random().below(8) as u8;
    world.insert(boat, Captain { name, colour });
    world.insert(boat, Cannon::default());
    world.insert(boat, Health::FULL);
    world.insert(boat, Cargo::default());
    world.insert(boat, Purse::default());
    world.insert(boat, Rig::default());
    world.insert(boat, Logbook::default());
    world.tag(boat, tag | Tag::BOAT);
    boat
}

/// A boat at rest off the nearest dock, with the dock in sight but not dead ahead.
pub(crate) fn boat_at_spawn(world: &mut Referee<Controls>, near: Point) -> Boat {
    let terrain = Terrain::of(world, world.seed());
    let island = next_stop(&terrain, near, &Cargo::default());
    let at = free_water(world, spawn_point(&terrain, near), Dock::LENGTH + SPAWN_SPACING);
    Boat { at, heading: bearing(at, island.centre() + island.dock().root) + 0.2, ..Boat::default() }
}

/// The search widens with each try, so a crowd spreads out. In the end any open water will do.
pub(crate) fn free_water(world: &mut Referee<Controls>, near: Point, offshore: f32) -> Point {
    for attempt in 0..u16::MAX {
        let way = Vec2::from(math::direction(world.random().between(0.0..TAU)));
        let at = near + way * (6.0 + 2.5 * f32::from(attempt.min(CROWDED_TRIES)));
        let chart = Chart::of(world, world.seed());
        let is_open = chart
            .terrain()
            .island_at(at)
            .is_none_or(|island| island.offshore(island.local(at)) > offshore);
        if is_open
            && floats_at(&chart, at)
            && (attempt > CROWDED_TRIES || world.near::<Boat>(at, SPAWN_SPACING).is_empty())
        {
            return at;
        }
    }
    near
}
