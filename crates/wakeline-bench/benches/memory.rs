//! The heap that a server holds for each client of `cruise`, and how often a steady tick allocates.

use wakeline_bench::{Boat, TICK_RATE, Workload, start_timed};

const TICKS: u32 = 10 * TICK_RATE;

fn main() {
    for players in [1000, 10_000] {
        let mut bytes = 0;
        let mut allocations = 0;
        let mut game = start_timed::<Boat>(Workload::Cruise, players, 1, |work| {
            bytes += allocation_counter::measure(work).bytes_current;
        });
        for _ in 0..TICKS {
            game.tick(
                |_, _| {},
                |work| {
                    let heap = allocation_counter::measure(work);
                    bytes += heap.bytes_current;
                    allocations += heap.count_total;
                },
            );
        }
        println!(
            "{players} players: {:.1} KiB each, and {:.1} allocations a tick",
            bytes as f64 / 1024.0 / players as f64,
            allocations as f64 / f64::from(TICKS),
        );
    }
}
