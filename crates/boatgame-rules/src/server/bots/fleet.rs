//! Plays the server's own boats.

use wakeline::Referee;

use crate::{
    actors::{boarding::walker_of, boat::Boat, controls::Controls},
    server::{
        bots::{
            sailor::{LOOKOUT, Sailor},
            sight::Sight,
        },
        orders,
    },
};

pub(crate) fn play(world: &mut Referee<Controls>) {
    let (seed, tick) = (world.seed(), world.tick());
    let due = world.iter::<Sailor>().filter(|(_, sailor)| sailor.is_due(tick));
    for (own, mut sailor) in Vec::from_iter(due.map(|(own, sailor)| (own, sailor.clone()))) {
        let me = walker_of(world, own).unwrap_or(own);
        let at = world.get::<Boat>(me).map(|boat| boat.at);
        let boats = at.map(|at| world.near::<Boat>(at, LOOKOUT)).unwrap_or_default();
        let sight = Sight { world, seed, tick, me, own, boats: &boats };
        sailor.look(&sight);
        let mut act = sailor.think(&sight);
        let mut controls = Controls::default();
        act.apply(&mut controls);
        world.insert(own, sailor);
        world.set_input(me, controls);
        if let Some(order) = act.order {
            // A bot that is refused goes on to something else.
            _ = orders::carry_out(world, own, order);
        }
    }
}
