//! A vector whose items keep their ids while others come and go.

use std::{fmt, iter, num::NonZeroU32, ops, slice, vec};

/// Names one item of a [`StableVec`]. Once the item is removed, the id finds nothing, for good.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(C)]
pub struct Id {
    slot: u32,
    generation: NonZeroU32,
}

impl Id {
    #[inline]
    pub(crate) fn slot(self) -> usize {
        self.slot as usize
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.slot, self.generation.get().div_ceil(2))
    }
}

#[derive(Clone, Copy)]
struct Slot {
    /// Odd while occupied, so that no id matches a vacant slot.
    generation: u32,
    /// The item's row while occupied, and the next vacant slot otherwise.
    link: u32,
}

const NO_SLOT: u32 = u32::MAX;

/// Contiguous values with constant-time insertion, removal and lookup by [`Id`].
///
/// Removing an item moves the last one into its place, so order is not kept.
///
/// ```
/// let mut names = wakeline::StableVec::new();
/// let (ada, bo) = (names.insert("Ada"), names.insert("Bo"));
/// names.remove(ada);
/// assert_eq!((names.get(ada), names[bo]), (None, "Bo"));
/// assert_eq!(names.as_slice(), ["Bo"]);
/// ```
pub struct StableVec<T> {
    values: Vec<T>,
    ids: Vec<Id>,
    slots: Vec<Slot>,
    first_vacant: u32,
}

impl<T> StableVec<T> {
    /// An empty vector, which has not allocated.
    pub const fn new() -> Self {
        Self { values: Vec::new(), ids: Vec::new(), slots: Vec::new(), first_vacant: NO_SLOT }
    }

    /// An empty vector with room for `capacity` items.
    pub fn with_capacity(capacity: usize) -> Self {
        Self {
            values: Vec::with_capacity(capacity),
            ids: Vec::with_capacity(capacity),
            slots: Vec::with_capacity(capacity),
            first_vacant: NO_SLOT,
        }
    }

    /// How many items there are.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Adds `value` at the end.
    ///
    /// # Panics
    /// If all 2³² − 1 slots are taken.
    #[inline]
    pub fn insert(&mut self, value: T) -> Id {
        let row = self.values.len() as u32;
        let id = if let Some(slot) = self.slots.get_mut(self.first_vacant as usize) {
            let id = Id { slot: self.first_vacant, generation: NonZeroU32::MIN | slot.generation };
            self.first_vacant = slot.link;
            *slot = Slot { generation: id.generation.get(), link: row };
            id
        } else {
            assert!(self.slots.len() < NO_SLOT as usize, "a StableVec has run out of slots");
            let id = Id { slot: self.slots.len() as u32, generation: NonZeroU32::MIN };
            self.slots.push(Slot { generation: 1, link: row });
            id
        };
        self.values.push(value);
        self.ids.push(id);
        id
    }

    /// Takes an item out, unless it is already gone.
    #[inline]
    pub fn remove(&mut self, id: Id) -> Option<T> {
        let row = self.row(id)?;
        self.vacate(id);
        self.ids.swap_remove(row);
        if let Some(moved) = self.ids.get(row) {
            self.slots[moved.slot()].link = row as u32;
        }
        Some(self.values.swap_remove(row))
    }

    /// Removes the items for which `keep` returns false.
    pub fn retain(&mut self, mut keep: impl FnMut(Id, &mut T) -> bool) {
        let mut row = 0;
        while let Some(&id) = self.ids.get(row) {
            if keep(id, &mut self.values[row]) {
                row += 1;
            } else {
                self.remove(id);
            }
        }
    }

    /// Removes every item. Their ids stay stale.
    pub fn clear(&mut self) {
        while let Some(id) = self.ids.pop() {
            self.vacate(id);
        }
        self.values.clear();
    }

    /// Whether `id` still names an item.
    #[inline]
    pub fn contains(&self, id: Id) -> bool {
        self.row(id).is_some()
    }

    /// The item that `id` names.
    #[inline]
    pub fn get(&self, id: Id) -> Option<&T> {
        self.values.get(self.row(id)?)
    }

    /// The item that `id` names, to change.
    #[inline]
    pub fn get_mut(&mut self, id: Id) -> Option<&mut T> {
        let row = self.row(id)?;
        self.values.get_mut(row)
    }

    /// All values.
    pub fn as_slice(&self) -> &[T] {
        &self.values
    }

    /// All values, to change. Reordering them changes which id names which.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// All ids, in the order of [`as_slice`](Self::as_slice).
    pub fn ids(&self) -> &[Id] {
        &self.ids
    }

    /// Each item with its id.
    pub fn iter(&self) -> <&Self as IntoIterator>::IntoIter {
        self.into_iter()
    }

    /// Each item with its id, to change.
    pub fn iter_mut(&mut self) -> <&mut Self as IntoIterator>::IntoIter {
        self.into_iter()
    }

    #[inline]
    pub(crate) fn row(&self, id: Id) -> Option<usize> {
        let slot = self.slots.get(id.slot())?;
        (slot.generation == id.generation.get()).then_some(slot.link as usize)
    }

    /// The id of the item that has a slot.
    pub(crate) fn id_in(&self, slot: usize) -> Option<Id> {
        let slot = self.slots.get(slot).filter(|slot| slot.generation % 2 == 1)?;
        Some(self.ids[slot.link as usize])
    }

    /// An id that finds nothing until it is filled, and that no insertion takes.
    pub(crate) fn reserve(&mut self, filler: T) -> Id {
        let id = self.insert(filler);
        self.values.pop();
        self.ids.pop();
        self.slots[id.slot()].generation -= 1;
        id
    }

    /// Takes an item out, and leaves its id [reserved](Self::reserve).
    pub(crate) fn retire(&mut self, id: Id) {
        let first_vacant = self.first_vacant;
        self.remove(id).expect("only an item that is there is retired");
        self.first_vacant = first_vacant;
        self.slots[id.slot()].generation = id.generation.get() - 1;
    }

    /// Puts a value under a reserved id, in the vector that reserved it or in a later copy.
    pub(crate) fn fill(&mut self, id: Id, value: T) {
        self.slots[id.slot()] =
            Slot { generation: id.generation.get(), link: self.values.len() as u32 };
        self.values.push(value);
        self.ids.push(id);
    }

    /// Gives up a reserved id for good.
    pub(crate) fn release(&mut self, id: Id) {
        self.slots[id.slot()].generation = id.generation.get();
        self.vacate(id);
    }

    #[inline]
    fn vacate(&mut self, id: Id) {
        let slot = &mut self.slots[id.slot()];
        slot.generation = slot.generation.wrapping_add(1);
        // A slot that has used every generation retires, or an old id would come back to life.
        if slot.generation != 0 {
            slot.link = self.first_vacant;
            self.first_vacant = id.slot;
        }
    }
}

impl StableVec<()> {
    /// Each slot's generation, and the vacant slots in the order in which they will be used.
    pub(crate) fn slot_table(&self) -> (Vec<u32>, Vec<u32>) {
        let exists = |slot: u32| (slot != NO_SLOT).then_some(slot);
        let vacant = iter::successors(exists(self.first_vacant), |&slot| {
            exists(self.slots[slot as usize].link)
        });
        (self.slots.iter().map(|slot| slot.generation).collect(), vacant.collect())
    }

    /// The reverse, with the slot of each row. It gives nothing unless they agree.
    pub(crate) fn from_slot_table(
        rows: impl Iterator<Item = u32>,
        generations: &[u32],
        vacant: &[u32],
    ) -> Option<Self> {
        let slots = generations.iter().map(|&generation| Slot { generation, link: NO_SLOT });
        let mut table = Self { slots: slots.collect(), ..Self::new() };
        let mut is_listed = vec![false; generations.len()];
        let mut list = |slot: u32, parity: u32| {
            let is_new = !std::mem::replace(is_listed.get_mut(slot as usize)?, true);
            NonZeroU32::new(generations[slot as usize])
                .filter(|it| is_new && it.get() % 2 == parity)
        };
        for slot in rows {
            table.fill(Id { slot, generation: list(slot, 1)? }, ());
        }
        for &slot in vacant.iter().rev() {
            list(slot, 0)?;
            table.slots[slot as usize].link = std::mem::replace(&mut table.first_vacant, slot);
        }
        (generations.iter().filter(|&it| it % 2 == 1).count() == table.len()).then_some(table)
    }

    /// Becomes a copy of one that differs only in these slots, if any are given. An item that has changed rows counts.
    pub(crate) fn copy_slots(
        &mut self,
        source: &Self,
        slots: Option<impl Iterator<Item = usize> + Clone>,
    ) {
        let row_of = |slot| source.row(source.id_in(slot)?);
        copy_rows(&mut self.ids, &source.ids, slots.clone().map(|it| it.filter_map(row_of)));
        copy_rows(&mut self.slots, &source.slots, slots);
        self.values.resize(source.len(), ());
        self.first_vacant = source.first_vacant;
    }
}

/// Copies a vector that differs only in its length and in these rows, if any are given.
pub(crate) fn copy_rows<T: Clone>(
    to: &mut Vec<T>,
    from: &Vec<T>,
    rows: Option<impl Iterator<Item = usize>>,
) {
    let Some(rows) = rows else { return to.clone_from(from) };
    to.truncate(from.len());
    for row in rows {
        if let Some(value) = to.get_mut(row) {
            value.clone_from(&from[row]);
        }
    }
    to.extend_from_slice(&from[to.len()..]);
}

impl<T> Default for StableVec<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Clone> Clone for StableVec<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::new();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.values.clone_from(&source.values);
        self.ids.clone_from(&source.ids);
        self.slots.clone_from(&source.slots);
        self.first_vacant = source.first_vacant;
    }
}

impl<T: fmt::Debug> fmt::Debug for StableVec<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self).finish()
    }
}

/// Equal when the same ids name equal values, in any order.
impl<T: PartialEq> PartialEq for StableVec<T> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().all(|(id, value)| other.get(id) == Some(value))
    }
}

impl<T: Eq> Eq for StableVec<T> {}

impl<T> ops::Index<Id> for StableVec<T> {
    type Output = T;

    #[track_caller]
    fn index(&self, id: Id) -> &T {
        self.get(id).expect("the id is stale")
    }
}

impl<T> ops::IndexMut<Id> for StableVec<T> {
    #[track_caller]
    fn index_mut(&mut self, id: Id) -> &mut T {
        self.get_mut(id).expect("the id is stale")
    }
}

impl<T> Extend<T> for StableVec<T> {
    fn extend<Values: IntoIterator<Item = T>>(&mut self, values: Values) {
        for value in values {
            self.insert(value);
        }
    }
}

impl<T> FromIterator<T> for StableVec<T> {
    fn from_iter<Values: IntoIterator<Item = T>>(values: Values) -> Self {
        let mut all = Self::new();
        all.extend(values);
        all
    }
}

impl<T> IntoIterator for StableVec<T> {
    type Item = (Id, T);
    type IntoIter = WithIds<vec::IntoIter<Id>, vec::IntoIter<T>>;

    fn into_iter(self) -> Self::IntoIter {
        WithIds { ids: self.ids.into_iter(), values: self.values.into_iter() }
    }
}

impl<'a, T> IntoIterator for &'a StableVec<T> {
    type Item = (Id, &'a T);
    type IntoIter = WithIds<iter::Copied<slice::Iter<'a, Id>>, slice::Iter<'a, T>>;

    fn into_iter(self) -> Self::IntoIter {
        WithIds { ids: self.ids.iter().copied(), values: self.values.iter() }
    }
}

impl<'a, T> IntoIterator for &'a mut StableVec<T> {
    type Item = (Id, &'a mut T);
    type IntoIter = WithIds<iter::Copied<slice::Iter<'a, Id>>, slice::IterMut<'a, T>>;

    fn into_iter(self) -> Self::IntoIter {
        WithIds { ids: self.ids.iter().copied(), values: self.values.iter_mut() }
    }
}

/// The iterator of a [`StableVec`]. It is not std's `Zip`, whose loops the compiler vectorises less often.
#[derive(Clone, Debug)]
pub struct WithIds<Ids, Values> {
    ids: Ids,
    values: Values,
}

impl<Ids: Iterator, Values: Iterator> Iterator for WithIds<Ids, Values> {
    type Item = (Ids::Item, Values::Item);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        Some((self.ids.next()?, self.values.next()?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.values.size_hint()
    }
}

impl<Ids: DoubleEndedIterator, Values: DoubleEndedIterator> DoubleEndedIterator
    for WithIds<Ids, Values>
{
    fn next_back(&mut self) -> Option<Self::Item> {
        Some((self.ids.next_back()?, self.values.next_back()?))
    }
}

impl<Ids: Iterator, Values: ExactSizeIterator> ExactSizeIterator for WithIds<Ids, Values> {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_out_of_generations_is_never_used_again() {
        let mut items = StableVec::new();
        let first = items.insert(1);
        items.remove(first);
        items.slots[0].generation = u32::MAX - 1;
        let last = items.insert(2);
        assert_eq!(last.slot, first.slot);
        items.remove(last);
        assert_ne!(items.insert(3).slot, first.slot);
        assert_eq!((items.get(first), items.get(last)), (None, None));
    }
}
