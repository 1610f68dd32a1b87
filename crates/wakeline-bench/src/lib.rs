//! Workloads that measure Wakeline's bytes and CPU, through its public API and default settings.
//!
//! `docs/performance.md` defines the workloads and gives the figures. A [`Pawn`] and a [`Workload`] name
//! no library, so that others can be given the same work.

mod boat;
mod pawn;
mod run;
mod walker;
mod workload;

/// The guides' code runs here, where rapier is at hand.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/guides.md")]
struct Guides;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/links.md")]
struct Links;

pub use boat::Boat;
pub use pawn::{Pawn, Players, rules};
pub use run::{Game, Report, run, start, start_timed};
pub use walker::{Stride, Walker};
pub use workload::{CELL_SIZE, PACKET_OVERHEAD_BYTES, SETTLING_TIME, TICK_RATE, Workload};
