//! Copies a Wakeline world into entities, components and resources, because Bevy's systems can query only those.

use std::{collections::BTreeMap, ops::Deref};

use bevy_ecs::{component::Mutable, prelude::*};
use wakeline::{ActorId, Element, PlayerId, Reason, View, Wire};

use crate::{Came, Went};

/// As many as [`wakeline::Rules::local_seats`] allows.
const MAX_LOCAL_SEATS: usize = 8;

/// On an entity: the actor that it mirrors.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
#[non_exhaustive]
pub struct Actor {
    /// Its handle in the game's view.
    pub id: ActorId,
}

/// On the entity of each actor that this player controls.
#[derive(Component, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Controlled;

/// Beside [`Controlled`]: which of the rules' [local seats](wakeline::Rules::local_seats) the actor is in.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalSeat(pub usize);

/// On the entity of an actor that has an [owner](wakeline::World::owner).
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct OwnedBy(pub PlayerId);

/// On the entity of an actor that [rides](wakeline::World::attach) on another: that one's entity. It is no `ChildOf`,
/// because a rider outlasts its parent, and its location has the parent's in it already.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttachedTo(pub Entity);

/// A copy of an actor's element, predicted and smoothed. It counts as changed only when it has.
#[derive(Component, Debug, PartialEq)]
pub struct Mirror<T: Element>(T);

/// A copy of a global, once there is a world.
#[derive(Resource, Debug)]
pub struct Global<T: Element>(T);

/// The entity of each actor.
#[derive(Resource, Debug, Default)]
pub struct Actors {
    entities: BTreeMap<ActorId, Entity>,
    departed: Vec<Entity>,
    /// By local seat.
    controlled: [Option<Entity>; MAX_LOCAL_SEATS],
}

impl<T: Element> Deref for Mirror<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Element> Deref for Global<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl Actors {
    /// The entity that mirrors an actor.
    pub fn entity(&self, actor: ActorId) -> Option<Entity> {
        self.entities.get(&actor).copied()
    }

    pub(crate) fn despawn_departed(&mut self, app: &mut World) {
        for entity in self.departed.drain(..) {
            // The app may have despawned it already.
            _ = app.try_despawn(entity);
        }
    }

    pub(crate) fn add(&mut self, app: &mut World, actor: ActorId, reason: Reason) {
        self.remove(app, actor, Reason::LeftView);
        let entity = app.spawn(Actor { id: actor }).id();
        self.entities.insert(actor, entity);
        app.write_message(Came { entity, actor, reason });
    }

    pub(crate) fn remove(&mut self, app: &mut World, actor: ActorId, reason: Reason) {
        if let Some(entity) = self.entities.remove(&actor) {
            self.departed.push(entity);
            app.write_message(Went { entity, actor, reason });
        }
    }

    /// Adds and removes entities for the actors that came or went with no event. With no world, every entity goes.
    pub(crate) fn follow(
        &mut self,
        app: &mut World,
        world: Option<&wakeline::World>,
        [came, went]: [Reason; 2],
    ) {
        let is_gone = |actor: &ActorId| world.is_none_or(|world| !world.contains(*actor));
        for actor in Vec::from_iter(self.entities.keys().copied().filter(is_gone)) {
            self.remove(app, actor, went);
        }
        let Some(world) = world else { return };
        for actor in world.actors() {
            // The app may have despawned one.
            if self.entity(actor).is_none_or(|entity| app.get_entity(entity).is_err()) {
                self.add(app, actor, came);
            }
        }
    }

    pub(crate) fn control(&mut self, app: &mut World, view: &View<'_>) {
        let now = std::array::from_fn(|seat| self.entity(view.seat(seat)?));
        let before = std::mem::replace(&mut self.controlled, now);
        for entity in before.into_iter().flatten().filter(|&it| !now.contains(&Some(it))) {
            if let Ok(mut entity) = app.get_entity_mut(entity) {
                entity.remove::<(Controlled, LocalSeat)>();
            }
        }
        for (seat, entity) in now.into_iter().enumerate() {
            if let Some(entity) = entity.filter(|_| entity != before[seat]) {
                app.entity_mut(entity).insert((Controlled, LocalSeat(seat)));
            }
        }
    }

    /// Keeps a component on the entity of each actor for which `read` gives one.
    fn keep<C: Component<Mutability = Mutable> + PartialEq>(
        &self,
        app: &mut World,
        read: impl Fn(ActorId) -> Option<C>,
    ) {
        for (&actor, &entity) in &self.entities {
            let Ok(mut entity) = app.get_entity_mut(entity) else { continue };
            match (read(actor), entity.get_mut::<C>()) {
                (Some(value), Some(mut kept)) => _ = kept.set_if_neq(value),
                (Some(value), None) => _ = entity.insert(value),
                (None, Some(_)) => _ = entity.remove::<C>(),
                (None, None) => {}
            }
        }
    }
}

pub(crate) fn copy_locations(app: &mut World, actors: &Actors, world: &wakeline::World) {
    actors.keep(app, |actor| world.locate(actor).map(Mirror));
}

pub(crate) fn copy_relations(app: &mut World, actors: &Actors, world: &wakeline::World) {
    actors.keep(app, |actor| world.owner(actor).map(OwnedBy));
    actors.keep(app, |actor| actors.entity(world.parent(actor)?).map(AttachedTo));
}

pub(crate) fn copy_elements<T: Element + Wire>(
    app: &mut World,
    actors: &Actors,
    world: &wakeline::World,
) {
    for (&actor, &entity) in &actors.entities {
        let Ok(mut entity) = app.get_entity_mut(entity) else { continue };
        match (world.get::<T>(actor), entity.get_mut::<Mirror<T>>()) {
            (Some(element), Some(mut mirror)) if !mirror.0.same(element) => {
                mirror.0.clone_from(element)
            }
            (Some(element), None) => _ = entity.insert(Mirror(element.clone())),
            (None, Some(_)) => _ = entity.remove::<Mirror<T>>(),
            _ => {}
        }
    }
}

pub(crate) fn copy_global<T: Element + Wire>(app: &mut World, _: &Actors, world: &wakeline::World) {
    let global = world.global::<T>();
    match app.get_resource_mut::<Global<T>>() {
        Some(mut mirror) if !mirror.0.same(global) => mirror.0.clone_from(global),
        Some(_) => {}
        None => app.insert_resource(Global(global.clone())),
    }
}
