//! All that only the server decides: who joins, spawning, boarding, pay, chat, the console, bots and saves.
//!
//! Clients get the results as corrections and messages, so none of this needs to be deterministic.

pub(crate) mod bots;
pub(crate) mod console;
pub(crate) mod crew;
pub(crate) mod deliveries;
pub(crate) mod dock_props;
pub(crate) mod events;
mod flotsam;
pub(crate) mod harbour;
pub(crate) mod login;
pub(crate) mod notices;
pub(crate) mod payment;
pub(crate) mod requests;
pub(crate) mod saves;
pub(crate) mod setup;
pub(crate) mod spawn;
pub(crate) mod talk;
