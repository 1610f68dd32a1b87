//! Reads and writes the position and the rotation in one type of element, for code that does not know the type.

use std::{
    any::{Any, TypeId},
    marker::PhantomData,
};

use super::{ActorId, Element, World};
use crate::{
    math::{Point, Point3, Rotation},
    wire::Wire,
};

/// A type of element that has a `#[wire(position)]` field.
pub(crate) trait Positioned: Send + Sync {
    fn element(&self) -> TypeId;
    fn has_height(&self) -> bool;
    fn position(&self, world: &World, actor: ActorId) -> Option<Point>;
    fn position3(&self, world: &World, actor: ActorId) -> Option<Point3>;
    /// Gives nothing for a value of another type.
    fn position_in(&self, value: &dyn Any) -> Option<Point3>;
    /// Replaces the actor's position, if it has one.
    fn shift(&self, world: &mut World, actor: ActorId, shifted: &dyn Fn(Point3) -> Point3);
    /// Visits the actors that have the element, but of a component only those that may be awake.
    fn each_awake(&self, world: &World, visit: &mut dyn FnMut(ActorId, Option<Point>));
}

pub(crate) struct PositionOf<T>(pub(crate) PhantomData<fn() -> T>);

impl<T: Element + Wire> Positioned for PositionOf<T> {
    fn element(&self) -> TypeId {
        TypeId::of::<T>()
    }

    fn has_height(&self) -> bool {
        T::HAS_HEIGHT
    }

    fn position(&self, world: &World, actor: ActorId) -> Option<Point> {
        world.get::<T>(actor)?.position()
    }

    fn position3(&self, world: &World, actor: ActorId) -> Option<Point3> {
        world.get::<T>(actor)?.position3()
    }

    fn position_in(&self, value: &dyn Any) -> Option<Point3> {
        value.downcast_ref::<T>()?.position3()
    }

    fn shift(&self, world: &mut World, actor: ActorId, shifted: &dyn Fn(Point3) -> Point3) {
        if let Some(at) = self.position3(world, actor) {
            world.get_mut::<T>(actor).expect("it was just read").set_position3(shifted(at));
        }
    }

    fn each_awake(&self, world: &World, visit: &mut dyn FnMut(ActorId, Option<Point>)) {
        let Some(column) = world.column::<T>() else { return };
        let Some(awake) = column.fewer_awake() else {
            for (actor, value) in world.iter::<T>() {
                visit(actor, value.position());
            }
            return;
        };
        for &actor in awake.actors() {
            visit(actor, column.elements.get(actor).and_then(T::position));
        }
    }
}

/// A type of element that says which way its actor is turned.
pub(crate) trait Rotated: Send + Sync {
    fn element(&self) -> TypeId;
    fn rotation(&self, world: &World, actor: ActorId) -> Option<Rotation>;
    /// Gives nothing for a value of another type.
    fn rotation_in(&self, value: &dyn Any) -> Option<Rotation>;
    /// Turns the actor further, if it has the element.
    fn turn(&self, world: &mut World, actor: ActorId, by: Rotation);
}

pub(crate) struct RotationOf<T> {
    pub(crate) get: fn(&T) -> Rotation,
    pub(crate) set: fn(&mut T, Rotation),
}

impl<T: Element> Rotated for RotationOf<T> {
    fn element(&self) -> TypeId {
        TypeId::of::<T>()
    }

    fn rotation(&self, world: &World, actor: ActorId) -> Option<Rotation> {
        world.get(actor).map(self.get)
    }

    fn rotation_in(&self, value: &dyn Any) -> Option<Rotation> {
        value.downcast_ref().map(self.get)
    }

    fn turn(&self, world: &mut World, actor: ActorId, by: Rotation) {
        if let Some(element) = world.get_mut::<T>(actor) {
            (self.set)(element, by * (self.get)(element));
        }
    }
}
