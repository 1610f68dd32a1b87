//! Runs one workload, and prints what it cost.

use std::{
    error::Error,
    fs::File,
    io::{Read, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    sync::atomic::{AtomicBool, Ordering},
};

use clap::{Parser, value_parser};
use wakeline::FileError;
use wakeline_bench::{
    Ball, Fight, Report, Riders, Scenario, Traces, Workload, parse_loss, play_replay,
};

/// Measures Wakeline's bytes and CPU on a simulated network, in virtual time.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// What the players do
    #[arg(long, value_enum, default_value = "cruise")]
    workload: Workload,
    /// How many clients play [default: 1024, or the number that the workload names]
    #[arg(long, value_parser = value_parser!(u32).range(1..=100_000))]
    players: Option<u32>,
    /// How many seconds of virtual time to count
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..=86_400))]
    seconds: u32,
    /// The seed of the boats' places and the players' moves
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Play the recordings in DIR/aim/*.csv (shooter, shooter16, arena) or DIR/stick/*.csv (racers) [default: generated play]
    #[arg(long, value_name = "DIR")]
    traces: Option<PathBuf>,
    /// The share of packets that are lost each way, such as 0.02 [default: the workload's]
    #[arg(long, value_name = "FRACTION", value_parser = parse_loss, allow_negative_numbers = true)]
    loss: Option<f32>,
    /// Write a replay of the time that is counted
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Play a replay of any workload in place of a run
    #[arg(long, value_name = "FILE", conflicts_with = "record")]
    replay: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = match &arguments.replay {
        Some(path) => play(path, arguments.json),
        None => measure(arguments),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn play(path: &Path, json: bool) -> Result<ExitCode, Box<dyn Error>> {
    const MAX_BYTES: u64 = 2 << 30;
    let read = || -> Result<_, Box<dyn Error>> {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        if file.metadata()?.len() > MAX_BYTES {
            return Err(FileError::TooLarge.into());
        }
        file.take(MAX_BYTES).read_to_end(&mut bytes)?;
        Ok(play_replay(&bytes)?)
    };
    let played = read().map_err(|error| format!("cannot play {}: {error}", path.display()))?;
    if json {
        println!("{}", serde_json::to_string(&played)?);
    } else {
        let ending = if played.cut_short { ", and then it is cut short" } else { "" };
        println!("ticks          {}{ending}", played.ticks);
        println!("world hash     {}", played.world_hash);
        println!("slowest seek   {:.0} ms", played.seek_ms);
        println!("mismatches     {}", played.mismatches);
    }
    Ok(if played.mismatches == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn measure(arguments: Arguments) -> Result<ExitCode, Box<dyn Error>> {
    static STOP: AtomicBool = AtomicBool::new(false);
    ctrlc::set_handler(|| STOP.store(true, Ordering::Relaxed))?;
    let Arguments { workload, players, seconds, seed, traces, loss, record, json, .. } = arguments;
    let players = players.map_or(workload.usual_players(), |players| players as usize);
    if players > workload.most_players() {
        return Err(format!("at most {} can play `{workload}`", workload.most_players()).into());
    }
    let traces = traces.map(|folder| Traces::read(&folder, workload)).transpose()?;
    let cannot_write = |path: &Path, error| format!("cannot write {}: {error}", path.display());
    // Before the run, which may be long.
    let file = record
        .as_deref()
        .map(|path| File::create(path).map_err(|it| cannot_write(path, it)))
        .transpose()?;
    let report =
        Scenario { workload, players, seconds, seed, loss, traces, records: record.is_some() }
            .run(&STOP);
    if let (Some(path), Some(mut file), Some(recorded)) = (record, file, &report.recorded) {
        file.write_all(&recorded.file).map_err(|error| cannot_write(&path, error))?;
    }
    if json {
        println!("{}", serde_json::to_string(&report)?);
    } else {
        print_table(&report);
    }
    Ok(if report.mismatches == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn print_table(report: &Report) {
    println!("in view        {:.1}", report.visible);
    println!(
        "down           {:.0} B/s of payload, {:.0} B/s on the wire",
        report.payload_down, report.wire_down
    );
    for (kind, bytes) in report.kinds.iter() {
        println!("  {kind:13}{bytes:.0}");
    }
    println!(
        "up             {:.0} B/s of payload, {:.0} B/s on the wire",
        report.payload_up, report.wire_up
    );
    println!("join           {:.0} B", report.join_bytes);
    let drawn = &report.drawn;
    match drawn.error_m {
        Some(error) => println!("drawn error    {error:.3} m, over {} samples", drawn.samples),
        None => println!("drawn error    unknown: nobody came near a complete client"),
    }
    if let (Some(error), Some(ahead)) = (drawn.tick_error_m, drawn.ahead_ms) {
        println!("  at its tick  {error:.3} m, and that tick is {ahead:.0} ms ahead of the server");
    }
    if let Some(shots) = &report.shots {
        println!("exact shots    {} of {}", shots.exact_shots, shots.shots);
    }
    if let Some(Riders { rider_slip_m, rider_samples, rider_corrections }) = report.riders {
        match rider_slip_m {
            Some(slip) => {
                println!("rider slip     {slip:.4} m at most, over {rider_samples} samples")
            }
            None => println!("rider slip     unknown: no rider stood still in view"),
        }
        println!("  corrections  {rider_corrections}");
    }
    if let Some(Fight { shots, hits, leaks, hidden }) = report.fight {
        println!("head shots     {hits} of {shots}");
        println!("leaks          {leaks}, with an enemy hidden {hidden} times");
    }
    if let Some(Ball { ball_off, ball_knocks }) = report.ball {
        println!(
            "ball off       {:.2}% of drawn frames, with {ball_knocks:.1} knocks a second",
            ball_off * 100.0
        );
    }
    if let Some(recorded) = &report.recorded {
        println!(
            "replay         {:.0} B for each player-minute",
            recorded.replay_bytes_per_player_minute
        );
        println!("  ticks        {}", recorded.ticks);
        println!("  world hash   {}", recorded.world_hash);
    }
    println!("server CPU     {:.1} ms a second", report.server_ms);
    println!("mismatches     {} of {} states", report.mismatches, report.states_compared);
}
