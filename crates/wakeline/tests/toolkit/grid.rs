//! The grid, compared with a search of every item.

use std::collections::BTreeSet;

use proptest::{prelude::*, sample::Index};
use wakeline::{
    Id, Point,
    grid::{Cell, CellChange, Grid, Space},
};

const CELL: f64 = 8.0;

#[derive(Clone, Debug)]
enum Op {
    Insert(Point),
    Move(Index, Point),
    Remove(Index),
}

/// On a lattice of half metres, so that points often lie on borders and distances are exact.
fn point() -> impl Strategy<Value = Point> {
    (-60..60, -60..60).prop_map(|(x, y)| Point::new(f64::from(x) / 2.0, f64::from(y) / 2.0))
}

fn op() -> impl Strategy<Value = Op> {
    let moving = (any::<Index>(), point()).prop_map(|(index, to)| Op::Move(index, to));
    prop_oneof![3 => point().prop_map(Op::Insert), 3 => moving, 1 => any::<Index>().prop_map(Op::Remove)]
}

/// The same questions, answered by looking at everything.
struct BruteForce {
    items: Vec<(Id, Point)>,
    wrap: Option<[u32; 2]>,
}

impl BruteForce {
    fn gap(&self, axis: usize, a: f64, b: f64, per_cell: f64) -> f64 {
        let Some(size) = self.wrap.map(|cells| f64::from(cells[axis]) * per_cell) else {
            return (a - b).abs();
        };
        (a - b).rem_euclid(size).min((b - a).rem_euclid(size))
    }

    fn cell(&self, at: Point) -> Cell {
        let index = |axis: usize, metres: f64| {
            let index = (metres / CELL).floor() as i32;
            self.wrap.map_or(index, |cells| index.rem_euclid(cells[axis] as i32))
        };
        Cell { x: index(0, at.x()), y: index(1, at.y()) }
    }

    fn matching(&self, test: impl Fn(Point) -> bool) -> Vec<Id> {
        sorted(self.items.iter().filter(|(_, at)| test(*at)).map(|&(id, _)| id))
    }
}

fn sorted(ids: impl Iterator<Item = Id>) -> Vec<Id> {
    let mut ids: Vec<Id> = ids.collect();
    ids.sort();
    ids
}

proptest! {
    #[test]
    fn it_agrees_with_brute_force(
        wrap in prop::option::of([1_u32..6, 1_u32..6]),
        steps in prop::collection::vec((op(), point(), 0_u8..40, 0_u32..3), 0..120),
    ) {
        let space = wrap.map_or(Space::new(CELL as f32), |[columns, rows]| Space::new(CELL as f32).wrapping(columns, rows));
        let (mut grid, mut model) = (Grid::new(space), BruteForce { items: Vec::new(), wrap });
        let (mut ever, mut awake) = (Vec::new(), BTreeSet::new());
        for (op, centre, radius, reach) in steps {
            let change = match op {
                Op::Insert(at) => {
                    let (id, change) = grid.insert(at, ());
                    ever.push(id);
                    model.items.push((id, at));
                    Some(change)
                }
                Op::Move(index, to) if !ever.is_empty() => {
                    model.items.iter_mut().filter(|(id, _)| id == index.get(&ever)).for_each(|item| item.1 = to);
                    grid.move_to(*index.get(&ever), to)
                }
                Op::Remove(index) if !ever.is_empty() => {
                    model.items.retain(|(id, _)| id != index.get(&ever));
                    grid.remove(*index.get(&ever)).map(|((), change)| change)
                }
                _ => None,
            };
            let CellChange { woke, slept } = change.unwrap_or_default();
            prop_assert!(slept.is_none_or(|cell| awake.remove(&cell)) && woke.is_none_or(|cell| awake.insert(cell)));
            prop_assert_eq!(&awake, &model.items.iter().map(|&(_, at)| model.cell(at)).collect());
            prop_assert_eq!((grid.len(), grid.awake_cells()), (model.items.len(), awake.len()));

            let is_within = |at: Point| {
                let [x, y] = [model.gap(0, at.x(), centre.x(), CELL), model.gap(1, at.y(), centre.y(), CELL)];
                x * x + y * y <= f64::from(radius) * f64::from(radius)
            };
            prop_assert_eq!(sorted(grid.within(centre, radius.into()).map(|found| found.id)), model.matching(is_within));
            let middle = model.cell(centre);
            let is_neighbour = |at| {
                let cell = model.cell(at);
                model.gap(0, cell.x.into(), middle.x.into(), 1.0).max(model.gap(1, cell.y.into(), middle.y.into(), 1.0)) <= reach.into()
            };
            prop_assert_eq!(sorted(grid.neighbourhood(middle, reach).map(|found| found.id)), model.matching(is_neighbour));
        }
    }
}

#[test]
fn queries_do_not_allocate_and_odd_radii_are_harmless() {
    let mut grid = Grid::new(Space::new(8.0));
    (0..1000).for_each(|index| _ = grid.insert(Point::new(f64::from(index) * 1e5, -3.0), index));
    let counted = allocation_counter::measure(|| {
        let counts = [5.0, 2e5 + 1.0, f32::INFINITY, -5.0, f32::NAN]
            .map(|radius| grid.within(Point::ORIGIN, radius).count());
        assert_eq!(counts, [1, 3, 1000, 0, 0]);
        assert_eq!(grid.neighbourhood(Cell::default(), 1).count(), 1);
        assert_eq!(grid.neighbourhood(Cell { x: i32::MAX, y: i32::MIN }, 2).count(), 0);
    });
    assert_eq!(counted.count_total, 0);
}

#[test]
fn a_long_voyage_leaves_no_cells_behind() {
    let mut grid = Grid::new(Space::new(8.0));
    let (ship, _) = grid.insert(Point::ORIGIN, ());
    let counted = allocation_counter::measure(|| {
        (0..100_000).for_each(|leg| _ = grid.move_to(ship, Point::new(f64::from(leg) * -10.0, 0.0)))
    });
    assert_eq!((grid.awake_cells(), counted.count_total), (1, 0));
}
