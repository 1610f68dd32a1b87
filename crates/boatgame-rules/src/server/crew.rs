//! A player is one actor in a boat and another on foot. This moves them from one to the other, and respawns them.

use wakeline::{ActorId, PlayerId, Referee};

use crate::{
    actors::{
        boarding::{Berth, boat_in_reach, boat_of, landing, own_boat, walker_of},
        boat::Boat,
        captain::Captain,
        controls::Controls,
        health::Health,
        tag::Tag,
        walker::{TICKS_PER_STONE, Walker},
    },
    land::{chart::Chart, spot::bearing},
    server::{flotsam, spawn},
};

/// On a boat: its captain's own health, so that boarding heals nobody.
#[derive(Clone)]
pub(crate) struct CaptainHealth(pub(crate) Health);

/// The player whose boat it is, aboard or ashore.
pub(crate) fn captain_of(world: &Referee<Controls>, boat: ActorId) -> Option<PlayerId> {
    world.player_of(boat).or_else(|| world.player_of(walker_of(world, boat)?))
}

/// Puts a walker in their boat, or a boat's captain ashore, if there is a boat or a shore in reach.
pub(crate) fn board_or_step_off(world: &mut Referee<Controls>, actor: ActorId) {
    if let Some(boat) = boat_in_reach(world, actor) {
        board(world, actor, boat);
    } else {
        step_off(world, actor);
    }
}

fn step_off(world: &mut Referee<Controls>, actor: ActorId) -> Option<ActorId> {
    if world.has_any(actor, Tag::MOORED) {
        return None;
    }
    let boat = world.get::<Boat>(actor)?;
    let at = landing(&Chart::new(world.seed(), world.ground()), boat)?;
    // It starts with the longest rest, or stepping on and off would skip one.
    put_ashore(
        world,
        actor,
        Walker {
            at,
            yaw: bearing(boat.at, at.point),
            rest_ticks: TICKS_PER_STONE,
            ..Walker::default()
        },
    )
}

pub(crate) fn put_ashore(
    world: &mut Referee<Controls>,
    boat: ActorId,
    walker: Walker,
) -> Option<ActorId> {
    let captain = world.get::<Captain>(boat)?.clone();
    let berth = Berth(world.net_id(boat)?);
    let walker = world.spawn(walker);
    world.insert(walker, captain);
    world.insert(walker, berth);
    let health = world.remove(boat).map_or(Health::FULL, |CaptainHealth(health)| health);
    world.insert(walker, health);
    world.tag(walker, Tag::PLAYER | Tag::WALKER);
    world.untag(boat, Tag::PLAYER);
    world.tag(boat, Tag::MOORED);
    hand_over(world, boat, walker);
    Some(walker)
}

fn board(world: &mut Referee<Controls>, walker: ActorId, boat: ActorId) {
    if let Some(health) = world.remove::<Health>(walker)
        && health.is_alive()
    {
        world.insert(boat, CaptainHealth(health));
    }
    world.untag(boat, Tag::MOORED);
    world.tag(boat, Tag::PLAYER);
    hand_over(world, walker, boat);
    world.destroy(walker);
}

fn hand_over(world: &mut Referee<Controls>, from: ActorId, to: ActorId) {
    if let Some(player) = world.player_of(from) {
        world.control(player, Some(to));
    }
}

/// Puts a boat off the nearest dock, as new. A walker comes back in their boat.
pub(crate) fn respawn(world: &mut Referee<Controls>, actor: ActorId) -> Option<()> {
    let boat = own_boat(world, actor);
    // Or going home would be a way to move cargo.
    if let Some(boat) = boat {
        flotsam::spill(world, boat);
    }
    let near = boat.and_then(|boat| world.get::<Boat>(boat)).map(|boat| boat.at);
    let near = near.or(world.get::<Walker>(actor).map(|walker| walker.at.point))?;
    let moved = spawn::boat_at_spawn(world, near);
    let name = world.get::<Captain>(actor)?.name.clone();
    // An admin's edit can leave a walker with no boat.
    let boat = boat.unwrap_or_else(|| spawn::launch(world, moved.clone(), name, Tag::PLAYER));
    world.insert(boat, moved);
    world.insert(boat, Health::FULL);
    world.remove::<CaptainHealth>(boat);
    if boat != actor {
        board(world, actor, boat);
    }
    Some(())
}

/// Changes the name over a player's actor, and over their boat if they are on foot.
pub(crate) fn rename(world: &mut Referee<Controls>, actor: ActorId, name: String) {
    for actor in boat_of(world, actor).into_iter().chain([actor]) {
        if let Some(captain) = world.get_mut::<Captain>(actor) {
            captain.name.clone_from(&name);
        }
    }
}
