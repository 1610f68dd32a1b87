//! A list of items that each carry some bytes, which threads hand to each other whole.

use std::{mem, ops::Range};

/// Its two buffers are kept when it is emptied, so a steady flow allocates nothing.
pub(crate) struct Batch<T> {
    items: Vec<(T, Range<usize>)>,
    bytes: Vec<u8>,
}

impl<T> Default for Batch<T> {
    fn default() -> Self {
        Self { items: Vec::new(), bytes: Vec::new() }
    }
}

impl<T> Batch<T> {
    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub(crate) fn push(&mut self, item: T, bytes: &[u8]) {
        self.items.push((item, self.bytes.len()..self.bytes.len() + bytes.len()));
        self.bytes.extend_from_slice(bytes);
    }

    /// Moves all of `other` to the end of this.
    pub(crate) fn append(&mut self, other: &mut Self) {
        if self.is_empty() {
            mem::swap(self, other);
        } else {
            other.drain(|item, bytes| self.push(item, bytes));
        }
    }

    /// Sorts it, and keeps the order of items with the same key.
    pub(crate) fn sort_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.items.sort_by_key(|(item, _)| key(item));
    }

    pub(crate) fn drain(&mut self, mut each: impl FnMut(T, &[u8])) {
        for (item, range) in self.items.drain(..) {
            each(item, &self.bytes[range]);
        }
        self.bytes.clear();
    }
}
