//! A player is one actor in a boat and another on foot. This moves them from one to the other, and respawns them.

use wakeline::{ActorId, Referee, Viewpoint};

use crate::{
    actors::{
        boarding::{
            Berth, boat_in_reach, boat_of, landing, own_boat, ship_of, vessel_of, walker_of,
        },
        boat::Boat,
        captain::Captain,
        cargo::{self, Cargo},
        controls::Controls,
        hand::{Crew, Hand},
        health::Health,
        tag::Tag,
        walker::{TICKS_PER_STONE, Walker},
    },
    interact::safety::is_safe,
    land::{chart::Chart, spot::bearing},
    server::{flotsam, spawn},
};

/// A walker who is this many metres from their boat sees from there too.
const FAR_FROM_BOAT: f32 = 200.0;

/// On a walker: they do.
#[derive(Clone)]
pub(crate) struct SeesBoat;

/// On a boat: its captain's own health, so that boarding heals nobody.
#[derive(Clone)]
pub(crate) struct CaptainHealth(pub(crate) Health);

/// Whether the server plays a boat, aboard or ashore.
pub(crate) fn is_bot(world: &Referee<Controls>, boat: ActorId) -> bool {
    world.has_any(walker_of(world, boat).unwrap_or(boat), Tag::BOT)
}

/// Nobody near a dock is hurt. A hole in a boat that has a crew lets in water for them to bail.
pub(crate) fn hurt(world: &mut Referee<Controls>, actor: ActorId, damage: u8) {
    if is_safe(world, world.seed(), actor) {
        return;
    }
    if let Some(health) = world.get_mut::<Health>(actor) {
        health.points = health.points.saturating_sub(damage);
        world.wake(actor);
    }
    if world.get::<Crew>(actor).is_some()
        && let Some(boat) = world.get_mut::<Boat>(actor)
    {
        boat.water = (boat.water + f32::from(damage) / 150.0).min(1.0);
    }
}

/// An island can be wider than the view, and a player's purse and map are on their boat.
pub(crate) fn keep_boat_in_view(world: &mut Referee<Controls>, walker: ActorId) -> Option<()> {
    let (player, boat) = (world.player_of(walker)?, boat_of(world, walker)?);
    let distance = world.get::<Walker>(walker)?.at.point.distance(ship_of(world, boat)?.at);
    if distance > FAR_FROM_BOAT && world.insert(walker, SeesBoat).is_none() {
        world.set_viewpoints(player, &[Viewpoint::Actor(boat)]).ok()?;
    }
    Some(())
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
    if world.has_any(actor, Tag::MOORED | Tag::RACING) {
        return None;
    }
    let boat = ship_of(world, actor)?;
    let at = landing(&Chart::of(world, world.seed()), boat)?;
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
    world.tag(walker, Tag::WALKER);
    world.tag(boat, Tag::MOORED);
    if let Some(hand) = world.get_mut::<Hand>(boat) {
        hand.carries = false;
    }
    hand_over(world, boat, walker);
    Some(walker)
}

pub(crate) fn board(world: &mut Referee<Controls>, walker: ActorId, boat: ActorId) {
    let vessel = vessel_of(world, boat);
    match world.get::<Cargo>(walker).and_then(|cargo| cargo.0.first().copied()) {
        Some(chest) if cargo::has_room(world, vessel, &chest) => {
            world.get_mut::<Cargo>(vessel).expect("it has room").0.push(chest)
        }
        _ => _ = flotsam::spill(world, walker),
    }
    if let Some(player) =
        world.player_of(walker).filter(|_| world.get::<SeesBoat>(walker).is_some())
    {
        _ = world.set_viewpoints(player, &[]);
    }
    if let Some(health) = world.remove::<Health>(walker)
        && health.is_alive()
    {
        world.insert(boat, CaptainHealth(health));
    }
    world.untag(boat, Tag::MOORED);
    hand_over(world, walker, boat);
    world.destroy(walker);
}

fn hand_over(world: &mut Referee<Controls>, from: ActorId, to: ActorId) {
    let kind = world.tags::<Tag>(from) & (Tag::PLAYER | Tag::BOT);
    world.untag(from, kind);
    world.tag(to, kind);
    match world.player_of(from) {
        Some(player) => world.control(player, Some(to)),
        None => world.set_input(from, Controls::default()),
    }
}

/// Puts a boat off the nearest dock, as new. A walker comes back in their boat, or on their crew's deck.
pub(crate) fn respawn(world: &mut Referee<Controls>, actor: ActorId) -> Option<()> {
    let boat = own_boat(world, actor);
    if let Some(hand) = boat.filter(|&boat| world.has_any(boat, Tag::HAND)) {
        world.insert(hand, Health::FULL);
        if hand != actor {
            board(world, actor, hand);
        }
        return Some(());
    }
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
    if let Some(player) = world.player_of(actor) {
        world.set_owner(boat, Some(player));
    }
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
