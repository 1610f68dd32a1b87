//! Remembers what was worked out for the squares of a lattice. It changes no result, so all of a thread's worlds share one.

use std::cell::RefCell;

/// Whose a value is, such as which island's, and its square.
type Key = (u64, [i32; 2]);

/// One slot for each square of a patch that repeats every `WIDTH` squares, so neighbours never push each other out.
pub(crate) struct Memo<V, const WIDTH: usize>(RefCell<Vec<Option<(Key, V)>>>);

impl<V, const WIDTH: usize> Memo<V, WIDTH> {
    pub(crate) fn new() -> Self {
        Self(RefCell::new((0..WIDTH * WIDTH).map(|_| None).collect()))
    }

    /// `read` must not use this memo.
    pub(crate) fn read<R>(
        &self,
        key: Key,
        work_out: impl FnOnce() -> V,
        read: impl FnOnce(&V) -> R,
    ) -> R {
        let [x, y] = key.1.map(|index| index as usize % WIDTH);
        let slot = y * WIDTH + x;
        if let Some((known, value)) = &self.0.borrow()[slot]
            && *known == key
        {
            return read(value);
        }
        let value = work_out();
        let result = read(&value);
        self.0.borrow_mut()[slot] = Some((key, value));
        result
    }
}
