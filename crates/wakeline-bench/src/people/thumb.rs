//! Stands in for someone who races with an analogue stick and two triggers.
//!
//! The thumb pushes the stick to one side and lets it go by turns, and takes a few readings to get there. The throttle
//! is mostly wide open. The constants are round figures for how people play such games.

use wakeline::Random;

use super::{
    Pad,
    chance::{Habit, LogNormal, Switch, normal},
};

const TURNS: Habit = Habit {
    released_ticks: LogNormal::new(12.0, 1.0),
    held_ticks: LogNormal::new(14.0, 0.9),
    positive: 0.5,
};
/// Positive is to lift off the throttle, and negative is to reverse.
const LIFTS: Habit = Habit {
    released_ticks: LogNormal::new(60.0, 1.2),
    held_ticks: LogNormal::new(14.0, 1.0),
    positive: 0.8,
};
/// The share of turns that go to full lock.
const FULL_LOCK: f32 = 0.75;
/// How far the thumb strays in any other turn, as a standard deviation.
const WAVER: f32 = 0.15;
/// How far an axis can move between two readings.
const TRAVEL: LogNormal = LogNormal::new(0.4, 0.9);

pub struct Generator {
    random: Random,
    turns: Switch,
    lifts: Switch,
    /// How far the present turn goes, if not to full lock.
    depth: Option<f32>,
    side: i8,
    ticks_to_reading: u32,
    pad: Pad,
}

impl Generator {
    pub fn new(mut random: Random) -> Self {
        Self {
            turns: Switch::new(TURNS, &mut random),
            lifts: Switch::new(LIFTS, &mut random),
            depth: None,
            side: 0,
            ticks_to_reading: 0,
            pad: Pad::default(),
            random,
        }
    }

    pub fn next_tick(&mut self) -> Pad {
        let random = &mut self.random;
        let (side, lift) = (self.turns.next_tick(random), self.lifts.next_tick(random));
        if side != self.side {
            self.side = side;
            self.depth = (!random.chance(FULL_LOCK)).then(|| random.between(0.3..1.0));
        }
        if self.ticks_to_reading == 0 {
            // The pad is read about 30 times a second, by a clock that is not the game's.
            self.ticks_to_reading = match random.below(20) {
                0 => 1,
                1 | 2 => 3,
                _ => 2,
            };
            let depth = self.depth.map_or(1.0, |depth| (depth + WAVER * normal(random)).min(1.0));
            let throttle = match lift {
                0 => 1.0,
                1 => 0.0,
                _ => -1.0,
            };
            self.pad = Pad {
                steer: approach(self.pad.steer, f32::from(side) * depth, random),
                throttle: approach(self.pad.throttle, throttle, random),
            };
        }
        self.ticks_to_reading -= 1;
        self.pad
    }
}

fn approach(from: f32, to: f32, random: &mut Random) -> f32 {
    let travel = TRAVEL.draw(random);
    to.clamp(from - travel, from + travel)
}
