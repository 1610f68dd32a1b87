//! Starts players and bots in a harbour that has room, so that a crowd spreads over several docks.

use wakeline::{ActorId, PlayerId, Point, Referee};

use crate::{
    actors::{boat::Boat, controls::Controls, tag::Tag},
    land::terrain::Terrain,
    server::{
        bots::sailor::Sailor,
        saves::boats,
        setup::Setup,
        spawn::{self, spawn_point},
    },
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
/// The boats within this many metres fill a harbour.
const HARBOUR_RADIUS: f32 = 320.0;
const MOST_HARBOURS: usize = 500;

/// Gives a player the boat that they last had, or else a new one.
pub(crate) fn launch_player(world: &mut Referee<Controls>, player: PlayerId) {
    boats::give_boat(world, player, |world| {
        let name = spawn::name_of(world, player);
        launch(world, name, Tag::PLAYER)
    });
}

/// It runs before anything asks where the land is.
pub(crate) fn choose_generator(world: &mut Referee<Controls>) {
    *world.global_mut() = world.resource::<Setup>().generator;
}

pub(crate) fn launch_bots(world: &mut Referee<Controls>) {
    let count = world.resource::<Setup>().bots as usize;
    for name in BOT_NAMES.into_iter().cycle().take(count) {
        let boat = launch(world, name.into(), Tag::BOT);
        let sailor = Sailor::new(world.random().bits());
        world.insert(boat, sailor);
    }
}

fn launch(world: &mut Referee<Controls>, name: String, tag: Tag) -> ActorId {
    let start = with_room(world);
    let boat = spawn::boat_at_spawn(world, start);
    spawn::launch(world, boat, name, tag)
}

/// A point by the nearest island whose harbour is not full.
fn with_room(world: &mut Referee<Controls>) -> Point {
    let setup = world.resource::<Setup>();
    let terrain = Terrain::of(world, world.seed());
    let near = setup.start;
    let boats = setup.harbour_size.unwrap_or(Setup::USUAL_HARBOUR_SIZE) as usize;
    let mut has_room =
        |at: &Point| world.near::<Boat>(spawn_point(&terrain, *at), HARBOUR_RADIUS).len() < boats;
    if has_room(&near) {
        return near;
    }
    // Most searches end among the first few.
    let islands = [0..16, 16..96, 96..MOST_HARBOURS]
        .into_iter()
        .flat_map(|ranks| terrain.nearest_islands(near, ranks.end).split_off(ranks.start));
    islands.map(|island| island.mooring()).find(has_room).unwrap_or(near)
}
