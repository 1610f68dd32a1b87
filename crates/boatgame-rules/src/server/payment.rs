//! Pays for deliveries and races. In a saved world a payment waits until it is on disk, so that no crash takes back
//! coins that a player has seen.

use wakeline::{ActorId, Referee, Wire};

use crate::{
    actors::{
        boarding::captain_of,
        boat::Boat,
        captain::Purse,
        cargo::Contract,
        controls::Controls,
        puff::{Puff, PuffKind},
    },
    land::spot::Spot,
};

/// Tells a player that they were paid.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Paid {
    /// Their share.
    pub coins: u32,
    /// For what.
    pub earning: Earning,
}

/// What a player is [`Paid`] for.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Earning {
    /// Cargo has arrived.
    Delivery(Contract),
    /// Their boat has finished a race.
    Prize {
        /// From 1.
        place: u8,
        /// How many boats were in it.
        started: u8,
        /// Its time.
        millis: u32,
        /// Whether that beats its own earlier times there.
        is_best: bool,
        /// Whether it beats everyone's.
        is_record: bool,
    },
}

impl Paid {
    pub(crate) fn add_to(&self, purse: &mut Purse) {
        purse.coins = purse.coins.saturating_add(self.coins);
        purse.earned = purse.earned.saturating_add(self.coins);
        purse.deliveries = purse.deliveries.saturating_add(self.deliveries());
    }

    pub(crate) fn take_from(&self, purse: &mut Purse) {
        purse.coins = purse.coins.saturating_sub(self.coins);
        purse.earned = purse.earned.saturating_sub(self.coins);
        purse.deliveries = purse.deliveries.saturating_sub(self.deliveries());
    }

    fn deliveries(&self) -> u32 {
        matches!(self.earning, Earning::Delivery(_)).into()
    }
}

/// On a boat: what it will be paid once a batch of changes is saved.
#[derive(Clone, Default)]
pub(crate) struct PendingPayments {
    pub(crate) all: Vec<Paid>,
    pub(crate) batch: u64,
}

pub(crate) fn pay(world: &mut Referee<Controls>, boat: ActorId, paid: &Paid) -> Option<()> {
    paid.add_to(world.get_mut(boat)?);
    if let Some(at) = world.get::<Boat>(boat).map(|it| Spot::new(it.at, 2.0)) {
        world.effect(boat, &Puff { kind: PuffKind::Coins, at });
    }
    world.send_to(captain_of(world, boat)?, paid).ok()
}
