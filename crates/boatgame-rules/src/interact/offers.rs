//! Which dock a boat is at, and which contracts and races that dock offers. Offers follow from the seed, so they cost no bytes.

use wakeline::{ActorId, Point, World};

use crate::{
    actors::{
        boarding::ship_of,
        boat::Boat,
        captain::Purse,
        cargo::{Cargo, Contract, GOODS, Load, METRES_PER_COIN},
        hand::Crew,
        racer::Racer,
    },
    land::{island::Island, terrain::Terrain},
};

/// A boat is moored within this many metres of a dock's mooring, below this many metres a second.
pub const MOORING_RADIUS: f32 = 20.0;
const MOORING_SPEED: f32 = 5.0;
/// A dock offers cargo for some of its nearest neighbours.
const OFFERS: usize = 3;
const NEIGHBOURS: usize = 7;
/// Freight pays each of the crew this many times what a parcel pays one player.
const FREIGHT_RATE: f32 = 1.5;
/// A boat can join a race from within this many metres of its dock.
const RACE_CALL: f32 = 200.0;

/// The island at whose dock a boat is moored.
pub fn moored_at(terrain: &Terrain, boat: &Boat) -> Option<Island> {
    if boat.velocity.length() >= MOORING_SPEED {
        return None;
    }
    terrain.find_nearby(boat.at, |island| island.mooring().distance(boat.at) < MOORING_RADIUS)
}

/// The refusal of anything that only a dock offers.
pub(crate) const ADRIFT: &str = "Your boat must be at a dock for that.";

/// The island at whose dock a player's boat is moored, or the one on which they are a hand.
pub fn dock_of(world: &World, seed: u64, own: ActorId) -> Option<Island> {
    moored_at(&Terrain::of(world, seed), ship_of(world, own)?)
}

/// Which of a boat's contracts is freight for the dock that it is at, and how many crates of that are left.
pub fn freight_to_unload(world: &World, seed: u64, boat: ActorId) -> Option<(usize, u8)> {
    let is_here = |to| dock_of(world, seed, boat).is_some_and(|dock| dock.region() == to);
    world.get::<Cargo>(boat)?.0.iter().enumerate().find_map(|(index, it)| match it.load {
        Load::Freight(crates) if is_here(it.to) => Some((index, crates)),
        _ => None,
    })
}

/// The race that a boat is near enough to join, and the tick at which that starts.
pub fn open_race(world: &World, seed: u64, tick: u64, boat: ActorId) -> Option<(Island, u64)> {
    let at = world.get::<Boat>(boat)?.at;
    world.iter::<Racer>().filter(|(_, racer)| racer.is_held(tick)).find_map(|(_, racer)| {
        let island = Terrain::of(world, seed).island_in(racer.course)?;
        (island.mooring().distance(at) < RACE_CALL).then_some((island, racer.starts_at))
    })
}

/// What a dock offers a captain who has made so many deliveries. A newcomer's first is the shortest trip.
pub fn offers(terrain: &Terrain, from: &Island, deliveries: u32, tick: u64) -> Vec<Contract> {
    let distance = |island: &Island| island.mooring().distance(from.mooring());
    let mut others = terrain.nearest_islands(from.mooring(), NEIGHBOURS + 2);
    others.retain(|it| it.region() != from.region());
    others.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    others.truncate(NEIGHBOURS);
    let mut random = from.random(deliveries.into());
    let offer = |number: usize| {
        let index = if deliveries == 0 && number == 0 {
            0
        } else {
            random.below(others.len() as u32) as usize
        };
        if index >= others.len() {
            return None;
        }
        let to = others.remove(index);
        let fee = (distance(&to) / METRES_PER_COIN * random.between(0.85..1.25)) as u16;
        Some(Contract {
            to: to.region(),
            goods: random.below(GOODS.len() as u32) as u8,
            fee,
            loaded: tick as i64,
            load: Load::Parcel,
            storm_tenths: 0,
        })
    };
    (0..OFFERS).filter_map(offer).collect()
}

/// The contracts that a boat could load now, but for room: those of its dock, for islands that it has no cargo for.
/// For a crew the first is freight.
pub fn open_offers(world: &World, seed: u64, tick: u64, boat: ActorId) -> Option<Vec<Contract>> {
    let terrain = Terrain::of(world, seed);
    let Cargo(carried) = world.get(boat)?;
    let dock = moored_at(&terrain, world.get::<Boat>(boat)?)?;
    let mut offers = offers(&terrain, &dock, world.get::<Purse>(boat)?.deliveries, tick);
    if let Some(first) = offers.first_mut().filter(|_| world.get::<Crew>(boat).is_some()) {
        first.load = Load::Freight(Contract::CRATES);
        first.fee = (f32::from(first.fee) * FREIGHT_RATE) as u16;
    }
    offers.retain(|offer| carried.iter().all(|contract| contract.to != offer.to));
    Some(offers)
}

/// Where a boat should make for: the nearest dock that its cargo is for, or with none the nearest of all.
pub fn next_stop(terrain: &Terrain, at: Point, cargo: &Cargo) -> Island {
    let stops = cargo.0.iter().filter_map(|contract| terrain.island_in(contract.to));
    let distance = |island: &Island| island.mooring().distance(at);
    let nearer = |a: &Island, b: &Island| distance(a).total_cmp(&distance(b));
    let any = || terrain.nearest_islands(at, 3).into_iter().min_by(nearer);
    stops.min_by(nearer).or_else(any).expect("the sea has no end of islands")
}
