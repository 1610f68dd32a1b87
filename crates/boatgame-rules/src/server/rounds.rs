//! Runs the checks that need not run in every tick, each at its own pace.

use wakeline::Referee;

use crate::{
    actors::{TICK_RATE, cargo::Flotsam, controls::Controls, walker::Walker},
    server::{ashore, crews, deliveries, flotsam, races, saves::boats, storms, treasure},
};

pub(crate) fn make(world: &mut Referee<Controls>) {
    let tick = world.tick();
    if tick.is_multiple_of(6) {
        deliveries::deliver_all(world);
        for prop in world.actors_with::<Flotsam>() {
            flotsam::salvage(world, prop);
        }
    }
    if tick % 12 == 4 {
        treasure::pick_up_bottles(world);
        for walker in world.actors_with::<Walker>() {
            treasure::unearth(world, walker);
            ashore::keep_boat_in_view(world, walker);
        }
    }
    if tick % (3 * TICK_RATE) == 1 {
        storms::weather(world);
    } else if tick % (3 * TICK_RATE) == 2 {
        crews::end_old_invitations(world);
        boats::invite_former_hands(world);
        races::end_old_races(world);
    }
}
