//! Carries out the events that this tick's steps and interactions recorded, in the order in which they did.

use wakeline::{ActorId, Referee};

use crate::{
    actors::{
        controls::Controls,
        events::{Event, EventQueue},
        health::Health,
    },
    server::{ashore, crews, deliveries, flotsam, freight, races},
};

pub(crate) fn handle_all(world: &mut Referee<Controls>) {
    let mut finishes = Vec::new();
    for (actor, event) in world.resource_mut::<EventQueue>().take() {
        match event {
            Event::PressedRescue => rescue(world, actor),
            Event::PressedLoad => _ = deliveries::load_first_offer(world, actor),
            Event::PressedBoard => ashore::board_or_step_off(world, actor),
            Event::Hit { damage } => ashore::hurt(world, actor, damage),
            Event::WentDown => {
                races::retire(world, actor);
                flotsam::spill(world, actor);
            }
            Event::RespawnDue => _ = ashore::respawn(world, actor),
            Event::HandledCrate => _ = freight::handle_crate(world, actor),
            Event::Finished { millis } => finishes.push((actor, millis)),
        }
    }
    finishes.sort_by_key(|&(_, millis)| millis);
    for (boat, millis) in finishes {
        races::finish(world, boat, millis);
    }
}

/// A rescue is a sinking. That is a slow way home, so nobody flees a fight by it. A hand only leaves the crew.
fn rescue(world: &mut Referee<Controls>, actor: ActorId) {
    if crews::leave(world, actor).is_none()
        && let Some(health) = world.get_mut::<Health>(actor)
    {
        health.points = 0;
    }
    world.wake(actor);
}
