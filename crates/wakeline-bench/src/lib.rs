//! Workloads that measure Wakeline's bytes and CPU, through its public API and default settings.
//!
//! `docs/performance.md` defines the workloads and gives the figures.

mod boats;
mod run;

pub use run::{Report, Workload, run};
