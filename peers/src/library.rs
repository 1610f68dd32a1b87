//! Names the netcodes that are compared, and plays a scenario on any of them.

use std::sync::atomic::AtomicBool;

use wakeline::input::{Aim, CoarseAim};
use wakeline_bench::{Boat, Scenario, Shooter, Walker, Workload};

use crate::{
    game::Played,
    naia::Naia,
    replicon::{Packed, Plain, Replicon},
    run::{Cost, measure},
    snapshots::{Baseline, Snapshots},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Library {
    /// Relayed inputs
    Wakeline,
    /// Hand-written deltas against the last acknowledged snapshot
    Snapshots,
    /// The same, against the last snapshot sent while the link loses nothing
    SnapshotsEager,
    /// naia, with a room for each cell
    Naia,
    /// bevy_replicon, with packed state
    Replicon,
    /// bevy_replicon, with an f32 for every field
    RepliconPlain,
}

impl Library {
    pub fn name(self) -> &'static str {
        match self {
            Self::Wakeline => "Wakeline",
            Self::Snapshots => "snapshots",
            Self::SnapshotsEager => "snapshots, eager",
            Self::Naia => "naia",
            Self::Replicon => "replicon, packed",
            Self::RepliconPlain => "replicon, plain",
        }
    }

    pub fn run(self, scenario: &Scenario) -> Cost {
        match scenario.workload {
            Workload::Walkers => self.run_with::<Walker>(scenario),
            Workload::Shooter => self.run_with::<Shooter<CoarseAim<10>>>(scenario),
            Workload::Shooter16 => self.run_with::<Shooter<Aim>>(scenario),
            _ => self.run_with::<Boat>(scenario),
        }
    }

    fn run_with<P: Played>(self, scenario: &Scenario) -> Cost {
        let snapshots =
            |baseline| measure::<P, _>(scenario, |_| Snapshots::new(scenario, P::KIND, baseline));
        match self {
            Self::Wakeline => wakeline(scenario),
            Self::Snapshots => snapshots(Baseline::Acknowledged),
            Self::SnapshotsEager => snapshots(Baseline::Eager),
            Self::Naia => measure::<P, _>(scenario, Naia::new),
            Self::Replicon => measure(scenario, Replicon::<P, Packed>::new),
            Self::RepliconPlain => measure(scenario, Replicon::<P, Plain<P::Details>>::new),
        }
    }
}

fn wakeline(scenario: &Scenario) -> Cost {
    let report = scenario.run(&AtomicBool::new(false));
    assert_eq!(report.mismatches, 0, "a client differed from the server");
    Cost {
        visible: report.visible,
        down: [report.payload_down, report.wire_down],
        up: [report.payload_up, report.wire_up],
        guessed: report.drawn,
        interpolated: None,
        server_ms: report.server_ms,
    }
}
