//! Runs the same workloads on Wakeline and on other netcode, and prints the costs side by side.
//!
//! `docs/workloads.md` says what each is given, and how its bytes are counted.

mod chart;
mod game;
mod library;
mod naia;
mod picture;
mod pipe;
mod replicon;
mod run;
mod snapshots;
mod table;

use std::{
    error::Error,
    path::{Path, PathBuf},
    process::ExitCode,
};

use chart::Series;
use clap::{Parser, ValueEnum, value_parser};
use library::Library;
use wakeline_bench::{Scenario, TraceError, Traces, Workload, parse_loss};

const CHART_PLAYERS: [usize; 7] = [128, 256, 512, 1024, 2048, 5120, 10_240];
/// Beyond it replicon takes minutes for each simulated second.
const MOST_CHARTED_PEERS: usize = 1024;

/// Measures Wakeline beside hand-written snapshots, naia and bevy_replicon, on a simulated network in virtual time.
#[derive(Parser)]
struct Arguments {
    /// Which workloads to run, with commas between them [default: all]
    #[arg(long, value_enum, value_delimiter = ',')]
    workload: Vec<Workload>,
    /// Which libraries to run, with commas between them [default: all]
    #[arg(long, value_enum, value_delimiter = ',')]
    library: Vec<Library>,
    /// How many clients play [default: 1024, or the number that the workload names]
    #[arg(long, value_parser = value_parser!(u32).range(1..=10_240))]
    players: Option<u32>,
    /// How many seconds of virtual time to count
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(1..=3600))]
    seconds: u32,
    /// The seed of the pawns' places and the players' moves
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Play the recordings in DIR/aim/*.csv (shooter, shooter16) and DIR/stick/*.csv (racers) [default: generated play]
    #[arg(long, value_name = "DIR")]
    traces: Option<PathBuf>,
    /// The share of packets that are lost each way, such as 0.02 [default: the workload's]
    #[arg(long, value_name = "FRACTION", value_parser = parse_loss, allow_negative_numbers = true)]
    loss: Option<f32>,
    /// Run `cruise` at many sizes instead, and draw the costs in this SVG file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["workload", "players", "traces"])]
    chart: Option<PathBuf>,
}

impl Arguments {
    /// Wakeline comes first, since the others are compared with it.
    fn libraries(&self) -> Vec<Library> {
        let is_chosen =
            |library: &Library| self.library.is_empty() || self.library.contains(library);
        Library::value_variants().iter().copied().filter(is_chosen).collect()
    }

    fn scenario(&self, workload: Workload) -> Result<Scenario, TraceError> {
        // It is only an error to give recordings to a workload that was asked for by name.
        let is_named = !self.workload.is_empty();
        let folder = self.traces.as_ref().filter(|_| is_named || workload.takes_traces());
        Ok(Scenario {
            workload,
            players: self.players.map_or(workload.usual_players(), |players| players as usize),
            seconds: self.seconds,
            seed: self.seed,
            loss: self.loss,
            records: false,
            traces: folder.map(|folder| Traces::read(folder, workload)).transpose()?,
        })
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let result = match &arguments.chart {
        Some(path) => draw_chart(&arguments, path),
        None => compare(&arguments),
    };
    if let Err(error) = result {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn compare(arguments: &Arguments) -> Result<(), Box<dyn Error>> {
    let is_played = |workload: &Workload| *workload != Workload::Convoy;
    let workloads = match arguments.workload.as_slice() {
        [] => Workload::value_variants().iter().copied().filter(is_played).collect(),
        named if named.iter().all(is_played) => named.to_vec(),
        _ => return Err("only Wakeline plays `convoy`: run it with `wakeline-bench`".into()),
    };
    // A bad recording stops the run before it has taken minutes.
    let scenarios: Vec<_> =
        workloads.iter().map(|&workload| arguments.scenario(workload)).collect::<Result<_, _>>()?;
    table::print_heading();
    for scenario in scenarios {
        let mut ours = None;
        for library in arguments.libraries() {
            let cost = library.run(&scenario);
            table::print_row(&scenario, library, &cost, ours.as_ref());
            if library == Library::Wakeline {
                ours = Some(cost);
            }
        }
    }
    Ok(())
}

fn draw_chart(arguments: &Arguments, path: &Path) -> Result<(), Box<dyn Error>> {
    let cruise = arguments.scenario(Workload::Cruise)?;
    table::print_heading();
    let mut all = Vec::new();
    for library in arguments.libraries() {
        let mut costs = Vec::new();
        for players in CHART_PLAYERS {
            if library == Library::Wakeline || players <= MOST_CHARTED_PEERS {
                let scenario = Scenario { players, ..cruise.clone() };
                let cost = library.run(&scenario);
                table::print_row(&scenario, library, &cost, None);
                costs.push((players, cost));
            }
        }
        all.push(Series { name: library.name(), costs });
    }
    chart::draw(path, &all)
}
