//! Messages that wait for the game, and the record that lets an effect through only once.
//!
//! An effect is raised by every run of prediction that covers its tick, and once more when that tick is
//! confirmed. A correction may shift it a little, so one of the same actor and type counts as the same.

use std::collections::VecDeque;

use crate::{NetId, push_bounded, simulation::Effect};

/// How many messages wait, and how many effects await confirmation. Beyond it the oldest go.
const MAX_WAITING: usize = 4096;
const MAX_WAITING_BYTES: usize = 16 << 20;
/// By how many ticks an effect may shift.
const SLACK_TICKS: u64 = 9;

struct Shown {
    cause: NetId,
    message_type: usize,
    tick: u64,
    /// Whether the current run of prediction has raised it.
    is_claimed: bool,
}

#[derive(Default)]
pub(super) struct Mailbox {
    messages: VecDeque<(usize, Vec<u8>)>,
    bytes: usize,
    shown: VecDeque<Shown>,
}

impl Mailbox {
    pub(super) fn post(&mut self, message_type: usize, bytes: Vec<u8>) {
        self.bytes += bytes.len();
        self.messages.push_back((message_type, bytes));
        while self.messages.len() > MAX_WAITING || self.bytes > MAX_WAITING_BYTES {
            self.bytes -= self.messages.pop_front().map_or(0, |(_, bytes)| bytes.len());
        }
    }

    pub(super) fn take(&mut self, wanted: usize) -> Vec<Vec<u8>> {
        let mut taken = Vec::new();
        self.messages.retain_mut(|(message_type, bytes)| {
            taken.extend((*message_type == wanted).then(|| std::mem::take(bytes)));
            *message_type != wanted
        });
        self.bytes -= taken.iter().map(Vec::len).sum::<usize>();
        taken
    }

    pub(super) fn rewind(&mut self, confirmed_tick: u64) {
        self.shown.retain(|shown| shown.tick + SLACK_TICKS > confirmed_tick);
        self.shown.iter_mut().for_each(|shown| shown.is_claimed = false);
    }

    pub(super) fn predict(&mut self, effect: Effect, tick: u64) {
        match self.shown.iter_mut().find(|shown| !shown.is_claimed && shown.is_like(&effect, tick))
        {
            Some(shown) => (shown.tick, shown.is_claimed) = (tick, true),
            None => {
                let Effect { cause, message_type, bytes, .. } = effect;
                push_bounded(
                    &mut self.shown,
                    MAX_WAITING,
                    Shown { cause, message_type, tick, is_claimed: true },
                );
                self.post(message_type, bytes);
            }
        }
    }

    pub(super) fn confirm(&mut self, effect: Effect, tick: u64) {
        match self.shown.iter().position(|shown| shown.is_like(&effect, tick)) {
            Some(index) => _ = self.shown.remove(index),
            None => self.post(effect.message_type, effect.bytes),
        }
    }

    /// A provisional actor has got its real id.
    pub(super) fn rename(&mut self, provisional: NetId, real: NetId) {
        self.shown.iter_mut().filter(|it| it.cause == provisional).for_each(|it| it.cause = real);
    }
}

impl Shown {
    fn is_like(&self, effect: &Effect, tick: u64) -> bool {
        (self.cause, self.message_type) == (effect.cause, effect.message_type)
            && self.tick.abs_diff(tick) <= SLACK_TICKS
    }
}
