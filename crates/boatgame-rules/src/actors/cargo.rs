//! Contracts to deliver cargo, and what each pays.
//!
//! A contract is in one hold or afloat, and paying for it takes it out of the world. So none can pay twice.

use wakeline::{ActorId, Wire, World, grid::Cell};

use crate::actors::{TICK_RATE, health::Health, rig::Rig};

pub(crate) const METRES_PER_COIN: f32 = 12.0;
/// The bonus for speed runs out over the time that this pace takes, and some seconds more.
const SLOWEST_PACE: f32 = 4.0;
const SPARE_SECONDS: f32 = 30.0;
pub(crate) const GOODS: [&str; 8] =
    ["Timber", "Lemons", "Wool", "Tea", "Rope", "Spices", "Letters", "Lamp oil"];

/// Cargo for one island.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contract {
    /// The [region](crate::land::island::Island::region) of the island that it is for.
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

pub(crate) fn has_room(world: &World, boat: ActorId) -> bool {
    let is_afloat = world.get::<Health>(boat).is_some_and(Health::is_alive);
    world
        .get::<Cargo>(boat)
        .zip(world.get::<Rig>(boat))
        .is_some_and(|(cargo, rig)| is_afloat && cargo.0.len() < rig.room())
}
