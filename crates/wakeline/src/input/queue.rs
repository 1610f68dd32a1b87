//! Inputs come when a frame is drawn, but a game's own loop may tick at a fixed rate.
//! So a tick may have several inputs, or none. With several, the last one's held fields win
//! and all their presses count. With none, the held fields carry on and no press repeats.

use std::{collections::VecDeque, time::Duration};

use super::Input;

/// The most ticks that can have an input waiting, unless two seconds have more. Beyond it, new inputs join the last one.
const CAPACITY: usize = 128;

/// Folds the inputs of drawn frames into fixed ticks, for a game that runs its own loop.
///
/// Any frame rate gives the same ticks, and a tap shorter than a tick counts once.
///
/// ```
/// # use std::time::Duration;
/// # use wakeline::{Stick, input::ActionQueue};
/// let mut actions = ActionQueue::new(60);
/// actions.push(Stick::new(0.0, 1.0), Duration::from_millis(100));
/// assert_eq!(actions.ticks().count(), 6);
/// ```
#[derive(Clone, Debug)]
pub struct ActionQueue<I> {
    waiting: VecDeque<(u64, I)>,
    held: I,
    tick_rate: u32,
    elapsed: Duration,
    ticks_taken: u64,
}

impl<I: Input> ActionQueue<I> {
    /// A queue for `tick_rate` ticks a second.
    pub fn new(tick_rate: u32) -> Self {
        Self {
            waiting: VecDeque::new(),
            held: I::default(),
            tick_rate,
            elapsed: Duration::ZERO,
            ticks_taken: 0,
        }
    }

    /// Adds what the player did during a frame that took `frame_time`.
    pub fn push(&mut self, mut input: I, frame_time: Duration) {
        let capacity = CAPACITY.max(2 * self.tick_rate.min(1000) as usize);
        let tick = self.waiting.get(capacity - 1).map_or(self.ticks_due() + 1, |(last, _)| *last);
        input.quantize();
        if let Some((_, earlier)) = self.waiting.pop_back_if(|(due, _)| *due == tick) {
            input.absorb(&earlier);
        }
        self.waiting.push_back((tick, input));
        self.elapsed = self.elapsed.saturating_add(frame_time);
        self.ticks_taken = self.ticks_taken.max(self.ticks_due().saturating_sub(capacity as u64));
    }

    /// Takes the input of each tick that is due.
    pub fn ticks(&mut self) -> impl Iterator<Item = I> {
        (self.ticks_taken + 1..=self.ticks_due()).map(|tick| {
            self.ticks_taken = tick;
            self.held.end_tick();
            while let Some((_, mut input)) = self.waiting.pop_front_if(|(due, _)| *due <= tick) {
                input.absorb(&self.held);
                self.held = input;
            }
            self.held.clone()
        })
    }

    /// How far time has got into the next tick, from 0 to 1, for drawing between ticks.
    pub fn fraction(&self) -> f32 {
        (self.nanoticks() % 1_000_000_000) as f32 / 1e9
    }

    fn ticks_due(&self) -> u64 {
        (self.nanoticks() / 1_000_000_000).min(i64::MAX as u128) as u64
    }

    fn nanoticks(&self) -> u128 {
        self.elapsed.as_nanos() * u128::from(self.tick_rate)
    }
}
