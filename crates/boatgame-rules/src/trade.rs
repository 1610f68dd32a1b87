//! What a captain does at a dock: takes cargo on, and spends coins.

use wakeline::{ActorId, Interact, PlayerId, Referee, Wire, World, grid::Cell};

use crate::{Boat, Captain, Cargo, Contract, Controls, Terrain, cargo, moored_at, offers};

const MOTOR_PRICES: [u32; 4] = [80, 180, 350, 600];
const HOLD_PRICES: [u32; 2] = [130, 400];
const PAINT_PRICE: u32 = 25;
/// What each better motor adds to the thrust, and so to the top speed.
const THRUST_PER_MOTOR: f32 = 0.12;

/// On a boat: its captain's money.
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Purse {
    /// What they can spend.
    pub coins: u32,
    /// What they were ever paid.
    pub earned: u32,
    /// How often.
    pub deliveries: u32,
}

impl Purse {
    pub(crate) fn receive(&mut self, coins: u32) {
        self.coins = self.coins.saturating_add(coins);
        self.earned = self.earned.saturating_add(coins);
        self.deliveries = self.deliveries.saturating_add(1);
    }

    pub(crate) fn take_back(&mut self, coins: u32) {
        self.coins = self.coins.saturating_sub(coins);
        self.earned = self.earned.saturating_sub(coins);
        self.deliveries = self.deliveries.saturating_sub(1);
    }
}

/// How many improvements a boat has had.
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rig {
    /// To its speed.
    #[wire(range = 0..=4)]
    pub motor: u8,
    /// To its hold.
    #[wire(range = 0..=2)]
    pub hold: u8,
}

impl Rig {
    pub(crate) const BEST: Self =
        Self { motor: MOTOR_PRICES.len() as u8, hold: HOLD_PRICES.len() as u8 };
    /// How many contracts the largest hold takes.
    pub const MOST_ROOM: usize = 1 + HOLD_PRICES.len();

    /// How many contracts it takes.
    pub fn room(&self) -> usize {
        1 + usize::from(self.hold)
    }

    /// Its thrust, as a multiple of a new boat's.
    pub fn power(&self) -> f32 {
        1.0 + THRUST_PER_MOTOR * f32::from(self.motor)
    }
}

/// A command that a captain gives while moored.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trade {
    /// Take the cargo that is offered for an island.
    Load(Cell),
    /// Buy the next motor.
    Motor,
    /// Buy room for one more contract.
    Hold,
    /// Buy one of the colours.
    Paint(#[wire(bits = 3)] u8),
}

impl Trade {
    /// What it costs, unless the boat already has the best.
    pub fn price(self, rig: Rig) -> Option<u32> {
        match self {
            Self::Load(_) => Some(0),
            Self::Motor => MOTOR_PRICES.get(usize::from(rig.motor)).copied(),
            Self::Hold => HOLD_PRICES.get(usize::from(rig.hold)).copied(),
            Self::Paint(_) => Some(PAINT_PRICE),
        }
    }
}

/// The contracts that a boat could load now, but for room: those of its dock, for islands that it has no cargo for.
pub fn open_offers(world: &World, seed: u64, tick: u64, boat: ActorId) -> Option<Vec<Contract>> {
    let (terrain, Cargo(carried)) = (Terrain::new(seed), world.get(boat)?);
    let dock = moored_at(&terrain, world.get::<Boat>(boat)?)?;
    let mut offers = offers(&terrain, &dock, world.get::<Purse>(boat)?.deliveries, tick);
    offers.retain(|offer| carried.iter().all(|contract| contract.to != offer.to));
    Some(offers)
}

pub(crate) fn apply(world: &mut Interact<Controls>, player: PlayerId, trade: Trade) -> Option<()> {
    let boat = world.actor_of(player)?;
    let offers = open_offers(world, world.seed(), world.tick(), boat)?;
    let coins = world.get::<Purse>(boat)?.coins.checked_sub(trade.price(*world.get(boat)?)?)?;
    match trade {
        Trade::Load(to) => {
            let contract =
                offers.into_iter().find(|offer| offer.to == to && cargo::has_room(world, boat))?;
            world.get_mut::<Cargo>(boat)?.0.push(contract);
        }
        Trade::Motor => world.get_mut::<Rig>(boat)?.motor += 1,
        Trade::Hold => world.get_mut::<Rig>(boat)?.hold += 1,
        Trade::Paint(colour) => {
            world.get_mut::<Captain>(boat).filter(|it| it.colour != colour)?.colour = colour
        }
    }
    world.get_mut::<Purse>(boat)?.coins = coins;
    Some(())
}

/// What the button for loading does.
pub(crate) fn load_first(world: &mut Referee<Controls>, boat: ActorId) -> Option<()> {
    let contract = *open_offers(world, world.seed(), world.tick(), boat)?.first()?;
    cargo::has_room(world, boat).then_some(())?;
    world.get_mut::<Cargo>(boat).map(|cargo| cargo.0.push(contract))
}
