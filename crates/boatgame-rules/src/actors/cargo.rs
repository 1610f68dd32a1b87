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
const FREIGHT: [&str; 4] = ["Granite", "Anvils", "Bells", "Engines"];

/// What kind of cargo a contract is for.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Load {
    /// Any boat can carry it.
    Parcel,
    /// So many heavy crates, which only a crew can take.
    Freight(#[wire(range = 1..=Contract::CRATES)] u8),
    /// Treasure. It takes no room in the hold, and pays the same whenever it comes.
    Chest,
}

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
    /// What kind it is.
    pub load: Load,
    /// How many tenths more it pays, for the storms that it has been through.
    #[wire(range = 0..=Contract::MOST_STORM_TENTHS)]
    pub storm_tenths: u8,
}

impl Contract {
    /// How many crates freight has when it is loaded.
    pub const CRATES: u8 = 3;
    pub(crate) const MOST_STORM_TENTHS: u8 = 10;

    pub(crate) fn chest(to: Cell, fee: u16, tick: u64) -> Self {
        Self { to, goods: 0, fee, loaded: tick as i64, load: Load::Chest, storm_tenths: 0 }
    }

    /// Whether it is treasure.
    pub fn is_chest(&self) -> bool {
        self.load == Load::Chest
    }

    /// Whether it is for a crew.
    pub fn is_freight(&self) -> bool {
        matches!(self.load, Load::Freight(_))
    }

    /// What is carried.
    pub fn goods(&self) -> &'static str {
        match self.load {
            Load::Parcel => GOODS[usize::from(self.goods) % GOODS.len()],
            Load::Freight(_) => FREIGHT[usize::from(self.goods) % FREIGHT.len()],
            Load::Chest => "Treasure",
        }
    }

    pub(crate) fn age_ticks(&self, tick: u64) -> u32 {
        (tick as i64).saturating_sub(self.loaded).clamp(0, u32::MAX.into()) as u32
    }

    /// What it pays if it is delivered at `tick`. Freight pays that to each of the crew.
    pub fn pay(&self, tick: u64) -> u32 {
        let seconds = f32::from(self.fee) * METRES_PER_COIN / SLOWEST_PACE + SPARE_SECONDS;
        let share_left = 1.0 - self.age_ticks(tick) as f32 / (seconds * TICK_RATE as f32);
        let share_left = if self.is_chest() { 0.0 } else { share_left.max(0.0) };
        let pay = u32::from(self.fee) + (f32::from(self.fee) * share_left).round() as u32;
        pay + pay * u32::from(self.storm_tenths) / 10
    }
}

/// What a boat carries, oldest first. A walker has one only while they carry a chest.
#[derive(Wire, Clone, Debug, Default, PartialEq, Eq)]
pub struct Cargo(#[wire(max_len = Rig::MOST_ROOM + Cargo::MOST_CHESTS)] pub Vec<Contract>);

impl Cargo {
    pub(crate) const MOST_CHESTS: usize = 3;

    /// How many of its contracts are chests.
    pub fn chests(&self) -> usize {
        self.0.iter().filter(|contract| contract.is_chest()).count()
    }
}

/// On a prop: cargo that floats for anyone to take.
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct Flotsam {
    /// What it is.
    pub contract: Contract,
    pub(crate) sinks_at: u64,
}

/// Whether a boat can take a contract aboard.
pub fn has_room(world: &World, boat: ActorId, contract: &Contract) -> bool {
    let is_afloat = world.get::<Health>(boat).is_some_and(Health::is_alive);
    let fits = |(cargo, rig): (&Cargo, &Rig)| match cargo.chests() {
        chests if contract.is_chest() => chests < Cargo::MOST_CHESTS,
        chests => cargo.0.len() - chests < rig.room(),
    };
    is_afloat && world.get(boat).zip(world.get(boat)).is_some_and(fits)
}
