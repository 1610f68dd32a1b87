//! Boat Game's rules: boats, islands and bots. There is no netcode here, and no graphics.

mod boat;
mod harbour;
mod island;
mod pilot;
mod terrain;

pub use boat::Boat;
pub use island::{Dock, Island};
pub use pilot::Pilot;
pub use terrain::Terrain;
use wakeline::{Point, Rules, Stick, Wire};

/// Raise it whenever a step or the terrain gives other results.
const VERSION: u32 = 1;
const CELL_SIZE: f32 = 128.0;
const VIEW_RADIUS_CELLS: u32 = 2;

bitflags::bitflags! {
    /// What kind of actor this is.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Tag: u8 {
        /// Someone steers it over a connection.
        const PLAYER = 1;
        /// The server steers it.
        const BOT = 1 << 1;
        /// The player at this machine steers it.
        const LOCAL = 1 << 2;
    }
}

/// Who sails a boat.
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct Captain {
    /// Shown above the boat.
    #[wire(max_len = 32)]
    pub name: String,
    /// Which of eight colours the boat has.
    #[wire(bits = 3)]
    pub colour: u8,
}

/// What a server chooses. Clients need not know it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Setup {
    /// How many boats the server sails itself.
    pub bots: u32,
    /// Everyone starts at the dock nearest to this.
    pub start: Point,
}

/// The rules of the game. The stick's x is the rudder, and its y the throttle.
pub fn rules(setup: Setup) -> Rules<Stick> {
    Rules::new("boatgame", VERSION)
        .grid(CELL_SIZE, VIEW_RADIUS_CELLS)
        .tags(Tag::LOCAL)
        .controlled_tag(Tag::LOCAL)
        .component(boat::sail)
        .container::<Captain>()
        .server_only::<Pilot>()
        .interact(boat::bounce)
        .referee(pilot::steer_bots)
        .on_start(move |world| {
            (0..setup.bots).for_each(|bot| harbour::launch_bot(world, setup.start, bot))
        })
        .on_join(move |world, player| harbour::launch_player(world, setup.start, player))
}
