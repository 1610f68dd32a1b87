//! All that reaches a simulation from outside, as one type. Whoever applies the same of these between the same ticks
//! gets the same world, unless host code edits the world directly.

use std::{any::Any, net::SocketAddr, panic::AssertUnwindSafe, time::Duration};

use crate::{
    grid::Cell,
    ids::{MessageId, PlayerId, PlayerKey},
    replication::{
        message::{Command, Given},
        moment::Lag,
    },
};

/// What a client says of its player as it logs in, and what the host and the game have added.
#[derive(Default)]
pub(crate) struct Login {
    pub(crate) name: String,
    pub(crate) greeting: Vec<u8>,
    pub(crate) key: Option<PlayerKey>,
    pub(crate) is_admin: bool,
    pub(crate) address: Option<SocketAddr>,
    pub(crate) account: Option<String>,
    /// What the game admitted them with. The wrapper keeps an `Applicant` as safe to unwind as its other fields are.
    pub(crate) data: Option<AssertUnwindSafe<Box<dyn Any + Send + Sync>>>,
}

/// What makes two logins one player's.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Identity {
    Account(String),
    Guest(PlayerKey),
}

impl Login {
    pub(super) fn identity(&self) -> Option<Identity> {
        self.account.clone().map(Identity::Account).or(self.key.map(Identity::Guest))
    }
}

pub(crate) enum Incoming<I> {
    /// The id is the simulation's [next](super::Simulation::next_player).
    Join(PlayerId, Box<Login>),
    /// A new client takes a player over.
    Rejoin(PlayerId, Box<Login>),
    Leave(PlayerId),
    /// A player has fallen silent, or been heard again.
    Away(PlayerId, bool),
    /// A player's link is held to so many bytes a second, or to none.
    LinkLimit(PlayerId, Option<u32>),
    RoundTrip(PlayerId, Duration),
    /// How far in the past a player sees the actors that are shown late.
    Lag(PlayerId, Lag),
    /// The same for the next tick alone, as it was when the player made that tick's press.
    PressLag(PlayerId, Lag),
    /// What a player does in one local seat, from the next tick on.
    Input(PlayerId, usize, I),
    /// The next tick applies it.
    Command(PlayerId, Given<Command>),
    Message(PlayerId, MessageId, Vec<u8>),
    /// A cell has come into some player's view.
    CellWoke(Cell),
    /// A cell has left the last player's view.
    CellSlept(Cell),
    /// The moment has come for a reset, if the rules have asked for one.
    Reset,
}
