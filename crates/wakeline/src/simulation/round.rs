//! The state that belongs to the world between one reset and the next, and the count of ticks that runs through them all.

use std::{collections::BTreeSet, mem};

use super::side_effects::Deferred;
use crate::{grid::Cell, math::Random};

pub(super) struct Round<I> {
    tick: u64,
    resets: u32,
    seed: u64,
    random: Random,
    /// Whether the start hooks are running, so that no client has any of this world.
    is_starting: bool,
    edited_chunks: BTreeSet<Cell>,
    /// Those whose wake hooks have run, and whose sleep hooks have not.
    awake_cells: BTreeSet<Cell>,
    /// The seed of the round that the rules have asked for, and what prepares it.
    next: Option<(u64, Deferred<I>)>,
}

impl<I> Round<I> {
    pub(super) fn first(seed: u64) -> Self {
        Self {
            tick: 0,
            resets: 0,
            seed,
            random: Random::new(seed).keyed(u64::MAX),
            is_starting: true,
            edited_chunks: BTreeSet::new(),
            awake_cells: BTreeSet::new(),
            next: None,
        }
    }

    pub(super) fn loaded(
        (tick, resets, seed): (u64, u32, u64),
        random: Random,
        [edited_chunks, awake_cells]: [BTreeSet<Cell>; 2],
    ) -> Self {
        Self {
            tick,
            resets,
            seed,
            random,
            is_starting: false,
            edited_chunks,
            awake_cells,
            next: None,
        }
    }

    #[inline]
    pub(super) fn tick(&self) -> u64 {
        self.tick
    }

    pub(super) fn begin_tick(&mut self) {
        self.tick += 1;
    }

    pub(super) fn resets(&self) -> u32 {
        self.resets
    }

    pub(super) fn seed(&self) -> u64 {
        self.seed
    }

    pub(super) fn random(&mut self) -> &mut Random {
        &mut self.random
    }

    pub(super) fn is_starting(&self) -> bool {
        self.is_starting
    }

    pub(super) fn finish_starting(&mut self) {
        self.is_starting = false;
    }

    pub(super) fn note_edit(&mut self, chunk: Cell) {
        self.edited_chunks.insert(chunk);
    }

    pub(super) fn take_edited_chunks(&mut self) -> Vec<Cell> {
        mem::take(&mut self.edited_chunks).into_iter().collect()
    }

    pub(super) fn edited_chunks(&self) -> impl Iterator<Item = Cell> {
        self.edited_chunks.iter().copied()
    }

    /// Says whether it is news. A cell of a loaded world can be awake before anyone sees it.
    pub(super) fn wake(&mut self, cell: Cell) -> bool {
        self.awake_cells.insert(cell)
    }

    pub(super) fn sleep(&mut self, cell: Cell) {
        self.awake_cells.remove(&cell);
    }

    pub(super) fn awake_cells(&self) -> impl Iterator<Item = Cell> {
        self.awake_cells.iter().copied()
    }

    pub(super) fn ask_for_next(&mut self, seed: u64, prepare: Deferred<I>) {
        self.next = Some((seed, prepare));
    }

    pub(super) fn is_over(&self) -> bool {
        self.next.is_some()
    }

    /// Becomes the round that the rules have asked for, if they have, and gives what prepares it.
    pub(super) fn begin_next(&mut self) -> Option<Deferred<I>> {
        let (seed, prepare) = self.next.take()?;
        *self = Self { tick: self.tick, resets: self.resets.wrapping_add(1), ..Self::first(seed) };
        Some(prepare)
    }
}
