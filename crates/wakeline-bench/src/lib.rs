//! Workloads that measure Wakeline's bytes and CPU, through its public API and default settings.
//!
//! `docs/workloads.md` defines the workloads, and `docs/performance.md` gives the figures. A [`Pawn`] and a
//! [`Workload`] name no library, so that others can be given the same work.

#[cfg(feature = "physics")]
mod arena;
mod boat;
mod convoy;
mod drawn_error;
#[cfg(feature = "physics")]
mod football;
mod pawn;
mod people;
mod replay;
mod report;
mod run;
mod scenario;
mod shooter;
mod shots;
mod walker;
mod workload;

/// The guides' code runs here, where rapier is at hand.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/guides.md")]
struct Guides;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/links.md")]
struct Links;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/actors.md")]
struct Actors;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/shooters.md")]
struct Shooters;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/physics.md")]
struct Physics;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/saves.md")]
struct Saves;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/replays.md")]
struct Replays;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/accounts.md")]
struct Accounts;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/travel.md")]
struct Travel;

#[cfg(feature = "physics")]
pub use arena::{Fight, fight};
pub use boat::Boat;
pub use convoy::Riders;
pub use drawn_error::{Drawn, DrawnError};
#[cfg(feature = "physics")]
pub use football::Ball;
pub use pawn::{Pawn, Players, rules};
pub use people::{Hands, Pad, Person, Source, TraceError, Traces};
pub use replay::{Played, Recorded, play_replay};
pub use report::Report;
pub use run::{Game, run, start, start_timed};
pub use scenario::{Scenario, parse_loss};
pub use shooter::{Actions, Combat, Shooter, Sight};
pub use shots::Shots;
pub use walker::{Stride, Walker};
pub use workload::{CELL_SIZE, PACKET_OVERHEAD_BYTES, SETTLING_TIME, TICK_RATE, Workload};
