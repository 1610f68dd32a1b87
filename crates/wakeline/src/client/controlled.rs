//! The actor that a client controls in each of its local seats.

use crate::limits::MAX_LOCAL_SEATS;

/// `T` is a handle or a network id.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Controlled<T>(pub(crate) [Option<T>; MAX_LOCAL_SEATS]);

impl<T: Copy + PartialEq> Controlled<T> {
    #[inline]
    pub(crate) fn has(&self, actor: T) -> bool {
        self.0.contains(&Some(actor))
    }

    pub(crate) fn actors(self) -> impl Iterator<Item = T> {
        self.0.into_iter().flatten()
    }

    pub(crate) fn filter_map<U>(self, mut map: impl FnMut(T) -> Option<U>) -> Controlled<U> {
        Controlled(self.0.map(|actor| map(actor?)))
    }
}

impl<T: Copy> Default for Controlled<T> {
    fn default() -> Self {
        Self([None; MAX_LOCAL_SEATS])
    }
}
