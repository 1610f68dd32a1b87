//! Lets steps and interactions ask for what only the server may do, without depending on the server's code.
//! They record plain events, which the server handles in order at the start of the same tick's Referee phase.

use std::mem;

use wakeline::{ActorId, Interact, Referee, Step};

use crate::actors::controls::{Button, Controls};

/// Something that happened to a boat, a hand or a walker.
#[derive(Clone, Copy)]
pub(crate) enum Event {
    PressedRescue,
    PressedLoad,
    PressedBoard,
    Hit {
        damage: u8,
    },
    /// Its health has just run out.
    WentDown,
    /// It has been down for long enough to come back.
    RespawnDue,
    /// A hand has reached for a crate, or has brought one to the bow.
    HandledCrate,
    /// It has crossed the finish line.
    Finished {
        millis: u32,
    },
}

/// A resource: the events of this tick that the server has yet to handle.
#[derive(Default)]
pub(crate) struct EventQueue(Vec<(ActorId, Event)>);

impl EventQueue {
    /// Empties the queue, and gives its events oldest first.
    pub(crate) fn take(&mut self) -> Vec<(ActorId, Event)> {
        mem::take(&mut self.0)
    }
}

/// Records an event for the actor that is stepping. On a client it does nothing.
pub(crate) fn from_step(step: &Step<Controls>, event: Event) {
    step.defer(move |world, actor| record(world, actor, event));
}

/// Records an event for any actor. On a client it does nothing.
pub(crate) fn from_interaction(world: &mut Interact<Controls>, actor: ActorId, event: Event) {
    world.defer(move |world| record(world, actor, event));
}

/// Records a press of one of the buttons that only the server can act on.
pub(crate) fn forward_buttons(step: &Step<Controls>) {
    if step.input().presses(Button::RESCUE) {
        from_step(step, Event::PressedRescue);
    } else if step.input().presses(Button::LOAD) {
        from_step(step, Event::PressedLoad);
    } else if step.input().presses(Button::BOARD) {
        from_step(step, Event::PressedBoard);
    }
}

fn record(world: &mut Referee<Controls>, actor: ActorId, event: Event) {
    world.resource_mut::<EventQueue>().0.push((actor, event));
}
