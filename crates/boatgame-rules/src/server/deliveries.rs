//! Loads cargo by the load button, delivers it on arrival at its dock, and shares the pay among the crew.

use wakeline::{ActorId, Referee};

use crate::{
    actors::{
        boarding::crew_of,
        boat::Boat,
        cargo::{self, Cargo, Load},
        controls::Controls,
        hand::Crew,
        health::Health,
        logbook::Logbook,
    },
    interact::offers::{moored_at, open_offers},
    land::terrain::Terrain,
    server::{
        payment::{Earning, Paid, PendingPayments},
        saves::boats,
        tally::Tally,
        treasure,
    },
};

/// What the button for loading does.
pub(crate) fn load_first_offer(world: &mut Referee<Controls>, boat: ActorId) -> Option<()> {
    let contract = *open_offers(world, world.seed(), world.tick(), boat)?.first()?;
    if cargo::has_room(world, boat, &contract) {
        world.get_mut::<Cargo>(boat)?.0.push(contract);
    }
    Some(())
}

pub(crate) fn deliver_all(world: &mut Referee<Controls>) {
    let terrain = Terrain::of(world, world.seed());
    let laden = world.iter::<Cargo>().filter(|(_, cargo)| !cargo.0.is_empty());
    for boat in Vec::from_iter(laden.map(|(boat, _)| boat)) {
        deliver(world, &terrain, boat);
    }
}

fn deliver(world: &mut Referee<Controls>, terrain: &Terrain, boat: ActorId) -> Option<()> {
    // A boat waits for one delivery's pay at a time.
    if world.get::<PendingPayments>(boat).is_some() {
        return None;
    }
    let here = moored_at(terrain, world.get::<Boat>(boat)?)?.region();
    let has_hands = world.get::<Crew>(boat).is_some();
    let Cargo(contracts) = world.get(boat)?;
    let index = contracts.iter().position(|it| it.to == here && !(has_hands && it.is_freight()))?;
    complete(world, boat, index)
}

/// Takes one of a boat's contracts out of the world, and pays for it. The dock also mends the hull.
pub(crate) fn complete(world: &mut Referee<Controls>, boat: ActorId, index: usize) -> Option<()> {
    let contract = world.get_mut::<Cargo>(boat)?.0.remove(index);
    let crew = crew_of(world, boat);
    let pay = contract.pay(world.tick());
    let coins = match (contract.load, crew.len() as u32) {
        // The dock's own people unload it, and keep half.
        (Load::Freight(_), 1) => pay / 2,
        (Load::Freight(_), members) => pay * members,
        _ => pay,
    };
    share(world, boat, coins, Earning::Delivery(contract));
    if world.get::<Health>(boat).is_some_and(|it| it.is_alive() && *it != Health::FULL) {
        world.insert(boat, Health::FULL);
    }
    let tally = world.resource_mut::<Tally>();
    tally.crewed_deliveries += u32::from(crew.len() > 1);
    tally.treasures += u32::from(contract.is_chest());
    if contract.is_chest() {
        for &member in &crew {
            let logbook = world.get_mut::<Logbook>(member)?;
            logbook.treasures = logbook.treasures.saturating_add(1);
        }
    }
    let dock = Terrain::of(world, world.seed()).island_in(contract.to)?;
    for member in crew {
        treasure::give_first_map(world, member, &dock);
    }
    Some(())
}

/// Pays a boat's captain and each of its hands an equal share, which is rounded up.
pub(crate) fn share(world: &mut Referee<Controls>, boat: ActorId, coins: u32, earning: Earning) {
    let crew = crew_of(world, boat);
    let paid = Paid { coins: coins.div_ceil(crew.len() as u32), earning };
    for member in crew {
        boats::pay_when_saved(world, member, paid);
    }
}
