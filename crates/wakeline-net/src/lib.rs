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
//!
//! With the `web` feature, `HostConfig::with_web` serves a page to browsers. Compiled for wasm, this crate
//! has `Game::join_page` in place of hosting and joining, which connects by WebTransport or else WebSocket.

#[cfg(target_family = "wasm")]
mod browser;
mod detour;
mod error;
mod game;
mod key;
mod line;
#[cfg(not(target_family = "wasm"))]
mod native;
mod offline;
mod redial;
mod secret;

#[cfg(target_family = "wasm")]
use browser as platform;
pub use error::Error;
pub use game::{Game, JoinConfig};
pub use key::ServerKey;
pub use line::Transport;
#[cfg(not(target_family = "wasm"))]
use native as platform;
#[cfg(all(feature = "web", not(target_family = "wasm")))]
pub use native::web::WebConfig;
#[cfg(not(target_family = "wasm"))]
pub use native::{
    DEFAULT_PORT, Flow, Host, HostConfig, HostStats, Identity, Invite, host, join, listen_address,
};
pub use secret::PlayerSecret;
