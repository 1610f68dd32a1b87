//! The sizes that more than one layer must agree on, so that what the rules accept always fits the protocol.
//! A limit that one module enforces alone stands in that module. `docs/limits.md` lists them all.

use std::collections::VecDeque;

pub(crate) const MAX_NAME_BYTES: usize = 32;
/// A ticket of 4 KiB, and what a game wraps it in.
pub(crate) const MAX_GREETING_BYTES: usize = 4352;
pub(crate) const MAX_ACCOUNT_BYTES: usize = 128;
/// The address of another server, with its key.
pub(crate) const MAX_ADDRESS_BYTES: usize = 512;
/// The longest reason for a kick or a refusal.
pub(crate) const MAX_REASON_BYTES: usize = 300;
pub(crate) const MAX_ELEMENT_BYTES: usize = 4 << 20;
pub(crate) const MAX_MESSAGE_BYTES: usize = (1 << 20) + 1024;
pub(crate) const MAX_UNRELIABLE_BYTES: usize = 900;
/// The largest command, and the most bytes of commands in one packet.
pub(crate) const MAX_COMMAND_BYTES: usize = 512;
pub(crate) const MAX_EFFECT_BYTES: usize = 256;

pub(crate) const MAX_LOCAL_SEATS: usize = 8;
/// For one player, beside the actors that they control.
pub(crate) const MAX_VIEWPOINTS: usize = 32;
pub(crate) const MAX_GROUPS: usize = 8;
/// The most scopes in one view, beside the one that everyone watches. Past it the farthest are left out.
pub(crate) const MAX_WATCHES: usize = 1024;

/// The most hidden actors in one view, beside the player's own.
pub(crate) const MAX_HIDDEN_IN_VIEW: usize = 512;

/// A call asked for more than one player can have. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LimitError {
    /// The seat is not among the rules' [`local_seats`](crate::Rules::local_seats).
    #[error(
        "there is no such local seat: `Rules::local_seats` allows up to 8, counted from 0, and a client gives the input of seat 0 to `update`"
    )]
    Seats,
    /// There were more than 32.
    #[error("a player can have at most 32 viewpoints, beside the actors that they control")]
    Viewpoints,
    /// There were more than 8.
    #[error("a player can be in at most 8 groups")]
    Groups,
}

/// Adds to a queue that keeps only its newest `limit` items.
pub(crate) fn push_bounded<T>(queue: &mut VecDeque<T>, limit: usize, item: T) {
    if queue.len() >= limit {
        queue.pop_front();
    }
    queue.push_back(item);
}
