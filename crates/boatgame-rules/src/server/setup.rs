//! The options with which a server starts. Each server keeps its own copy, as a resource.

use std::sync::Arc;

use wakeline::Point;

use crate::{
    land::generator::Generator,
    server::saves::{queue::SaveQueue, records::Records},
};

/// Gives a saved world's records. It is a function so that the rules, which outlive the start, hold no copy of them.
pub type WorldLoader = Arc<dyn Fn() -> Records + Send + Sync>;

/// What a server chooses. Clients need not know it.
#[derive(Clone, Default)]
pub struct Setup {
    /// What grows the islands. Clients learn it from the server.
    pub generator: Generator,
    /// Where treasure lies follows from this, so a server that people play on must make it random.
    pub secret: [u8; 32],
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
    /// Each server calls it once, and starts from that world. Someone must then save what the server's
    /// [`SaveQueue`] gives, or no delivery is paid. Without a loader the
    /// world is new, and is not saved.
    pub load_world: Option<WorldLoader>,
    /// The queue for a server that its program cannot reach, as when it runs inside a game. Otherwise each makes its own.
    pub save_queue: Option<SaveQueue>,
    /// Why the world is not saved, if players would expect it to be. Each is told as they join.
    pub save_warning: Option<String>,
}

impl Setup {
    /// What [`harbour_size`](Self::harbour_size) is unless it is set.
    pub const USUAL_HARBOUR_SIZE: u32 = 64;
}
