//! Hosting and joining on a desktop or a server.

mod congestion;
mod dial;
mod host;
mod identity;
mod inlet;
mod invite;
mod listen;
mod listener;
mod outlet;
mod peers;
mod play;
mod quic;
mod socket;
mod stats;
mod tick_loop;
mod trust;
#[cfg(feature = "web")]
pub(crate) mod web;

pub(crate) use dial::Dial;
pub use host::{Host, HostConfig};
pub use identity::Identity;
pub use invite::{DEFAULT_PORT, Invite};
pub use listener::listen_address;
pub use stats::{Flow, HostStats};
use wakeline::{Input, Rules};

use crate::{Error, Game, JoinConfig, game::DEFAULT_NAME, line::Line};

pub(crate) type AnyLine = Box<dyn Line + Send + Sync>;

/// Starts a server on `address`, and joins it in memory. It stops when the game is dropped.
///
/// Others join with the game's [`invite`](Game::invite). See [`HostConfig::with_listen`] for the address.
pub fn host<I: Input>(rules: Rules<I>, address: &str) -> Result<Game<I>, Error> {
    Host::start(rules, HostConfig::default().with_listen(address))?.play(DEFAULT_NAME)
}

/// Starts to join the server that an [`Invite`], a `host` or a `host:port` names.
///
/// It does not wait: if the server cannot be reached or refuses, [`Game::frame`] says so.
pub fn join<I: Input>(rules: Rules<I>, invite: &str) -> Result<Game<I>, Error> {
    Game::join(rules, &invite.parse()?, JoinConfig::default())
}
