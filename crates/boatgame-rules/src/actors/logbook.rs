//! What only a boat's own player knows: their treasure map, an invitation, and what they have done so far.

use wakeline::{NetId, Point, Wire, grid::Cell};

use crate::land::spot::Spot;

/// On a boat, and sent to its player alone.
#[derive(Wire, Clone, Debug, Default, PartialEq)]
pub struct Logbook {
    /// The map that they are following.
    pub map: Option<TreasureMap>,
    /// The last captain who has asked them aboard.
    pub invitation: Option<Invitation>,
    /// How many maps they have ever had.
    pub maps: u32,
    /// How many chests they have brought home.
    pub treasures: u32,
    /// How many races they have finished.
    pub races: u32,
    /// Whether they have ever sailed with a crew.
    pub has_crewed: bool,
    /// Their best time on each course, in milliseconds, with the latest race last.
    #[wire(max_len = Logbook::MOST_TIMES)]
    pub best_times: Vec<(Cell, u32)>,
}

impl Logbook {
    /// Past so many courses, the one that was raced longest ago is forgotten.
    pub const MOST_TIMES: usize = 64;

    /// Their best time round an island, in milliseconds.
    pub fn best_time(&self, course: Cell) -> Option<u32> {
        self.best_times.iter().find(|(raced, _)| *raced == course).map(|&(_, millis)| millis)
    }
}

/// Where a chest is buried.
#[derive(Wire, Clone, Copy, Debug, PartialEq)]
pub struct TreasureMap {
    /// The place on the beach, as it was before anyone dug.
    pub spot: Spot,
    /// The middle of the circle that the sea chart marks, which has the spot somewhere within it.
    pub area: Point,
    /// The region of the dock that pays for the chest.
    pub home: Cell,
    /// What it pays.
    pub worth: u16,
}

impl TreasureMap {
    /// What a dock asks for one.
    pub const PRICE: u32 = 40;
    /// The radius of that circle, in metres.
    pub const AREA_RADIUS: f32 = 170.0;
}

/// An offer of a place in a crew.
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct Invitation {
    /// The boat.
    pub boat: NetId,
    /// Its captain's name.
    #[wire(max_len = 32)]
    pub name: String,
    pub(crate) ends_at: u64,
}
