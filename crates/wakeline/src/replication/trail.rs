//! Keeps the recent values of one type of element for each actor that is shown late. Only changes are kept, so an
//! element that rests costs one copy.

use std::{any::Any, collections::VecDeque};

use super::{drawing::DrawerOf, history::Life, moment::Moment};
use crate::{
    wire::Wire,
    world::{ActorId, ActorMap, Element, World, locator::Locator},
};

/// Each value with the tick that left it so. It is never empty.
#[derive(Clone)]
pub(super) struct Trail<T>(VecDeque<(u64, T)>);

impl<T> Trail<T> {
    pub(super) fn new(tick: u64, value: T) -> Self {
        Self(VecDeque::from([(tick, value)]))
    }

    pub(super) fn newest(&self) -> &T {
        &self.0.back().expect("a trail is never empty").1
    }

    /// It drops what no tick from `oldest` on needs.
    pub(super) fn push(&mut self, tick: u64, value: T, oldest: u64) {
        while self.0.get(1).is_some_and(|(next, _)| *next <= oldest) {
            self.0.pop_front();
        }
        self.0.push_back((tick, value));
    }

    /// The value as `tick` left it, or the first that is known.
    #[inline]
    pub(super) fn at(&self, tick: u64) -> &T {
        &self.0[self.index(tick)].1
    }

    /// The same, with the next tick's value if that is another.
    #[inline]
    fn around(&self, tick: u64) -> (&T, Option<&T>) {
        let index = self.index(tick);
        let next = self.0.get(index + 1).filter(|(since, _)| *since == tick + 1);
        (&self.0[index].1, next.map(|(_, value)| value))
    }

    #[inline]
    fn index(&self, tick: u64) -> usize {
        // What moves changes in every tick, so that its place can be counted.
        let counted = usize::try_from(tick.saturating_sub(self.0[0].0)).unwrap_or(usize::MAX);
        match self.0.get(counted) {
            Some((since, _)) if *since == tick => counted,
            _ => self.0.partition_point(|(since, _)| *since <= tick).saturating_sub(1),
        }
    }
}

/// One tick that is being added to a history.
pub(crate) struct Recording<'a> {
    pub(super) tick: u64,
    pub(super) oldest: u64,
    pub(super) world: &'a World,
    pub(super) locator: &'a Locator,
    pub(super) lives: &'a mut ActorMap<Life>,
}

/// A moment of a history.
#[derive(Clone, Copy)]
pub(crate) struct Past<'a> {
    pub(super) moment: Moment,
    pub(super) locator: &'a Locator,
    pub(super) lives: &'a ActorMap<Life>,
}

pub(crate) trait Trails: Any + Send + Sync {
    fn duplicate(&self) -> Box<dyn Trails>;

    fn record(&mut self, recording: &mut Recording<'_>);

    fn forget(&mut self, actors: &[ActorId]);

    /// Makes these actors' elements what they were.
    fn show(&self, world: &mut World, actors: &[ActorId], past: Past<'_>);

    /// Gives `read` what an actor's element was, if it had one.
    fn read(&self, actor: ActorId, past: Past<'_>, read: &mut dyn FnMut(&dyn Any));
}

impl Clone for Box<dyn Trails> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

pub(super) struct TrailsOf<T> {
    drawer: DrawerOf<T>,
    /// An actor that has not had the element while it was late has no trail.
    trails: ActorMap<Trail<Option<T>>>,
}

impl<T> TrailsOf<T> {
    pub(super) fn new(drawer: DrawerOf<T>) -> Self {
        Self { drawer, trails: ActorMap::default() }
    }

    pub(super) fn at_tick(&self, actor: ActorId, tick: u64) -> Option<&T> {
        self.trails.get(actor)?.at(tick).as_ref()
    }
}

impl<T: Element + Wire> TrailsOf<T> {
    #[inline]
    pub(super) fn at(&self, actor: ActorId, past: Past<'_>) -> Option<T> {
        let (from, to) = self.trails.get(actor)?.around(past.moment.tick());
        let mut value = from.clone()?;
        past.blend(&mut value, actor, from, to);
        Some(value)
    }
}

impl Past<'_> {
    /// Moves a value on `from` the moment's tick toward the next.
    #[inline]
    fn blend<T: Wire>(
        self,
        value: &mut T,
        actor: ActorId,
        from: &Option<T>,
        to: Option<&Option<T>>,
    ) {
        if let (Some(from), Some(Some(to))) = (from, to)
            && self.moment.fraction() > 0.0
            && self.lives.get(actor).is_some_and(|life| !life.teleports_in(self.moment.tick() + 1))
        {
            value.blend(from, to, &self.locator.blend_by(self.moment.fraction()));
        }
    }
}

impl<T: Element + Wire> Trails for TrailsOf<T> {
    fn duplicate(&self) -> Box<dyn Trails> {
        Box::new(Self { drawer: self.drawer, trails: self.trails.clone() })
    }

    fn record(&mut self, recording: &mut Recording<'_>) {
        let &mut Recording { tick, oldest, world, locator, ref mut lives } = recording;
        let elements = &world.column::<T>().expect("the world came from rules").elements;
        let mut present = 0;
        for (actor, trail) in self.trails.iter_mut() {
            let now = elements.get(actor);
            present += usize::from(now.is_some());
            match (trail.newest(), now) {
                (Some(before), Some(now)) if before.same(now) => continue,
                (None, None) => continue,
                (before, now) if self.drawer.is_jump(locator, before.as_ref(), now) => {
                    lives.get_mut(actor).expect("a trail has a life").teleport(tick, oldest);
                }
                _ => {}
            }
            trail.push(tick, now.cloned(), oldest);
        }
        if present == elements.actors().len() || present == lives.actors().len() {
            return;
        }
        let mut jumped = Vec::new();
        for &actor in [elements.actors(), lives.actors()]
            .into_iter()
            .min_by_key(|it| it.len())
            .unwrap_or_default()
        {
            if let (Some(life), Some(now)) = (lives.get(actor), elements.get(actor))
                && !self.trails.contains(actor)
            {
                let mut trail = Trail::new(life.first, (life.first == tick).then(|| now.clone()));
                if life.first < tick {
                    trail.push(tick, Some(now.clone()), oldest);
                    if self.drawer.is_jump(locator, None, Some(now)) {
                        jumped.push(actor);
                    }
                }
                self.trails.push(actor, trail);
            }
        }
        for actor in jumped {
            lives.get_mut(actor).expect("it was just found").teleport(tick, oldest);
        }
    }

    fn read(&self, actor: ActorId, past: Past<'_>, read: &mut dyn FnMut(&dyn Any)) {
        if let Some(value) = self.at(actor, past) {
            read(&value);
        }
    }

    fn forget(&mut self, actors: &[ActorId]) {
        for &actor in actors {
            self.trails.remove(actor);
        }
    }

    fn show(&self, world: &mut World, actors: &[ActorId], past: Past<'_>) {
        for &actor in actors {
            let Some(trail) = self.trails.get(actor) else { continue };
            let (from, to) = trail.around(past.moment.tick());
            match (from, world.get_mut::<T>(actor)) {
                (Some(then), Some(value)) => {
                    value.clone_from(then);
                    past.blend(value, actor, from, to);
                }
                (Some(_), None) => {
                    _ = world.insert(actor, self.at(actor, past).expect("it was there"))
                }
                (None, _) => _ = world.remove::<T>(actor),
            }
        }
    }
}
