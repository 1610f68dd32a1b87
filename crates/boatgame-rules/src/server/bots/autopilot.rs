//! Plays a client as a restless person would. Between a sailor's errands it shoots, lands, digs and comes back.

use std::f32::consts::PI;

use wakeline::{Client, Random, Stick, View, input::Aim, math};

use crate::{
    actors::{
        TICK_RATE, boarding,
        boat::Boat,
        controls::{Button, Controls},
        walker::Walker,
    },
    server::bots::{
        on_foot,
        pilot::stick_for,
        sailor::Sailor,
        sight::{Act, Sight},
    },
};

/// It tries to land, or to get back to its boat, for this many seconds.
const PATIENCE: u64 = 25;

/// An AI that needs only what a client sees.
#[derive(Clone, Debug)]
pub struct Autopilot {
    sailor: Sailor,
    random: Random,
    act: Act,
    controls: Controls,
    /// Whether it was on foot at its last thought, and the tick at which it wants to be the other.
    stint: Option<(bool, u64)>,
}

impl Autopilot {
    /// One whose choices follow from `seed`.
    pub fn new(seed: u64) -> Self {
        Self {
            sailor: Sailor::new(seed),
            random: Random::new(seed).keyed(0),
            act: Act::default(),
            controls: Controls::default(),
            stint: None,
        }
    }

    /// What it does now, going by the confirmed world, which costs a client no prediction.
    pub fn play(&mut self, client: &mut Client<Controls>) -> Controls {
        self.look(&client.confirmed());
        self.act(client)
    }

    /// The same, going by the predicted view, as people do.
    pub fn play_predicted(&mut self, client: &mut Client<Controls>) -> Controls {
        self.look(&client.view());
        self.act(client)
    }

    fn act(&mut self, client: &mut Client<Controls>) -> Controls {
        if let Some(order) = self.act.order.take() {
            // If the outbox is full, it goes on to something else.
            _ = client.send(&order);
        }
        self.act.apply(&mut self.controls);
        self.controls
    }

    fn look(&mut self, view: &View) {
        let Some(me) = view.me().filter(|_| self.sailor.is_due(view.tick())) else { return };
        let boats = Vec::from_iter(view.iter::<Boat>().map(|(boat, _)| boat));
        let own = boarding::own_boat(view, me).unwrap_or(me);
        let sight =
            Sight { world: view, seed: view.seed(), tick: view.tick(), me, own, boats: &boats };
        self.sailor.look(&sight);
        self.act = if self.sailor.is_busy(&sight) {
            self.stint = Some((true, 0));
            self.sailor.think(&sight)
        } else {
            self.ramble(&sight)
        };
    }

    fn ramble(&mut self, sight: &Sight) -> Act {
        let Sight { world, tick, me, .. } = *sight;
        let is_on_foot = world.get::<Walker>(me).is_some();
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
        self.stint = Some(stint);
        let overdue = tick.checked_sub(stint.1).map(|ticks| ticks / TICK_RATE);
        let act = match (world.get::<Walker>(me), world.get::<Boat>(me), overdue) {
            (Some(_), _, Some(PATIENCE..)) => Act::press(Button::RESCUE),
            (Some(walker), _, Some(_)) => {
                on_foot::go_aboard(sight, walker).unwrap_or(Act::press(Button::RESCUE))
            }
            (Some(walker), _, None) => self.roam(walker),
            (_, Some(boat), Some(..PATIENCE)) => land(sight, boat),
            _ => {
                if overdue.is_some() {
                    self.stint = Some((true, 0));
                }
                let mut act = self.sailor.think(sight);
                if self.random.chance(0.03) {
                    let [yaw, pitch] = [-PI..PI, 0.0..0.3].map(|range| self.random.between(range));
                    (act.aim, act.holds) = (Some(Aim::new(yaw, pitch)), Some(Button::LEFT_TRIGGER));
                }
                return act;
            }
        };
        self.sailor.paced(tick, act)
    }

    fn roam(&mut self, walker: &Walker) -> Act {
        if self.act.aim.is_some() && self.random.chance(0.6) {
            return self.act;
        }
        let choices = [
            Button::LEFT_TRIGGER,
            Button::LEFT_TRIGGER,
            Button::RIGHT_TRIGGER,
            Button::SWAP,
            Button::JUMP,
            Button::CROUCH,
        ];
        let yaw = walker.yaw + self.random.between(-0.8..0.8);
        Act {
            aim: Some(Aim::new(yaw, self.random.between(-0.6..0.1))),
            stick: Stick::new(self.random.between(-0.4..0.4), self.random.between(0.0..1.0)),
            holds: Some(choices[self.random.below(choices.len() as u32) as usize]),
            ..Act::default()
        }
    }
}

/// Makes for the nearest island's shore, and steps off.
fn land(sight: &Sight, boat: &Boat) -> Act {
    let chart = sight.chart();
    let terrain = chart.terrain();
    let island = terrain.island_at(boat.at).unwrap_or_else(|| terrain.nearest_island(boat.at));
    let way = -island.seaward(island.local(boat.at));
    Act {
        presses: boarding::landing(&chart, boat).map(|_| Button::BOARD),
        ..Act::steer(stick_for(boat, math::atan2(way.y, way.x)))
    }
}
