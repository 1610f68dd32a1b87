//! Starts players and bots in a harbour that has room, so that a crowd spreads over several docks.

use wakeline::{ActorId, PlayerId, Point, Referee};

use crate::{
    actors::{boat::Boat, controls::Controls, tag::Tag},
    land::terrain::Terrain,
    server::{
        bots::pilot::Pilot,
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
const FURTHEST_START: f32 = 5000.0;

/// Gives a player the boat that they last had, or else a new one.
pub(crate) fn launch_player(world: &mut Referee<Controls>, player: PlayerId) {
    boats::give_boat(world, player, |world| {
        let name = spawn::name_of(world, player);
        launch(world, name, Tag::PLAYER)
    });
}

pub(crate) fn launch_bots(world: &mut Referee<Controls>) {
    let count = world.resource::<Setup>().bots as usize;
    for name in BOT_NAMES.into_iter().cycle().take(count) {
        let boat = launch(world, name.into(), Tag::BOT);
        let pilot = Pilot::new(world.random().bits());
        world.insert(boat, pilot);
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
    let seed = world.seed();
    let near = setup.start;
    let boats = setup.harbour_size.unwrap_or(Setup::USUAL_HARBOUR_SIZE) as usize;
    let mut has_room =
        |at: &Point| world.near::<Boat>(spawn_point(seed, *at), HARBOUR_RADIUS).len() < boats;
    if has_room(&near) {
        return near;
    }
    let mut others: Vec<_> =
        Terrain::new(seed).islands_near(near, FURTHEST_START).map(|it| it.centre()).collect();
    others.sort_by(|a, b| a.distance(near).total_cmp(&b.distance(near)));
    others.into_iter().find(has_room).unwrap_or(near)
}
