//! The parts of the rules that take a game beyond actors on one plane: layers of height, instances and riding.

use std::sync::Arc;

use super::Rules;
use crate::{
    input::Input,
    math::Rotation,
    replication::drawing::DrawerOf,
    world::{Element, attach::Parent, instance::InInstance, positioned::RotationOf},
};

impl<I: Input> Rules<I> {
    /// Divides the [grid](Self::grid) into layers of `height` metres, from a `z` of zero. Clients see their own layer,
    /// and `radius` layers above and below it, from 0 to 8. Without layers they see every height.
    pub fn layers(mut self, height: f32, radius: u32) -> Self {
        self.extras.layer_height = Some(height);
        Self { layer_radius: radius, ..self }
    }

    /// Lets the server [put](crate::World::set_instance) actors in instances. Actors in different ones never find,
    /// see or hear each other, and nor do those in an instance and those in the open world.
    ///
    /// All instances share the globals, the fixed data, the ground, and the actors that have neither a position nor an instance.
    pub fn instances(mut self) -> Self {
        self.extras.has_instances = true;
        self.built_in(DrawerOf::<InInstance>::Frame)
    }

    /// Lets actors [ride](crate::World::attach) on others.
    pub fn attaching(mut self) -> Self {
        self.extras.has_attaching = true;
        self.built_in(DrawerOf::<Parent>::Frame)
    }

    /// Says which way an actor that has a `T` is turned. What is attached to it turns along, and its
    /// [`Location`](crate::Location) has the result. If several of its elements say, the first that was registered counts.
    ///
    /// `set` is called as the actor is attached or detached, so that it goes on facing the same way. It can turn a velocity too.
    pub fn rotation<T: Element>(
        mut self,
        get: fn(&T) -> Rotation,
        set: fn(&mut T, Rotation),
    ) -> Self {
        self.extras.rotations.push(Arc::new(RotationOf { get, set }));
        self
    }
}
