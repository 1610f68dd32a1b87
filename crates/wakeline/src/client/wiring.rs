//! Joins the client's layers, which do not know each other: the connection is prediction's timeline, and what the
//! replica reports goes to prediction and to the picture.

use super::{
    actor_event::ActorEvent,
    connection::uplink::Uplink,
    inbox::Inbox,
    predict::{Guesses, Timeline},
    present::Presentation,
    replica::{loose::LooseActors, sink::Sink},
};
use crate::{
    ids::{KindId, NetId},
    input::Input,
    replication::message::{Command, Effect},
    world::{ActorId, World},
};

/// Sees the world after each confirmed tick.
pub(crate) type TickObserver<'a> = &'a mut dyn FnMut(u64, &World, &LooseActors);

impl<I: Input> Timeline<I> for Uplink<I> {
    fn present(&self) -> Option<f64> {
        self.present()
    }

    fn input_at(&self, tick: u64) -> I {
        self.input_at(tick)
    }

    fn commands_at(&self, tick: u64, confirmed_tick: u64) -> impl Iterator<Item = &Command> {
        self.commands_at(tick, confirmed_tick)
    }
}

pub(super) struct Listeners<'a, I> {
    pub(super) guesses: &'a mut Guesses,
    pub(super) presentation: &'a mut Presentation<I>,
    pub(super) inbox: &'a mut Inbox,
    pub(super) observer: TickObserver<'a>,
}

impl<I: Input> Sink for Listeners<'_, I> {
    fn actor_event(&mut self, event: ActorEvent) {
        self.presentation.note(event);
    }

    fn effect(&mut self, effect: Effect, tick: u64) {
        self.guesses.effects.confirm(effect, tick, self.inbox);
    }

    fn caused(&mut self, kind: KindId, actor: NetId, tick: u64) -> Option<ActorId> {
        let (handle, provisional) = self.guesses.actors.confirm(kind, tick)?;
        self.guesses.effects.rename(provisional, actor);
        Some(handle)
    }

    fn jumped(&mut self, actor: ActorId, ticks: u64) {
        self.presentation.note_jump(actor, ticks);
    }

    fn confirmed(&mut self, tick: u64, world: &World, loose: &LooseActors) {
        (self.observer)(tick, world, loose);
    }
}
