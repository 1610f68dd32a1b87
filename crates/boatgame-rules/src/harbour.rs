//! Puts new boats in the water.

use std::f32::consts::TAU;

use glam::Vec2;
use wakeline::{ActorId, PlayerId, Point, Referee, math};

use crate::{
    Boat, Cannon, Captain, Cargo, Chart, Controls, Dock, Health, Pilot, Purse, Rig, Setup, Tag,
    Terrain, boat::floats_at, spot::bearing,
};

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
/// The boats within this many metres fill a harbour.
const HARBOUR_RADIUS: f32 = 320.0;
const FURTHEST_START: f32 = 5000.0;

/// The water off the dock nearest to a point, where boats start.
pub fn roads(seed: u64, near: Point) -> Point {
    let island = Terrain::new(seed).nearest_island(near);
    island.centre() + island.dock().along(Dock::LENGTH + ROADS_DISTANCE)
}

/// A point by the nearest island whose harbour is not full.
fn with_room(world: &mut Referee<Controls>, setup: &Setup) -> Point {
    let (seed, near, boats) = (
        world.seed(),
        setup.start,
        setup.harbour_size.unwrap_or(Setup::USUAL_HARBOUR_SIZE) as usize,
    );
    let mut has_room =
        |at: &Point| world.near::<Boat>(roads(seed, *at), HARBOUR_RADIUS).len() < boats;
    if has_room(&near) {
        return near;
    }
    let mut others: Vec<_> =
        Terrain::new(seed).islands_near(near, FURTHEST_START).map(|it| it.centre()).collect();
    others.sort_by(|a, b| a.distance(near).total_cmp(&b.distance(near)));
    others.into_iter().find(has_room).unwrap_or(near)
}

pub(crate) fn name_of(world: &Referee<Controls>, player: PlayerId) -> String {
    match world.name(player) {
        "" => format!("Sailor {player}"),
        name => name.to_owned(),
    }
}

pub(crate) fn launch_player(world: &mut Referee<Controls>, setup: &Setup, player: PlayerId) {
    setup.archive.give_boat(world, player, |world| {
        let start = with_room(world, setup);
        let (boat, name) = (in_roads(world, start), name_of(world, player));
        launch(world, boat, name, Tag::PLAYER)
    });
}

pub(crate) fn launch_bot(world: &mut Referee<Controls>, setup: &Setup, index: u32) {
    let start = with_room(world, setup);
    let boat = in_roads(world, start);
    let boat = launch(world, boat, BOT_NAMES[index as usize % BOT_NAMES.len()].into(), Tag::BOT);
    let pilot = Pilot::new(world.random().bits());
    world.insert(boat, pilot);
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
    world.tag(boat, tag | Tag::BOAT);
    boat
}

/// A boat at rest off the nearest dock, with the dock in sight but not dead ahead.
pub(crate) fn in_roads(world: &mut Referee<Controls>, near: Point) -> Boat {
    let island = Terrain::new(world.seed()).nearest_island(near);
    let at = free_water(world, roads(world.seed(), near), Dock::LENGTH + ELBOW_ROOM);
    Boat { at, heading: bearing(at, island.centre() + island.dock().root) + 0.2, ..Boat::default() }
}

/// The search widens with each try, so a crowd spreads out. In the end any open water will do.
pub(crate) fn free_water(world: &mut Referee<Controls>, near: Point, offshore: f32) -> Point {
    for attempt in 0..u16::MAX {
        let way = Vec2::from(math::direction(world.random().between(0.0..TAU)));
        let at = near + way * (6.0 + 2.5 * f32::from(attempt.min(CROWDED_TRIES)));
        let chart = Chart::new(world.seed(), world.ground());
        let is_open = chart
            .terrain()
            .island_at(at)
            .is_none_or(|island| island.offshore(island.local(at)) > offshore);
        if is_open
            && floats_at(&chart, at)
            && (attempt > CROWDED_TRIES || world.near::<Boat>(at, ELBOW_ROOM).is_empty())
        {
            return at;
        }
    }
    near
}
