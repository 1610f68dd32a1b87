//! Turns the confirmed and the predicted worlds into what the player sees. Nothing here is read by a simulation, so it
//! is free to blend and to delay.

mod delay;
mod glide;
mod input_delay;
mod late;
mod picture;
mod presence;
mod riders;
pub(crate) mod view;

use std::{sync::Arc, time::Duration};

use delay::Delay;
use glide::Glides;
use input_delay::InputDelay;
use picture::{Picture, Times};
use presence::Presence;
use view::View;

use super::{
    actor_event::{ActorEvent, Reason},
    predict::{Context, Timeline},
    replica::Replica,
    stats::ClientStats,
};
use crate::{
    client::replica::sink::Jump,
    input::Input,
    replication::moment::Moment,
    rules::rulebook::Rulebook,
    world::{ActorId, World},
};

pub(super) struct Presentation<I> {
    rules: Arc<Rulebook<I>>,
    /// Made by the first view, so that a client that draws nothing predicts nothing.
    picture: Option<Box<Picture<I>>>,
    delay: Delay,
    /// What the actors that are shown late are drawn at, if the game can have any.
    moment: Option<Moment>,
    input_delay: InputDelay,
    glides: Glides,
    presence: Presence,
}

impl<I: Input> Presentation<I> {
    pub(super) fn new(rules: Arc<Rulebook<I>>) -> Self {
        Self {
            moment: rules.kinds.has_shown_late().then(Moment::default),
            input_delay: InputDelay::default(),
            rules,
            picture: None,
            delay: Delay::default(),
            glides: Glides::default(),
            presence: Presence::default(),
        }
    }

    /// Goes on from the presentation of another world, whose actors all leave the view.
    pub(super) fn take_over_from(&mut self, before: Self) {
        self.input_delay.wanted = before.input_delay.wanted;
        self.presence =
            before.presence.end(before.picture.iter().flat_map(|picture| picture.shown().actors()));
    }

    pub(super) fn moment(&self) -> Option<Moment> {
        self.moment
    }

    pub(super) fn set_input_delay(&mut self, delay: Duration) {
        self.input_delay.wanted = delay;
    }

    /// Sets the clocks that the next view is drawn by.
    pub(super) fn update(&mut self, present: f64, round_trip: Duration, replica: &Replica<I>) {
        let tick_rate = self.rules.timing.tick_rate();
        self.input_delay.update(present, round_trip, tick_rate);
        let Some(moment) = &mut self.moment else { return };
        self.delay.update(present, replica.tick(), tick_rate);
        *moment = Moment::at(present - 1.0 - self.delay.ticks());
        // With no such actor in view frames may wait for each other, which says nothing of the link.
        if replica.history().lives().next().is_none() {
            self.delay = Delay::default();
        }
    }

    /// The last view's world, and the prediction that it was drawn from.
    pub(super) fn worlds(&self) -> Option<[&World; 2]> {
        self.picture.as_ref().map(|picture| [picture.shown(), picture.prediction().world()])
    }

    /// Whether the last view had an actor just as it was at the late moment, with no error or glide added.
    pub(super) fn is_purely_late(&self, actor: ActorId) -> bool {
        self.picture
            .as_ref()
            .is_some_and(|it| it.is_late(actor) && !it.has_error(actor) && !self.glides.has(actor))
    }

    pub(super) fn last_drawn(&self) -> Option<Duration> {
        self.picture.as_ref().map(|picture| picture.last_drawn())
    }

    pub(super) fn is_gliding(&self, actor: ActorId) -> bool {
        self.glides.has(actor)
    }

    pub(super) fn note(&mut self, event: ActorEvent) {
        self.presence.note(event);
    }

    pub(super) fn note_jump(&mut self, actor: ActorId, jump: Jump) {
        self.glides.note_jump(actor, jump);
    }

    /// Drops what a frame that has just been applied has overtaken, with the provisional actors that it proved `wrong`.
    pub(super) fn end_frame(&mut self, replica: &Replica<I>, wrong: Vec<ActorId>) {
        for actor in wrong {
            self.presence.note(ActorEvent::Went(actor, Reason::Mispredicted));
        }
        if let Some(picture) = &self.picture {
            let may_come = |actor| replica.world().contains(actor) || replica.is_late(actor);
            self.presence.forget_unseen(picture.shown(), may_come);
        }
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
        let predicted =
            context.timeline.present().map_or(0.0, |present| present - self.input_delay.ticks());
        let drawn = picture.draw(
            Times { now, predicted, late: self.moment },
            &mut self.glides,
            &mut context,
        );
        stats.mispredictions += u64::from(drawn.was_mispredicted);
        if drawn.has_rewound {
            let went = |actor| self.presence.note(ActorEvent::Went(actor, Reason::Mispredicted));
            context.guesses.actors.withdraw_unclaimed(went);
        }
        self.presence.show(
            picture.before(),
            picture.shown(),
            |actor| context.replica.is_late(actor),
            |actor| picture.hides(actor),
        );
        View::new(
            picture.shown(),
            picture.prediction().tick(),
            context.replica,
            self.rules.locator.space(),
        )
    }
}
