//! Holds every element of one type, and keeps what each was before its first write, so that changes need no scan.

use std::any::Any;

use super::{ActorId, ActorMap, Dirty, Element};

/// A reader is forgotten once it is this many writes behind, plus the column's length, because starting over is then cheaper.
const MAX_WRITES_BEHIND: usize = 1024;

/// The two kinds of index of places. Each follows a column's writes by itself.
#[derive(Clone, Copy)]
pub enum Reader {
    Flat,
    Deep,
}

/// Whose element has been written to.
#[derive(Default)]
struct Written {
    actors: Vec<ActorId>,
    /// How many of them each [`Reader`] has had, if it has ever asked.
    read: [Option<usize>; 2],
}

impl Written {
    /// Forgets the readers that are over `limit` behind, and says whether any is left.
    #[cold]
    fn shed(&mut self, limit: usize) -> bool {
        self.read = self.read.map(|count| count.filter(|count| self.actors.len() - count <= limit));
        self.trim();
        self.read.iter().any(Option::is_some)
    }

    /// Drops what every reader has had.
    fn trim(&mut self) {
        let had = self.read.iter().flatten().copied().min().unwrap_or(self.actors.len());
        self.actors.drain(..had);
        self.read = self.read.map(|count| Some(count? - had));
    }
}

/// Every element of one type.
pub struct Column<T> {
    pub(crate) elements: ActorMap<T>,
    /// While changes are tracked: what each touched actor had before its first write.
    pub(crate) before: Option<ActorMap<Option<T>>>,
    /// For a component: whose elements update. It may still list some who have fallen asleep.
    pub(crate) awake: Option<ActorMap<()>>,
    /// Whether clients have these elements too, which Step needs of what it reads.
    pub(crate) replicated: bool,
    /// It is kept while an index of places needs it.
    written: Option<Written>,
    /// Whether a write may have to be noted anywhere. A plain world tests only this.
    is_watched: bool,
    /// Counts changes to which actor is in which row.
    layout: u64,
}

impl<T: Element> Column<T> {
    pub(crate) fn new(replicated: bool, tracked: bool) -> Self {
        Self {
            elements: ActorMap::default(),
            before: tracked.then(ActorMap::default),
            awake: None,
            replicated,
            written: None,
            is_watched: tracked,
            layout: 0,
        }
    }

    pub(super) fn track(&mut self) {
        self.before = Some(ActorMap::default());
        self.is_watched = true;
    }

    /// Adds to `written` the actors whose elements were written to since the reader's last call. If that is not known,
    /// as at its first call, it says so.
    #[must_use]
    pub(crate) fn take_written(&mut self, reader: Reader, written: &mut Vec<ActorId>) -> bool {
        self.is_watched = true;
        let log = self.written.get_or_insert_default();
        let from = log.read[reader as usize].replace(log.actors.len());
        if let Some(from) = from.filter(|&from| from < log.actors.len()) {
            written.extend(&log.actors[from..]);
            log.trim();
        }
        from.is_some()
    }

    /// The list of who updates, if going by it saves anything.
    #[inline]
    pub(crate) fn fewer_awake(&self) -> Option<&ActorMap<()>> {
        self.awake.as_ref().filter(|awake| awake.actors().len() < self.elements.actors().len())
    }

    #[inline]
    pub(super) fn touch(&mut self, actor: ActorId) {
        if !self.is_watched {
            return;
        }
        if let Some(before) = &mut self.before
            && before.row(actor).is_none()
        {
            before.push(actor, self.elements.get(actor).cloned());
        }
        if let Some(written) = &mut self.written {
            written.actors.push(actor);
            self.limit_written();
        }
    }

    #[inline]
    fn limit_written(&mut self) {
        let limit = self.elements.actors().len() + MAX_WRITES_BEHIND;
        self.written.take_if(|written| written.actors.len() > limit && !written.shed(limit));
    }

    /// The first `rows` rows, all counted as written.
    #[inline]
    pub(super) fn rows_mut(&mut self, rows: usize) -> (&[ActorId], &mut [T]) {
        if self.is_watched {
            for row in 0..rows {
                self.touch(self.elements.actors()[row]);
            }
        }
        let (actors, values) = self.elements.rows_mut();
        (&actors[..rows], &mut values[..rows])
    }

    #[inline]
    pub(super) fn get_mut(&mut self, actor: ActorId) -> Option<&mut T> {
        let row = self.elements.row(actor)?;
        self.touch(actor);
        self.elements.row_mut(row)
    }

    #[inline]
    pub(super) fn push(&mut self, actor: ActorId, element: T) {
        self.touch(actor);
        self.layout += 1;
        self.elements.push(actor, element);
        if let Some(awake) = &mut self.awake {
            awake.push(actor, ());
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, actor: ActorId) -> Option<T> {
        self.elements.row(actor)?;
        self.touch(actor);
        self.layout += 1;
        self.set_updating(actor, false);
        self.elements.remove(actor)
    }
}

/// What the world does to a column without knowing its type.
pub trait AnyColumn: Any + Send + Sync {
    fn actors(&self) -> &[ActorId];
    fn layout(&self) -> u64;
    fn is_replicated(&self) -> bool;
    /// For a component: the actors that may be awake.
    fn awake(&self) -> Option<&[ActorId]>;
    /// See [`Column::take_written`].
    #[must_use]
    fn take_written(&mut self, reader: Reader, written: &mut Vec<ActorId>) -> bool;
    /// Drops the element of an actor that had one, and no longer exists.
    fn forget(&mut self, actor: ActorId);
    /// For an actor that has the element.
    fn set_updating(&mut self, actor: ActorId, updates: bool);
    /// Puts these actors, which all have the element, in the first rows and in this order.
    fn bring_to_front(&mut self, actors: &[ActorId]);
    fn duplicate(&self) -> Box<dyn AnyColumn>;
    /// Takes the elements of a column of the same type, and reuses this one's memory.
    fn copy_from(&mut self, source: &dyn AnyColumn);
    fn dirty(&self) -> &Dirty;
    /// Call it before `base` is rebased.
    fn follow(&mut self, base: &dyn AnyColumn);
    fn rebase(&mut self);
}

impl<T: Element> AnyColumn for Column<T> {
    fn actors(&self) -> &[ActorId] {
        self.elements.actors()
    }

    fn layout(&self) -> u64 {
        self.layout
    }

    fn is_replicated(&self) -> bool {
        self.replicated
    }

    fn awake(&self) -> Option<&[ActorId]> {
        self.awake.as_ref().map(ActorMap::actors)
    }

    fn take_written(&mut self, reader: Reader, written: &mut Vec<ActorId>) -> bool {
        self.take_written(reader, written)
    }

    fn forget(&mut self, actor: ActorId) {
        self.layout += 1;
        self.elements.take(actor);
    }

    #[inline]
    fn set_updating(&mut self, actor: ActorId, updates: bool) {
        if let Some(awake) = &mut self.awake {
            if updates {
                awake.insert(actor, ());
            } else {
                awake.remove(actor);
            }
        }
    }

    fn bring_to_front(&mut self, actors: &[ActorId]) {
        for (wanted, &actor) in actors.iter().enumerate() {
            if let Some(row) = self.elements.row(actor).filter(|&row| row != wanted) {
                self.elements.swap_rows(row, wanted);
                self.layout += 1;
            }
        }
    }

    fn duplicate(&self) -> Box<dyn AnyColumn> {
        Box::new(Self {
            elements: self.elements.clone(),
            before: None,
            written: None,
            is_watched: false,
            awake: self.awake.clone(),
            ..*self
        })
    }

    fn copy_from(&mut self, source: &dyn AnyColumn) {
        let source = typed::<T>(source);
        if let Some(written) = &mut self.written {
            for (one, other) in
                [(&self.elements, &source.elements), (&source.elements, &self.elements)]
            {
                written.actors.extend(one.rows_unlike(other).map(|row| one.actors()[row]));
            }
            self.limit_written();
        }
        self.elements.copy_from(&source.elements);
        if let (Some(awake), Some(source)) = (&mut self.awake, &source.awake) {
            awake.copy_from(source);
        }
        self.layout += 1;
    }

    fn dirty(&self) -> &Dirty {
        self.elements.dirty()
    }

    fn follow(&mut self, base: &dyn AnyColumn) {
        let base = typed::<T>(base);
        self.elements.follow(&base.elements);
        if let (Some(awake), Some(base)) = (&mut self.awake, &base.awake) {
            awake.follow(base);
        }
    }

    fn rebase(&mut self) {
        self.elements.rebase();
        self.awake.iter_mut().for_each(ActorMap::rebase);
    }
}

const WRONG_TYPE: &str = "a column is filed under its own type";

#[inline]
pub(super) fn typed<T: Element>(column: &dyn AnyColumn) -> &Column<T> {
    (column as &dyn Any).downcast_ref().expect(WRONG_TYPE)
}

#[inline]
pub(super) fn typed_mut<T: Element>(column: &mut dyn AnyColumn) -> &mut Column<T> {
    (column as &mut dyn Any).downcast_mut().expect(WRONG_TYPE)
}

#[test]
fn a_reader_that_keeps_up_hears_of_every_write_whatever_the_other_does() {
    let mut world = super::World::default();
    let actor = world.spawn(0_u8);
    let column = world.column_mut::<u8>().unwrap();
    let mut written = Vec::new();
    let mut write_and_take = |reader| {
        column.get_mut(actor);
        column.take_written(reader, &mut written).then(|| written.drain(..).count())
    };
    assert_eq!([Reader::Flat, Reader::Deep].map(&mut write_and_take), [None; 2]);
    for _ in 0..2 * MAX_WRITES_BEHIND {
        assert_eq!([Reader::Flat, Reader::Deep].map(&mut write_and_take), [Some(2); 2]);
    }
    assert_eq!(write_and_take(Reader::Flat), Some(2));
    for _ in 0..2 * MAX_WRITES_BEHIND {
        assert_eq!(write_and_take(Reader::Flat), Some(1));
    }
    assert_eq!(write_and_take(Reader::Deep), None);
}
