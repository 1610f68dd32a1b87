//! Follows a desync from the checksum that fails to the baseline that heals it, and keeps what that baseline had to
//! change, which is where a developer should look.

use std::collections::VecDeque;

use crate::{client::stats::ClientStats, limits::push_bounded, replication::mismatch::Mismatch};

/// How many reports wait for the game to take them. Beyond it the oldest go.
const MAX_MISMATCHES: usize = 64;

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Sound,
    /// A checksum failed, and so will the others until the server hears of it.
    Desynced,
    Healing,
}

#[derive(Default)]
pub(super) struct Health {
    state: State,
    mismatches: VecDeque<Mismatch>,
}

impl Health {
    pub(super) fn start_afresh(&mut self) {
        self.state = State::Sound;
    }

    pub(super) fn begin_healing(&mut self) {
        self.state = State::Healing;
    }

    pub(super) fn is_healing(&self) -> bool {
        self.state == State::Healing
    }

    pub(super) fn report(&mut self, mismatch: Mismatch) {
        push_bounded(&mut self.mismatches, MAX_MISMATCHES, mismatch);
    }

    pub(super) fn take_mismatch(&mut self) -> Option<Mismatch> {
        self.mismatches.pop_front()
    }

    /// Compares the server's checksum with the client's `own`, unless it is known that they differ.
    pub(super) fn check(&mut self, checksum: u32, own: u64, stats: &mut ClientStats) {
        if self.state == State::Desynced {
            return;
        }
        if own as u32 == checksum {
            self.state = State::Sound;
            stats.checksums_verified += 1;
        } else {
            self.state = State::Desynced;
            stats.desyncs += 1;
        }
    }
}
