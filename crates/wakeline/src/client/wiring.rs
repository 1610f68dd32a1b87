//! Joins the client's layers, which do not know each other: the connection is prediction's timeline, and what the
//! replica reports goes to prediction and to the picture.

use super::{
    actor_event::ActorEvent,
    connection::uplink::Uplink,
    inbox::Inbox,
    predict::{Timeline, guesses::Guesses},
    present::Presentation,
    replica::{loose::LooseActors, sink::Sink},
};
use crate::{
    client::replica::sink::Jump,
    grid::Cell,
    ids::NetId,
    input::Input,
    protocol::{counter::Low, frame::ops::Spawn},
    replay::eyewitness::ViewRecorder,
    replication::{
        cause::Cause,
        message::{Act, Command, Effect, Given},
    },
    rules::rulebook::Rulebook,
    world::{ActorId, World},
};

/// Sees the world after each confirmed tick.
pub(crate) type TickObserver<'a> = &'a mut dyn FnMut(u64, &World, &LooseActors);

impl<I: Input> Timeline<I> for Uplink<I> {
    fn present(&self) -> Option<f64> {
        self.present()
    }

    fn act_at(&self, tick: u64, confirmed_tick: u64) -> Act<I> {
        self.act_at(tick, confirmed_tick)
    }

    fn commands_at(&self, tick: u64, confirmed_tick: u64) -> impl Iterator<Item = Given<&Command>> {
        self.commands_at(tick, confirmed_tick)
    }
}

pub(super) struct Listeners<'a, I> {
    pub(super) rules: &'a Rulebook<I>,
    pub(super) uplink: &'a mut Uplink<I>,
    pub(super) guesses: &'a mut Guesses,
    pub(super) presentation: &'a mut Presentation<I>,
    pub(super) inbox: &'a mut Inbox,
    pub(super) recorder: &'a mut Option<Box<dyn ViewRecorder>>,
    pub(super) observer: TickObserver<'a>,
}

impl<I: Input> Sink for Listeners<'_, I> {
    fn actor_event(&mut self, event: ActorEvent) {
        self.presentation.note(event);
    }

    fn effect(&mut self, effect: Effect, tick: u64) {
        if let Some(recorder) = self.recorder {
            recorder.note_message(effect.message_type, &effect.bytes);
        }
        self.guesses.confirm_effect(effect, tick);
    }

    fn edited(&mut self, chunk: Cell, edit: &[u8]) {
        if let Some(recorder) = self.recorder {
            recorder.note_edit(chunk, edit);
        }
    }

    fn pressed(&mut self, number: Low<12>, tick: u64) {
        self.uplink.settle_press(number, tick);
    }

    fn caused(&mut self, spawns: &[Spawn], tick: u64) -> Vec<(NetId, ActorId)> {
        let with_cause = |&Spawn { ticks_ago, origin, kind, actor }| {
            let tick = tick.saturating_sub(ticks_ago.into());
            (actor, (kind, Cause::of_spawn(origin, tick, self.uplink.press_applied_by(tick))))
        };
        let spawns = spawns.iter().map(with_cause).unzip();
        let mut handles = Vec::new();
        for confirmed in self.guesses.confirm_spawns(self.rules, spawns, tick, self.inbox) {
            self.uplink.rename(confirmed.provisional, confirmed.real);
            handles.push((confirmed.real, confirmed.handle));
        }
        handles
    }

    fn jumped(&mut self, actor: ActorId, jump: Jump) {
        self.presentation.note_jump(actor, jump);
    }

    fn confirmed(&mut self, tick: u64, world: &World, loose: &LooseActors) {
        if let Some(recorder) = self.recorder {
            recorder.end_tick(tick, world);
        }
        (self.observer)(tick, world, loose);
    }
}
