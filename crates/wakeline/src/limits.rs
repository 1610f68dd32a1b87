//! The sizes that more than one layer must agree on, so that what the rules accept always fits the protocol.
//! A limit that one module enforces alone stands in that module. `docs/limits.md` lists them all.

use std::collections::VecDeque;

pub(crate) const MAX_NAME_BYTES: usize = 32;
pub(crate) const MAX_GREETING_BYTES: usize = 256;
/// The longest reason for a kick or a refusal.
pub(crate) const MAX_REASON_BYTES: usize = 300;
pub(crate) const MAX_ELEMENT_BYTES: usize = 4 << 20;
pub(crate) const MAX_MESSAGE_BYTES: usize = (1 << 20) + 1024;
pub(crate) const MAX_UNRELIABLE_BYTES: usize = 900;
/// The largest command, and the most bytes of commands in one packet.
pub(crate) const MAX_COMMAND_BYTES: usize = 512;
pub(crate) const MAX_EFFECT_BYTES: usize = 256;

/// Adds to a queue that keeps only its newest `limit` items.
pub(crate) fn push_bounded<T>(queue: &mut VecDeque<T>, limit: usize, item: T) {
    if queue.len() >= limit {
        queue.pop_front();
    }
    queue.push_back(item);
}
