//! Runs the program on small workloads. It checks by itself that what is decoded is what was sent.

use std::process::{Command, Output};

fn program(arguments: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_wakeline-peers")).args(arguments.split(' ')).output().unwrap()
}

/// Each row's figures, from the number in view on. One that is not measured is NaN.
fn rows(arguments: &str) -> Vec<Vec<f64>> {
    let output = program(arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let figures = |line: &str| {
        line[37..].split_whitespace().map(|it| it.parse().unwrap_or(f64::NAN)).collect()
    };
    String::from_utf8(output.stdout).unwrap().lines().skip(2).map(figures).collect()
}

#[test]
fn every_peer_sees_the_same_and_draws_as_well() {
    for workload in ["shooter", "racers --players 56"] {
        let rows = rows(&format!("--workload {workload} --seconds 2"));
        assert_eq!(rows.len(), 6);
        let (wakeline, snapshots) = (&rows[0], &rows[1]);
        for peer in &rows[1..] {
            assert!((peer[0] / wakeline[0] - 1.0).abs() < 0.1, "in view: {rows:?}");
            for error in [5, 7] {
                assert!((peer[error] / snapshots[error] - 1.0).abs() < 0.2, "{rows:?}");
            }
        }
    }
}

#[test]
fn loss_costs_the_eager_snapshots_their_lead() {
    let lead = |loss| {
        let rows =
            rows(&format!("--workload shooter --library snapshots,snapshots-eager --loss {loss}"));
        rows[0][1] / rows[1][1]
    };
    assert!(lead(0.0) > 1.4 && lead(0.1) < 1.1);
}

#[test]
fn recordings_for_a_workload_that_plays_none_are_an_error() {
    let output = program("--workload cruise --traces anywhere");
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("`cruise` plays no recordings"));
}
