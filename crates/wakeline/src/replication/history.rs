//! Keeps the recent past of each actor that is shown late: all its elements and its tags. Clients draw from it, and
//! the server judges shots by it with the same code.

use std::{
    any::{Any, TypeId},
    iter,
};

use super::{
    kinds::{Kind, Kinds},
    moment::Moment,
    trail::{Past, Recording, Trail, Trails, TrailsOf},
};
use crate::{
    ids::{Instance, KindId, NetId},
    wire::Wire,
    world::{
        ActorId, ActorMap, Element, World,
        attach::{MAX_ATTACH_DEPTH, Parent},
        location::{Location, Placement},
        locator::Locator,
    },
};

/// The ticks for which an actor has been shown late.
#[derive(Clone)]
pub(crate) struct Life {
    pub(crate) first: u64,
    last: u64,
    /// Before this tick it may have been known only by snapshots.
    exact_from: u64,
    /// For an actor that is kept although it has gone: the tick that it did not outlast, and its id.
    pub(crate) end: Option<(u64, NetId)>,
    /// Whether it is late only because one of its parents is.
    is_inherited: bool,
    instance: Option<Instance>,
    /// The ticks in which it jumped.
    teleports: Vec<u64>,
    tags: Trail<u64>,
}

impl Life {
    pub(super) fn teleport(&mut self, tick: u64, oldest: u64) {
        self.teleports.retain(|&earlier| earlier >= oldest);
        self.teleports.push(tick);
    }

    pub(super) fn teleports_in(&self, tick: u64) -> bool {
        self.teleports.contains(&tick)
    }
}

#[derive(Clone)]
pub(crate) struct History {
    /// None at all in a game that shows nothing late.
    trails: Vec<(KindId, Box<dyn Trails>)>,
    /// The type of each of those, because a shot looks for one many times in a tick.
    types: Vec<TypeId>,
    lives: ActorMap<Life>,
    /// How many ticks are kept beside the newest.
    depth: u64,
    /// The actors that were [kept](Self::keep), and no longer are.
    expired: Vec<ActorId>,
}

impl History {
    pub(crate) fn new(kinds: &Kinds, depth: u64) -> Self {
        let recorded = kinds.iter().filter(|_| kinds.has_shown_late());
        let of_kind = |kind: &Kind| {
            Some((kind.element.as_ref()?.0, (kind.id, kind.drawer.as_ref()?.trails())))
        };
        let (types, trails) = recorded.filter_map(of_kind).unzip();
        Self { trails, types, lives: ActorMap::default(), depth, expired: Vec::new() }
    }

    pub(crate) fn depth(&self) -> u64 {
        self.depth
    }

    pub(crate) fn clear(&mut self) {
        self.end_lives(|_| true);
    }

    /// Ticks must be recorded one after another, unless the history is cleared between them.
    pub(crate) fn record(&mut self, tick: u64, world: &World, kinds: &Kinds, locator: &Locator) {
        if self.trails.is_empty() {
            return;
        }
        let oldest = tick.saturating_sub(self.depth);
        let mut new = Vec::new();
        let riders = riders_of_late(world, kinds, locator);
        for &actor in kinds.shown_late().flat_map(|kind| kind.codec.actors(world)).chain(&riders) {
            // An actor has no past in an instance that it has just entered.
            let instance = locator.instance(world, actor);
            let Some(life) = self.lives.get_mut(actor).filter(|life| life.instance == instance)
            else {
                new.push(actor);
                continue;
            };
            life.last = tick;
            life.is_inherited = false;
            if *life.tags.newest() != world.shared_tag_bits(actor) {
                life.tags.push(tick, world.shared_tag_bits(actor), oldest);
            }
        }
        // Before the new ones, which may have the slots of these.
        self.end_lives(|life| life.end.map_or(life.last < tick, |(end, _)| end < oldest));
        for actor in new {
            let tags = Trail::new(tick, world.shared_tag_bits(actor));
            let life = Life {
                first: tick,
                last: tick,
                exact_from: tick,
                end: None,
                is_inherited: false,
                instance: locator.instance(world, actor),
                teleports: Vec::new(),
                tags,
            };
            self.lives.insert(actor, life);
        }
        for actor in riders {
            self.lives.get_mut(actor).expect("it was just recorded").is_inherited = true;
        }
        let mut recording = Recording { tick, oldest, world, locator, lives: &mut self.lives };
        for (_, trails) in &mut self.trails {
            trails.record(&mut recording);
        }
    }

    /// What was last recorded of an actor is only its latest snapshot.
    pub(crate) fn note_inexact(&mut self, actor: ActorId) {
        if let Some(life) = self.lives.get_mut(actor) {
            life.exact_from = life.last + 1;
        }
    }

    /// Keeps the past of an actor that goes in `tick`, and says whether it has any. Its handle must then stay
    /// reserved until it has [expired](Self::take_expired).
    pub(crate) fn keep(&mut self, actor: ActorId, net_id: NetId, tick: u64) -> bool {
        let Some(life) = self.lives.get_mut(actor) else { return false };
        life.end = Some((tick, net_id));
        true
    }

    pub(crate) fn take_expired(&mut self) -> impl Iterator<Item = ActorId> {
        self.expired.drain(..)
    }

    #[inline]
    pub(crate) fn life(&self, actor: ActorId) -> Option<&Life> {
        self.lives.get(actor)
    }

    /// Whether it knows an actor exactly at a moment, so that it need not fall back on the nearest.
    pub(crate) fn covers(&self, actor: ActorId, moment: Moment) -> bool {
        self.life(actor).is_some_and(|life| {
            (life.exact_from.max(life.last.saturating_sub(self.depth))..life.last)
                .contains(&moment.tick())
        })
    }

    pub(crate) fn lives(&self) -> impl Iterator<Item = (ActorId, &Life)> {
        self.lives.actors().iter().copied().zip(self.lives.values())
    }

    /// Whether an actor had an element as `tick` left it, and its value. It gives nothing for what has no history.
    pub(crate) fn at_tick<T: Element>(&self, actor: ActorId, tick: u64) -> Option<Option<&T>> {
        Some(self.trails_of::<T>(actor)?.at_tick(actor, tick))
    }

    /// The same between two ticks, as a client draws it.
    #[inline]
    pub(crate) fn at<T: Element + Wire>(
        &self,
        actor: ActorId,
        moment: Moment,
        locator: &Locator,
    ) -> Option<Option<T>> {
        Some(self.trails_of::<T>(actor)?.at(actor, Past { moment, locator, lives: &self.lives }))
    }

    /// Whether a player draws an actor from the history. Their own are predicted, and so is what is late only because
    /// it rides on those.
    pub(crate) fn is_late_for(
        &self,
        world: &World,
        actor: ActorId,
        is_own: impl Fn(ActorId) -> bool,
    ) -> bool {
        let Some(life) = self.life(actor) else { return false };
        let lineage = iter::successors(Some(actor), |&it| world.parent(it));
        !lineage.take(if life.is_inherited { 1 + MAX_ATTACH_DEPTH } else { 1 }).any(is_own)
    }

    /// Where a player drew an actor at a moment: it and each of its parents as they were then if they are late, and
    /// otherwise as they are. It gives nothing if one of those parents has gone since.
    pub(crate) fn locate(
        &self,
        world: &World,
        actor: ActorId,
        (moment, locator): (Moment, &Locator),
        is_own: impl Fn(ActorId) -> bool,
    ) -> Option<Location> {
        let placement_of = |actor| {
            if !self.is_late_for(world, actor, &is_own) {
                return locator.placement(world, actor);
            }
            let (mut placement, past) =
                (Placement::default(), Past { moment, locator, lives: &self.lives });
            for ((_, trails), element) in self.trails.iter().zip(&self.types) {
                if locator.sources().any(|source| source == *element) {
                    trails.read(actor, past, &mut |value| locator.add_to(&mut placement, value));
                }
            }
            placement
        };
        locator.compose(world, placement_of(actor), placement_of)
    }

    pub(crate) fn tags_at(&self, actor: ActorId, tick: u64) -> Option<u64> {
        Some(*self.life(actor)?.tags.at(tick))
    }

    /// Makes these actors what they were at a moment.
    pub(crate) fn show(
        &self,
        world: &mut World,
        actors: &[ActorId],
        moment: Moment,
        locator: &Locator,
    ) {
        self.show_kinds(world, actors, moment, locator, |_| true);
        for &actor in actors {
            if let Some(tags) = self.tags_at(actor, moment.tick()) {
                world.set_tag_bits(actor, tags);
            }
        }
    }

    /// The same, for only some of their elements.
    pub(crate) fn show_kinds(
        &self,
        world: &mut World,
        actors: &[ActorId],
        moment: Moment,
        locator: &Locator,
        includes: impl Fn(KindId) -> bool,
    ) {
        for (_, trails) in self.trails.iter().filter(|(kind, _)| includes(*kind)) {
            trails.show(world, actors, Past { moment, locator, lives: &self.lives });
        }
    }

    #[inline]
    fn trails_of<T: Element>(&self, actor: ActorId) -> Option<&TrailsOf<T>> {
        self.life(actor)?;
        let index = self.types.iter().position(|&of| of == TypeId::of::<T>())?;
        (&*self.trails[index].1 as &dyn Any).downcast_ref()
    }

    fn end_lives(&mut self, is_over: impl Fn(&Life) -> bool) {
        let ended: Vec<_> =
            self.lives().filter(|(_, life)| is_over(life)).map(|(actor, _)| actor).collect();
        for &actor in &ended {
            if self.lives.take(actor).end.is_some() {
                self.expired.push(actor);
            }
        }
        for (_, trails) in &mut self.trails {
            trails.forget(&ended);
        }
    }
}

/// What rides on an actor that is shown late is late too, so that the two come and go together.
fn riders_of_late(world: &World, kinds: &Kinds, locator: &Locator) -> Vec<ActorId> {
    if !locator.has_attaching() {
        return Vec::new();
    }
    let attached = world.iter::<Parent>().map(|(actor, _)| actor);
    attached
        .filter(|&actor| {
            !kinds.is_shown_late(world, actor)
                && locator.lineage(world, actor).skip(1).any(|it| kinds.is_shown_late(world, it))
        })
        .collect()
}
