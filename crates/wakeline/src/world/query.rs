//! Visits the actors that have several types of element at once, without looking each element up.

use std::{any::type_name, slice, sync::Mutex};

use super::{
    ActorId, Column, Element, World,
    column::{AnyColumn, typed_mut},
};

/// A tuple of two to five `&T`, for [`World::query`].
pub trait Query: Sealed {
    /// The references that the query gives for each actor.
    type Item<'a>;

    #[doc(hidden)]
    fn run(world: &World) -> impl Iterator<Item = (ActorId, Self::Item<'_>)>;
}

/// A tuple of two to five `&T` or `&mut T`, for [`World::query_mut`].
pub trait QueryMut: Sealed {
    /// The references that the query gives for each actor.
    type Item<'a>;

    #[doc(hidden)]
    fn run(world: &mut World) -> impl Iterator<Item = (ActorId, Self::Item<'_>)>;
}

impl World {
    /// The actors that have all of several elements: `world.query::<(&A, &B)>()`.
    #[inline]
    pub fn query<Q: Query>(&self) -> impl Iterator<Item = (ActorId, Q::Item<'_>)> {
        Q::run(self)
    }

    /// The same, with some to change: `world.query_mut::<(&mut A, &B)>()`.
    ///
    /// It lines the matching elements up in memory first, so running it again is a walk over slices.
    ///
    /// # Panics
    /// If it names one type twice.
    #[inline]
    pub fn query_mut<Q: QueryMut>(&mut self) -> impl Iterator<Item = (ActorId, Q::Item<'_>)> {
        Q::run(self)
    }

    /// Brings the actors that are in all these columns to the front of each, and counts them.
    fn align(&mut self, indices: &[usize]) -> usize {
        let columns = indices.iter().fold(0, |columns, index| columns | 1 << index);
        let each = || indices.iter().copied();
        let layout = |world: &Self| each().map(|index| world.columns[index].layout()).sum();
        let known = self.aligned.known.iter().position(|known| known.columns == columns);
        if let Some(known) =
            known.map(|at| self.aligned.known[at]).filter(|known| known.layout == layout(self))
        {
            return known.rows;
        }
        let shortest = each().map(|index| self.columns[index].actors()).min_by_key(|all| all.len());
        let matches =
            |actor: &&ActorId| each().all(|index| self.records[actor.0.slot()].has_column(index));
        self.aligned.matching.clear();
        self.aligned.matching.extend(shortest.unwrap_or_default().iter().filter(matches));
        for index in each() {
            self.columns[index].bring_to_front(&self.aligned.matching);
        }
        let alignment =
            Alignment { columns, layout: layout(self), rows: self.aligned.matching.len() };
        match known {
            Some(at) => self.aligned.known[at] = alignment,
            None => self.aligned.known.push(alignment),
        }
        alignment.rows
    }

    /// How many rows at the front of these columns hold the same actors.
    fn agreed_rows<const N: usize>(&self, indices: [Option<usize>; N]) -> usize {
        let each = || indices.into_iter().flatten().map(|index| &self.columns[index]);
        let shortest = each().map(|column| column.actors()).min_by_key(|actors| actors.len());
        let Some(shortest) = shortest.filter(|_| !indices.contains(&None)) else { return 0 };
        let count = || {
            each().fold(shortest.len(), |rows, it| agreeing_rows(&shortest[..rows], it.actors()))
        };
        let Ok(mut agreed) = self.aligned.agreed.try_lock() else { return count() };
        let columns = indices.into_iter().flatten().fold(0, |columns, index| columns | 1 << index);
        // Each column once, so that the sum is the same however the query names them.
        let layout = (0..self.columns.len())
            .filter(|index| columns >> index & 1 == 1)
            .map(|index| self.columns[index].layout())
            .sum();
        if let Some(known) = agreed.iter().find(|it| (it.columns, it.layout) == (columns, layout)) {
            return known.rows;
        }
        let rows = count();
        agreed.retain(|known| known.columns != columns);
        agreed.push(Alignment { columns, layout, rows });
        rows
    }

    /// The columns at `indices`, aligned, and how many rows they share.
    fn aligned_columns<Q, const N: usize>(
        &mut self,
        indices: [Option<usize>; N],
    ) -> (usize, [Option<&mut dyn AnyColumn>; N]) {
        if indices.contains(&None) {
            return (0, [const { None }; N]);
        }
        let indices = indices.map(Option::unwrap_or_default);
        let rows = self.align(&indices);
        let Ok(columns) = self.columns.get_disjoint_mut(indices) else {
            panic!("the query `{}` names one type twice", type_name::<Q>())
        };
        (rows, columns.map(|column| Some(&mut **column)))
    }
}

/// One entry for each set of columns that the program queries.
#[derive(Default)]
pub(super) struct Alignments {
    known: Vec<Alignment>,
    matching: Vec<ActorId>,
    /// The same for queries that only read, which move nothing and count the rows that happen to agree.
    agreed: Mutex<Vec<Alignment>>,
}

#[derive(Clone, Copy)]
struct Alignment {
    columns: u128,
    /// The sum of the columns' layout counters, which only rise.
    layout: u64,
    rows: usize,
}

/// How many rows at the front of `shorter`, in whole chunks, `longer` has too.
fn agreeing_rows(shorter: &[ActorId], longer: &[ActorId]) -> usize {
    if std::ptr::eq(shorter.as_ptr(), longer.as_ptr()) {
        return shorter.len();
    }
    let agree = |(a, b): &(&[ActorId], &[ActorId])| b.starts_with(a);
    shorter
        .chunks(256)
        .zip(longer.chunks(256))
        .take_while(agree)
        .map(|(chunk, _)| chunk.len())
        .sum()
}

/// Nobody outside can name it, so the queries can grow.
pub trait Sealed {}

/// `&T` or `&mut T`.
pub trait Access {
    type Element: Element;
    type Item<'a>;
    type Iter<'a>: Iterator<Item = Self::Item<'a>>;

    fn front(
        column: Option<&mut Column<Self::Element>>,
        rows: usize,
    ) -> (&[ActorId], Self::Iter<'_>);
}

impl<T: Element> Access for &T {
    type Element = T;
    type Item<'a> = &'a T;
    type Iter<'a> = slice::Iter<'a, T>;

    #[inline]
    fn front(column: Option<&mut Column<T>>, rows: usize) -> (&[ActorId], Self::Iter<'_>) {
        let front = column.map(|column| {
            (&column.elements.actors()[..rows], column.elements.values()[..rows].iter())
        });
        front.unwrap_or_default()
    }
}

impl<T: Element> Access for &mut T {
    type Element = T;
    type Item<'a> = &'a mut T;
    type Iter<'a> = slice::IterMut<'a, T>;

    #[inline]
    fn front(column: Option<&mut Column<T>>, rows: usize) -> (&[ActorId], Self::Iter<'_>) {
        let (actors, values) = column.map(|column| column.rows_mut(rows)).unwrap_or_default();
        (actors, values.iter_mut())
    }
}

/// `$zipped` is the shape that zipping the actors with each column in turn gives.
macro_rules! queries {
    ($($zipped:pat => $actor:ident, $($type:ident $name:ident),+;)*) => {$(
        impl<$($type),+> Sealed for ($($type,)+) {}

        impl<$($type: Element),+> Query for ($(&$type,)+) {
            type Item<'a> = ($(&'a $type,)+);

            #[inline]
            fn run(world: &World) -> impl Iterator<Item = (ActorId, Self::Item<'_>)> {
                $(let $name = world.column::<$type>().map(|column| &column.elements);)+
                let each = [$($name.map(|elements| elements.actors()).unwrap_or_default()),+];
                let shortest = each.into_iter().min_by_key(|actors| actors.len()).unwrap_or_default();
                // Columns that were filled together, or aligned, agree row by row and need no lookups.
                let rows = world.agreed_rows([$(world.registered_index::<$type>()),+]);
                let front = shortest[..rows].iter().copied()$(.zip($name.map_or(&[][..], |all| all.values())))+;
                let rest = shortest[rows..].iter().filter_map(move |&actor| Some((actor, ($($name?.get(actor)?,)+))));
                front.map(|$zipped| ($actor, ($($name,)+))).chain(rest)
            }
        }

        impl<$($type: Access),+> QueryMut for ($($type,)+) {
            type Item<'a> = ($($type::Item<'a>,)+);

            #[inline]
            fn run(world: &mut World) -> impl Iterator<Item = (ActorId, Self::Item<'_>)> {
                let indices = [$(world.registered_index::<$type::Element>()),+];
                let (rows, [$($name),+]) = world.aligned_columns::<Self, _>(indices);
                $(let $name = $type::front($name.map(typed_mut), rows);)+
                let actors = [$($name.0),+][0].iter().copied();
                actors$(.zip($name.1))+.map(|$zipped| ($actor, ($($name,)+)))
            }
        }
    )*};
}

queries! {
    ((actor, a), b) => actor, A a, B b;
    (((actor, a), b), c) => actor, A a, B b, C c;
    ((((actor, a), b), c), d) => actor, A a, B b, C c, D d;
    (((((actor, a), b), c), d), e) => actor, A a, B b, C c, D d, E e;
}
