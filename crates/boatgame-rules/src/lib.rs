//! Boat Game's rules: boats, people on foot, the land and what flies over it. There is no netcode here, and no graphics.
//!
//! This is the inside of the `boatgame` program, and a large example to read. It is no library to build on: it changes with the game.

#![doc(hidden)]

mod archive;
mod autopilot;
mod boat;
mod cargo;
mod chart;
mod console;
mod controls;
mod crew;
mod dock;
mod field;
mod harbour;
mod health;
mod island;
mod land;
mod names;
mod pilot;
mod prop;
mod records;
mod requests;
mod shot;
mod spot;
mod talk;
mod terrain;
mod tools;
mod trade;
mod walker;

pub use archive::Archive;
pub use autopilot::Autopilot;
pub use boat::Boat;
pub use cargo::{Cargo, Contract, Flotsam, MOORING_RADIUS, Paid, moored_at, next_stop, offers};
pub use chart::Chart;
pub use console::obey;
pub use controls::{Button, Controls};
pub use crew::{Berth, boat_in_reach, landing, own_boat};
pub use dock::Dock;
pub use field::Field;
pub use harbour::roads;
pub use health::{Health, is_safe};
pub use island::{Column, Island};
pub use land::{Land, Stroke};
pub use pilot::Pilot;
pub use prop::{Prop, PropKind};
pub use records::{FlotsamRecord, PlayerRecord, Records, Token};
pub use requests::{Greeting, Newcomer, Notice, Request, Roster};
pub use shot::{Ammo, Shot};
pub use spot::Spot;
pub use talk::{Chat, MAX_CHAT_BYTES, Standing, Standings, Talk};
pub use terrain::Terrain;
pub use tools::{Cannon, Tool, shovel_target};
pub use trade::{Purse, Rig, Trade, open_offers};
use wakeline::{Point, Rules, Wire};
pub use walker::Walker;

/// Raise it whenever a step or the terrain gives other results.
const VERSION: u32 = 1;
/// Ticks a second.
pub const TICK_RATE: u64 = 60;
const CELL_SIZE: f32 = 128.0;
const VIEW_RADIUS_CELLS: u32 = 2;
/// A hull's radius or a body's height, and a frame of a cannonball's flight.
const GROUND_REACH: f32 = 8.0;
/// Metres a second, each second.
const GRAVITY: f32 = 16.0;

bitflags::bitflags! {
    /// What kind of actor this is.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Tag: u8 {
        /// A player: on foot, or else the boat that they are in.
        const PLAYER = 1;
        /// The server steers it.
        const BOT = 1 << 1;
        /// It has a [`Boat`].
        const BOAT = 1 << 2;
        /// A boat whose captain is ashore.
        const MOORED = 1 << 3;
        /// It has a [`Walker`].
        const WALKER = 1 << 4;
        /// It has a [`Shot`].
        const SHOT = 1 << 5;
        /// It has a [`Prop`].
        const PROP = 1 << 6;
        /// The player at this machine controls it.
        const LOCAL = 1 << 7;
    }
}

/// Whose a boat is, or who is on foot.
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct Captain {
    /// Shown overhead.
    #[wire(max_len = 32)]
    pub name: String,
    /// Which of eight colours they have.
    #[wire(bits = 3)]
    pub colour: u8,
}

/// Something to see for a moment. Each client gets it once.
#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Puff {
    /// What it is of.
    pub kind: PuffKind,
    /// Where it is.
    pub at: Spot,
}

/// What a [`Puff`] is of.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum PuffKind {
    /// A cannon fired.
    Smoke,
    /// A shot fell in the sea.
    Spray,
    /// A shot fell on land.
    Dust,
    /// A shot struck someone or something.
    Hit,
    /// A prop broke.
    Splinters,
    /// A delivery was paid.
    Coins,
}

/// What a server chooses. Clients need not know it.
#[derive(Clone, Default)]
pub struct Setup {
    /// How many boats the server sails itself.
    pub bots: u32,
    /// Everyone starts at the dock nearest to this.
    pub start: Point,
    /// Once a harbour has so many boats, newcomers start at the next.
    pub harbour_size: Option<u32>,
    /// Whether anyone may spectate, and not only admins.
    pub allows_spectators: bool,
    /// Whoever joins with it is an admin.
    pub admin_key: Option<String>,
    /// All but admins need it to join.
    pub password: Option<String>,
    /// What the world remembers.
    pub archive: Archive,
}

impl Setup {
    /// What [`harbour_size`](Self::harbour_size) is unless it is set.
    pub const USUAL_HARBOUR_SIZE: u32 = 64;
}

/// The rules of the game.
pub fn rules(setup: Setup) -> Rules<Controls> {
    let (archive, [at_start, door, at_join, at_rejoin]) =
        (setup.archive.clone(), [(); 4].map(|()| setup.clone()));
    let rules = talk::register(Rules::new("boatgame", VERSION), &archive)
        .tick_rate(TICK_RATE as u32, 3)
        .grid(CELL_SIZE, VIEW_RADIUS_CELLS)
        .ground::<Land>(Land::WIDTH as f32, GROUND_REACH)
        .tags(Tag::LOCAL)
        .controlled_tag(Tag::LOCAL)
        .component(health::recover)
        .component(tools::reload)
        .component(boat::sail)
        .component(walker::walk)
        .component(shot::fly)
        .component(prop::drift)
        .container::<Captain>()
        .container::<Berth>()
        .container::<Cargo>()
        .container::<Purse>()
        .container::<Rig>()
        .container::<Flotsam>()
        .server_only::<Pilot>()
        .server_only::<crew::Wounds>()
        .server_only::<prop::Home>()
        .shown_late::<Walker>()
        .message::<Puff>()
        .message::<Notice>()
        .message::<Roster>()
        .message::<Paid>()
        .command(trade::apply)
        .interact(boat::bounce)
        .interact(tools::work)
        .interact(shot::strike)
        .interact(prop::jostle)
        .referee(pilot::steer_bots)
        .referee(cargo::deliver_and_salvage)
        .on_start(move |world| {
            at_start.archive.start(world);
            (0..at_start.bots).for_each(|bot| harbour::launch_bot(world, &at_start, bot));
        })
        .admit(move |_, applicant| requests::admit(&door, applicant))
        .on_join(move |world, player| requests::welcome(world, &at_join, player))
        .on_rejoin(move |world, player| requests::welcome(world, &at_rejoin, player))
        .on_leave(|world, player| world.actor_of(player).map(|actor| crew::remove(world, actor)))
        .on_message(move |world, player, request| requests::answer(world, &setup, player, request))
        .on_cell_wake(prop::stock)
        .on_cell_sleep(prop::clear);
    archive::register(rules, &archive)
}
