//! Holds new inputs back until a tick begins, and makes sure that a press lasts for that one tick.

use super::output::{Observer, Output};
use crate::{
    input::{Input, axes::Axes},
    replication::held_input::Held,
    world::{ActorId, ActorMap, World},
};

#[derive(Default)]
pub(super) struct Steering<I> {
    next: ActorMap<I>,
    /// The actors whose input changed in this tick: only those can hold a one-shot.
    steered: Vec<ActorId>,
}

impl<I: Input> Steering<I> {
    #[inline]
    pub(super) fn set(&mut self, actor: ActorId, mut input: I) {
        input.quantize();
        self.next.insert(actor, input);
    }

    /// The actors that get a new input in the next tick.
    pub(super) fn waiting(&self) -> &[ActorId] {
        self.next.actors()
    }

    pub(super) fn next(&self) -> impl Iterator<Item = (ActorId, &I)> {
        self.waiting().iter().copied().zip(self.next.values())
    }

    pub(super) fn begin_tick(
        &mut self,
        world: &mut World,
        axes: &Axes,
        observer: &mut impl Observer<I>,
    ) {
        for (actor, input) in self.next.drain() {
            let relayed = Held::set_in_full(world, axes, actor, input);
            if relayed.is_some() || I::HAS_PRIVATE {
                self.steered.push(actor);
            }
            if let Some((input, past)) = relayed {
                observer.observe(Output::Input { actor, input, past });
            }
        }
    }

    pub(super) fn end_tick(&mut self, world: &mut World) {
        for actor in self.steered.drain(..) {
            Held::<I>::end_tick(world, actor);
        }
    }
}
