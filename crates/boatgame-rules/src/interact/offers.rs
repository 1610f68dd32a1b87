//! Which dock a boat is at, and which contracts that dock offers. Offers follow from the seed, so they cost no bytes.

use wakeline::{ActorId, Point, World};

use crate::{
    actors::{
        boat::Boat,
        captain::Purse,
        cargo::{Cargo, Contract, GOODS, METRES_PER_COIN},
    },
    land::{island::Island, terrain::Terrain},
};

/// A boat is moored within this many metres of a dock's mooring, below this many metres a second.
pub const MOORING_RADIUS: f32 = 20.0;
const MOORING_SPEED: f32 = 5.0;
/// A dock offers cargo for some of its nearest neighbours.
const OFFERS: usize = 3;
const NEIGHBOURS: usize = 7;
const NEIGHBOUR_DISTANCE: f32 = 1000.0;

/// The island at whose dock a boat is moored.
pub fn moored_at(terrain: &Terrain, boat: &Boat) -> Option<Island> {
    if boat.velocity.length() >= MOORING_SPEED {
        return None;
    }
    terrain
        .islands_near(boat.at, 220.0)
        .find(|island| island.mooring().distance(boat.at) < MOORING_RADIUS)
}

/// What a dock offers a captain who has made so many deliveries. A newcomer's first is the shortest trip.
pub fn offers(terrain: &Terrain, from: &Island, deliveries: u32, tick: u64) -> Vec<Contract> {
    let distance = |island: &Island| island.mooring().distance(from.mooring());
    let mut others: Vec<_> = terrain
        .islands_near(from.centre(), NEIGHBOUR_DISTANCE)
        .filter(|it| it.region() != from.region())
        .collect();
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
        })
    };
    (0..OFFERS).filter_map(offer).collect()
}

/// The contracts that a boat could load now, but for room: those of its dock, for islands that it has no cargo for.
pub fn open_offers(world: &World, seed: u64, tick: u64, boat: ActorId) -> Option<Vec<Contract>> {
    let terrain = Terrain::new(seed);
    let Cargo(carried) = world.get(boat)?;
    let dock = moored_at(&terrain, world.get::<Boat>(boat)?)?;
    let mut offers = offers(&terrain, &dock, world.get::<Purse>(boat)?.deliveries, tick);
    offers.retain(|offer| carried.iter().all(|contract| contract.to != offer.to));
    Some(offers)
}

/// Where a boat should make for: the nearest dock that its cargo is for, or with none the nearest of all.
pub fn next_stop(terrain: &Terrain, at: Point, cargo: &Cargo) -> Island {
    let stops = cargo.0.iter().filter_map(|contract| terrain.island_in(contract.to));
    let distance = |island: &Island| island.mooring().distance(at);
    let nearer = |a: &Island, b: &Island| distance(a).total_cmp(&distance(b));
    let any = || terrain.islands_near(at, 400.0).min_by(nearer);
    stops.min_by(nearer).or_else(any).unwrap_or_else(|| terrain.nearest_island(at))
}
