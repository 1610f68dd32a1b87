//! All that only the server decides: who joins, spawning, boarding, crews, pay, treasure, races, chat, the console, bots and saves.
//!
//! Clients get the results as corrections and messages, so none of this needs to be deterministic.

pub(crate) mod ashore;
pub(crate) mod bots;
pub(crate) mod console;
pub(crate) mod crews;
pub(crate) mod deliveries;
pub(crate) mod dock_props;
pub(crate) mod events;
pub(crate) mod flotsam;
pub(crate) mod freight;
pub(crate) mod harbour;
pub(crate) mod login;
pub(crate) mod notices;
pub(crate) mod orders;
pub(crate) mod payment;
pub(crate) mod races;
pub(crate) mod rate;
pub(crate) mod requests;
pub(crate) mod rounds;
pub(crate) mod saves;
pub(crate) mod setup;
pub(crate) mod spawn;
pub(crate) mod storms;
pub(crate) mod talk;
pub(crate) mod tally;
pub(crate) mod treasure;
