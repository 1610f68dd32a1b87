//! Cargo afloat: a boat that sinks spills its contracts, and any boat with room can pick them up.

use std::mem;

use glam::Vec2;
use wakeline::{ActorId, Referee};

use crate::{
    actors::{
        TICK_RATE,
        boat::Boat,
        cargo::{Cargo, Flotsam, has_room},
        controls::Controls,
        prop::{Prop, PropKind},
        tag::Tag,
    },
    land::spot::Spot,
};

const SALVAGE_DISTANCE: f32 = 5.0;
const FLOATING_TICKS: u64 = 300 * TICK_RATE;

/// Sets a boat's cargo afloat where it is.
pub(crate) fn spill(world: &mut Referee<Controls>, boat: ActorId) -> Option<()> {
    let at = Spot::new(world.get::<Boat>(boat)?.at, 1.0);
    let sinks_at = world.tick() + FLOATING_TICKS;
    for contract in mem::take(&mut world.get_mut::<Cargo>(boat)?.0) {
        let toss = [(); 2].map(|()| world.random().between(-3.0..3.0));
        let prop =
            Prop { velocity: Vec2::from(toss).extend(4.0), ..Prop::new(PropKind::Cargo, at) };
        set_afloat(world, prop, Flotsam { contract, sinks_at });
    }
    Some(())
}

pub(crate) fn set_afloat(world: &mut Referee<Controls>, prop: Prop, flotsam: Flotsam) {
    let prop = world.spawn(prop);
    world.insert(prop, flotsam);
    world.tag(prop, Tag::PROP);
}

/// Gives floating cargo to a boat that is near enough, or sinks it when its time is up.
pub(crate) fn salvage(world: &mut Referee<Controls>, prop: ActorId) -> Option<()> {
    let Flotsam { contract, sinks_at } = world.get::<Flotsam>(prop)?.clone();
    let at = world.get::<Prop>(prop)?.at;
    let finder = world
        .near::<Boat>(at.point, SALVAGE_DISTANCE)
        .into_iter()
        .find(|&boat| has_room(world, boat));
    if let Some(boat) = finder {
        world.get_mut::<Cargo>(boat)?.0.push(contract);
    }
    if finder.is_some() || world.tick() >= sinks_at {
        world.destroy(prop);
    }
    Some(())
}
