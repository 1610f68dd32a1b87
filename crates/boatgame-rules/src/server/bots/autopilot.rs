//! Plays as a restless person would, from a client's view: it delivers, shoots, lands, digs and comes back.

use std::f32::consts::PI;

use wakeline::{
    Random, Stick, View,
    input::{Aim, CoarseAim},
};

use crate::{
    actors::{
        TICK_RATE, boarding,
        boat::Boat,
        controls::{Button, Controls},
        walker::Walker,
    },
    land::{chart::Chart, spot::bearing},
    server::bots::pilot::{Pilot, stick_for},
};

/// It thinks this often, which keeps its inputs few.
const TICKS_PER_THOUGHT: u64 = 15;
/// It tries to land, or to get back to its boat, for this many seconds.
const PATIENCE: u64 = 25;

/// An AI that needs only what a client sees.
#[derive(Clone, Debug)]
pub struct Autopilot {
    pilot: Pilot,
    random: Random,
    controls: Controls,
    next_thought: u64,
    /// Whether it was on foot at its last thought, and the tick at which it wants to be the other.
    stint: Option<(bool, u64)>,
}

impl Autopilot {
    /// One whose choices follow from `seed`.
    pub fn new(seed: u64) -> Self {
        Self {
            pilot: Pilot::new(seed),
            random: Random::new(seed).keyed(0),
            controls: Controls::default(),
            next_thought: 0,
            stint: None,
        }
    }

    /// What it does now.
    pub fn play(&mut self, view: &View) -> Controls {
        let mut buttons = self.controls.buttons.down();
        if view.tick() >= self.next_thought {
            self.next_thought = view.tick() + TICKS_PER_THOUGHT + u64::from(self.random.below(4));
            buttons = self.think(view).unwrap_or(Button::empty());
        }
        self.controls.buttons.update(buttons);
        self.controls
    }

    fn think(&mut self, view: &View) -> Option<Button> {
        let me = view.me()?;
        let tick = view.tick();
        let is_on_foot = view.get::<Walker>(me).is_some();
        let stint =
            self.stint.filter(|&(was_on_foot, _)| was_on_foot == is_on_foot).unwrap_or_else(|| {
                // The first voyage is short, so that a short run sees everything.
                let (least, spread) = if is_on_foot {
                    (4, 12)
                } else if self.stint.is_none() {
                    (0, 15)
                } else {
                    (15, 60)
                };
                (is_on_foot, tick + u64::from(least + self.random.below(spread)) * TICK_RATE)
            });
        let overdue = tick.checked_sub(self.stint.insert(stint).1).map(|ticks| ticks / TICK_RATE);
        // Down at every other thought, so that each is a press.
        let pressing = |button: Button| button - self.controls.buttons.down();
        let [board, rescue, load] = [Button::BOARD, Button::RESCUE, Button::LOAD].map(pressing);
        let chart = Chart::new(view.seed(), view.ground());
        Some(match (view.get::<Walker>(me), view.get::<Boat>(me), overdue) {
            (Some(_), _, Some(PATIENCE..)) => rescue,
            (Some(_), _, Some(_)) if boarding::boat_in_reach(view, me).is_some() => board,
            (Some(walker), _, Some(_)) => {
                let boat = view.get::<Boat>(boarding::boat_of(view, me)?)?;
                self.controls.aim = Some(aim(bearing(walker.at.point, boat.at), 0.0));
                self.controls.stick = Stick::new(0.0, 1.0);
                Button::JUMP
            }
            (Some(walker), _, None) => self.roam(walker),
            (_, Some(boat), Some(..PATIENCE)) => {
                let island = chart.terrain().nearest_island(boat.at);
                self.controls.stick = stick_for(boat, bearing(boat.at, island.centre()));
                self.controls.aim = None;
                if boarding::landing(&chart, boat).is_some() { board } else { Button::empty() }
            }
            _ => {
                if overdue.is_some() {
                    self.stint = Some((true, 0));
                }
                let others = Vec::from_iter(view.iter::<Boat>().map(|(other, _)| other));
                let (stick, presses) = self.pilot.steer(view, view.seed(), tick, me, &others)?;
                self.controls.stick = stick;
                let fires = self.random.chance(0.03);
                self.controls.aim =
                    fires.then(|| aim(self.random.between(-PI..PI), self.random.between(0.0..0.3)));
                if fires { Button::LEFT_TRIGGER } else { presses & load }
            }
        })
    }

    fn roam(&mut self, walker: &Walker) -> Button {
        if self.controls.aim.is_some() && self.random.chance(0.6) {
            return self.controls.buttons.down();
        }
        let choices = [
            Button::LEFT_TRIGGER,
            Button::LEFT_TRIGGER,
            Button::RIGHT_TRIGGER,
            Button::SWAP,
            Button::JUMP,
            Button::CROUCH,
        ];
        self.controls.aim =
            Some(aim(walker.yaw + self.random.between(-0.8..0.8), self.random.between(-0.6..0.1)));
        self.controls.stick =
            Stick::new(self.random.between(-0.4..0.4), self.random.between(0.0..1.0));
        choices[self.random.below(choices.len() as u32) as usize]
    }
}

/// A bot has no crosshair, so the coarse aim is all that it needs.
fn aim(yaw: f32, pitch: f32) -> CoarseAim<10> {
    CoarseAim::new(Aim::new(yaw, pitch))
}
