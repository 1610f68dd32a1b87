//! Turns what the player does in each drawn frame into one input for each tick. Changes are repeated until the server
//! has them, and kept so that prediction can replay them.

use std::collections::VecDeque;

use crate::{
    input::{Input, InputQueue},
    limits::push_bounded,
    protocol::{
        counter::Low,
        packet::play::{Changes, MAX_CHANGES},
    },
};

/// More than prediction ever replays.
const MAX_HISTORY: usize = 512;

#[derive(Default)]
pub(super) struct Inputs<I> {
    queue: InputQueue<I>,
    /// The latest changes, with their ticks, which never fall.
    history: VecDeque<(u64, I)>,
    /// How many changes there have been, and how many of them the server has.
    count: u64,
    acknowledged: u64,
    tick: Option<u64>,
    holds_anything: bool,
}

impl<I: Input> Inputs<I> {
    /// The last tick that has its input.
    pub(super) fn tick(&self) -> Option<u64> {
        self.tick
    }

    /// Whether the server would let go of something if the client fell silent.
    pub(super) fn holds_anything(&self) -> bool {
        self.holds_anything
    }

    pub(super) fn count(&self) -> u64 {
        self.count
    }

    pub(super) fn unacknowledged(&self) -> usize {
        ((self.count - self.acknowledged) as usize).min(MAX_CHANGES)
    }

    pub(super) fn acknowledge(&mut self, count: u64) {
        self.acknowledged = self.acknowledged.max(count);
    }

    /// Takes what the player does when the clock shows `tick`. After a long frame only the last of
    /// its ticks gets the input, because the server may already have run the others.
    pub(super) fn sample(&mut self, tick: Option<u64>, input: I) {
        self.queue.push(0, input);
        let Some(tick) = tick.filter(|&tick| Some(tick) != self.tick) else { return };
        let went_back = self.tick.replace(tick).is_some_and(|last| tick < last);
        if went_back {
            // The server drops what it holds for later ticks when it gets a change for this one.
            for (due, _) in &mut self.history {
                *due = tick.min(*due);
            }
        }
        let input = self.queue.take(0).clone();
        if went_back || !input.same(&self.at(tick)) {
            let mut released = input.clone();
            released.release();
            self.holds_anything = !released.same(&input);
            push_bounded(&mut self.history, MAX_HISTORY, (tick, input));
            self.count += 1;
        }
    }

    /// The input that the server will apply in `tick`, if the changes reach it in time.
    pub(super) fn at(&self, tick: u64) -> I {
        let Some((due, input)) = self.history.iter().rfind(|(due, _)| *due <= tick) else {
            return I::default();
        };
        let mut input = input.clone();
        if *due < tick {
            input.end_tick();
        }
        input
    }

    /// The last `count` changes, for a packet.
    pub(super) fn changes(&self, count: usize) -> Option<Changes<I>> {
        let tick = self.tick.filter(|_| count > 0)?;
        let newest = self.history.range(self.history.len() - count..);
        let list = newest
            .map(|(due, input)| (u32::try_from(tick - due).unwrap_or(u32::MAX), input.clone()))
            .collect();
        Some(Changes { first: Low::of(self.count - count as u64), list })
    }
}
