//! Remembers which rows of an array have been written, so that copying or comparing it can skip the rest.

/// The rows in which an array may differ from its base. Until it is given a base, that is every row.
#[derive(Default)]
pub(crate) struct Dirty {
    rows: Vec<u32>,
    /// A bit for each of those.
    bits: Vec<u64>,
    /// Past so many rows, going through them costs more than going through all. It is 0 while any row may differ.
    limit: usize,
}

impl Dirty {
    /// Makes the array, of `len` rows, its own base.
    pub(crate) fn clean(&mut self, len: usize) {
        for row in self.rows.drain(..) {
            self.bits[row as usize / 64] = 0;
        }
        self.limit = len / 2;
    }

    #[inline]
    pub(crate) fn mark(&mut self, row: usize) {
        if self.is_known() {
            self.add(row);
        }
    }

    #[inline]
    pub(crate) fn mark_all(&mut self) {
        self.limit = 0;
    }

    pub(crate) fn mark_as(&mut self, other: &Self) {
        match other.rows() {
            Some(rows) if self.is_known() => rows.for_each(|row| self.mark(row)),
            _ => self.mark_all(),
        }
    }

    /// For an array that has become a copy of the other's.
    pub(super) fn copy_from(&mut self, source: &Self) {
        self.clean(0);
        self.limit = source.limit;
        self.mark_as(source);
    }

    /// Gives nothing if any row may differ. Some may be past the array's end.
    pub(crate) fn rows(&self) -> Option<impl Iterator<Item = usize> + Clone> {
        self.is_known().then(|| self.rows.iter().map(|&row| row as usize))
    }

    /// The same for two arrays with one base: the rows in which they may differ from each other, once each.
    pub(super) fn rows_with(&self, other: &Self) -> Option<impl Iterator<Item = usize> + Clone> {
        Some(self.rows()?.chain(other.rows()?.filter(|&row| !self.has(row))))
    }

    #[inline]
    fn is_known(&self) -> bool {
        self.limit != 0
    }

    #[inline]
    fn has(&self, row: usize) -> bool {
        self.bits.get(row / 64).is_some_and(|bits| bits >> (row % 64) & 1 == 1)
    }

    #[inline(never)]
    fn add(&mut self, row: usize) {
        if self.has(row) {
            return;
        }
        if self.rows.len() >= self.limit {
            return self.mark_all();
        }
        if row / 64 >= self.bits.len() {
            self.bits.resize(row / 64 + 1, 0);
        }
        self.bits[row / 64] |= 1 << (row % 64);
        self.rows.push(row as u32);
    }
}

/// The given rows that are below `len`, or with none given, all of those.
pub(crate) fn rows_below(
    len: usize,
    rows: Option<impl Iterator<Item = usize>>,
) -> impl Iterator<Item = usize> {
    let all = 0..if rows.is_none() { len } else { 0 };
    all.chain(rows.into_iter().flatten().filter(move |&row| row < len))
}
