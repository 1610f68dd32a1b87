//! The random draws that both generators are made of.

use std::f32::consts::TAU;

use wakeline::{Random, math};

/// A draw from the standard normal distribution.
pub fn normal(random: &mut Random) -> f32 {
    (-2.0 * math::ln(1.0 - random.fraction())).sqrt() * math::cos(random.between(0.0..TAU))
}

/// People's speeds and waits are mostly small and sometimes very large, which this distribution fits.
#[derive(Clone, Copy)]
pub struct LogNormal {
    pub median: f32,
    /// The standard deviation of the logarithm.
    pub spread: f32,
}

impl LogNormal {
    pub const fn new(median: f32, spread: f32) -> Self {
        Self { median, spread }
    }

    pub fn draw(self, random: &mut Random) -> f32 {
        self.median * math::exp(self.spread * normal(random))
    }
}

/// How someone works a button, or a pair of opposite keys.
#[derive(Clone, Copy)]
pub struct Habit {
    pub released_ticks: LogNormal,
    pub held_ticks: LogNormal,
    /// The share of presses that are of the positive key.
    pub positive: f32,
}

/// Something that is released and held by turns.
pub struct Switch {
    habit: Habit,
    value: i8,
    ticks_left: u32,
}

impl Switch {
    /// It starts at a random point of its habit, so that players are not in step.
    pub fn new(habit: Habit, random: &mut Random) -> Self {
        let mut switch = Self { habit, value: 0, ticks_left: 0 };
        for _ in 0..300 + random.below(300) {
            switch.next_tick(random);
        }
        switch
    }

    /// −1 or 1 while it is held, and otherwise 0.
    pub fn next_tick(&mut self, random: &mut Random) -> i8 {
        if self.ticks_left == 0 {
            let ticks = if self.value == 0 {
                self.value = if random.chance(self.habit.positive) { 1 } else { -1 };
                self.habit.held_ticks
            } else {
                self.value = 0;
                self.habit.released_ticks
            };
            self.ticks_left = (ticks.draw(random).round() as u32).max(1);
        }
        self.ticks_left -= 1;
        self.value
    }
}
