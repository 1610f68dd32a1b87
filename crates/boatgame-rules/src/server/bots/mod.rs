//! Computer players. A `Sailor` decides what to do, with only what a player can see and press, and its `Pilot` steers.
//! The server plays its own boats by one, and `Autopilot` plays a whole client by one, in tests and load runs.

pub(crate) mod autopilot;
mod deckhand;
pub(crate) mod fleet;
mod on_foot;
mod pilot;
mod route;
pub(crate) mod sailor;
mod sight;
