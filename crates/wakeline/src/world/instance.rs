//! Keeps each actor's instance as a hidden element. Only a root has one, so a vehicle takes its riders along.

use super::{ActorId, World};
use crate::{ids::Instance, wire::Wire};

#[derive(Wire, Clone, Copy)]
pub(crate) struct InInstance(pub(crate) Instance);

impl World {
    /// The instance that an actor is in. With none it is in the open world.
    pub fn instance(&self, actor: ActorId) -> Option<Instance> {
        self.locator()?.instance(self, actor)
    }

    /// Moves an actor to an instance, or with none to the open world, along with all that is attached to it. It keeps its
    /// coordinates, and the view of a player who controls it follows. If it is attached itself, it is detached first.
    ///
    /// # Panics
    /// Unless the rules have [`instances`](crate::Rules::instances).
    #[track_caller]
    pub fn set_instance(&mut self, actor: ActorId, instance: Option<Instance>) {
        assert!(
            self.locator().is_some_and(|locator| locator.has_instances()),
            "this game has no instances: add `instances()` to its rules"
        );
        if self.instance(actor) != instance {
            self.detach(actor);
            self.set_own_instance(actor, instance);
        }
    }

    pub(crate) fn set_own_instance(&mut self, actor: ActorId, instance: Option<Instance>) {
        match instance {
            Some(instance) => _ = self.insert(actor, InInstance(instance)),
            None if self.index_of::<InInstance>().is_some() => _ = self.remove::<InInstance>(actor),
            None => {}
        }
    }
}
