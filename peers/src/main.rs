//! Runs the same workloads on Wakeline and on bevy_replicon, and prints them side by side.

mod chart;
mod forms;
mod game;
mod replicon;

use std::{error::Error, path::PathBuf, sync::atomic::AtomicBool};

use chart::Series;
use clap::{Parser, ValueEnum, value_parser};
use replicon::Form;
use wakeline_bench::Workload;

const CHART_PLAYERS: [usize; 7] = [128, 256, 512, 1024, 2048, 5120, 10_240];
/// Beyond it replicon takes minutes for each simulated second.
const MOST_CHARTED_PEERS: usize = 1024;
const LIBRARIES: [(&str, Option<Form>); 3] = [
    ("Wakeline", None),
    ("replicon, packed", Some(Form::Packed)),
    ("replicon, plain", Some(Form::Plain)),
];

/// Measures Wakeline beside bevy_replicon, on a simulated network in virtual time.
#[derive(Parser)]
struct Arguments {
    /// Which to run [default: all]
    #[arg(long, value_enum)]
    workload: Vec<Workload>,
    /// How many clients play [default: 1024, or the number that the workload names]
    #[arg(long, value_parser = value_parser!(u32).range(1..=10_240))]
    players: Option<u32>,
    /// How many seconds of virtual time to count
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(1..=3600))]
    seconds: u32,
    /// The seed of the pawns' places and the players' moves
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Run `cruise` at many sizes instead, and draw the costs in this SVG file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["workload", "players"])]
    chart: Option<PathBuf>,
}

/// Bytes are payload and then wire bytes, for each client and second.
pub struct Cost {
    visible: f64,
    down: [f64; 2],
    up: [f64; 2],
    server_ms: f64,
}

impl Arguments {
    fn run(
        &self,
        workload: Workload,
        players: usize,
        (name, peer): (&str, Option<Form>),
        ours: Option<&Cost>,
    ) -> Cost {
        let cost = match peer {
            Some(form) => replicon::run(workload, form, players, self.seconds, self.seed),
            None => {
                let report = wakeline_bench::run(
                    workload,
                    players,
                    self.seconds,
                    self.seed,
                    &AtomicBool::new(false),
                );
                assert_eq!(report.mismatches, 0, "a client differed from the server");
                Cost {
                    visible: report.visible,
                    down: [report.payload_down, report.wire_down],
                    up: [report.payload_up, report.wire_up],
                    server_ms: report.server_ms,
                }
            }
        };
        let Cost { visible, down: [down, wire_down], up: [up, wire_up], server_ms } = cost;
        let workload = format!("{workload:?}").to_lowercase();
        print!(
            "{workload:9}{players:8}  {name:17}{visible:8.1}{down:9.0}{wire_down:9.0}{up:7.0}{wire_up:7.0}{server_ms:9.1}"
        );
        ours.inspect(|ours| {
            print!("{:9.2}{:8.1}", down / ours.down[0], server_ms / ours.server_ms)
        });
        println!();
        cost
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Arguments::parse();
    println!("{:44}{:>18}{:>14}{:>9}{:>17}", "", "down, B/s", "up, B/s", "CPU", "times Wakeline");
    println!(
        "workload  players  library           in view  payload     wire payload  wire     ms/s    bytes     CPU"
    );
    if let Some(path) = &arguments.chart {
        let series = LIBRARIES.map(|library| {
            let sizes = CHART_PLAYERS
                .into_iter()
                .filter(|&players| library.1.is_none() || players <= MOST_CHARTED_PEERS);
            let costs = sizes
                .map(|players| (players, arguments.run(Workload::Cruise, players, library, None)));
            Series { name: library.0, costs: costs.collect() }
        });
        return chart::draw(path, &series);
    }
    let all = if arguments.workload.is_empty() {
        Workload::value_variants()
    } else {
        &arguments.workload
    };
    for &workload in all {
        let players =
            arguments.players.map_or(workload.usual_players(), |players| players as usize);
        let ours = arguments.run(workload, players, LIBRARIES[0], None);
        for peer in &LIBRARIES[1..] {
            arguments.run(workload, players, *peer, Some(&ours));
        }
    }
    Ok(())
}
