//! A player is one actor in a boat and another on foot. This is how they go from one to the other.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use wakeline::{ActorId, NetId, PlayerId, Referee, Step, Wire, World, math};

use crate::{
    Boat, Button, Captain, Chart, Controls, Health, Spot, Tag, Walker, archive, cargo, harbour,
    spot::bearing, tools::TICKS_PER_STONE, trade,
};

/// A boat must be slower than this to step off, in metres a second.
const LANDING_SPEED: f32 = 4.0;
/// How far from a boat's middle one can step, to and fro.
const STRIDES: [f32; 4] = [2.6, 3.8, 5.0, 6.2];
const BOARDING_DISTANCE: f32 = 7.0;
/// One can step onto anything between these heights.
const LANDING_HEIGHTS: [f32; 2] = [-0.45, 2.6];

/// A walker's boat.
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct Berth(pub NetId);

/// On a boat: its captain's own health, so that boarding heals nobody.
#[derive(Clone)]
pub(crate) struct Wounds(pub(crate) Health);

/// Where a boat's captain would step off, if they can: the driest of the nearest places.
pub fn landing(chart: &Chart, boat: &Boat) -> Option<Spot> {
    (boat.velocity.length() < LANDING_SPEED).then_some(())?;
    let (mut field, [lowest, highest]) = (chart.field(boat.at), LANDING_HEIGHTS);
    STRIDES.into_iter().find_map(|stride| {
        let places = (0..12_u8).filter_map(|index| {
            let point =
                boat.at + Vec2::from(math::direction(f32::from(index) * TAU / 12.0)) * stride;
            let share = field.cast(Spot::new(point, highest), Vec3::Z * (lowest - highest))?;
            (share > 0.0).then(|| Spot::new(point, highest + share * (lowest - highest) + 0.05))
        });
        places.max_by(|a, b| a.z.total_cmp(&b.z))
    })
}

/// A walker's boat, if it is near enough to board.
pub fn boat_in_reach(world: &World, walker: ActorId) -> Option<ActorId> {
    let boat = boat_of(world, walker)?;
    let way = Spot::new(world.get::<Boat>(boat)?.at, 0.0) - world.get::<Walker>(walker)?.at;
    (way.length() < BOARDING_DISTANCE && world.get::<Health>(boat)?.is_alive()).then_some(boat)
}

pub(crate) fn boat_of(world: &World, walker: ActorId) -> Option<ActorId> {
    world
        .resolve(world.get::<Berth>(walker)?.0)
        .filter(|&boat| world.has_all(boat, Tag::BOAT | Tag::MOORED))
}

/// The boat that an actor is, or has left moored.
pub fn own_boat(world: &World, actor: ActorId) -> Option<ActorId> {
    boat_of(world, actor).or(world.get::<Boat>(actor).map(|_| actor))
}

pub(crate) fn walker_of(world: &World, boat: ActorId) -> Option<ActorId> {
    world.has_any(boat, Tag::MOORED).then_some(())?;
    world
        .iter::<Berth>()
        .map(|(walker, _)| walker)
        .find(|&walker| boat_of(world, walker) == Some(boat))
}

/// The player whose boat it is, aboard or ashore.
pub(crate) fn captain_of(world: &Referee<Controls>, boat: ActorId) -> Option<PlayerId> {
    world.player_of(boat).or_else(|| world.player_of(walker_of(world, boat)?))
}

/// Passes the buttons that only the server can answer on to it.
pub(crate) fn heed(step: &Step<Controls>) {
    if step.input().presses(Button::RESCUE) {
        step.defer(rescue);
    } else if step.input().presses(Button::LOAD) {
        step.defer(trade::load_first);
    } else if step.input().presses(Button::BOARD) {
        step.defer(|world, actor| match boat_in_reach(world, actor) {
            Some(boat) => board(world, actor, boat),
            None => _ = step_off(world, actor),
        });
    }
}

fn step_off(world: &mut Referee<Controls>, actor: ActorId) -> Option<ActorId> {
    let boat = world.get::<Boat>(actor).filter(|_| !world.has_any(actor, Tag::MOORED))?;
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
    let (captain, berth) = (world.get::<Captain>(boat)?.clone(), Berth(world.net_id(boat)?));
    let walker = world.spawn(walker);
    world.insert(walker, captain);
    world.insert(walker, berth);
    let health = world.remove(boat).map_or(Health::FULL, |Wounds(health)| health);
    world.insert(walker, health);
    world.tag(walker, Tag::PLAYER | Tag::WALKER);
    world.untag(boat, Tag::PLAYER);
    world.tag(boat, Tag::MOORED);
    hand_over(world, boat, walker);
    Some(walker)
}

fn board(world: &mut Referee<Controls>, walker: ActorId, boat: ActorId) {
    let wounds = world.remove::<Health>(walker).filter(Health::is_alive);
    wounds.map(|health| world.insert(boat, Wounds(health)));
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

/// It is a slow way home, so that nobody flees a fight by it.
fn rescue(world: &mut Referee<Controls>, actor: ActorId) {
    world.get_mut::<Health>(actor).into_iter().for_each(|health| health.points = 0);
    world.wake(actor);
}

/// Puts a boat off the nearest dock, as new. A walker comes back in their boat.
pub(crate) fn respawn(world: &mut Referee<Controls>, actor: ActorId) -> Option<()> {
    let boat = own_boat(world, actor);
    // Or going home would be a way to move cargo.
    boat.map(|boat| cargo::spill(world, boat));
    let near = boat.and_then(|boat| world.get::<Boat>(boat)).map(|boat| boat.at);
    let near = near.or(world.get::<Walker>(actor).map(|walker| walker.at.point))?;
    let (moved, name) = (harbour::in_roads(world, near), world.get::<Captain>(actor)?.name.clone());
    // An admin's edit can leave a walker with no boat.
    let boat = boat.unwrap_or_else(|| harbour::launch(world, moved.clone(), name, Tag::PLAYER));
    world.insert(boat, moved);
    world.insert(boat, Health::FULL);
    world.remove::<Wounds>(boat);
    if boat != actor {
        board(world, actor, boat);
    }
    Some(())
}

/// Changes the name over a player's actor, and over their boat if they are on foot.
pub(crate) fn rename(world: &mut Referee<Controls>, actor: ActorId, name: String) {
    for actor in boat_of(world, actor).into_iter().chain([actor]) {
        world
            .get_mut::<Captain>(actor)
            .into_iter()
            .for_each(|captain| captain.name.clone_from(&name));
    }
}

/// Removes a player's actor, and their boat if they are on foot.
pub(crate) fn remove(world: &mut Referee<Controls>, actor: ActorId) {
    own_boat(world, actor).map(|boat| archive::put_away(world, boat));
    boat_of(world, actor).into_iter().chain([actor]).for_each(|actor| _ = world.destroy(actor));
}
