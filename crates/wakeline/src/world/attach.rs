//! Lets an actor ride on another. Its parent is a hidden element, and its position is in the parent's frame, so it
//! steps without reading the parent, and a client needs no word of it as the parent moves.

use std::{collections::hash_map::Entry, sync::Arc};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{ActorId, World, locator::Locator};
use crate::{ids::NetId, wire::Wire};

/// How many parents an actor can have above it.
pub(crate) const MAX_ATTACH_DEPTH: usize = 4;

#[derive(Wire, Clone, Copy)]
pub(crate) struct Parent(pub(crate) NetId);

/// Why an actor was not attached. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AttachError {
    /// One of the two does not exist.
    #[error("the actor or its parent does not exist")]
    Missing,
    /// The parent is the actor itself, or rides on it.
    #[error("an actor cannot ride on itself, or on what rides on it")]
    Circle,
    /// The actor, or one that rides on it, would have more than 4 parents above it.
    #[error("actors can be attached at most 4 deep")]
    TooDeep,
    /// The actor or one of its riders has a position, and the parent is nowhere.
    #[error("the parent has no position for the actor's to be measured from")]
    Nowhere,
}

/// The reverse of the [`Parent`] elements. No list is empty.
#[derive(Default)]
pub(super) struct Children(FxHashMap<NetId, SmallVec<[ActorId; 4]>>);

impl World {
    /// The actor that this one is attached to.
    pub fn parent(&self, actor: ActorId) -> Option<ActorId> {
        self.resolve(self.parent_id(actor)?)
    }

    /// Has an actor ride on another, in place of any parent that it had, and moves it to that one's instance. It stays
    /// as it is: its position and its [rotation](crate::Rules::rotation) are rewritten into the parent's frame, and mean
    /// that from now on. [`locate`](Self::locate) gives its place in the world.
    ///
    /// If the parent is destroyed, the actor is [detached](Self::detach).
    ///
    /// # Panics
    /// Unless the rules have [`attaching`](crate::Rules::attaching).
    #[track_caller]
    pub fn attach(&mut self, actor: ActorId, parent: ActorId) -> Result<(), AttachError> {
        let (locator, parent_id) = self.check_attach(actor, parent)?;
        if self.parent_id(actor) == Some(parent_id) {
            return Ok(());
        }
        self.lift_off(actor);
        if let Some(frame) = locator.locate(self, parent) {
            locator.turn(self, actor, frame.rotation.inverse());
            locator.shift(self, actor, |at| locator.within(frame, at));
        }
        self.set_own_instance(actor, None);
        self.children_mut().0.entry(parent_id).or_default().push(actor);
        self.insert(actor, Parent(parent_id));
        Ok(())
    }

    /// Takes an actor off its parent, and leaves it where it is in the world. It says whether the actor had one.
    /// An actor with no position is then nowhere, so the riders that have one are taken off it.
    pub fn detach(&mut self, actor: ActorId) -> bool {
        if self.parent_id(actor).is_some() {
            self.index_children();
            let placed = self.placed_from(actor);
            for rider in placed.into_iter().filter(|&rider| rider != actor) {
                self.lift_off(rider);
            }
        }
        self.lift_off(actor)
    }

    /// The actor if it has a position, and otherwise the topmost of its riders that do.
    fn placed_from(&self, actor: ActorId) -> Vec<ActorId> {
        if self.locator().is_some_and(|locator| locator.placement(self, actor).at.is_some()) {
            return vec![actor];
        }
        self.children(actor).iter().flat_map(|&child| self.placed_from(child)).collect()
    }

    fn lift_off(&mut self, actor: ActorId) -> bool {
        let Some(parent_id) = self.parent_id(actor) else { return false };
        let locator = self.locator().expect("an actor has a parent").clone();
        if let Some(frame) = self.resolve(parent_id).and_then(|it| locator.locate(self, it)) {
            locator.shift(self, actor, |at| locator.out_of(frame, at));
            locator.turn(self, actor, frame.rotation);
        }
        self.set_own_instance(actor, self.instance(actor));
        self.leave_parent(actor, parent_id);
        self.remove::<Parent>(actor);
        true
    }

    /// Says what [`attach`](Self::attach) would, and gives the parent's id.
    #[track_caller]
    pub(crate) fn check_attach(
        &mut self,
        actor: ActorId,
        parent: ActorId,
    ) -> Result<(Arc<Locator>, NetId), AttachError> {
        let Some(locator) = self.locator().filter(|it| it.has_attaching()).cloned() else {
            panic!("this game's actors cannot be attached: add `attaching()` to its rules")
        };
        let (_, parent_id) =
            self.net_id(actor).zip(self.net_id(parent)).ok_or(AttachError::Missing)?;
        self.index_children();
        if locator.lineage(self, parent).any(|above| above == actor) {
            Err(AttachError::Circle)
        } else if locator.lineage(self, parent).count() + self.depth_below(actor) > MAX_ATTACH_DEPTH
        {
            Err(AttachError::TooDeep)
        } else if !self.placed_from(actor).is_empty() && self.locate(parent).is_none() {
            Err(AttachError::Nowhere)
        } else {
            Ok((locator, parent_id))
        }
    }

    pub(crate) fn parent_id(&self, actor: ActorId) -> Option<NetId> {
        self.locator().filter(|locator| locator.has_attaching())?;
        self.get(actor).map(|&Parent(parent)| parent)
    }

    /// Call it once parents have been read from a file. It gives nothing unless each exists, and none is too deep.
    pub(crate) fn check_parents(&mut self) -> Option<()> {
        if !self.locator()?.has_attaching() {
            return Some(());
        }
        for (child, _) in self.iter::<Parent>() {
            let mut root = child;
            for _ in 0..MAX_ATTACH_DEPTH {
                root = self.parent_id(root).map_or(Some(root), |parent| self.resolve(parent))?;
            }
            self.parent_id(root).is_none().then_some(())?;
        }
        self.net.as_mut()?.children = None;
        self.index_children();
        Some(())
    }

    /// Call it before [`children`](Self::children), on a world that has been copied into.
    pub(crate) fn index_children(&mut self) {
        self.children_mut();
    }

    pub(crate) fn children(&self, actor: ActorId) -> &[ActorId] {
        let index = self.net.as_ref().and_then(|net| net.children.as_ref());
        let index = index.expect("the children have been indexed");
        self.net_id(actor).and_then(|id| index.0.get(&id)).map_or(&[], SmallVec::as_slice)
    }

    /// Adds to a list all that rides on the actors in it.
    pub(crate) fn add_riders(&self, actors: &mut Vec<ActorId>) {
        let mut level = 0..actors.len();
        for _ in 0..MAX_ATTACH_DEPTH {
            for index in level.clone() {
                actors.extend_from_slice(self.children(actors[index]));
            }
            level = level.end..actors.len();
        }
    }

    /// Lets go of an actor that is about to be destroyed, while its frame is still known.
    pub(super) fn release_riders(&mut self, actor: ActorId) {
        self.index_children();
        while let Some(&child) = self.children(actor).last() {
            self.detach(child);
        }
        if let Some(parent_id) = self.parent_id(actor) {
            self.leave_parent(actor, parent_id);
        }
    }

    fn depth_below(&self, actor: ActorId) -> usize {
        self.children(actor).iter().map(|&child| 1 + self.depth_below(child)).max().unwrap_or(0)
    }

    fn leave_parent(&mut self, actor: ActorId, parent_id: NetId) {
        if let Entry::Occupied(mut siblings) = self.children_mut().0.entry(parent_id) {
            if let Some(index) = siblings.get().iter().rposition(|&other| other == actor) {
                siblings.get_mut().swap_remove(index);
            }
            if siblings.get().is_empty() {
                siblings.remove();
            }
        }
    }

    fn children_mut(&mut self) -> &mut Children {
        const NETWORKED: &str = "only a world that came from rules has parents";
        let index = self.net.as_mut().expect(NETWORKED).children.take().unwrap_or_else(|| {
            let mut index = Children::default();
            for (child, &Parent(parent)) in self.iter() {
                index.0.entry(parent).or_default().push(child);
            }
            index
        });
        self.net.as_mut().expect(NETWORKED).children.insert(index)
    }
}
