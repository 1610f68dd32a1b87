//! Puts new boats in the water.

use std::f32::consts::TAU;

use glam::Vec2;
use wakeline::{ActorId, PlayerId, Point, Referee, Stick, math};

use crate::{Boat, Captain, Dock, Pilot, Tag, Terrain};

const BOT_NAMES: [&str; 12] = [
    "Albatross",
    "Barnacle",
    "Cormorant",
    "Dory",
    "Eider",
    "Fulmar",
    "Gannet",
    "Herring",
    "Ibis",
    "Jellyfish",
    "Kelp",
    "Limpet",
];
/// How far off the dock's end boats gather, and the room that each gets, in metres.
const ROADS_DISTANCE: f32 = 40.0;
const ELBOW_ROOM: f32 = 8.0;
const CROWDED_TRIES: u16 = 100;

pub(crate) fn launch_player(world: &mut Referee<Stick>, start: Point, player: PlayerId) {
    let name = match world.name(player) {
        "" => format!("Sailor {player}"),
        name => name.to_owned(),
    };
    let boat = launch(world, start, name, Tag::PLAYER);
    world.control(player, Some(boat));
}

pub(crate) fn launch_bot(world: &mut Referee<Stick>, start: Point, index: u32) {
    let boat = launch(world, start, BOT_NAMES[index as usize % BOT_NAMES.len()].into(), Tag::BOT);
    let pilot = Pilot::new(world.random().bits());
    world.insert(boat, pilot);
}

fn launch(world: &mut Referee<Stick>, start: Point, name: String, tag: Tag) -> ActorId {
    let terrain = Terrain::new(world.seed());
    let island = terrain.nearest_island(start);
    let dock = island.dock();
    let at = free_water(
        world,
        &terrain,
        island.centre() + (dock.root + dock.outward * (Dock::LENGTH + ROADS_DISTANCE)),
    );
    let [x, y] = island.centre() + dock.root - at;
    // With the dock in sight, but not dead ahead.
    let boat = world.spawn(Boat { at, heading: math::atan2(y, x) + 0.45, ..Boat::default() });
    let colour = world.net_id(boat).map_or(0, |net_id| net_id.get() % 8) as u8;
    world.insert(boat, Captain { name, colour });
    world.tag(boat, tag);
    boat
}

/// The search widens with each try, so a crowd spreads out. In the end any open water will do.
fn free_water(world: &mut Referee<Stick>, terrain: &Terrain, near: Point) -> Point {
    let is_open = |at: Point| {
        terrain
            .island_at(at)
            .is_none_or(|island| island.offshore(island.local(at)) > Dock::LENGTH + ELBOW_ROOM)
    };
    for attempt in 0..u16::MAX {
        let bearing = Vec2::from(math::direction(world.random().between(0.0..TAU)));
        let at = near + bearing * (6.0 + 2.5 * f32::from(attempt.min(CROWDED_TRIES)));
        if is_open(at)
            && (attempt > CROWDED_TRIES
                || world.iter::<Boat>().all(|(_, boat)| boat.at.distance(at) > ELBOW_ROOM))
        {
            return at;
        }
    }
    near
}
