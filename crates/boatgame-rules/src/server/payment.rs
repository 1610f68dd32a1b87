//! Pays for deliveries. In a saved world a payment waits until it is on disk, so that no crash takes back coins
//! that a player has seen.

use wakeline::{ActorId, Referee, Wire};

use crate::{
    actors::{
        boat::Boat,
        captain::Purse,
        cargo::Contract,
        controls::Controls,
        puff::{Puff, PuffKind},
    },
    land::spot::Spot,
    server::crew,
};

/// Tells a player that a delivery was paid.
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct Paid {
    /// How much.
    pub coins: u32,
    /// For what.
    pub contract: Contract,
}

/// On a boat: a delivery that will be paid once a batch of changes is saved.
#[derive(Clone)]
pub(crate) struct PendingPayment {
    pub(crate) paid: Paid,
    pub(crate) batch: u64,
}

pub(crate) fn pay(world: &mut Referee<Controls>, boat: ActorId, paid: &Paid) -> Option<()> {
    world.get_mut::<Purse>(boat)?.receive(paid.coins);
    let at = Spot::new(world.get::<Boat>(boat)?.at, 2.0);
    world.effect(boat, &Puff { kind: PuffKind::Coins, at });
    world.send_to(crew::captain_of(world, boat)?, paid).ok()
}
