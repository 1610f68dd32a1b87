//! What only a networked world keeps: network ids, globals, reserved handles, and a journal of who came and went.
//! A plain [`World`] has none of it, and pays nothing for it.

use std::{any::type_name, sync::Arc};

use rustc_hash::FxHashMap;

use super::{ActorId, ActorMap, Column, Element, World, attach::Children, locator::Locator};
use crate::{
    ids::NetId,
    stable_vec::{StableVec, copy_rows},
};

const NETWORKED: &str = "only a world that came from rules is asked this";

pub(super) struct NetState {
    actor_of: FxHashMap<NetId, ActorId>,
    /// By slot. It means nothing for a vacant one.
    net_ids: Vec<NetId>,
    last_issued: NetId,
    globals: ActorId,
    /// The tag bits that stay on this machine.
    pub(super) local_tags: u64,
    pub(super) registered_tags: u64,
    pub(super) journal: Option<Journal>,
    pub(super) asleep: ActorMap<()>,
    /// The reserved handles that actors will get when they arrive.
    promised: Vec<(NetId, ActorId)>,
    locator: Arc<Locator>,
    /// A copy has none until it is asked for.
    pub(super) children: Option<Children>,
}

/// Changes that no column records.
#[derive(Default)]
pub(crate) struct Journal {
    pub(crate) spawned: Vec<ActorId>,
    pub(crate) destroyed: Vec<ActorId>,
    pub(crate) tags_before: ActorMap<u64>,
    pub(crate) sleep_before: ActorMap<u64>,
}

impl NetState {
    pub(super) fn issue(&mut self) -> NetId {
        self.last_issued = self.last_issued.next();
        self.last_issued
    }

    pub(super) fn duplicate(&self) -> Self {
        Self {
            actor_of: self.actor_of.clone(),
            net_ids: self.net_ids.clone(),
            journal: None,
            asleep: self.asleep.clone(),
            promised: Vec::new(),
            locator: self.locator.clone(),
            children: None,
            ..*self
        }
    }

    /// Each comes with its world's actors, which differ only in these slots, if any are given.
    pub(super) fn copy_from(
        &mut self,
        actors: &StableVec<()>,
        (source, source_actors): (&Self, &StableVec<()>),
        slots: Option<impl Iterator<Item = usize> + Clone>,
    ) {
        if let Some(slots) = slots.clone() {
            let here = |slot| Some((actors.id_in(slot)?, self.net_ids[slot]));
            let there = |slot| Some((source_actors.id_in(slot)?, source.net_ids[slot]));
            let replaced = slots.filter(|&slot| here(slot) != there(slot));
            for (_, net_id) in replaced.clone().filter_map(here) {
                self.actor_of.remove(&net_id);
            }
            self.actor_of
                .extend(replaced.filter_map(there).map(|(id, net_id)| (net_id, ActorId(id))));
        } else {
            self.actor_of.clone_from(&source.actor_of);
        }
        copy_rows(&mut self.net_ids, &source.net_ids, slots);
        self.asleep.copy_from(&source.asleep);
        self.last_issued = source.last_issued;
        self.children = None;
    }
}

impl World {
    /// A world that takes only the columns that are added to it.
    pub(crate) fn networked(
        registered_tags: u64,
        local_tags: u64,
        locator: Arc<Locator>,
        tracked: bool,
    ) -> Self {
        let mut world = Self::new();
        let globals = world.add_record();
        world.net = Some(NetState {
            actor_of: FxHashMap::from_iter([(NetId::GLOBALS, globals)]),
            net_ids: vec![NetId::GLOBALS],
            last_issued: NetId::GLOBALS,
            globals,
            local_tags,
            registered_tags,
            asleep: ActorMap::default(),
            promised: Vec::new(),
            journal: tracked.then(Journal::default),
            locator,
            children: tracked.then(Children::default),
        });
        world
    }

    /// Every machine starts with the same value, so it is no change.
    pub(crate) fn add_global<T: Element>(&mut self, value: T, tracked: bool) {
        self.add_column(Column::<T>::new(true, false));
        self.insert(self.globals().expect(NETWORKED), value);
        if tracked {
            self.column_mut::<T>().expect("it was just added").track();
        }
    }

    /// The actor's name on the network. Actors of a [`World::new`] have none.
    #[inline]
    pub fn net_id(&self, actor: ActorId) -> Option<NetId> {
        self.net.as_ref()?.net_ids.get(actor.0.slot()).copied().filter(|_| self.contains(actor))
    }

    /// The actor that a network id names, if it is here.
    #[inline]
    pub fn resolve(&self, net_id: NetId) -> Option<ActorId> {
        self.resolve_with_globals(net_id).filter(|_| net_id != NetId::GLOBALS)
    }

    #[inline]
    pub(crate) fn resolve_with_globals(&self, net_id: NetId) -> Option<ActorId> {
        self.net.as_ref()?.actor_of.get(&net_id).copied()
    }

    /// The one `T` that every client sees.
    ///
    /// # Panics
    /// Unless the rules register `T` with [`Rules::global`](crate::Rules::global).
    #[track_caller]
    pub fn global<T: Element>(&self) -> &T {
        let Some(global) =
            self.index_of::<T>().and(self.globals()).and_then(|globals| self.get(globals))
        else {
            no_global::<T>()
        };
        global
    }

    /// The one `T` that every client sees, to change.
    ///
    /// # Panics
    /// As [`global`](Self::global) does.
    #[track_caller]
    pub fn global_mut<T: Element>(&mut self) -> &mut T {
        let Some(global) =
            self.index_of::<T>().and(self.globals()).and_then(|globals| self.get_mut(globals))
        else {
            no_global::<T>()
        };
        global
    }

    #[inline]
    pub(crate) fn globals(&self) -> Option<ActorId> {
        self.net.as_ref().map(|net| net.globals)
    }

    #[inline]
    pub(crate) fn is_globals(&self, actor: ActorId) -> bool {
        self.globals() == Some(actor)
    }

    /// The network's share of destroying an actor, kept out of a plain world's way. Says whether it can be destroyed.
    #[inline(never)]
    pub(super) fn unregister(&mut self, actor: ActorId) -> bool {
        let Some(net_id) = self.net_id(actor).filter(|_| !self.is_globals(actor)) else {
            return false;
        };
        // An untracked world is told what became of the riders.
        if self.net.as_ref().is_some_and(|net| net.locator.has_attaching() && net.journal.is_some())
        {
            self.release_riders(actor);
        }
        self.set_updating(actor, false);
        let net = self.net.as_mut().expect(NETWORKED);
        net.actor_of.remove(&net_id);
        net.asleep.remove(actor);
        if let Some(journal) = &mut net.journal {
            journal.destroyed.push(actor);
        }
        true
    }

    /// A handle that finds nothing, until it is promised to an actor that then comes.
    pub(crate) fn reserve(&mut self) -> ActorId {
        let actor = self.actors.reserve(());
        self.cover(ActorId(actor))
    }

    pub(crate) fn release(&mut self, reserved: ActorId) {
        self.dirty.mark(reserved.slot());
        self.actors.release(reserved.0);
    }

    pub(crate) fn promise(&mut self, net_id: NetId, reserved: ActorId) {
        self.net.as_mut().expect(NETWORKED).promised.push((net_id, reserved));
    }

    /// Takes the handle promised to a network id, or with none to any.
    pub(crate) fn take_promised(&mut self, net_id: Option<NetId>) -> Option<ActorId> {
        let promised = &mut self.net.as_mut()?.promised;
        let index =
            promised.iter().position(|(to, _)| net_id.is_none_or(|net_id| *to == net_id))?;
        Some(promised.swap_remove(index).1)
    }

    pub(crate) fn is_promised(&self, net_id: NetId) -> bool {
        self.net.iter().flat_map(|net| &net.promised).any(|(to, _)| *to == net_id)
    }

    pub(crate) fn spawn_as(&mut self, net_id: NetId) -> ActorId {
        let actor = match self.take_promised(Some(net_id)) {
            Some(actor) => {
                self.dirty.mark(actor.slot());
                self.actors.fill(actor.0, ());
                actor
            }
            None => self.add_record(),
        };
        self.register(actor, net_id);
        actor
    }

    #[inline]
    pub(super) fn register(&mut self, actor: ActorId, net_id: NetId) {
        let net = self.net.as_mut().expect(NETWORKED);
        net.actor_of.insert(net_id, actor);
        net.net_ids.resize(net.net_ids.len().max(actor.0.slot() + 1), net_id);
        net.net_ids[actor.0.slot()] = net_id;
        if let Some(journal) = self.journal() {
            journal.spawned.push(actor);
        }
    }

    pub(crate) fn last_issued(&self) -> NetId {
        self.net.as_ref().expect(NETWORKED).last_issued
    }

    pub(crate) fn set_last_issued(&mut self, net_id: NetId) {
        self.net.as_mut().expect(NETWORKED).last_issued = net_id;
    }

    #[inline]
    pub(super) fn locator(&self) -> Option<&Arc<Locator>> {
        self.net.as_ref().map(|net| &net.locator)
    }

    pub(crate) fn journal(&mut self) -> Option<&mut Journal> {
        self.net.as_mut()?.journal.as_mut()
    }
}

#[track_caller]
fn no_global<T>() -> ! {
    panic!("`{}` is not a global in this game's rules: register it with `global`", type_name::<T>())
}
