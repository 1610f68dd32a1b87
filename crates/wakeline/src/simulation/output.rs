//! All that a simulation tells the outside, as one type. It is everything that a client cannot work out for itself,
//! and everything that the rules ask of the server.

use super::{Simulation, outbox::Outgoing};
use crate::{
    grid::Cell,
    ids::{KindId, NetId, PlayerId},
    math::Point,
    replication::{
        audience::Clearances, cause::Origin, held_input::Held, message::Effect, tracking::Half,
    },
    stored::tape::Recording,
    wire::BitWriter,
    world::{ActorId, World},
};

pub(crate) enum Output<'a, I> {
    /// An actor's input has changed. Its private parts are left out.
    Input {
        actor: ActorId,
        input: I,
        /// What the actor held until now.
        past: Held<I>,
    },
    /// Something other than Step changed one kind of an actor's state.
    Corrected {
        half: Half,
        actor: ActorId,
        kind: KindId,
        change: &'a BitWriter,
    },
    /// An actor is new or has stopped updating, so looking at the actors that step would not find where it is.
    Placed(ActorId),
    Destroyed {
        half: Half,
        actor: ActorId,
    },
    /// Only the `kept` clearances still give an actor's secrets. It comes before the half's corrections.
    Concealed {
        half: Half,
        actor: ActorId,
        kept: Clearances,
    },
    /// These clearances give an actor's secrets from now on. It comes after the half's corrections.
    Revealed {
        half: Half,
        world: &'a World,
        actor: ActorId,
        clearances: Clearances,
        controller: Option<PlayerId>,
    },
    /// One chunk's share of an edit to the ground. `is_first` says that the chunk was untouched.
    Edited {
        chunk: Cell,
        is_first: bool,
        edit: &'a [u8],
    },
    Effect(Effect),
    /// Each client that steps the actor raises this effect itself. `owner` is the player who gets the actor's secrets.
    StepEffect {
        effect: Effect,
        actor: ActorId,
        owner: Option<PlayerId>,
    },
    /// A step of this component read ground beyond its reach.
    Overreached {
        actor: ActorId,
        component: &'static str,
    },
    /// A player's actors, groups, viewpoints or rights may have changed.
    PlayerChanged(PlayerId),
    Kicked {
        player: PlayerId,
        reason: String,
    },
    Caused(Caused),
    Message(Outgoing),
}

/// An actor that a player's own spawned in Interact, as the player's client may have predicted.
#[derive(Clone, Copy)]
pub(crate) struct Caused {
    pub(crate) player: PlayerId,
    /// The kind of the new actor's first element.
    pub(crate) kind: KindId,
    pub(crate) actor: NetId,
    pub(crate) origin: Origin,
    pub(crate) tick: u64,
}

pub(crate) trait Observer<I> {
    fn observe(&mut self, output: Output<'_, I>);

    /// Where an actor was when the frame began, which its reach on the ground is measured from. An actor that no
    /// client has yet gives nothing, and one without a position gives `Some(None)`.
    fn anchor(&self, _actor: ActorId) -> Option<Option<Point>> {
        None
    }
}

/// Nobody is listening.
impl<I> Observer<I> for () {
    #[inline]
    fn observe(&mut self, _: Output<'_, I>) {}
}

/// A simulation holds its recorder by this, so that a game which records nothing builds none.
pub(crate) trait Recorder<I>: Send {
    /// Runs the simulation's phases, and listens in.
    fn run_tick(&mut self, simulation: &mut Simulation<I>, observer: &mut dyn Observer<I>);

    fn note_message(&mut self, outgoing: &Outgoing);

    fn recording(&mut self) -> &mut Recording;
}
