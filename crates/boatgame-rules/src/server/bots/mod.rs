//! Computer players. `Pilot` steers the server's own boats, and `Autopilot` builds on it to play a whole client in
//! tests and load runs.

pub(crate) mod autopilot;
pub(crate) mod pilot;
