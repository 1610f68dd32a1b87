//! Byte counts repeat exactly, so these keep them from creeping back. The last test pins the program that reports them.

use std::{process::Command, sync::atomic::AtomicBool};

use wakeline_bench::{Boat, Report, Scenario, Workload, start};

/// Each ceiling is a little over today's figure: payload and wire bytes down, then up.
#[track_caller]
fn assert_costs(workload: Workload, ceilings: [f64; 4]) -> Report {
    let report =
        wakeline_bench::run(workload, workload.usual_players(), 5, 1, &AtomicBool::new(false));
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
fn cruise_and_lossy() {
    let cruise = assert_costs(Workload::Cruise, [275.0, 770.0, 58.0, 485.0]);
    let lossy = assert_costs(Workload::Lossy, [505.0, 1490.0, 140.0, 1025.0]);
    // Frames that wait for each other must not make near boats look worse.
    assert!(cruise.drawn.tick_error_m.unwrap() < 0.007);
    assert!(cruise.visible > 30.0 && lossy.payload_down <= 2.0 * cruise.payload_down);
}

#[test]
fn a_convoys_riders_neither_slip_nor_are_corrected() {
    let report = wakeline_bench::run(Workload::Convoy, 256, 10, 1, &AtomicBool::new(false));
    let riders = report.riders.unwrap();
    assert!(riders.rider_slip_m.unwrap() <= 0.01 && riders.rider_samples > 10_000, "{riders:?}");
    assert_eq!((riders.rider_corrections, report.mismatches), (0, 0));
}

#[test]
fn arena_shots_hit_and_nothing_leaks_unless_the_rules_leave_hiding_out() {
    let (scenario, stop) =
        (Scenario { seconds: 20, ..Scenario::new(Workload::Arena) }, AtomicBool::new(false));
    let report = scenario.run(&stop);
    let fight = report.fight.unwrap();
    assert!(fight.shots > 50 && fight.hits * 100 >= fight.shots * 99, "{fight:?}");
    assert!(fight.leaks == 0 && fight.hidden > 10_000 && report.mismatches == 0, "{fight:?}");
    let shooter = Scenario { seconds: 20, ..Scenario::new(Workload::Shooter) }.run(&stop);
    assert!(report.payload_down <= 1.5 * shooter.payload_down, "{}", report.payload_down);

    let open = wakeline_bench::fight(
        &Scenario { seconds: 2, ..scenario },
        arena::rules_without_hiding(0),
        &stop,
    )
    .fight
    .unwrap();
    assert!(open.leaks >= open.hidden && open.hidden > 1000, "{open:?}");
}

#[test]
fn a_football_is_seldom_drawn_far_off() {
    let report = wakeline_bench::run(Workload::Football, 6, 30, 1, &AtomicBool::new(false));
    let ball = report.ball.unwrap();
    assert!(ball.ball_off <= 0.03 && ball.ball_knocks > 1.0 && report.mismatches == 0, "{ball:?}");
}

#[test]
fn twitch() {
    assert_costs(Workload::Twitch, [655.0, 1480.0, 130.0, 820.0]);
}

#[test]
fn frantic() {
    assert_costs(Workload::Frantic, [2080.0, 3170.0, 400.0, 2070.0]);
}

#[test]
fn harbour() {
    assert_costs(Workload::Harbour, [3550.0, 4650.0, 56.0, 485.0]);
}

#[test]
fn pileup() {
    assert_costs(Workload::Pileup, [11_400.0, 12_700.0, 56.0, 485.0]);
}

#[test]
fn idle() {
    assert_costs(Workload::Idle, [36.0, 260.0, 26.0, 250.0]);
}

#[test]
fn walkers() {
    assert_costs(Workload::Walkers, [1270.0, 2250.0, 525.0, 2220.0]);
}

#[test]
fn shooter() {
    let report = assert_costs(Workload::Shooter, [840.0, 1950.0, 425.0, 1700.0]);
    assert!(report.drawn.error_m.unwrap() < 0.42);
}

#[test]
fn shooter16() {
    assert_costs(Workload::Shooter16, [1700.0, 2620.0, 440.0, 1760.0]);
}

#[test]
fn racers() {
    let report = assert_costs(Workload::Racers, [520.0, 1330.0, 124.0, 815.0]);
    assert!(report.visible > 34.0 && report.drawn.error_m.unwrap() < 0.59);
}

#[test]
fn light_loss_costs_little_more_than_half_again() {
    for (workload, players) in
        [(Workload::Cruise, 128), (Workload::Racers, 128), (Workload::Shooter, 16)]
    {
        let [clean, lossy] = [0.0, 0.02].map(|loss| {
            let scenario =
                Scenario { players, seconds: 30, loss: Some(loss), ..Scenario::new(workload) };
            scenario.run(&AtomicBool::new(false)).payload_down
        });
        println!("{workload:?} takes {:.2} times the payload at 2% loss", lossy / clean);
        assert!((1.2..=1.6).contains(&(lossy / clean)));
    }
}

/// The one allocation is the list that `pairs` returns. The rest is buffers that still grow now and then.
#[test]
fn a_steady_tick_hardly_allocates() {
    let mut game = start::<Boat>(Workload::Cruise, 256, 1);
    let mut allocations = 0;
    for _ in 0..1200 {
        game.tick(|_, _| {}, |work| work());
    }
    for _ in 0..600 {
        game.tick(|_, _| {}, |work| allocations += allocation_counter::measure(work).count_total);
    }
    assert!(allocations < 900, "{allocations}");
}

#[track_caller]
fn program_output(arguments: &str) -> String {
    let mut program = Command::new(env!("CARGO_BIN_EXE_wakeline-bench"));
    let output = program.args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Scripts depend on these names. More may be added.
#[test]
fn the_program_keeps_its_released_flags_workloads_and_json_fields() {
    for flag in ["-h", "--help", "-V", "--version"] {
        assert!(program_output(flag).contains("wakeline-bench"));
    }
    for workload in "cruise twitch frantic harbour pileup lossy idle walkers".split(' ') {
        let text = program_output(&format!(
            "--workload {workload} --players 2 --seconds 1 --seed 2 --json"
        ));
        let report: serde_json::Value = serde_json::from_str(&text).unwrap();
        let numbers = "visible payload_down payload_up wire_down wire_up join_bytes server_ms \
            states_compared mismatches";
        for field in numbers.split_whitespace() {
            assert!(report[field].is_number(), "{field}: {report}");
        }
        let kinds = report["kinds"].as_array().unwrap();
        for kind in ["inputs", "corrections", "snapshots", "arrivals", "headers"] {
            assert!(kinds.iter().any(|it| it[0] == kind && it[1].is_number()), "{kind}: {report}");
        }
    }
}

#[test]
fn the_replay_of_each_sort_of_workload_ends_on_the_servers_hash() {
    use Workload::*;
    for (workload, players, seconds) in [
        (Cruise, 64, 21),
        (Walkers, 8, 1),
        (Shooter, 4, 1),
        (Shooter16, 4, 1),
        (Convoy, 8, 1),
        (Arena, 2, 1),
        (Football, 2, 1),
    ] {
        let scenario = Scenario { players, seconds, records: true, ..Scenario::new(workload) };
        let recorded = scenario.run(&AtomicBool::new(false)).recorded.unwrap();
        let played = wakeline_bench::play_replay(&recorded.file).unwrap();
        assert_eq!(
            (played.world_hash, played.ticks, played.mismatches),
            (recorded.world_hash, recorded.ticks, 0),
            "{workload}"
        );
        assert!(workload != Cruise || recorded.replay_bytes_per_player_minute <= 1500.0);
    }
}
