//! What a captain can do at a dock: load cargo, and spend coins. These are commands, so a client shows the result
//! without waiting for the server.

use wakeline::{Interact, PlayerId, Wire, grid::Cell};

use crate::{
    actors::{
        captain::{Captain, Purse},
        cargo::{self, Cargo},
        controls::Controls,
        rig::Rig,
    },
    interact::offers::{ADRIFT, open_offers},
};

const MOTOR_PRICES: [u32; Rig::BEST.motor as usize] = [80, 180, 350, 600];
const HOLD_PRICES: [u32; Rig::BEST.hold as usize] = [130, 400];
const PUMP_PRICES: [u32; Rig::BEST.pump as usize] = [100, 250];
/// Each pennant costs this much more than the last.
const PENNANT_PRICE: u32 = 500;
const PAINT_PRICE: u32 = 25;

/// A command that a captain gives while moored.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trade {
    /// Take the cargo that is offered for an island.
    Load(Cell),
    /// Buy the next motor.
    Motor,
    /// Buy room for one more contract.
    Hold,
    /// Buy the next pump.
    Pump,
    /// Buy one more pennant.
    Pennant,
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
            Self::Pump => PUMP_PRICES.get(usize::from(rig.pump)).copied(),
            Self::Pennant => rig.pennants.checked_add(1)?.checked_mul(PENNANT_PRICE),
            Self::Paint(_) => Some(PAINT_PRICE),
        }
    }

    /// The cheapest improvement that a boat lacks, and its price. Pennants come last, and never run out.
    pub fn next_to_save_for(rig: Rig) -> Option<(Self, u32)> {
        let priced = |trade: Self| Some((trade, trade.price(rig)?));
        let useful = [Self::Motor, Self::Hold, Self::Pump].into_iter().filter_map(priced);
        useful.min_by_key(|&(_, price)| price).or(priced(Self::Pennant))
    }
}

pub(crate) fn apply(world: &mut Interact<Controls>, player: PlayerId, trade: Trade) {
    if let Err(reason) = make(world, player, trade) {
        world.refuse(reason);
    }
}

/// The error is for the player.
fn make(
    world: &mut Interact<Controls>,
    player: PlayerId,
    trade: Trade,
) -> Result<(), &'static str> {
    let boat = world.actor_of(player).ok_or(ADRIFT)?;
    let offers = open_offers(world, world.seed(), world.tick(), boat).ok_or(ADRIFT)?;
    let price = trade.price(*world.get(boat).ok_or(ADRIFT)?).ok_or("You already have the best.")?;
    let coins = world.get::<Purse>(boat).ok_or(ADRIFT)?.coins;
    let coins = coins.checked_sub(price).ok_or("You have too few coins for that.")?;
    match trade {
        Trade::Load(to) => {
            let contract = offers.into_iter().find(|offer| offer.to == to);
            let contract = contract.ok_or("That cargo is no longer on offer.")?;
            if !cargo::has_room(world, boat, &contract) {
                return Err("Your hold is full.");
            }
            world.get_mut::<Cargo>(boat).ok_or(ADRIFT)?.0.push(contract);
        }
        Trade::Motor => world.get_mut::<Rig>(boat).ok_or(ADRIFT)?.motor += 1,
        Trade::Hold => world.get_mut::<Rig>(boat).ok_or(ADRIFT)?.hold += 1,
        Trade::Pump => world.get_mut::<Rig>(boat).ok_or(ADRIFT)?.pump += 1,
        Trade::Pennant => world.get_mut::<Rig>(boat).ok_or(ADRIFT)?.pennants += 1,
        Trade::Paint(colour) => {
            let captain = world.get_mut::<Captain>(boat).filter(|it| it.colour != colour);
            captain.ok_or("Your boat already has that colour.")?.colour = colour;
        }
    }
    world.get_mut::<Purse>(boat).ok_or(ADRIFT)?.coins = coins;
    Ok(())
}
