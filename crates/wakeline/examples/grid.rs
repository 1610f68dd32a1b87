//! Finding what is near in an endless world, and hearing its cells wake and sleep.

use wakeline::{
    Point,
    grid::{Grid, Space},
};

fn main() {
    let mut grid = Grid::new(Space::new(50.0));
    for (x, name) in [(-20.0, "buoy"), (130.0, "wreck"), (1e6, "lighthouse")] {
        grid.insert(Point::new(x, 10.0), name);
    }

    let (ship, _) = grid.insert(Point::ORIGIN, "ship");
    for x in [10.0, 60.0, 120.0, 1e6 - 5.0] {
        let at = Point::new(x, 0.0);
        let change = grid.move_to(ship, at).expect("the ship is in the grid");
        let near: Vec<_> = grid
            .within(at, 40.0)
            .filter(|found| found.id != ship)
            .map(|found| found.value)
            .collect();
        println!("At {at:?}: near {near:?}, woke {:?}, slept {:?}", change.woke, change.slept);
    }
    println!("{} cells are in memory.", grid.awake_cells());
}
