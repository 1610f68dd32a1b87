//! Stores actors so that a handle stays valid while others come and go, and all elements of one type lie together.

mod actor_map;
mod arrangement;
pub(crate) mod attach;
mod chunks;
pub(crate) mod column;
mod copy;
mod dirty;
pub mod ground;
pub(crate) mod instance;
pub(crate) mod location;
pub(crate) mod locator;
mod net_state;
pub(crate) mod owner;
pub(crate) mod positioned;
mod query;
mod sleep;
mod tags;

use std::{
    any::{TypeId, type_name},
    fmt, iter, mem,
};

pub(crate) use actor_map::ActorMap;
pub(crate) use chunks::{Chunks, Edit, Layout};
pub(crate) use column::Column;
use column::{AnyColumn, typed, typed_mut};
pub(crate) use dirty::{Dirty, rows_below};
pub(crate) use net_state::Journal;
use net_state::NetState;
pub use query::{Query, QueryMut};
use rustc_hash::FxHashMap;

use crate::stable_vec::{Id, StableVec};

/// How many types of element one world can hold.
const MAX_ELEMENT_TYPES: usize = 128;

const FEW_COLUMNS: usize = 16;

/// A handle to an actor in one [`World`]. Other machines know the actor by its [`NetId`](crate::NetId).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ActorId(Id);

impl ActorId {
    #[inline]
    pub(crate) fn slot(self) -> usize {
        self.0.slot()
    }
}

impl fmt::Debug for ActorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ActorId({:?})", self.0)
    }
}

/// A piece of an actor's state. Any type that can be cloned and shared is one.
///
/// [`Rules`](crate::Rules) make it a component, which has an update, or a container, which has none.
pub trait Element: Clone + Send + Sync + 'static {}

impl<T: Clone + Send + Sync + 'static> Element for T {}

#[derive(Clone, Copy, Default)]
struct Record {
    /// A bit for each column in which the actor has an element.
    columns: [u64; 2],
}

impl Record {
    #[inline]
    fn has_column(&self, index: usize) -> bool {
        self.columns[index / 64 % 2] >> (index % 64) & 1 == 1
    }

    #[inline]
    fn toggle_column(&mut self, index: usize) {
        self.columns[index / 64 % 2] ^= 1 << (index % 64);
    }
}

/// Owns actors: each has tags, and at most one element of each type.
///
/// A stale id is harmless: it finds nothing and changes nothing.
///
/// # Panics
/// In a world that comes from [`Rules`](crate::Rules), any use of a type or a tag that they do not register panics, and says how to.
///
/// ```
/// #[derive(Clone)]
/// struct Health(u32);
/// #[derive(Clone)]
/// struct Poison(u32);
///
/// let mut world = wakeline::World::new();
/// let rat = world.spawn(Health(10));
/// world.insert(rat, Poison(3));
/// for (_, (health, poison)) in world.query_mut::<(&mut Health, &Poison)>() {
///     health.0 -= poison.0;
/// }
/// assert_eq!(world.get::<Health>(rat).unwrap().0, 7);
/// world.destroy(rat);
/// assert!(world.get::<Health>(rat).is_none());
/// ```
#[derive(Default)]
pub struct World {
    actors: StableVec<()>,
    /// By slot, so that finding one does not wait for the id to be checked. A vacant one is empty.
    records: Vec<Record>,
    columns: Vec<Box<dyn AnyColumn>>,
    column_of: FxHashMap<TypeId, usize>,
    /// By slot. They are apart from the records, so that a world without tags pays nothing for them.
    tags: Vec<u64>,
    /// The actors that have each tag bit.
    tagged: Vec<ActorMap<()>>,
    aligned: query::Alignments,
    /// The slots that may differ from the base in anything but the values of their actors' elements.
    dirty: Dirty,
    /// Only a world made from rules has one.
    net: Option<NetState>,
    pub(crate) chunks: Chunks,
}

impl World {
    /// An empty world, for use without rules or a network.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many actors there are.
    pub fn len(&self) -> usize {
        self.actors.len() - usize::from(self.net.is_some())
    }

    /// Whether there are no actors.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every actor, in no particular order.
    pub fn actors(&self) -> impl Iterator<Item = ActorId> {
        self.actors_and_globals().filter(|&actor| !self.is_globals(actor))
    }

    /// Whether the actor still exists.
    #[inline]
    pub fn contains(&self, actor: ActorId) -> bool {
        self.actors.contains(actor.0)
    }

    /// Creates an actor with its first element.
    ///
    /// # Panics
    /// As [`insert`](Self::insert) does.
    #[inline]
    #[track_caller]
    pub fn spawn<T: Element>(&mut self, element: T) -> ActorId {
        let actor = self.spawn_empty();
        self.insert(actor, element);
        actor
    }

    /// Creates an actor with no elements.
    #[inline]
    pub fn spawn_empty(&mut self) -> ActorId {
        match self.net.as_mut().map(NetState::issue) {
            Some(net_id) => self.spawn_as(net_id),
            None => self.add_record(),
        }
    }

    #[inline]
    fn add_record(&mut self) -> ActorId {
        let actor = self.actors.insert(());
        self.cover(ActorId(actor))
    }

    #[inline]
    fn cover(&mut self, actor: ActorId) -> ActorId {
        if actor.0.slot() == self.records.len() {
            self.records.push(Record::default());
        }
        self.dirty.mark(actor.slot());
        actor
    }

    /// Destroys an actor with all its elements, and says whether it existed.
    #[inline]
    pub fn destroy(&mut self, actor: ActorId) -> bool {
        self.remove_actor(actor, |actors, id| _ = actors.remove(id))
    }

    /// Destroys an actor, and leaves its handle [reserved](Self::reserve).
    pub(crate) fn retire(&mut self, actor: ActorId) -> bool {
        self.remove_actor(actor, StableVec::retire)
    }

    #[inline]
    fn remove_actor(
        &mut self,
        actor: ActorId,
        remove: impl FnOnce(&mut StableVec<()>, Id),
    ) -> bool {
        if self.net.is_some() && !self.unregister(actor) {
            return false;
        }
        if !self.contains(actor) {
            return false;
        }
        let record = mem::take(&mut self.records[actor.0.slot()]);
        if self.net.is_some() {
            self.dirty.mark(actor.slot());
            // The last actor takes its row.
            self.dirty.mark(self.actors.ids()[self.actors.len() - 1].slot());
        }
        remove(&mut self.actors, actor.0);
        if self.columns.len() <= FEW_COLUMNS {
            // The branches here can be predicted, where finding the set bits waits for the record.
            for (index, column) in self.columns.iter_mut().enumerate() {
                if record.has_column(index) {
                    column.forget(actor);
                }
            }
        } else {
            for (word, bits) in record.columns.into_iter().enumerate() {
                for bit in set_bits(bits) {
                    self.columns[64 * word + bit].forget(actor);
                }
            }
        }
        for bit in set_bits(self.tags.get_mut(actor.0.slot()).map_or(0, mem::take)) {
            self.tagged[bit].remove(actor);
        }
        true
    }

    /// Gives an actor an element, and returns the one that it replaces.
    ///
    /// # Panics
    /// If the world's rules do not register `T`, or if `T` would be the 129th type.
    #[inline]
    #[track_caller]
    pub fn insert<T: Element>(&mut self, actor: ActorId, element: T) -> Option<T> {
        let index = match self.registered_index::<T>() {
            Some(index) => index,
            None => self.add_column(Column::<T>::new(false, false)),
        };
        self.actors.get(actor.0)?;
        let record = &mut self.records[actor.0.slot()];
        let column = typed_mut::<T>(&mut *self.columns[index]);
        if record.has_column(index) {
            return column.get_mut(actor).map(|present| mem::replace(present, element));
        }
        record.toggle_column(index);
        self.dirty.mark(actor.slot());
        column.push(actor, element);
        None
    }

    /// Takes an element away from an actor.
    #[inline]
    pub fn remove<T: Element>(&mut self, actor: ActorId) -> Option<T> {
        let index = self.registered_index::<T>().filter(|_| !self.is_globals(actor))?;
        let element = typed_mut::<T>(&mut *self.columns[index]).remove(actor)?;
        self.records[actor.0.slot()].toggle_column(index);
        self.dirty.mark(actor.slot());
        Some(element)
    }

    /// An actor's element, be it a component or a container.
    #[inline]
    pub fn get<T: Element>(&self, actor: ActorId) -> Option<&T> {
        self.column::<T>()?.elements.get(actor)
    }

    /// An actor's element, to change.
    #[inline]
    pub fn get_mut<T: Element>(&mut self, actor: ActorId) -> Option<&mut T> {
        self.column_mut::<T>()?.get_mut(actor)
    }

    /// The elements of several different actors, to change at once.
    pub fn get_many_mut<T: Element, const N: usize>(
        &mut self,
        actors: [ActorId; N],
    ) -> Option<[&mut T; N]> {
        let column = self.column_mut::<T>()?;
        let mut rows = [0; N];
        for (row, actor) in rows.iter_mut().zip(actors) {
            *row = column.elements.row(actor)?;
            column.touch(actor);
        }
        column.elements.many_mut(rows)
    }

    /// Every element of one type, in an order that differs between machines.
    #[inline]
    pub fn iter<T: Element>(&self) -> impl Iterator<Item = (ActorId, &T)> {
        let elements = self.column::<T>().map(|column| &column.elements);
        let (actors, values) = elements.map(|all| (all.actors(), all.values())).unwrap_or_default();
        actors.iter().copied().zip(values)
    }

    /// Every element of one type, to change.
    #[inline]
    pub fn iter_mut<T: Element>(&mut self) -> impl Iterator<Item = (ActorId, &mut T)> {
        let rows =
            self.column_mut::<T>().map(|column| column.rows_mut(column.elements.actors().len()));
        let (actors, values) = rows.unwrap_or_default();
        actors.iter().copied().zip(values)
    }

    /// The actors that have a `T` now, by network id if they have one. The list does not borrow
    /// the world, so a loop over it may create and destroy actors.
    pub fn actors_with<T: Element>(&self) -> Vec<ActorId> {
        let mut actors: Vec<_> = self.iter::<T>().map(|(actor, _)| actor).collect();
        actors.sort_by_cached_key(|&actor| self.net_id(actor));
        actors
    }

    #[inline]
    fn index_of<T: Element>(&self) -> Option<usize> {
        self.column_of.get(&TypeId::of::<T>()).copied()
    }

    #[inline]
    #[track_caller]
    fn registered_index<T: Element>(&self) -> Option<usize> {
        let index = self.index_of::<T>();
        if index.is_none() && self.net.is_some() {
            unregistered(type_name::<T>());
        }
        index
    }

    #[inline]
    pub(crate) fn column<T: Element>(&self) -> Option<&Column<T>> {
        Some(typed(&*self.columns[self.registered_index::<T>()?]))
    }

    #[inline]
    pub(crate) fn column_mut<T: Element>(&mut self) -> Option<&mut Column<T>> {
        let index = self.registered_index::<T>()?;
        Some(typed_mut(&mut *self.columns[index]))
    }

    #[track_caller]
    pub(crate) fn add_column<T: Element>(&mut self, column: Column<T>) -> usize {
        let index = self.columns.len();
        assert!(
            index < MAX_ELEMENT_TYPES,
            "a world holds at most {MAX_ELEMENT_TYPES} types of element"
        );
        self.columns.push(Box::new(column));
        self.column_of.insert(TypeId::of::<T>(), index);
        index
    }

    /// Whether an actor that exists has an element of a type that the rules register.
    #[inline]
    pub(crate) fn has_element(&self, actor: ActorId, element: TypeId) -> bool {
        self.records[actor.slot()].has_column(self.column_of[&element])
    }

    /// The bit that stands for a registered type in [`columns_of`](Self::columns_of).
    pub(crate) fn column_bit(&self, element: TypeId) -> u128 {
        1 << self.column_of[&element]
    }

    /// A bit for each type of element that an actor has. It reads none of their columns.
    #[inline]
    pub(crate) fn columns_of(&self, actor: ActorId) -> u128 {
        let record = self.records.get(actor.slot()).filter(|_| self.contains(actor));
        record.map_or(0, |it| u128::from(it.columns[1]) << 64 | u128::from(it.columns[0]))
    }

    /// The column of a type that the rules register.
    pub(crate) fn any_column(&mut self, element: TypeId) -> &mut dyn AnyColumn {
        &mut *self.columns[self.column_of[&element]]
    }

    /// Whether the actor has an element that never leaves this machine.
    pub(crate) fn has_unreplicated(&self, actor: ActorId) -> bool {
        let record = self.records[actor.0.slot()];
        let mut columns = self.columns.iter().enumerate();
        columns.any(|(index, column)| record.has_column(index) && !column.is_replicated())
    }

    pub(crate) fn actors_and_globals(&self) -> impl Iterator<Item = ActorId> {
        self.actors.ids().iter().copied().map(ActorId)
    }
}

/// The copy has the same ids. It tracks no changes.
impl Clone for World {
    fn clone(&self) -> Self {
        Self {
            actors: self.actors.clone(),
            columns: self.columns.iter().map(|column| column.duplicate()).collect(),
            column_of: self.column_of.clone(),
            records: self.records.clone(),
            tags: self.tags.clone(),
            tagged: self.tagged.clone(),
            chunks: self.chunks.clone(),
            aligned: query::Alignments::default(),
            dirty: Dirty::default(),
            net: self.net.as_ref().map(NetState::duplicate),
        }
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").field("actors", &self.len()).finish_non_exhaustive()
    }
}

#[cold]
#[track_caller]
fn unregistered(name: &str) -> ! {
    panic!(
        "`{name}` is not in this game's rules: register it with `component`, `container` or `server_only`"
    )
}

#[inline]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(index)
    })
}
