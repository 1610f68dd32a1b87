//! Prints costs side by side.

use wakeline_bench::Scenario;

use crate::{library::Library, run::Cost};

pub fn print_heading() {
    println!(
        "{:44}{:>17}{:>15}{:>30}{:>9}{:>17}",
        "", "down, B/s", "up, B/s", "drawn error, m", "CPU", "times Wakeline"
    );
    println!(
        "workload   players  library          in view  payload    wire payload   wire  guessed  its tick  \
         interpol.     ms/s     down     CPU"
    );
}

/// `ours` is Wakeline's cost, if the row is to be compared with it.
pub fn print_row(scenario: &Scenario, library: Library, cost: &Cost, ours: Option<&Cost>) {
    let (Scenario { workload, players, .. }, name) = (scenario, library.name());
    let Cost { visible, down: [down, wire_down], up: [up, wire_up], server_ms, .. } = cost;
    let interpolated = cost.interpolated.and_then(|drawn| drawn.error_m);
    let [guessed, at_its_tick, interpolated] =
        [cost.guessed.error_m, cost.guessed.tick_error_m, interpolated]
            .map(|error| error.map_or("-".into(), |metres| format!("{metres:.3}")));
    print!("{workload:10}{players:8}  {name:17}{visible:7.1}");
    print!("{down:9.0}{wire_down:8.0}{up:8.0}{wire_up:7.0}");
    print!("{guessed:>9}{at_its_tick:>10}{interpolated:>11}{server_ms:9.1}");
    if let Some(ours) = ours {
        print!("{:9.2}{:8.1}", down / ours.down[0], server_ms / ours.server_ms);
    }
    println!();
}
