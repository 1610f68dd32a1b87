//! Divides the plane into cells, and measures across its edges if it wraps, so that no other code needs to know if it does.

use crate::{
    math::{Area, Point},
    wire::Wire,
};

/// One square of a [`Space`]. Cell (0, 0) has its lowest corner at the origin.
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    /// Its column.
    pub x: i32,
    /// Its row.
    pub y: i32,
}

/// The plane, divided into square cells: without end, or wrapping at its edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Space {
    cell_units: i64,
    wrap_cells: Option<[i32; 2]>,
}

impl Space {
    /// An endless plane with cells of `cell_size` metres.
    ///
    /// # Panics
    /// Unless the size is from 1 m to 1,000 km.
    #[track_caller]
    pub fn new(cell_size: f32) -> Self {
        assert!(
            Self::is_cell_size(cell_size),
            "a cell must be from 1 m to 1,000 km wide, not {cell_size} m"
        );
        Self { cell_units: Point::to_units(cell_size.into()), wrap_cells: None }
    }

    pub(crate) fn is_cell_size(metres: f32) -> bool {
        (1.0..=1e6).contains(&metres)
    }

    /// The same cells, but only `columns` by `rows` of them from the origin, with opposite edges joined.
    ///
    /// # Panics
    /// If either count is zero, or the world would reach past [`Point::LIMIT`].
    #[must_use]
    #[track_caller]
    pub fn wrapping(self, columns: u32, rows: u32) -> Self {
        assert!(
            self.can_wrap(columns, rows),
            "a world cannot wrap after {columns} by {rows} cells"
        );
        Self { wrap_cells: Some([columns as i32, rows as i32]), ..self }
    }

    pub(crate) fn can_wrap(self, columns: u32, rows: u32) -> bool {
        let fits = |cells: u32| {
            cells > 0 && f64::from(cells) * f64::from(self.cell_size()) <= Point::LIMIT
        };
        fits(columns) && fits(rows)
    }

    #[inline]
    pub(crate) fn wraps(&self) -> bool {
        self.wrap_cells.is_some()
    }

    /// The width of a cell, in metres.
    pub fn cell_size(&self) -> f32 {
        Point::to_metres([self.cell_units; 2])[0]
    }

    /// The cell that holds `point`. A border belongs to the cell above it.
    #[inline]
    pub fn cell_of(&self, point: Point) -> Cell {
        let [x, y] = self.wrap(point).units.map(|units| self.index_of(units) as i32);
        Cell { x, y }
    }

    /// The middle of `cell`.
    #[inline]
    pub fn centre(&self, cell: Cell) -> Point {
        let half = self.cell_size() / 2.0;
        self.corner(cell) + [half, half]
    }

    /// `point`, brought within a world that wraps.
    #[inline]
    pub fn wrap(&self, mut point: Point) -> Point {
        for (units, size) in point.units.iter_mut().zip(self.world_units().into_iter().flatten()) {
            if !(0..size).contains(units) {
                *units = units.rem_euclid(size);
            }
        }
        point
    }

    /// The shortest way from one point to another, across an edge if the world wraps.
    #[inline]
    pub fn offset(&self, from: Point, to: Point) -> [f32; 2] {
        Point::to_metres(self.units_between(from, to))
    }

    /// Each cell at most `radius` columns and rows from `centre`, once.
    pub fn neighbourhood(&self, centre: Cell, radius: u32) -> impl Iterator<Item = Cell> + use<> {
        let (middle, radius) = ([centre.x, centre.y].map(i64::from), i64::from(radius));
        self.cells(middle.map(|axis| axis - radius), middle.map(|axis| axis + radius))
    }

    /// The cells that a circle may touch, and how many they are.
    #[inline]
    pub(crate) fn cells_near(&self, centre: Point, radius: f32) -> Cells {
        let reach = Point::to_units(radius.max(0.0).into()) + 1;
        let edge = |reach: i64| centre.units.map(|units| self.index_of(units + reach));
        self.cells(edge(-reach), edge(reach))
    }

    #[inline]
    fn cells(&self, low: [i64; 2], high: [i64; 2]) -> Cells {
        let span = |axis: usize| match self.wrap_cells {
            Some(cells) => (low[axis], high[axis].min(low[axis] + i64::from(cells[axis]) - 1)),
            None => (low[axis].max(i32::MIN.into()), high[axis].min(i32::MAX.into())),
        };
        let ((left, right), (bottom, top)) = (span(0), span(1));
        Cells { left, right, top, x: left, y: bottom, wrap_cells: self.wrap_cells }
    }

    #[inline]
    pub(crate) fn units_between(&self, from: Point, to: Point) -> [i64; 2] {
        let mut way = from.units_to(to);
        for (units, size) in way.iter_mut().zip(self.world_units().into_iter().flatten()) {
            if units.abs() > size / 2 {
                *units = (*units + size / 2).rem_euclid(size) - size / 2;
            }
        }
        way
    }

    /// Whether `point`, already wrapped, lies in `cell`. Cheaper than [`cell_of`](Self::cell_of).
    #[inline]
    pub(crate) fn holds(&self, cell: Cell, point: Point) -> bool {
        self.corner(cell).units_to(point).iter().all(|units| (0..self.cell_units).contains(units))
    }

    pub(crate) fn area(&self, cell: Cell) -> Area {
        Area::new(self.corner(cell), self.cell_units)
    }

    /// The same world in cells of about `cell_size`, if it can be divided so.
    pub(crate) fn resized(mut self, cell_size: f32) -> Self {
        let wanted =
            Point::to_units(f64::from(cell_size).clamp(1.0, 1e6)).max(Point::to_units(1.0));
        let Some(cells) = &mut self.wrap_cells else {
            return Self { cell_units: wanted, ..self };
        };
        while self.cell_units % 2 == 0 && self.cell_units / 2 >= wanted {
            self.cell_units /= 2;
            *cells = cells.map(|count| count * 2);
        }
        self
    }

    #[inline]
    pub(crate) fn corner(&self, cell: Cell) -> Point {
        Point { units: [cell.x, cell.y].map(|axis| i64::from(axis) * self.cell_units) }
    }

    /// The column or the row of a coordinate. Most cells are a power of two wide, and a division is slow.
    #[inline]
    fn index_of(&self, units: i64) -> i64 {
        if self.cell_units.cast_unsigned().is_power_of_two() {
            units >> self.cell_units.trailing_zeros()
        } else {
            units.div_euclid(self.cell_units)
        }
    }

    #[inline]
    fn world_units(&self) -> Option<[i64; 2]> {
        self.wrap_cells.map(|cells| cells.map(|count| i64::from(count) * self.cell_units))
    }

    /// The same world in cells of `cell_size`, if a whole number of those make one of these.
    pub(crate) fn divided(self, cell_size: f32) -> Option<Self> {
        let cell_units =
            Self::is_cell_size(cell_size).then(|| Point::to_units(cell_size.into()))?;
        let parts = (self.cell_units % cell_units == 0).then_some(self.cell_units / cell_units)?;
        let wrap_cells = self.wrap_cells.map(|cells| cells.map(|count| count * parts as i32));
        Some(Self { cell_units, wrap_cells })
    }

    pub(crate) fn describe(&self) -> String {
        format!("{} {:?}", self.cell_units, self.wrap_cells.unwrap_or_default())
    }
}

/// A rectangle of cells, row by row.
pub(crate) struct Cells {
    left: i64,
    right: i64,
    top: i64,
    x: i64,
    y: i64,
    wrap_cells: Option<[i32; 2]>,
}

impl Cells {
    /// How many there are, before any is taken.
    #[inline]
    pub(crate) fn total(&self) -> u64 {
        ((self.right - self.left + 1) as u64).saturating_mul((self.top - self.y + 1) as u64)
    }
}

impl Iterator for Cells {
    type Item = Cell;

    #[inline]
    fn next(&mut self) -> Option<Cell> {
        if self.y > self.top {
            return None;
        }
        let wrap =
            |index: i64, axis: usize| match self.wrap_cells.map(|cells| i64::from(cells[axis])) {
                Some(cells) if !(0..cells).contains(&index) => index.rem_euclid(cells) as i32,
                _ => index as i32,
            };
        let cell = Cell { x: wrap(self.x, 0), y: wrap(self.y, 1) };
        if self.x < self.right {
            self.x += 1;
        } else {
            self.x = self.left;
            self.y += 1;
        }
        Some(cell)
    }
}
