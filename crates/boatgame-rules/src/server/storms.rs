//! What storms earn and cost: cargo that is carried through one pays more, and a boat that fills with water breaks up.

use wakeline::Referee;

use crate::{
    actors::{
        boat::Boat,
        cargo::{Cargo, Contract},
        controls::Controls,
    },
    land::weather::Storm,
    server::ashore,
};

/// A boat earns the bonus only where it blows this hard, and while it makes this many metres a second.
const LEAST_FORCE: f32 = 0.3;
const LEAST_SPEED: f32 = 4.0;
const SWAMPED_DAMAGE: u8 = 8;

/// Call it every three seconds.
pub(crate) fn weather(world: &mut Referee<Controls>) {
    let (seed, tick) = (world.seed(), world.tick());
    let is_crossing = |boat: &Boat| {
        boat.velocity.length() > LEAST_SPEED
            && Storm::at(seed, tick, boat.at).is_some_and(|it| it.force(boat.at) > LEAST_FORCE)
    };
    let boats = world.awake::<Boat>().map(|(it, boat)| (it, is_crossing(boat), boat.is_swamped()));
    for (boat, crosses, is_swamped) in Vec::from_iter(boats.filter(|it| it.1 || it.2)) {
        if crosses && let Some(Cargo(contracts)) = world.get_mut(boat) {
            for contract in contracts {
                contract.storm_tenths =
                    contract.storm_tenths.saturating_add(1).min(Contract::MOST_STORM_TENTHS);
            }
        }
        if is_swamped {
            ashore::hurt(world, boat, SWAMPED_DAMAGE);
        }
    }
}
