//! Keeps track of the ground that one client has. It needs the regions of its view and one ring more, which is all
//! that the actors in its view can read.

use std::mem;

use super::regions::{Region, Regions};
use crate::{
    grid::{Cell, Space},
    replication::locator::Locator,
    world::{ActorId, World},
};

/// How many actors that the client once controlled can be ahead of their baselines.
const MAX_PRIORITY_ACTORS: usize = 16;

#[derive(Default)]
pub(super) struct KnownGround {
    /// Nearest first.
    regions: Vec<Region>,
    /// The chunks that the client has yet to get, by region, nearest first. No list is empty.
    missing: Vec<(Region, Vec<Cell>)>,
    /// The actors that went ahead of the ground around them, and must be kept supplied with it.
    priority_actors: Vec<ActorId>,
}

impl KnownGround {
    pub(super) fn regions(&self) -> &[Region] {
        &self.regions
    }

    #[inline]
    pub(super) fn is_whole(&self) -> bool {
        self.missing.is_empty()
    }

    /// Whether the client has all the ground that a scope's actors can read.
    pub(super) fn covers(&self, space: Option<Space>, scope: Option<Cell>) -> bool {
        let lacks = |region| self.missing.iter().any(|(lacked, _)| *lacked == region);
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
        let mut missing = mem::take(&mut self.missing);
        for &region in &self.regions {
            if let Some(index) = missing.iter().position(|(lacked, _)| *lacked == region) {
                self.missing.push(missing.swap_remove(index));
            } else if let Some(chunks) = regions.chunks(region)
                && !before.contains(&region)
            {
                self.missing.push((region, chunks.to_vec()));
            }
        }
    }

    /// Has every chunk go again.
    pub(super) fn heal(&mut self, regions: &Regions) {
        let chunks = |&region| Some((region, regions.chunks(region)?.to_vec()));
        self.missing = self.regions.iter().filter_map(chunks).collect();
    }

    /// Gives `send` the missing chunks that the client's own actor can read. That actor never waits, so neither do they.
    #[inline]
    pub(super) fn take_priority(
        &mut self,
        controlled: Option<ActorId>,
        locator: &Locator,
        world: &World,
        mut send: impl FnMut(Cell),
    ) {
        if self.is_whole() {
            self.priority_actors.clear();
            return;
        }
        self.priority_actors.retain(|&actor| Some(actor) != controlled);
        self.priority_actors.extend(controlled);
        self.priority_actors
            .drain(..self.priority_actors.len().saturating_sub(MAX_PRIORITY_ACTORS));
        let layout = world.chunks.layout().expect("chunks are missing, so there is ground");
        for anchor in
            self.priority_actors.iter().filter_map(|&actor| locator.position(world, actor))
        {
            for (_, chunks) in &mut self.missing {
                for chunk in chunks.extract_if(.., |chunk| layout.reaches(anchor, *chunk)) {
                    send(chunk);
                }
            }
        }
        self.missing.retain(|(_, chunks)| !chunks.is_empty());
    }

    /// Takes a missing chunk of the nearest region that has one.
    #[inline]
    pub(super) fn take_nearest(&mut self) -> Option<Cell> {
        let (_, chunks) = self.missing.first_mut()?;
        let chunk = chunks.pop().expect("no list is empty");
        if chunks.is_empty() {
            self.missing.remove(0);
        }
        Some(chunk)
    }
}
