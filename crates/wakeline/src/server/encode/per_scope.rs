//! Lets each encoder keep its own value for every scope, in one array, without being told when a scope is made.

use std::ops::{Index, IndexMut};

use crate::stable_vec::Id;

/// A scope that has not been written to has the default. A new scope gets the value of the last that had its slot, so
/// the owner clears a value when its scope is freed.
#[derive(Default)]
pub(super) struct PerScope<T> {
    by_slot: Vec<T>,
    default: T,
}

impl<T> PerScope<T> {
    pub(super) fn values_mut(&mut self) -> &mut [T] {
        &mut self.by_slot
    }
}

impl<T> Index<Id> for PerScope<T> {
    type Output = T;

    #[inline]
    fn index(&self, scope: Id) -> &T {
        self.by_slot.get(scope.slot()).unwrap_or(&self.default)
    }
}

impl<T: Default> IndexMut<Id> for PerScope<T> {
    #[inline]
    fn index_mut(&mut self, scope: Id) -> &mut T {
        if scope.slot() >= self.by_slot.len() {
            self.by_slot.resize_with(scope.slot() + 1, T::default);
        }
        &mut self.by_slot[scope.slot()]
    }
}
