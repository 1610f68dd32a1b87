//! Stands in for someone who plays a fast shooter with a keyboard and a mouse.
//!
//! The hand rests and sweeps by turns. In a sweep it eases towards a speed that it keeps choosing anew, and trembles in
//! proportion to its speed. The constants are round figures for how people play such games.

use wakeline::{Random, Stick, input::Aim, math};

use super::{
    Hands,
    chance::{Habit, LogNormal, Switch, normal},
};
use crate::{Actions, TICK_RATE};

const SWEEPS: Habit = habit(LogNormal::new(5.0, 1.1), LogNormal::new(15.0, 0.9), 1.0);
const RIGHT: Habit = habit(LogNormal::new(9.0, 1.3), LogNormal::new(16.0, 0.8), 0.5);
const FORWARD: Habit = habit(LogNormal::new(14.0, 1.2), LogNormal::new(20.0, 0.9), 0.7);
const JUMP: Habit = habit(LogNormal::new(80.0, 1.3), LogNormal::new(13.0, 0.6), 1.0);
const FIRE: Habit = habit(LogNormal::new(40.0, 1.3), LogNormal::new(12.0, 0.7), 1.0);

/// The speed that the hand wants, in radians of yaw a second.
const SPEED: LogNormal = LogNormal::new(1.5, 1.3);
const TOP_SPEED: f32 = 20.0;
/// The chance, in each tick of a sweep, that the hand wants a new speed.
const NEW_SPEED_CHANCE: f32 = 0.12;
/// How much of the way to its wanted speed the hand goes in a tick.
const EASING: f32 = 0.3;
/// The standard deviation of a tick's movement, as a share of that movement.
const TREMOR: f32 = 0.15;
/// Pitch moves this much for each radian of yaw.
const PITCH_SHARE: f32 = 0.35;
/// The most that pitch is drawn back to the horizon, for each radian and second.
const LEVELLING: f32 = 3.0;
const STEEPEST_PITCH: f32 = 1.4;
/// What one count of the mouse turns the view by, in radians.
const MOUSE_COUNT: f32 = 0.001;

const fn habit(released_ticks: LogNormal, held_ticks: LogNormal, positive: f32) -> Habit {
    Habit { released_ticks, held_ticks, positive }
}

pub struct Generator {
    random: Random,
    sweeps: Switch,
    /// Right, forward, jump and fire.
    keys: [Switch; 4],
    /// Yaw and pitch.
    angles: [f32; 2],
    rates: [f32; 2],
    /// There are none while the hand rests.
    wanted_rates: Option<[f32; 2]>,
}

impl Generator {
    pub fn new(mut random: Random) -> Self {
        Self {
            sweeps: Switch::new(SWEEPS, &mut random),
            keys: [RIGHT, FORWARD, JUMP, FIRE].map(|habit| Switch::new(habit, &mut random)),
            angles: [math::wrap_angle(random.between(0.0..std::f32::consts::TAU)), 0.0],
            rates: [0.0; 2],
            wanted_rates: None,
            random,
        }
    }

    pub fn next_tick(&mut self) -> Hands {
        if self.sweeps.next_tick(&mut self.random) == 0 {
            self.rates = [0.0; 2];
            self.wanted_rates = None;
        } else {
            self.sweep();
        }
        let [yaw, pitch] = self.angles.map(|angle| (angle / MOUSE_COUNT).round() * MOUSE_COUNT);
        let [right, forward, jump, fire] =
            self.keys.each_mut().map(|key| key.next_tick(&mut self.random));
        let mut actions = Actions::empty();
        actions.set(Actions::JUMP, jump != 0);
        actions.set(Actions::FIRE, fire != 0);
        Hands { keys: Stick::new(right.into(), forward.into()), aim: Aim::new(yaw, pitch), actions }
    }

    fn sweep(&mut self) {
        let wanted = match self.wanted_rates {
            Some(rates) if !self.random.chance(NEW_SPEED_CHANCE) => rates,
            _ => self.choose_rates(),
        };
        self.wanted_rates = Some(wanted);
        for ((angle, rate), wanted) in self.angles.iter_mut().zip(&mut self.rates).zip(wanted) {
            *rate += (wanted - *rate) * EASING;
            *angle += *rate * (1.0 + TREMOR * normal(&mut self.random)) / TICK_RATE as f32;
        }
        let [yaw, pitch] = self.angles;
        self.angles = [math::wrap_angle(yaw), pitch.clamp(-STEEPEST_PITCH, STEEPEST_PITCH)];
    }

    fn choose_rates(&mut self) -> [f32; 2] {
        let speed = SPEED.draw(&mut self.random).min(TOP_SPEED);
        let yaw = if self.random.chance(0.5) { speed } else { -speed };
        let levelling = self.angles[1] * speed.min(LEVELLING);
        [yaw, speed * PITCH_SHARE * normal(&mut self.random) - levelling]
    }
}
