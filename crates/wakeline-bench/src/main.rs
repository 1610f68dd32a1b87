//! Runs one workload, and prints what it cost.

use std::{
    error::Error,
    process::ExitCode,
    sync::atomic::{AtomicBool, Ordering},
};

use clap::{Parser, value_parser};
use wakeline_bench::{Report, Workload};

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
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    static STOP: AtomicBool = AtomicBool::new(false);
    ctrlc::set_handler(|| STOP.store(true, Ordering::Relaxed))?;
    let Arguments { workload, players, seconds, seed, json } = Arguments::parse();
    let players = players.map_or(workload.usual_players(), |players| players as usize);
    let report = wakeline_bench::run(workload, players, seconds, seed, &STOP);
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
    println!("server CPU     {:.1} ms a second", report.server_ms);
    println!("mismatches     {} of {} states", report.mismatches, report.states_compared);
}
