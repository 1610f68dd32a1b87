//! Turns the confirmed and the predicted worlds into what the player sees. Nothing here is read by a simulation, so it
//! is free to blend and to delay.

mod delay;
mod glide;
mod picture;
mod presence;
pub(crate) mod view;

use std::{sync::Arc, time::Duration};

use delay::Delay;
use glide::Glides;
use picture::Picture;
use presence::Presence;
use view::View;

use super::{
    actor_event::{ActorEvent, Reason},
    predict::{Context, Guesses, Timeline},
    replica::Replica,
    stats::ClientStats,
};
use crate::{input::Input, rules::rulebook::Rulebook, world::ActorId};

pub(super) struct Presentation<I> {
    rules: Arc<Rulebook<I>>,
    /// Made by the first view, so that a client that draws nothing predicts nothing.
    picture: Option<Box<Picture<I>>>,
    delay: Delay,
    glides: Glides,
    presence: Presence,
}

impl<I: Input> Presentation<I> {
    pub(super) fn new(rules: Arc<Rulebook<I>>) -> Self {
        Self {
            rules,
            picture: None,
            delay: Delay::default(),
            glides: Glides::default(),
            presence: Presence::default(),
        }
    }

    /// How many ticks in the past the actors that are shown late are drawn, if the game can have any.
    pub(super) fn lag(&self) -> Option<u32> {
        self.rules.kinds.has_shown_late().then(|| self.delay.ticks().round() as u32)
    }

    pub(super) fn update_delay(&mut self, present: f64, replica: &Replica<I>) {
        if !self.rules.kinds.has_shown_late() {
            return;
        }
        // With no such actor in view frames may be deferred, which says nothing of the link.
        if self.rules.kinds.shown_late().all(|kind| kind.codec.actors(replica.world()).is_empty()) {
            self.delay = Delay::default();
        }
        self.delay.update(present, replica.tick(), self.rules.timing.tick_rate());
    }

    pub(super) fn note(&mut self, event: ActorEvent) {
        self.presence.note(event);
    }

    pub(super) fn note_jump(&mut self, actor: ActorId, ticks: u64) {
        self.glides.note_jump(actor, ticks);
    }

    /// Drops what a frame that has just been applied has overtaken.
    pub(super) fn end_frame(&mut self, replica: &mut Replica<I>, guesses: &mut Guesses) {
        drop_wrong_guesses(&mut self.presence, replica, guesses);
        self.glides.end_frame(replica.world(), replica.controlled());
    }

    pub(super) fn take_event(&mut self) -> Option<ActorEvent> {
        self.presence.take_event()
    }

    pub(super) fn set_local_tags(&mut self, actor: ActorId, tags: u64) {
        let picture = self.picture.get_or_insert_with(|| Picture::new(self.rules.clone()).into());
        picture.set_local_tags(actor, tags);
    }

    pub(super) fn draw(
        &mut self,
        now: Duration,
        mut context: Context<'_, I, impl Timeline<I>>,
        stats: &mut ClientStats,
    ) -> View<'_> {
        let picture = self.picture.get_or_insert_with(|| Picture::new(self.rules.clone()).into());
        let drawn = picture.draw(now, self.delay.ticks(), &mut self.glides, &mut context);
        stats.mispredictions += u64::from(drawn.was_mispredicted);
        if drawn.has_rewound {
            drop_wrong_guesses(&mut self.presence, context.replica, context.guesses);
        }
        self.presence.show(picture.shown());
        View::new(picture.shown(), picture.tick(), context.replica, self.rules.locator.space())
    }
}

fn drop_wrong_guesses<I: Input>(
    presence: &mut Presence,
    replica: &mut Replica<I>,
    guesses: &mut Guesses,
) {
    guesses
        .actors
        .drop_wrong(replica, |actor| presence.note(ActorEvent::Went(actor, Reason::Mispredicted)));
}
