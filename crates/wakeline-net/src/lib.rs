//! Hosts and joins [Wakeline](wakeline) games over QUIC, in real time.
//!
//! ```no_run
//! # use wakeline::{Rules, Stick};
//! # let (rules, invite) = (Rules::<Stick>::new("tag", 1), "example.org");
//! # let read_keys = || Stick::NEUTRAL;
//! let mut game = wakeline_net::join(rules, invite)?; // or `host(rules, "[::]:4770")`
//! loop {
//!     let view = game.frame(read_keys())?; // never blocks
//!     for actor in view.actors() { /* draw it */ }
//! }
//! # Ok::<(), wakeline_net::Error>(())
//! ```
//!
//! [`Host`] and [`Game::join`] are the same with settings: a dedicated server, a lasting
//! [`Identity`], a player's name. The sockets run on threads of this crate's own, so a game needs
//! no async runtime.

mod congestion;
mod detour;
mod dial;
mod error;
mod game;
mod host;
mod identity;
mod invite;
mod listen;
mod outlet;
mod peers;
mod quic;
mod redial;
mod secret;
mod socket;
mod stats;
mod tick_loop;
mod trust;

pub use error::Error;
pub use game::{Game, JoinConfig};
pub use host::{Host, HostConfig};
pub use identity::{Identity, ServerKey};
pub use invite::{DEFAULT_PORT, Invite};
pub use secret::PlayerSecret;
pub use stats::{Flow, HostStats};
use wakeline::{Input, Rules};

/// Starts a server on `address`, and joins it in memory. It stops when the game is dropped.
///
/// Others join with the game's [`invite`](Game::invite). See [`HostConfig::with_listen`] for the address.
pub fn host<I: Input>(rules: Rules<I>, address: &str) -> Result<Game<I>, Error> {
    Host::start(rules, HostConfig::default().with_listen(address))?.play(game::DEFAULT_NAME)
}

/// Starts to join the server that an [`Invite`], a `host` or a `host:port` names.
///
/// It does not wait: if the server cannot be reached or refuses, [`Game::frame`] says so.
pub fn join<I: Input>(rules: Rules<I>, invite: &str) -> Result<Game<I>, Error> {
    Game::join(rules, &invite.parse()?, JoinConfig::default())
}
