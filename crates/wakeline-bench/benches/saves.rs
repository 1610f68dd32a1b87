//! What a save of 100,000 moving boats costs: on the tick's thread, and then on any other.

use std::time::Instant;

use wakeline::{FileError, Simulation};
use wakeline_bench::{Boat, Pawn, TICK_RATE, Workload, rules};

const ACTORS: usize = 100_000;
const SAVES: usize = 20;

fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed().as_secs_f64() * 1000.0, result)
}

fn main() -> Result<(), FileError> {
    let cells = Workload::Cruise.cells(ACTORS);
    let mut game = Simulation::new(rules::<Boat>(cells), 1)?;
    for _ in 0..ACTORS {
        let world = game.world_mut();
        let (boat, stick) = (Boat::anywhere(cells, world.random()), world.random().bits() as u8);
        let actor = world.spawn(boat);
        world.set_input(actor, wakeline::Stick::from_byte(stick));
    }
    let mut pauses = Vec::new();
    for _ in 0..SAVES {
        game.tick();
        let (pause, save) = timed(|| game.save());
        pauses.push(save.map(|_| pause)?);
    }
    pauses.sort_by(f64::total_cmp);
    let save = game.save()?;
    let (encoding, bytes) = timed(|| save.to_bytes());
    let bytes = bytes?;
    let (loading, loaded) = timed(|| Simulation::load(rules::<Boat>(cells), &bytes));
    assert_eq!(loaded?.world().state_hash(), game.world().state_hash());
    println!(
        "the tick waits {:.1} ms, and at most {:.1}, of its {:.1}",
        pauses[SAVES / 2],
        pauses[SAVES - 1],
        1000.0 / f64::from(TICK_RATE)
    );
    println!(
        "encoding takes {encoding:.0} ms, for {} B; loading takes {loading:.0} ms",
        bytes.len()
    );
    Ok(())
}
