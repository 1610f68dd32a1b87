//! A player on foot is a second actor, linked to their moored boat. This finds that boat, and says where a player
//! can step off or on, for the server and for a client's prompts alike.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use wakeline::{ActorId, NetId, PlayerId, Referee, Wire, World, math};

use crate::{
    actors::{
        boat::Boat, controls::Controls, hand::Crew, health::Health, tag::Tag, walker::Walker,
    },
    land::{chart::Chart, spot::Spot},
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

/// Where a boat's captain would step off, if they can: the driest of the nearest places.
pub fn landing(chart: &Chart, boat: &Boat) -> Option<Spot> {
    if boat.velocity.length() >= LANDING_SPEED {
        return None;
    }
    let mut field = chart.field(boat.at);
    let [lowest, highest] = LANDING_HEIGHTS;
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
    let way = Spot::new(ship_of(world, boat)?.at, 0.0) - world.get::<Walker>(walker)?.at;
    (way.length() < BOARDING_DISTANCE && world.get::<Health>(vessel_of(world, boat))?.is_alive())
        .then_some(boat)
}

pub(crate) fn boat_of(world: &World, walker: ActorId) -> Option<ActorId> {
    world.resolve(world.get::<Berth>(walker)?.0).filter(|&boat| world.has_all(boat, Tag::MOORED))
}

/// The boat that an actor is, or has left moored. That has its player's purse, and in a crew it is a hand.
pub fn own_boat(world: &World, actor: ActorId) -> Option<ActorId> {
    boat_of(world, actor).or(world.has_any(actor, Tag::BOAT | Tag::HAND).then_some(actor))
}

pub(crate) fn boat_of_player(world: &Referee<Controls>, player: PlayerId) -> Option<ActorId> {
    own_boat(world, world.actor_of(player)?)
}

/// What a player sails in: their own boat, or the one on which they are a hand.
pub fn vessel_of(world: &World, own: ActorId) -> ActorId {
    world.parent(own).unwrap_or(own)
}

/// The motion of that.
pub fn ship_of(world: &World, own: ActorId) -> Option<&Boat> {
    world.get(vessel_of(world, own))
}

/// A boat, and then its hands.
pub fn crew_of(world: &World, boat: ActorId) -> Vec<ActorId> {
    let hands = world.get::<Crew>(boat).into_iter().flat_map(|crew| &crew.0);
    [boat].into_iter().chain(hands.filter_map(|&hand| world.resolve(hand))).collect()
}

/// The player whose boat it is, aboard or ashore.
pub(crate) fn captain_of(world: &Referee<Controls>, boat: ActorId) -> Option<PlayerId> {
    world.player_of(boat).or_else(|| world.player_of(walker_of(world, boat)?))
}

pub(crate) fn walker_of(world: &World, boat: ActorId) -> Option<ActorId> {
    if !world.has_any(boat, Tag::MOORED) {
        return None;
    }
    world
        .iter::<Berth>()
        .map(|(walker, _)| walker)
        .find(|&walker| boat_of(world, walker) == Some(boat))
}
