//! Takes each output of the simulation to the part of the server that deals with it. What happens in the world is
//! encoded at once. What is about one player waits for the point in the tick at which connections may change.

use super::{
    encode::Broadcast,
    interest::Interest,
    notes::ServerNote,
    report::{Events, ServerEvent, ServerStats},
};
use crate::{
    ids::PlayerId,
    input::Input,
    math::Point,
    probe::Probe,
    protocol::frame::ops::Raised,
    simulation::{
        outbox::Outgoing,
        output::{Caused, Observer, Output},
    },
    stable_vec::Id,
    world::ActorId,
};

/// What the simulation has asked of the server, until the server does it.
#[derive(Default)]
pub(super) struct Requests {
    pub(super) kicks: Vec<(PlayerId, String)>,
    pub(super) changed_players: Vec<PlayerId>,
    pub(super) caused: Vec<Caused>,
    /// The effects of owner-only steps that the owner's client did not run.
    pub(super) secret_effects: Vec<(PlayerId, Raised)>,
    /// The players whose channels were full. Their leave hooks cannot run while a frame is written.
    pub(super) overwhelmed: Vec<PlayerId>,
    pub(super) messages: Vec<Outgoing>,
    /// The clients whose inputs name actors, which may have left their views since.
    pub(super) naming: Vec<Id>,
    /// The components that have read ground beyond their reach. The host hears of each once.
    overreachers: Vec<&'static str>,
}

pub(super) struct Router<'a, I> {
    pub(super) interest: &'a mut Interest,
    pub(super) broadcast: &'a mut Broadcast<I>,
    pub(super) requests: &'a mut Requests,
    pub(super) events: &'a mut Events,
    pub(super) stats: &'a mut ServerStats,
    pub(super) probe: &'a mut Probe<ServerNote>,
}

impl<I: Input> Observer<I> for Router<'_, I> {
    // Every caller names one variant, so this leaves only that variant's arm.
    #[inline(always)]
    fn observe(&mut self, output: Output<'_, I>) {
        let Self { interest, broadcast, requests, events, stats, probe } = self;
        match output {
            Output::Input { actor, input, past } => broadcast.input(interest, actor, input, past),
            Output::Corrected { half, actor, kind, change } => {
                stats.corrections +=
                    u64::from(broadcast.correct(interest, half, actor, kind, change));
            }
            Output::Placed(actor) => interest.note_moved(actor),
            Output::Destroyed { half, actor } => broadcast.destroy(interest, half, actor),
            Output::Concealed { half, actor, kept } => {
                stats.corrections += broadcast.conceal(interest, half, actor, kept)
            }
            Output::Revealed { half, world, actor, clearances, controller } => {
                interest.audiences.note_controller(actor, controller);
                stats.corrections += broadcast.reveal(interest, half, world, actor, clearances);
            }
            Output::Edited { chunk, is_first, edit } => {
                stats.ground_edits += 1;
                broadcast.edit(&mut interest.regions, chunk, is_first, edit);
            }
            Output::Effect(effect) => {
                probe.note(|| ServerNote::Effect(effect.clone()));
                broadcast.effect(&mut interest.seating, effect);
            }
            Output::StepEffect { effect, actor, owner } => {
                probe.note(|| ServerNote::Effect(effect.clone()));
                let secret = broadcast.step_effect(&mut interest.seating, actor, effect);
                requests.secret_effects.extend(owner.zip(secret));
            }
            Output::Overreached { actor, component } => {
                stats.overreaches += 1;
                // An actor that was put elsewhere is out of reach until the frame ends, through no fault of its step.
                if !requests.overreachers.contains(&component) && !interest.was_placed(actor) {
                    requests.overreachers.push(component);
                    events.push(ServerEvent::Overreached { component });
                }
            }
            Output::PlayerChanged(player) => requests.changed_players.push(player),
            Output::Kicked { player, reason } => requests.kicks.push((player, reason)),
            Output::Caused(caused) => requests.caused.push(caused),
            Output::Message(outgoing) => requests.messages.push(outgoing),
        }
    }

    fn anchor(&self, actor: ActorId) -> Option<Option<Point>> {
        self.interest.anchor(actor)
    }
}
