//! Contracts: what docks offer, what a boat carries, and what it is paid.
//!
//! A contract is in one hold or afloat, and paying for it takes it out of the world. So none can pay twice.

use wakeline::{ActorId, Point, Referee, Wire, World, grid::Cell};

use crate::{
    Boat, Controls, Health, Island, Prop, PropKind, Puff, PuffKind, Purse, Rig, Spot, TICK_RATE,
    Tag, Terrain,
    archive::{self, Owed},
};

/// A boat is moored within this many metres of a dock's mooring, below this many metres a second.
pub const MOORING_RADIUS: f32 = 20.0;
const MOORING_SPEED: f32 = 5.0;
/// A dock offers cargo for some of its nearest neighbours.
const OFFERS: usize = 3;
const NEIGHBOURS: usize = 7;
const NEIGHBOUR_DISTANCE: f32 = 1000.0;
const METRES_PER_COIN: f32 = 12.0;
/// The bonus for speed runs out over the time that this pace takes, and some seconds more.
const SLOWEST_PACE: f32 = 4.0;
const SPARE_SECONDS: f32 = 30.0;
/// Moorings and flotsam are looked at this often.
const TICKS_PER_CHECK: u64 = 6;
const SALVAGE_DISTANCE: f32 = 5.0;
const FLOATING_TICKS: u64 = 300 * TICK_RATE;
const GOODS: [&str; 8] =
    ["Timber", "Lemons", "Wool", "Tea", "Rope", "Spices", "Letters", "Lamp oil"];

/// Cargo for one island.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contract {
    /// The [region](Island::region) of the island that it is for.
    pub to: Cell,
    #[wire(bits = 3)]
    pub(crate) goods: u8,
    /// What it pays however late it comes. At once it would pay twice that.
    pub fee: u16,
    /// The tick at which it was loaded, which is below zero if that was in an earlier run.
    pub loaded: i64,
}

impl Contract {
    /// What is carried.
    pub fn goods(&self) -> &'static str {
        GOODS[usize::from(self.goods) % GOODS.len()]
    }

    pub(crate) fn age_ticks(&self, tick: u64) -> u32 {
        (tick as i64).saturating_sub(self.loaded).clamp(0, u32::MAX.into()) as u32
    }

    /// What it pays if it is delivered at `tick`.
    pub fn pay(&self, tick: u64) -> u32 {
        let seconds = f32::from(self.fee) * METRES_PER_COIN / SLOWEST_PACE + SPARE_SECONDS;
        let share_left = 1.0 - self.age_ticks(tick) as f32 / (seconds * TICK_RATE as f32);
        u32::from(self.fee) + (f32::from(self.fee) * share_left.max(0.0)).round() as u32
    }
}

/// What a boat carries, oldest first.
#[derive(Wire, Clone, Debug, Default, PartialEq, Eq)]
pub struct Cargo(#[wire(max_len = Rig::MOST_ROOM)] pub Vec<Contract>);

/// On a prop: cargo that floats for anyone to take.
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct Flotsam {
    /// What it is.
    pub contract: Contract,
    pub(crate) sinks_at: u64,
}

/// Tells a player that a delivery was paid.
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct Paid {
    /// How much.
    pub coins: u32,
    /// For what.
    pub contract: Contract,
}

/// The island at whose dock a boat is moored.
pub fn moored_at(terrain: &Terrain, boat: &Boat) -> Option<Island> {
    (boat.velocity.length() < MOORING_SPEED).then_some(())?;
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
        let to = (index < others.len()).then(|| others.remove(index))?;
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

/// Where a boat should make for: the nearest dock that its cargo is for, or with none the nearest of all.
pub fn next_stop(terrain: &Terrain, at: Point, cargo: &Cargo) -> Island {
    let stops = cargo.0.iter().filter_map(|contract| terrain.island_in(contract.to));
    let distance = |island: &Island| island.mooring().distance(at);
    let nearer = |a: &Island, b: &Island| distance(a).total_cmp(&distance(b));
    let any = || terrain.islands_near(at, 400.0).min_by(nearer);
    stops.min_by(nearer).or_else(any).unwrap_or_else(|| terrain.nearest_island(at))
}

pub(crate) fn has_room(world: &World, boat: ActorId) -> bool {
    let is_afloat = world.get::<Health>(boat).is_some_and(Health::is_alive);
    world
        .get::<Cargo>(boat)
        .zip(world.get::<Rig>(boat))
        .is_some_and(|(cargo, rig)| is_afloat && cargo.0.len() < rig.room())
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
            salvage(world, prop);
        }
    }
}

fn deliver(world: &mut Referee<Controls>, terrain: &Terrain, boat: ActorId) -> Option<()> {
    let hull = world.get::<Boat>(boat).filter(|_| world.get::<Owed>(boat).is_none())?;
    let here = moored_at(terrain, hull)?.region();
    let index = world.get::<Cargo>(boat)?.0.iter().position(|contract| contract.to == here)?;
    let contract = world.get_mut::<Cargo>(boat)?.0.remove(index);
    archive::pay_when_saved(world, boat, Paid { coins: contract.pay(world.tick()), contract });
    Some(())
}

pub(crate) fn pay(world: &mut Referee<Controls>, boat: ActorId, paid: &Paid) -> Option<()> {
    world.get_mut::<Purse>(boat)?.receive(paid.coins);
    let at = Spot::new(world.get::<Boat>(boat)?.at, 2.0);
    world.effect(boat, &Puff { kind: PuffKind::Coins, at });
    world.send_to(crate::crew::captain_of(world, boat)?, paid).ok()
}

fn salvage(world: &mut Referee<Controls>, prop: ActorId) -> Option<()> {
    let (Flotsam { contract, sinks_at }, at) =
        (world.get::<Flotsam>(prop)?.clone(), world.get::<Prop>(prop)?.at);
    let finder = world
        .near::<Boat>(at.point, SALVAGE_DISTANCE)
        .into_iter()
        .find(|&boat| has_room(world, boat));
    if let Some(boat) = finder {
        world.get_mut::<Cargo>(boat)?.0.push(contract);
    }
    (finder.is_some() || world.tick() >= sinks_at).then(|| _ = world.destroy(prop))
}

/// Sets a boat's cargo afloat where it is.
pub(crate) fn spill(world: &mut Referee<Controls>, boat: ActorId) -> Option<()> {
    let (at, sinks_at) =
        (Spot::new(world.get::<Boat>(boat)?.at, 1.0), world.tick() + FLOATING_TICKS);
    for contract in std::mem::take(&mut world.get_mut::<Cargo>(boat)?.0) {
        let toss = [(); 2].map(|()| world.random().between(-3.0..3.0));
        let prop =
            Prop { velocity: glam::Vec2::from(toss).extend(4.0), ..Prop::new(PropKind::Cargo, at) };
        set_afloat(world, prop, Flotsam { contract, sinks_at });
    }
    Some(())
}

pub(crate) fn set_afloat(world: &mut Referee<Controls>, prop: Prop, flotsam: Flotsam) {
    let prop = world.spawn(prop);
    world.insert(prop, flotsam);
    world.tag(prop, Tag::PROP);
}
