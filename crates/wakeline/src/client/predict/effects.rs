//! Lets each effect through to the game only once.
//!
//! An effect is raised by every run of prediction that covers its tick, and once more when that tick is
//! confirmed. A correction may shift it a little, so one of the same actor and type counts as the same.

use std::collections::VecDeque;

use crate::{
    client::inbox::Inbox,
    ids::{MessageId, NetId},
    limits::push_bounded,
    replication::message::Effect,
};

/// How many effects await confirmation. Beyond it the oldest go.
const MAX_WAITING: usize = 4096;
/// By how many ticks an effect may shift.
const SLACK_TICKS: u64 = 9;

struct Heard {
    cause: NetId,
    message_type: MessageId,
    tick: u64,
    /// Whether the current run of prediction has raised it.
    is_claimed: bool,
}

impl Heard {
    fn is_like(&self, effect: &Effect, tick: u64) -> bool {
        (self.cause, self.message_type) == (effect.cause, effect.message_type)
            && self.tick.abs_diff(tick) <= SLACK_TICKS
    }
}

/// The predicted effects that the game has had, and the server has yet to confirm.
#[derive(Default)]
pub(in crate::client) struct PredictedEffects(VecDeque<Heard>);

impl PredictedEffects {
    pub(super) fn rewind(&mut self, confirmed_tick: u64) {
        self.0.retain(|heard| heard.tick + SLACK_TICKS > confirmed_tick);
        for heard in &mut self.0 {
            heard.is_claimed = false;
        }
    }

    pub(super) fn predict(&mut self, effect: Effect, tick: u64, inbox: &mut Inbox) {
        if let Some(heard) =
            self.0.iter_mut().find(|it| !it.is_claimed && it.is_like(&effect, tick))
        {
            heard.tick = tick;
            heard.is_claimed = true;
        } else {
            let Effect { cause, message_type, bytes, .. } = effect;
            push_bounded(
                &mut self.0,
                MAX_WAITING,
                Heard { cause, message_type, tick, is_claimed: true },
            );
            inbox.push(message_type, bytes);
        }
    }

    pub(in crate::client) fn confirm(&mut self, effect: Effect, tick: u64, inbox: &mut Inbox) {
        if let Some(index) = self.0.iter().position(|heard| heard.is_like(&effect, tick)) {
            self.0.remove(index);
        } else {
            inbox.push(effect.message_type, effect.bytes);
        }
    }

    /// A provisional actor has got its real id.
    pub(in crate::client) fn rename(&mut self, provisional: NetId, real: NetId) {
        for heard in self.0.iter_mut().filter(|heard| heard.cause == provisional) {
            heard.cause = real;
        }
    }
}
