//! What predicted actors and effects share: how long a guess waits for the server, and how guesses are paired with what
//! is made later.

use std::{collections::BTreeSet, time::Duration};

use crate::replication::cause::{Cause, Origin};

/// How far a correction is taken to move what no press or command made, and so how long a guess outlives its tick.
pub(super) const SLACK: Duration = Duration::from_millis(250);

/// How far the server is known to have got.
#[derive(Clone, Copy)]
pub(in crate::client) struct Settled {
    pub(in crate::client) tick: u64,
    /// How many of the player's commands it has applied.
    pub(in crate::client) commands: u64,
    /// The first press that it may yet apply.
    pub(in crate::client) next_press: Option<u64>,
}

#[derive(Clone, Copy)]
pub(super) struct Guess {
    pub(super) cause: Cause,
    /// The server can have made it no later than the slack after this.
    latest: u64,
}

impl Guess {
    pub(super) fn new(cause: Cause) -> Self {
        Self { cause, latest: cause.tick }
    }

    /// Moves it along with the actor that raised it.
    pub(super) fn shift(&mut self, ticks: i64) {
        self.cause.tick = self.cause.tick.saturating_add_signed(ticks);
        self.latest = self.latest.max(self.cause.tick);
    }

    /// Says whether the server may yet bear it out. However late its press or command is, it waits for that.
    pub(super) fn outlives(&mut self, settled: Settled, slack_ticks: u64) -> bool {
        let is_unsettled = match (self.cause.origin, self.cause.press) {
            (Origin::Command { number }, _) => number >= settled.commands,
            (_, Some(press)) => settled.next_press.is_some_and(|next| press.number >= next),
            (_, None) => false,
        };
        if is_unsettled {
            self.latest = self.latest.max(settled.tick + self.cause.since_press().unwrap_or(0));
        }
        settled.tick < self.latest + slack_ticks
    }
}

/// Gives each of so many items one of its `candidates` at most, and each candidate to one item at most. `fits` is asked
/// about each of the `levels` in turn, so that a poor pair never takes what a better one needs. Within a level the
/// order is kept.
pub(super) fn pair_up<
    Level: Copy,
    Candidate: Copy + Ord,
    Candidates: Iterator<Item = Candidate>,
>(
    items: usize,
    levels: impl IntoIterator<Item = Level>,
    candidates: impl Fn(usize) -> Candidates,
    fits: impl Fn(Level, usize, Candidate) -> bool,
) -> Vec<Option<Candidate>> {
    let (mut pairs, mut taken) = (vec![None; items], BTreeSet::new());
    for level in levels {
        for (item, pair) in pairs.iter_mut().enumerate().filter(|(_, pair)| pair.is_none()) {
            *pair = candidates(item).find(|&it| fits(level, item, it) && !taken.contains(&it));
            taken.extend(*pair);
        }
    }
    pairs
}
