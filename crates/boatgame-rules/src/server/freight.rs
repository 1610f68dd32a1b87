//! Freight is cargo for a crew: at its dock the hands carry it ashore, a crate at a time.

use wakeline::{ActorId, Referee};

use crate::{
    actors::{
        boarding::crew_of,
        boat::Boat,
        cargo::{Cargo, Load},
        controls::Controls,
        hand::Hand,
        puff::{Puff, PuffKind},
    },
    interact::offers::freight_to_unload,
    land::spot::Spot,
    server::deliveries,
};

/// A hand has reached for a crate, or has brought one to the bow.
pub(crate) fn handle_crate(world: &mut Referee<Controls>, actor: ActorId) -> Option<()> {
    let ship = world.parent(actor)?;
    let unloading = freight_to_unload(world, world.seed(), ship);
    let carries = |member: &ActorId| world.get::<Hand>(*member).is_some_and(|hand| hand.carries);
    if !carries(&actor) {
        let carried = crew_of(world, ship).into_iter().filter(carries).count();
        world.get_mut::<Hand>(actor)?.carries = carried < unloading?.1.into();
        return Some(());
    }
    // If the boat has left the dock, the crate goes back in the hold.
    world.get_mut::<Hand>(actor)?.carries = false;
    let (index, crates) = unloading?;
    let boat = world.get::<Boat>(ship)?;
    let at = Spot::new(boat.at + boat.forward() * 5.0, 1.5);
    world.effect(ship, &Puff { kind: PuffKind::Dust, at });
    if crates > 1 {
        world.get_mut::<Cargo>(ship)?.0[index].load = Load::Freight(crates - 1);
    } else {
        deliveries::complete(world, ship, index);
    }
    Some(())
}
