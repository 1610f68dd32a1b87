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
mod conditioner;
mod connection;
mod error;
mod game;
mod invite;
mod key;
#[cfg(not(target_family = "wasm"))]
mod native;
mod offline;
mod platform;
mod secret;

pub use connection::Transport;
pub use error::Error;
#[cfg(not(target_family = "wasm"))]
pub use game::native::{host, join};
pub use game::{Game, config::JoinConfig};
#[cfg(not(target_family = "wasm"))]
pub use invite::{DEFAULT_PORT, Invite};
pub use key::ServerKey;
#[cfg(all(feature = "web", not(target_family = "wasm")))]
pub use native::web::config::WebConfig;
#[cfg(not(target_family = "wasm"))]
pub use native::{
    host::{Host, config::HostConfig, listener::listen_address, stats::HostStats},
    identity::Identity,
    port::flow::Flow,
};
pub use secret::PlayerSecret;
