//! Recordings, the generators that stand in for them, and the flags and figures that came with them.

use std::{
    f32::consts::TAU,
    fs,
    process::{Command, Output},
    sync::atomic::AtomicBool,
};

use serde_json::Value;
use tempfile::TempDir;
use wakeline::{
    Point, Stick,
    grid::Space,
    input::{Aim, StickFilter},
    math,
};
use wakeline_bench::{Actions, DrawnError, Hands, Person, Scenario, Traces, Workload};

const AIM_HEADER: &str = "yaw,pitch,right,forward,jump,crouch,fire";
const ROWS: usize = 100;

/// Someone who turns steadily past the wrap of yaw, runs, and fires in one tick of four.
fn aim_file() -> String {
    let row = |tick: usize| {
        let yaw = math::wrap_angle(2.0 + 0.031 * tick as f32);
        format!("{yaw:.5},0.25,-1,1,0,1,{}\n", u8::from(tick.is_multiple_of(4)))
    };
    format!("{AIM_HEADER}\n{}", (0..ROWS).map(row).collect::<String>())
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn hands(traces: Option<&Traces>, player: usize, ticks: usize) -> Vec<Hands> {
    let mut source = Person { player, seed: 1, traces }.hands();
    (0..ticks).map(|_| source.next_tick()).collect()
}

#[track_caller]
fn played(text: &str, player: usize, ticks: usize) -> Vec<Hands> {
    let traces = Traces::read(folder(&[("aim/a.csv", text)]).path(), Workload::Shooter).unwrap();
    hands(Some(&traces), player, ticks)
}

#[track_caller]
fn assert_refused(files: &[(&str, &str)], workload: Workload, expected: &str) {
    let error = Traces::read(folder(files).path(), workload).unwrap_err().to_string();
    assert!(error.contains(expected), "{error}");
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

#[test]
fn a_recording_is_played_as_it_was_written() {
    let ticks = played(&aim_file(), 0, 2);
    let actions = Actions::CROUCH | Actions::FIRE;
    assert_eq!(ticks[0], Hands { keys: Stick::new(-1.0, 1.0), aim: Aim::new(2.0, 0.25), actions });
    assert_eq!((ticks[1].aim, ticks[1].actions), (Aim::new(2.031, 0.25), Actions::CROUCH));
}

#[test]
fn a_file_as_people_save_it_plays_the_same() {
    let clean = aim_file();
    let variants = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.trim_end().into(),
        format!("\n{clean}\n \n,,,,,,\n"),
        clean.replace(',', ", "),
        clean.replace(",1,", ",1.0,"),
        clean.to_uppercase(),
        each_line(&clean, |line| line.rsplit(',').collect::<Vec<_>>().join(",")),
        each_line(&clean, |line| format!("\"a, b\",{line},more")),
        format!(
            "\u{feff}{}",
            each_line(&clean, |line| format!("\"{}\"", line.replace(',', "\",\"")))
        ),
    ];
    for variant in variants {
        assert_eq!(played(&variant, 0, ROWS), played(&clean, 0, ROWS), "{variant}");
    }
}

#[test]
fn a_bad_row_is_named_by_its_file_and_line() {
    let rows = [
        ("left,0,0,0,0,0,0", "`yaw` is \"left\""),
        ("NaN,0,0,0,0,0,0", "`yaw` is \"NaN\""),
        ("90,0,0,0,0,0,0", "`yaw` is \"90\", and must be radians"),
        ("0,inf,0,0,0,0,0", "`pitch` is \"inf\""),
        ("0,1.6,0,0,0,0,0", "`pitch` is \"1.6\""),
        ("0,0,0.5,0,0,0,0", "`right` is \"0.5\", and must be -1, 0 or 1"),
        ("0,0,0,,0,0,0", "`forward` is \"\""),
        ("0,0,0,0,0,0,-1", "`fire` is \"-1\", and must be 0 or 1"),
        ("0,0,0", "the row has 3 fields, and the header has 7"),
        ("0,1,0,0,0,0,0,0", "the row has 8 fields"),
    ];
    for (row, problem) in rows {
        for ending in ["\n", "\r\n", "\r"] {
            let bad = format!("{}\n{row}\n", aim_file()).replace('\n', ending);
            let files = [("aim/a.csv", &*aim_file()), ("aim/b.csv", &bad)];
            assert_refused(&files, Workload::Shooter, &format!("b.csv:103: {problem}"));
        }
    }
    let files = [("stick/a.csv", "steer,throttle\n0,1\n0,255\n")];
    assert_refused(&files, Workload::Racers, "a.csv:3: `throttle` is \"255\"");
}

#[test]
fn a_file_or_folder_that_is_no_recording_says_why() {
    let texts = [
        (String::new(), "a.csv:1: the file is empty"),
        (AIM_HEADER.into(), "a.csv:1: the file ends after 0 rows"),
        (
            format!("{AIM_HEADER}\n0,0,0,0,0,0,0\n0,0,0,0,0,0,0\n"),
            "a.csv:3: the file ends after 2 rows",
        ),
        (aim_file().replace("pitch", "tilt"), "a.csv:1: no column is named `pitch`"),
        (aim_file().replace(',', ";"), "with commas between them"),
        (aim_file().replace("crouch", "yaw"), "a.csv:1: two columns are named `yaw`"),
    ];
    for (text, problem) in texts {
        assert_refused(&[("aim/a.csv", &text)], Workload::Shooter16, problem);
    }
    assert_refused(&[("aim/a.csv", &aim_file())], Workload::Racers, "stick: ");
    assert_refused(
        &[("aim/a.txt", ""), ("aim/._a.csv", "")],
        Workload::Shooter,
        "aim has no .csv files",
    );
    assert_refused(
        &[("aim/a.csv", &aim_file())],
        Workload::Walkers,
        "`walkers` plays no recordings",
    );
}

#[test]
fn a_recording_repeats_with_no_jump_and_later_players_start_further_in() {
    let first = played(&aim_file(), 0, 5 * ROWS);
    for pair in first.windows(2) {
        let turn = math::wrap_angle(pair[1].aim.yaw() - pair[0].aim.yaw());
        assert!((-0.001..0.032).contains(&turn), "{turn}");
    }
    let mut starts: Vec<_> = (0..8)
        .map(|player| played(&aim_file(), player, 1)[0])
        .map(|start| first.iter().position(|&tick| tick == start).unwrap())
        .collect();
    starts.sort();
    assert!(starts.windows(2).all(|pair| pair[1] - pair[0] >= 5), "{starts:?}");
}

/// The share of neighbouring values that differ.
fn changing<T: PartialEq>(values: impl Iterator<Item = T>) -> f32 {
    let values: Vec<_> = values.collect();
    values.windows(2).filter(|pair| pair[0] != pair[1]).count() as f32 / values.len() as f32
}

#[track_caller]
fn assert_near(figure: f32, wanted: f32) {
    assert!((figure / wanted - 1.0).abs() < 0.2, "{figure} is not near {wanted}");
}

#[test]
fn the_generated_shooter_plays_like_a_person() {
    let ticks: Vec<_> = (0..16).flat_map(|player| hands(None, player, 3600)).collect();
    let each_second = |share: f32| share * 60.0;
    assert_near(changing(ticks.iter().map(|it| it.aim.yaw())), 0.7);
    assert_near(changing(ticks.iter().map(|it| it.aim.pitch())), 0.6);
    assert_near(changing(ticks.iter().map(|it| (it.aim.yaw() / TAU * 1024.0).round())), 0.6);
    assert_near(each_second(changing(ticks.iter().map(|it| it.keys.levels()[0]))), 2.8);
    assert_near(each_second(changing(ticks.iter().map(|it| it.keys.levels()[1]))), 2.0);
    assert_near(each_second(changing(ticks.iter().map(|it| it.actions & Actions::FIRE))), 1.1);

    let turns =
        ticks.windows(2).map(|pair| math::wrap_angle(pair[1].aim.yaw() - pair[0].aim.yaw()));
    let mut speeds: Vec<_> =
        turns.map(|turn| each_second(turn.abs())).filter(|&speed| speed > 0.0).collect();
    speeds.sort_by(f32::total_cmp);
    assert_near(speeds[speeds.len() / 2], 1.4);
    assert_near(speeds[speeds.len() * 9 / 10], 6.0);

    assert_eq!(hands(None, 0, 3600), ticks[..3600]);
    assert_ne!(ticks[..3600], ticks[3600..7200]);
}

#[test]
fn the_generated_racer_steers_like_a_person() {
    let mut sticks = Vec::new();
    for player in 0..16 {
        let (mut pads, mut filter) =
            (Person { player, seed: 1, traces: None }.pads(), StickFilter::default());
        sticks.extend(
            (0..3600)
                .map(|_| pads.next_tick())
                .map(|pad| filter.read(pad.steer, pad.throttle).levels()),
        );
    }
    assert_near(60.0 * changing(sticks.iter()), 8.4);
    assert_near(60.0 * changing(sticks.iter().map(|[_, throttle]| throttle)), 1.8);
    let share = |test: fn(&[[i8; 2]]) -> bool| {
        sticks.windows(3).filter(|it| test(it)).count() as f32 / sticks.len() as f32
    };
    assert_near(share(|ticks| ticks[0][0] == 0), 0.4);
    assert_near(share(|ticks| ticks[0][0].abs() == 7), 0.35);
    assert!(share(|ticks| ticks[0] != ticks[1] && ticks[1] != ticks[2]) < 0.01);
}

#[test]
fn drawn_error_is_against_the_same_instant_and_against_the_tick_that_is_drawn() {
    let space = Space::new(64.0).wrapping(3, 3);
    // The second actor crosses the world's edge, at a metre a tick. The third is far away, and the fourth is never drawn.
    let runner = |time: f64, y| space.wrap(Point::new(187.0 + time, y));
    let mut error = DrawnError::new(space);
    for tick in 0..=10 {
        let others = [Point::new(90.0, 90.0), Point::new(0.0, 20.0)];
        error.record_server(
            tick,
            [Point::new(1.0, 1.0), runner(tick as f64, 5.0)].into_iter().chain(others),
        );
        // It is drawn 4 ticks ahead of the half tick, and 3 m to one side.
        error.record_frame(0, tick + 4, |actor| {
            (actor == 1).then(|| runner(tick as f64 + 3.5, 8.0))
        });
    }
    let drawn = error.summary();
    assert_eq!((drawn.error_m, drawn.tick_error_m), (Some(5.0), Some(3.0)));
    assert_eq!(
        (drawn.ahead_ms.map(f64::round), drawn.samples, drawn.missing),
        (Some(67.0), 10, 10)
    );
}

#[test]
fn every_shot_reaches_the_server_exactly_and_a_coarse_aim_costs_less() {
    let run = |workload, loss| {
        Scenario { seconds: 3, loss, ..Scenario::new(workload) }.run(&AtomicBool::new(false))
    };
    let (coarse, fine) = (run(Workload::Shooter, None), run(Workload::Shooter16, None));
    let lossy = run(Workload::Shooter, Some(0.05));
    for report in [&coarse, &fine, &lossy] {
        let shots = report.shots.unwrap();
        assert!(shots.shots > 100 && shots.exact_shots == shots.shots, "{shots:?}");
        assert_eq!((report.mismatches, report.drawn.missing), (0, 0));
    }
    assert!(coarse.payload_down < 0.9 * fine.payload_down);
    assert!(lossy.payload_down > coarse.payload_down);
}

fn program(arguments: &str, traces: Option<&TempDir>) -> Output {
    let mut program = Command::new(env!("CARGO_BIN_EXE_wakeline-bench"));
    program.args(arguments.split(' ')).args(["--seconds", "1", "--json"]);
    if let Some(traces) = traces {
        program.arg("--traces").arg(traces.path());
    }
    program.output().unwrap()
}

#[track_caller]
fn report(arguments: &str, traces: Option<&TempDir>) -> Value {
    let output = program(arguments, traces);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn the_program_plays_recordings_and_reports_drawing_and_shots() {
    let straight = format!("steer,throttle\n{}", "0,1\n".repeat(ROWS));
    let traces = folder(&[("aim/a.csv", &aim_file()), ("stick/a.csv", &straight)]);
    let shooter = report("--workload shooter --players 2", Some(&traces));
    assert_eq!((&shooter["shots"], &shooter["exact_shots"]), (&30.into(), &30.into()));

    let [recorded, generated] =
        [Some(&traces), None].map(|it| report("--workload racers --players 32", it));
    assert!(recorded["payload_up"].as_f64() < generated["payload_up"].as_f64());
    for field in ["drawn_error_m", "drawn_tick_error_m", "drawn_ahead_ms", "drawn_samples"] {
        assert!(generated[field].as_f64().unwrap() > 0.0, "{field}: {generated}");
    }

    let alone = report("--players 1", None);
    assert_eq!(
        (alone.get("drawn_error_m"), &alone["drawn_samples"]),
        (Some(&Value::Null), &0.into())
    );
}

#[test]
fn the_program_overrides_loss_and_refuses_what_makes_no_sense() {
    let down = |loss| {
        report(&format!("--workload lossy --players 32 --loss {loss}"), None)["payload_down"]
            .as_f64()
    };
    assert!(down(0.0) < down(0.2));

    let empty = folder(&[("aim/a.csv", "")]);
    let mistakes = [
        ("--loss 2", None, "such as 0.02 for 2%"),
        ("--loss -0.1", None, "such as 0.02 for 2%"),
        ("--loss NaN", None, "such as 0.02 for 2%"),
        ("--workload cruise", Some(&empty), "`cruise` plays no recordings"),
        ("--workload shooter", Some(&empty), "a.csv:1: the file is empty"),
    ];
    for (arguments, traces, expected) in mistakes {
        let output = program(arguments, traces);
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && output.stdout.is_empty() && error.contains(expected),
            "{error}"
        );
    }
}
