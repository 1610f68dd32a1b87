//! Lets a game keep actors from the players who could not see them, so that a cheat has nothing to look at.

use std::{
    any::{TypeId, type_name},
    sync::Arc,
};

use super::Rules;
use crate::{
    ids::PlayerId,
    input::Input,
    simulation::referee::Referee,
    wire::Wire,
    world::{ActorId, Element},
};

type Sees<I> = Arc<dyn Fn(&Referee<I>, PlayerId, ActorId) -> bool + Send + Sync>;

/// A type of element that hides its actor, and who sees the actor all the same.
#[derive(Clone)]
pub(crate) struct Hider<I> {
    pub(crate) element: TypeId,
    pub(super) rust_name: &'static str,
    pub(crate) sees: Sees<I>,
}

impl<I: Input> Rules<I> {
    /// Sends an actor that has a `T` only to the players whom `sees` allows, as for line of sight, fog of war or
    /// stealth. The others get nothing of it, or of what rides on it: no id, state, input or effect. A player always
    /// sees the actors that they control and what those ride on, and those that they own unless they ride on what is hidden.
    ///
    /// The server asks as each frame ends, for each player and each such actor within their view distance. The answer
    /// should depend on nothing but the arguments. A player acts ahead of the server, so allow for their
    /// [lag](Referee::lag_exact).
    ///
    /// ```
    /// use wakeline::{Point, Rules, Stick, Wire};
    ///
    /// #[derive(Wire, Clone)]
    /// struct Spy { #[wire(position)] at: Point, is_cloaked: bool }
    ///
    /// let rules = Rules::<Stick>::new("spies", 1)
    ///     .container::<Spy>()
    ///     .hidden::<Spy>(|world, _, spy| world.get::<Spy>(spy).is_some_and(|spy| !spy.is_cloaked));
    /// # wakeline::Simulation::new(rules, 0).unwrap();
    /// ```
    pub fn hidden<T: Element + Wire>(
        mut self,
        sees: impl Fn(&Referee<I>, PlayerId, ActorId) -> bool + Send + Sync + 'static,
    ) -> Self {
        let (element, rust_name) = (TypeId::of::<T>(), type_name::<T>());
        self.extras.hiders.push(element);
        self.hooks.hiders.push(Hider { element, rust_name, sees: Arc::new(sees) });
        self
    }
}
