//! Byte counts repeat exactly, so a test can hold them.

use wakeline_bench::{Workload, run};

#[test]
fn cruise_stays_exact_and_within_its_bytes() {
    let report = run(Workload::Cruise, 1024, 5, 1, &false.into());
    assert!((28.0..38.0).contains(&report.visible), "{report:?}");
    assert!(
        (200.0..350.0).contains(&report.payload_down) && report.payload_up < 110.0,
        "{report:?}"
    );
    assert!(report.states_compared > 8 * 28 * 300 && report.mismatches == 0, "{report:?}");
}
