//! Carries out the events that this tick's steps and interactions recorded, in the order in which they did.

use wakeline::{ActorId, Referee};

use crate::{
    actors::{
        controls::Controls,
        events::{Event, EventQueue},
        health::Health,
    },
    interact::safety::is_safe,
    server::{crew, deliveries, flotsam},
};

pub(crate) fn handle_all(world: &mut Referee<Controls>) {
    for (actor, event) in world.resource_mut::<EventQueue>().take() {
        match event {
            Event::PressedRescue => rescue(world, actor),
            Event::PressedLoad => _ = deliveries::load_first_offer(world, actor),
            Event::PressedBoard => crew::board_or_step_off(world, actor),
            Event::Hit { damage } => hurt(world, actor, damage),
            Event::WentDown => _ = flotsam::spill(world, actor),
            Event::RespawnDue => _ = crew::respawn(world, actor),
        }
    }
}

/// A rescue is a sinking. That is a slow way home, so nobody flees a fight by it.
fn rescue(world: &mut Referee<Controls>, actor: ActorId) {
    if let Some(health) = world.get_mut::<Health>(actor) {
        health.points = 0;
    }
    world.wake(actor);
}

fn hurt(world: &mut Referee<Controls>, actor: ActorId, damage: u8) {
    if !is_safe(world, world.seed(), actor)
        && let Some(health) = world.get_mut::<Health>(actor)
    {
        health.points = health.points.saturating_sub(damage);
        world.wake(actor);
    }
}
