//! Moves cargo into and out of holds without a command: by the load button, on arrival at a dock, and by salvage.

use wakeline::{ActorId, Referee};

use crate::{
    actors::{
        boat::Boat,
        cargo::{self, Cargo, Flotsam},
        controls::Controls,
    },
    interact::offers::{moored_at, open_offers},
    land::terrain::Terrain,
    server::{
        flotsam,
        payment::{Paid, PendingPayment},
        saves::boats,
    },
};

/// Moorings and flotsam are looked at this often.
const TICKS_PER_CHECK: u64 = 6;

/// What the button for loading does.
pub(crate) fn load_first_offer(world: &mut Referee<Controls>, boat: ActorId) -> Option<()> {
    let contract = *open_offers(world, world.seed(), world.tick(), boat)?.first()?;
    if cargo::has_room(world, boat) {
        world.get_mut::<Cargo>(boat)?.0.push(contract);
    }
    Some(())
}

pub(crate) fn deliver_and_salvage(world: &mut Referee<Controls>) {
    if world.tick().is_multiple_of(TICKS_PER_CHECK) {
        let terrain = Terrain::new(world.seed());
        let laden =
            world.iter::<Cargo>().filter(|(_, cargo)| !cargo.0.is_empty()).map(|(boat, _)| boat);
        for boat in laden.collect::<Vec<_>>() {
            deliver(world, &terrain, boat);
        }
        for prop in world.actors_with::<Flotsam>() {
            flotsam::salvage(world, prop);
        }
    }
}

fn deliver(world: &mut Referee<Controls>, terrain: &Terrain, boat: ActorId) -> Option<()> {
    // A boat waits for one payment at a time.
    if world.get::<PendingPayment>(boat).is_some() {
        return None;
    }
    let here = moored_at(terrain, world.get::<Boat>(boat)?)?.region();
    let index = world.get::<Cargo>(boat)?.0.iter().position(|contract| contract.to == here)?;
    let contract = world.get_mut::<Cargo>(boat)?.0.remove(index);
    boats::pay_when_saved(world, boat, Paid { coins: contract.pay(world.tick()), contract });
    Some(())
}
