//! The safe zone around each dock, which protects players who are trading or have just spawned.

use wakeline::{ActorId, World};

use crate::{
    actors::{boat::Boat, walker::Walker},
    land::{dock::Dock, island::Island, terrain::Terrain},
};

/// Whether a boat is in the safe water around a dock, or a walker on or beside the dock.
/// Nobody there is hurt, or can hurt another.
pub fn is_safe(world: &World, seed: u64, actor: ActorId) -> bool {
    let boat = world.get::<Boat>(actor).map(|boat| (boat.at, Dock::SAFE_WATER));
    let place = boat.or_else(|| Some((world.get::<Walker>(actor)?.at.point, Dock::SAFE_SHORE)));
    place.is_some_and(|(at, distance)| {
        let is_near = |island: &Island| {
            island.dock().along(Dock::LENGTH / 2.0).distance(island.local(at)) < distance
        };
        Terrain::of(world, seed).find_nearby(at, is_near).is_some()
    })
}
