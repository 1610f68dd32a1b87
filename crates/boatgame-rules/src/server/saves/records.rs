//! What a world keeps between runs, and how actors become records and come back from them. The fields' names are
//! the saved format, and owe nothing to the wire's layout.

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use wakeline::{ActorId, PlayerKey, Point, Referee, grid::Cell};

use crate::{
    actors::{
        boarding::ship_of,
        boat::{Boat, floats_at},
        captain::{Captain, Purse},
        cargo::{Cargo, Contract, Flotsam, Load},
        controls::Controls,
        health::Health,
        logbook::{Logbook, TreasureMap},
        prop::Prop,
        rig::Rig,
        tag::Tag,
        walker::Walker,
    },
    land::{chart::Chart, chunk::Land, spot::Spot},
    server::{
        ashore::{self, CaptainHealth},
        flotsam::set_afloat,
        payment::PendingPayments,
        spawn,
    },
};

/// Stands for a player in a saved world: the SHA-256 of their key, so that a save lets nobody pass for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Token(pub [u8; 32]);

impl Token {
    /// The player at the server's own machine, who has no key.
    pub const HOST: Self = Self([0; 32]);

    /// The token of the player with this key.
    pub fn of(key: PlayerKey) -> Self {
        Self(Sha256::digest(key.0).into())
    }

    /// What the console calls it. It is too large to be taken for the number of a player who is present.
    pub(crate) fn number(self) -> u64 {
        let [a, b, c, d, e, ..] = self.0;
        u64::from_be_bytes([0, 0, 0, a, b, c, d, e])
    }
}

/// A whole world, or what has changed in one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Records {
    /// One with no record has been forgotten.
    pub players: BTreeMap<Token, Option<PlayerRecord>>,
    /// The chunks that were dug or built on.
    pub land: BTreeMap<Cell, Arc<Land>>,
    /// All the cargo that floats, unless that is as it was.
    pub flotsam: Option<Vec<FlotsamRecord>>,
    /// All who are banned, with their names, unless they are as they were.
    pub bans: Option<BTreeMap<Token, String>>,
    /// Who gets the [host's](Token::HOST) boat on a dedicated server, unless that is as it was.
    pub host: Option<Token>,
    /// The best time round each island, by its region.
    pub races: BTreeMap<Cell, RaceRecord>,
}

/// A course's best time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RaceRecord {
    /// Who set it.
    pub name: String,
    /// The time.
    pub millis: u32,
}

impl Records {
    /// Adds what changed after these.
    pub fn merge(&mut self, later: Self) {
        self.players.extend(later.players);
        self.land.extend(later.land);
        self.races.extend(later.races);
        self.flotsam = later.flotsam.or(self.flotsam.take());
        self.bans = later.bans.or(self.bans.take());
        self.host = later.host.or(self.host);
    }
}

/// A player's boat, money and cargo. The first format lacks the fields that have a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlayerRecord {
    name: String,
    colour: u8,
    boat: Place,
    hull: u8,
    ashore: Option<Place>,
    health: u8,
    coins: u32,
    earned: u32,
    deliveries: u32,
    motor: u8,
    hold: u8,
    cargo: Vec<ContractRecord>,
    #[serde(default)]
    pump: u8,
    #[serde(default)]
    pennants: u32,
    /// The chest in their arms.
    #[serde(default)]
    carried: Option<ContractRecord>,
    /// The [number](Token::number) of the captain in whose crew they were.
    #[serde(default)]
    crew: Option<u64>,
    #[serde(default)]
    log: LogRecord,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LogRecord {
    map: Option<MapRecord>,
    maps: u32,
    treasures: u32,
    races: u32,
    has_crewed: bool,
    best_times: Vec<([i32; 2], u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct MapRecord {
    spot: Place,
    area: [f64; 2],
    home: [i32; 2],
    worth: u16,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum LoadRecord {
    #[default]
    Parcel,
    Freight(u8),
    Chest,
}

/// In metres and radians.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Place {
    x: f64,
    y: f64,
    z: f32,
    facing: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ContractRecord {
    to: [i32; 2],
    goods: u8,
    fee: u16,
    /// Its clock stops while its captain is gone.
    age_ticks: u32,
    #[serde(default)]
    load: LoadRecord,
    #[serde(default)]
    storm_tenths: u8,
}

/// Cargo that floats.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FlotsamRecord {
    at: Place,
    contract: ContractRecord,
    ticks_left: u32,
}

impl Place {
    fn new(Spot { point, z }: Spot, facing: f32) -> Self {
        Self { x: point.x(), y: point.y(), z, facing }
    }

    fn spot(self) -> Spot {
        Spot::new(Point::new(self.x, self.y), self.z)
    }
}

impl ContractRecord {
    fn check(&self) -> Result<(), String> {
        match *self {
            Self { load: LoadRecord::Freight(crates), .. }
                if !(1..=Contract::CRATES).contains(&crates) =>
            {
                Err(format!("`freight` has {crates}, and must have 1 to {}", Contract::CRATES))
            }
            Self { storm_tenths, .. } if storm_tenths > Contract::MOST_STORM_TENTHS => {
                Err(format!(
                    "`storm_tenths` has {storm_tenths}, and may have at most {}",
                    Contract::MOST_STORM_TENTHS
                ))
            }
            _ => Ok(()),
        }
    }

    fn of(contract: &Contract, tick: u64) -> Self {
        let Contract { to, goods, fee, load, storm_tenths, .. } = *contract;
        let load = match load {
            Load::Parcel => LoadRecord::Parcel,
            Load::Freight(crates) => LoadRecord::Freight(crates),
            Load::Chest => LoadRecord::Chest,
        };
        Self {
            to: [to.x, to.y],
            goods,
            fee,
            age_ticks: contract.age_ticks(tick),
            load,
            storm_tenths,
        }
    }

    fn restore(&self, tick: u64) -> Contract {
        let Self { to: [x, y], goods, fee, age_ticks, load, storm_tenths } = *self;
        let load = match load {
            LoadRecord::Parcel => Load::Parcel,
            LoadRecord::Freight(crates) => Load::Freight(crates),
            LoadRecord::Chest => Load::Chest,
        };
        let loaded = tick as i64 - i64::from(age_ticks);
        Contract { to: Cell { x, y }, goods, fee, loaded, load, storm_tenths }
    }
}

impl LogRecord {
    fn of(logbook: &Logbook) -> Self {
        let Logbook { map, maps, treasures, races, has_crewed, .. } = *logbook;
        let map = map.map(|TreasureMap { spot, area, home, worth }| MapRecord {
            spot: Place::new(spot, 0.0),
            area: [area.x(), area.y()],
            home: [home.x, home.y],
            worth,
        });
        let best_times = logbook.best_times.iter().map(|&(it, millis)| ([it.x, it.y], millis));
        Self { map, maps, treasures, races, has_crewed, best_times: best_times.collect() }
    }

    fn restore(&self) -> Logbook {
        let Self { map, maps, treasures, races, has_crewed, .. } = *self;
        let map = map.map(|MapRecord { spot, area, home: [x, y], worth }| TreasureMap {
            spot: spot.spot(),
            area: Point::new(area[0], area[1]),
            home: Cell { x, y },
            worth,
        });
        let best_times = self.best_times.iter().map(|&([x, y], millis)| (Cell { x, y }, millis));
        let best_times = best_times.collect();
        Logbook { map, invitation: None, maps, treasures, races, has_crewed, best_times }
    }
}

impl PlayerRecord {
    /// Checks that a boat can be as it says. The error names the field.
    pub fn check(&self) -> Result<(), String> {
        let chests = self.cargo.iter().filter(|it| it.load == LoadRecord::Chest).count();
        let limits = [
            ("colour", self.colour.into(), 7),
            ("hull", self.hull.into(), Health::FULL.points.into()),
            ("health", self.health.into(), Health::FULL.points.into()),
            ("motor", self.motor.into(), Rig::BEST.motor.into()),
            ("hold", self.hold.into(), Rig::BEST.hold.into()),
            ("pump", self.pump.into(), Rig::BEST.pump.into()),
            ("cargo", self.cargo.len() - chests, Rig::MOST_ROOM),
            ("cargo", chests, Cargo::MOST_CHESTS),
            ("best_times", self.log.best_times.len(), Logbook::MOST_TIMES),
        ];
        match limits.into_iter().find(|(_, value, most)| value > most) {
            Some((field, value, most)) => {
                Err(format!("`{field}` has {value}, and may have at most {most}"))
            }
            None if self
                .carried
                .is_some_and(|it| it.load != LoadRecord::Chest || self.ashore.is_none()) =>
            {
                Err("`carried` must be a chest, and its bearer ashore".into())
            }
            None => self.cargo.iter().chain(&self.carried).try_for_each(ContractRecord::check),
        }
    }

    /// The name under which they last played.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn coins(&self) -> u32 {
        self.coins
    }

    pub(crate) fn crew(&self) -> Option<u64> {
        self.crew
    }

    /// Whether the player has nothing to lose but their place.
    pub(crate) fn is_blank(&self) -> bool {
        (self.coins, self.earned) == (0, 0) && self.cargo.is_empty() && self.carried.is_none()
    }

    pub(crate) fn of(
        world: &Referee<Controls>,
        boat: ActorId,
        walker: Option<ActorId>,
        crew: Option<u64>,
    ) -> Self {
        const WHOLE: &str = "a boat keeps every element that it was launched with";
        let Captain { name, colour } = world.get(boat).expect(WHOLE);
        let Cargo(contracts) = world.get(boat).expect(WHOLE);
        let hull = ship_of(world, boat).expect(WHOLE);
        // A hand's captain may have sailed on, so their own boat comes back in the water nearest to them.
        let stranded = walker.filter(|_| world.parent(boat).is_some());
        let berth =
            stranded.and_then(|it| world.get::<Walker>(it)).map_or(hull.at, |it| it.at.point);
        let rig = world.get::<Rig>(boat).expect(WHOLE);
        let mut purse = *world.get::<Purse>(boat).expect(WHOLE);
        for paid in world.get::<PendingPayments>(boat).into_iter().flat_map(|it| &it.all) {
            paid.add_to(&mut purse);
        }
        let health = walker
            .and_then(|walker| world.get::<Health>(walker))
            .or(world.get(boat).map(|CaptainHealth(health)| health));
        Self {
            name: name.clone(),
            colour: *colour,
            boat: Place::new(Spot::new(berth, 0.0), hull.heading),
            hull: world.get::<Health>(boat).expect(WHOLE).points,
            ashore: walker
                .and_then(|walker| world.get::<Walker>(walker))
                .map(|it| Place::new(it.at, it.yaw)),
            health: health.unwrap_or(&Health::FULL).points,
            coins: purse.coins,
            earned: purse.earned,
            deliveries: purse.deliveries,
            motor: rig.motor,
            hold: rig.hold,
            cargo: contracts.iter().map(|it| ContractRecord::of(it, world.tick())).collect(),
            pump: rig.pump,
            pennants: rig.pennants,
            carried: walker
                .and_then(|walker| world.get::<Cargo>(walker)?.0.first())
                .map(|chest| ContractRecord::of(chest, world.tick())),
            crew,
            log: LogRecord::of(world.get(boat).expect(WHOLE)),
        }
    }

    /// Gives the boat, and the actor to control.
    pub(crate) fn restore(&self, world: &mut Referee<Controls>, name: String) -> [ActorId; 2] {
        let at = self.boat.spot().point;
        // Someone may have built where it lay.
        let hull = if floats_at(&Chart::of(world, world.seed()), at) {
            Boat { at, heading: self.boat.facing, ..Boat::default() }
        } else {
            Boat { at: spawn::free_water(world, at, f32::MIN), ..Boat::default() }
        };
        let boat = spawn::launch(world, hull, name.clone(), Tag::PLAYER);
        let cargo = self.cargo.iter().map(|it| it.restore(world.tick())).collect();
        world.insert(boat, Captain { name, colour: self.colour });
        world.insert(boat, Health::with(self.hull));
        world.insert(boat, CaptainHealth(Health::with(self.health)));
        world.insert(
            boat,
            Purse { coins: self.coins, earned: self.earned, deliveries: self.deliveries },
        );
        let Self { motor, hold, pump, pennants, .. } = *self;
        world.insert(boat, Rig { motor, hold, pump, pennants });
        world.insert(boat, self.log.restore());
        world.insert(boat, Cargo(cargo));
        let walker = self.ashore.map(|place| Walker {
            at: place.spot(),
            yaw: place.facing,
            ..Walker::default()
        });
        let walker = walker.and_then(|walker| ashore::put_ashore(world, boat, walker));
        if let Some((walker, chest)) = walker.zip(self.carried) {
            let chest = chest.restore(world.tick());
            world.insert(walker, Cargo(vec![chest]));
        }
        [boat, walker.unwrap_or(boat)]
    }
}

impl FlotsamRecord {
    /// Checks that cargo can be as it says. The error names the field.
    pub fn check(&self) -> Result<(), String> {
        self.contract.check()
    }

    pub(crate) fn all(world: &Referee<Controls>) -> Vec<Self> {
        let record = |(actor, flotsam): (ActorId, &Flotsam)| {
            Some(Self {
                at: Place::new(world.get::<Prop>(actor)?.at, 0.0),
                contract: ContractRecord::of(&flotsam.contract, world.tick()),
                ticks_left: flotsam.sinks_at.saturating_sub(world.tick()) as u32,
            })
        };
        world.iter().filter_map(record).collect()
    }

    pub(crate) fn restore(&self, world: &mut Referee<Controls>) {
        let flotsam = Flotsam {
            contract: self.contract.restore(world.tick()),
            sinks_at: world.tick() + u64::from(self.ticks_left),
        };
        set_afloat(world, self.at.spot(), Vec3::ZERO, flotsam);
    }
}
