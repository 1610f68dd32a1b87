//! Byte counts repeat exactly, so these keep them from creeping back.

use std::sync::atomic::AtomicBool;

use wakeline_bench::{Report, Workload};

/// Each ceiling is a little over today's figure: payload and wire bytes down, then up.
#[track_caller]
fn assert_costs(workload: Workload, players: usize, seconds: u32, ceilings: [f64; 4]) -> Report {
    let report = wakeline_bench::run(workload, players, seconds, 1, &AtomicBool::new(false));
    let figures = [report.payload_down, report.wire_down, report.payload_up, report.wire_up];
    assert!(
        figures
            .iter()
            .zip(ceilings)
            .all(|(figure, ceiling)| (0.8 * ceiling..=ceiling).contains(figure)),
        "{figures:.0?}"
    );
    assert!(report.mismatches == 0 && report.states_compared > 1000);
    report
}

#[test]
fn cruise() {
    assert!(assert_costs(Workload::Cruise, 1024, 5, [300.0, 1400.0, 80.0, 600.0]).visible > 30.0);
}
