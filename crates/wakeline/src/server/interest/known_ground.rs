//! Keeps track of the ground that one client has. It needs the regions of its view and one ring more, which is all
//! that the actors in its view can read.

use std::{
    collections::{BTreeSet, VecDeque},
    mem,
};

use super::regions::{Region, Regions};
use crate::{
    grid::{Cell, Space},
    world::ActorId,
};

/// How many actors can be ahead of the ground around them.
const MAX_AHEAD: usize = 32;

/// What the client has yet to get, or may not have got.
#[derive(Default)]
struct Loading {
    /// By region, nearest first, and then those that have been lost since. No list is empty.
    missing: Vec<(Region, Vec<Cell>)>,
    /// The chunks that parcels are bringing.
    expected: Vec<(Region, Cell)>,
    /// The chunks in the frames that the client is not known to have, each with its frame's last tick.
    unconfirmed: VecDeque<(u64, Cell)>,
    /// The actors that the client steps although it lacks ground near them. They must be kept supplied with it.
    ahead: Vec<ActorId>,
}

#[derive(Default)]
pub(in crate::server) struct KnownGround {
    /// Nearest first.
    regions: Vec<Region>,
    loading: Option<Box<Loading>>,
}

impl KnownGround {
    #[inline]
    pub(in crate::server) fn regions(&self) -> &[Region] {
        &self.regions
    }

    #[inline]
    pub(in crate::server) fn is_whole(&self) -> bool {
        self.loading.as_ref().is_none_or(|it| it.missing.is_empty() && it.expected.is_empty())
    }

    /// Whether there is nothing to send or to keep track of.
    #[inline]
    pub(in crate::server) fn is_settled(&self) -> bool {
        self.loading.is_none()
    }

    /// Whether the client has all the ground that a scope's actors can read.
    pub(super) fn covers(&self, space: Option<Space>, scope: Option<Cell>) -> bool {
        let Some(Loading { missing, expected, .. }) = self.loading.as_deref() else { return true };
        let lacks = |region| {
            missing.iter().any(|(of, _)| *of == region)
                || expected.iter().any(|(of, _)| *of == region)
        };
        match space.zip(scope) {
            Some((space, cell)) => !space.neighbourhood(cell, 1).map(Some).any(lacks),
            None => !lacks(None),
        }
    }

    /// Changes which regions the client has. `forget` hears of those that it loses, unless they are untouched.
    pub(super) fn move_to(
        &mut self,
        wanted: Vec<Region>,
        regions: &Regions,
        mut forget: impl FnMut(Region),
    ) {
        let before = mem::replace(&mut self.regions, wanted);
        if regions.is_empty() {
            return;
        }
        for &region in &before {
            if regions.chunks(region).is_some() && !self.regions.contains(&region) {
                forget(region);
            }
        }
        let loading = self.loading.get_or_insert_default();
        loading.expected.retain(|(region, _)| self.regions.contains(region));
        let mut missing = mem::take(&mut loading.missing);
        for &region in &self.regions {
            let lacked: Vec<_> = missing
                .extract_if(.., |(lacked, _)| *lacked == region)
                .flat_map(|(_, chunks)| chunks)
                .collect();
            if !lacked.is_empty() {
                loading.missing.push((region, lacked));
            } else if let Some(chunks) = regions.chunks(region)
                && !before.contains(&region)
            {
                loading.missing.push((region, chunks.to_vec()));
            }
        }
    }

    /// Has every chunk go again.
    pub(super) fn heal(&mut self, regions: &Regions) {
        self.lose(regions, |_| true);
    }

    /// Goes on after a restart, from a client that has had every frame up to `confirmed_tick`, and perhaps some more.
    /// Gives the regions of which the client can keep something, and the chunks in those that it cannot.
    pub(in crate::server) fn resume(
        &mut self,
        confirmed_tick: u64,
        regions: &Regions,
    ) -> (Vec<Region>, Vec<Cell>) {
        self.confirm(confirmed_tick);
        let unconfirmed =
            self.loading.iter().flat_map(|it| &it.unconfirmed).map(|&(_, chunk)| chunk);
        let doubtful: BTreeSet<_> =
            self.missing().chain(self.expected()).chain(unconfirmed).collect();
        self.lose(regions, |chunk| {
            doubtful.contains(&chunk) || regions.is_edited_after(chunk, confirmed_tick)
        });
        let (mut kept, mut except) = (Vec::new(), Vec::new());
        for &region in &self.regions {
            let mut missing = self.loading.iter().flat_map(|it| &it.missing);
            let lost = missing.find(|(of, _)| *of == region).map_or(&[][..], |(_, chunks)| chunks);
            if regions.chunks(region).is_some_and(|all| all.len() > lost.len()) {
                kept.push(region);
                except.extend(lost);
            }
        }
        (kept, except)
    }

    /// The client has every frame up to this tick.
    pub(in crate::server) fn confirm(&mut self, tick: u64) {
        let is_whole = self.is_whole();
        let Some(loading) = &mut self.loading else { return };
        while loading.unconfirmed.pop_front_if(|(sent, _)| *sent <= tick).is_some() {}
        if is_whole {
            loading.ahead.clear();
        }
        if is_whole && loading.unconfirmed.is_empty() {
            self.loading = None;
        }
    }

    /// The chunks that have yet to be sent in any way, nearest first.
    pub(in crate::server) fn missing(&self) -> impl Iterator<Item = Cell> {
        self.loading
            .iter()
            .flat_map(|it| &it.missing)
            .flat_map(|(_, chunks)| chunks.iter().rev().copied())
    }

    pub(in crate::server) fn expected(&self) -> impl Iterator<Item = Cell> {
        self.loading.iter().flat_map(|it| &it.expected).map(|&(_, chunk)| chunk)
    }

    /// The client has not been told of edits to these chunks, so they must go again.
    pub(in crate::server) fn note_behind(&mut self, chunks: Vec<(Region, Cell)>) {
        if chunks.is_empty() {
            return;
        }
        let mut missing: BTreeSet<_> = self.missing().collect();
        let behind = chunks.into_iter().filter(|&(_, chunk)| missing.insert(chunk));
        self.loading
            .get_or_insert_default()
            .missing
            .extend(behind.map(|(region, chunk)| (region, vec![chunk])));
    }

    /// A parcel is bringing a chunk that was missing.
    pub(in crate::server) fn note_expected(&mut self, chunk: Cell) {
        let loading = self.loading.as_mut().expect("a chunk was missing");
        let region = loading.take_missing(chunk).expect("the chunk was missing");
        loading.expected.push((region, chunk));
    }

    /// The frame that ends with `tick` has a chunk that was missing or expected.
    pub(in crate::server) fn note_sent(&mut self, chunk: Cell, tick: u64) {
        let loading = self.loading.as_mut().expect("a chunk was lacking");
        match loading.expected.iter().position(|&(_, expected)| expected == chunk) {
            Some(index) => _ = loading.expected.remove(index),
            None => _ = loading.take_missing(chunk).expect("the chunk was missing"),
        }
        loading.unconfirmed.push_back((tick, chunk));
    }

    /// Adds to the actors that are ahead of the ground, and gives them all. Those beyond the limit are given a last time.
    pub(in crate::server) fn with_ahead(
        &mut self,
        more: impl Iterator<Item = ActorId>,
    ) -> (Vec<ActorId>, usize) {
        let ahead = &mut self.loading.as_mut().expect("ground is lacking").ahead;
        for actor in more {
            ahead.retain(|&other| other != actor);
            ahead.push(actor);
        }
        let (all, excess) = (ahead.clone(), ahead.len().saturating_sub(MAX_AHEAD));
        ahead.drain(..excess);
        (all, excess)
    }

    fn lose(&mut self, regions: &Regions, is_lost: impl Fn(Cell) -> bool) {
        if regions.is_empty() {
            return;
        }
        let lost = |&region| {
            let chunks: Vec<_> =
                regions.chunks(region)?.iter().copied().filter(|&chunk| is_lost(chunk)).collect();
            (!chunks.is_empty()).then_some((region, chunks))
        };
        let loading = self.loading.get_or_insert_default();
        loading.missing = self.regions.iter().filter_map(lost).collect();
        loading.expected.clear();
    }
}

impl Loading {
    fn take_missing(&mut self, chunk: Cell) -> Option<Region> {
        let find = |(index, (_, chunks)): (usize, &(Region, Vec<Cell>))| {
            Some((index, chunks.iter().rposition(|&other| other == chunk)?))
        };
        let (index, place) = self.missing.iter().enumerate().find_map(find)?;
        let (region, chunks) = &mut self.missing[index];
        let region = *region;
        chunks.remove(place);
        if chunks.is_empty() {
            self.missing.remove(index);
        }
        Some(region)
    }
}
