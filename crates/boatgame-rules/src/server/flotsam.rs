//! Cargo afloat: a boat that sinks spills its contracts, and any boat with room can pick them up. A walker can
//! drop and pick up a chest.

use std::mem;

use glam::{Vec2, Vec3};
use wakeline::{ActorId, Referee};

use crate::{
    actors::{
        TICK_RATE,
        boat::Boat,
        cargo::{Cargo, Flotsam, has_room},
        controls::Controls,
        health::Health,
        prop::{Prop, PropKind},
        tag::Tag,
        walker::Walker,
    },
    land::spot::Spot,
};

const SALVAGE_DISTANCE: f32 = 5.0;
const LIFTING_DISTANCE: f32 = 2.0;
const FLOATING_TICKS: u64 = 300 * TICK_RATE;

/// Sets a boat's cargo afloat where it is, or drops a walker's chest.
pub(crate) fn spill(world: &mut Referee<Controls>, boat: ActorId) -> Option<()> {
    let afloat = world.get::<Boat>(boat).map(|boat| Spot::new(boat.at, 1.0));
    let at = afloat.or(world.get::<Walker>(boat).map(Walker::eye))?;
    let sinks_at = world.tick() + FLOATING_TICKS;
    for contract in mem::take(&mut world.get_mut::<Cargo>(boat)?.0) {
        let toss = [(); 2].map(|()| world.random().between(-3.0..3.0));
        set_afloat(world, at, Vec2::from(toss).extend(4.0), Flotsam { contract, sinks_at });
    }
    Some(())
}

pub(crate) fn set_afloat(
    world: &mut Referee<Controls>,
    at: Spot,
    velocity: Vec3,
    flotsam: Flotsam,
) {
    let kind = if flotsam.contract.is_chest() { PropKind::Chest } else { PropKind::Cargo };
    let prop = world.spawn(Prop { velocity, ..Prop::new(kind, at) });
    world.insert(prop, flotsam);
    world.tag(prop, Tag::PROP);
}

/// Gives floating cargo to a boat or a walker that is near enough, or sinks it when its time is up.
pub(crate) fn salvage(world: &mut Referee<Controls>, prop: ActorId) -> Option<()> {
    let Flotsam { contract, sinks_at } = world.get::<Flotsam>(prop)?.clone();
    let at = world.get::<Prop>(prop)?.at;
    let finder = world
        .near::<Boat>(at.point, SALVAGE_DISTANCE)
        .into_iter()
        .find(|&boat| has_room(world, boat, &contract));
    if let Some(boat) = finder {
        world.get_mut::<Cargo>(boat)?.0.push(contract);
    }
    let can_lift = |world: &Referee<Controls>, walker| {
        world.get::<Cargo>(walker).is_none()
            && world.get::<Health>(walker).is_some_and(Health::is_alive)
    };
    let finder = finder.or_else(|| {
        let walkers =
            contract.is_chest().then(|| world.near::<Walker>(at.point, LIFTING_DISTANCE))?;
        let walker = walkers.into_iter().find(|&walker| can_lift(world, walker))?;
        world.insert(walker, Cargo(vec![contract]));
        Some(walker)
    });
    if finder.is_some() || world.tick() >= sinks_at {
        world.destroy(prop);
    }
    Some(())
}
