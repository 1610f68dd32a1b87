//! A hand is a player who has joined another's crew. Their own boat's actor rides on that boat, with a `Hand` in place
//! of its `Boat`, and so keeps their purse. It walks in the deck's frame, so riding costs no bytes.

use glam::Vec2;
use wakeline::{NetId, Point, Step, Stick, Wire, math};

use crate::actors::{
    controls::{Button, Controls},
    events,
};

/// Metres a second.
const SPEED: f32 = 2.6;
/// How far aft and forward of the boat's middle one can stand, and how far to the side amidships and in the bow.
const DECK_ENDS: [f32; 2] = [-1.0, 2.5];
const DECK_SIDES: [f32; 2] = [1.15, 0.6];
/// Where the hold ends, and the bow begins.
const STATION_LINES: [f32; 2] = [-0.2, 1.6];

/// On a boat that has hands aboard: who they are.
#[derive(Wire, Clone, Debug, Default, PartialEq, Eq)]
pub struct Crew(#[wire(max_len = Crew::MOST_HANDS)] pub Vec<NetId>);

impl Crew {
    /// How many can sail with a captain.
    pub const MOST_HANDS: usize = 3;
    /// A boat with a crew is this many times as long and as wide, to look at and to shoot at.
    pub const BOAT_SCALE: f32 = 1.7;
}

/// A part of the deck. Where a hand stands decides what the trigger does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Station {
    /// Aft, where one picks up a crate of freight.
    Hold,
    /// Amidships, where one bails.
    Bilge,
    /// Forward, where one fires the gun, or heaves a crate ashore.
    Bow,
}

/// A player on another's deck.
#[derive(Wire, Clone, Debug, Default, PartialEq)]
pub struct Hand {
    /// Where its feet are, with x toward the bow.
    #[wire(position)]
    pub at: Point,
    /// How far left of the bow it looks, in radians.
    #[wire(angle = 10)]
    pub yaw: f32,
    /// How far above the horizon.
    #[wire(angle = 10)]
    pub pitch: f32,
    /// Whether it has a crate in its arms.
    pub carries: bool,
    /// How long until it can work again.
    #[wire(bits = 6)]
    pub rest_ticks: u8,
    /// Whether it works in this tick.
    pub acts: bool,
}

impl Hand {
    /// How high the deck is, in metres.
    pub const DECK_HEIGHT: f32 = 0.75;
    /// How far forward of the boat's middle the gun stands, and how high.
    pub const GUN: [f32; 2] = [3.3, 1.75];

    /// The part of the deck on which it stands.
    pub fn station(&self) -> Station {
        match self.at.x() as f32 {
            x if x < STATION_LINES[0] => Station::Hold,
            x if x < STATION_LINES[1] => Station::Bilge,
            _ => Station::Bow,
        }
    }
}

pub(crate) fn walk_deck(hand: &mut Hand, step: &Step<Controls>) {
    let input = step.input();
    if let Some(aim) = input.aim.map(|aim| aim.get()) {
        (hand.yaw, hand.pitch) = (aim.yaw(), aim.pitch());
    }
    let [right, ahead] = input.stick.direction();
    let way = Vec2::from(math::direction(hand.yaw)).rotate(Vec2::new(ahead, -right));
    let Vec2 { x, y } = Vec2::from(hand.at - Point::ORIGIN) + way * SPEED * step.dt();
    let x = x.clamp(DECK_ENDS[0], DECK_ENDS[1]);
    let taper = (x - STATION_LINES[1]).max(0.0) / (DECK_ENDS[1] - STATION_LINES[1]);
    let side = DECK_SIDES[0] + (DECK_SIDES[1] - DECK_SIDES[0]) * taper;
    hand.at = Point::ORIGIN + [x, y.clamp(-side, side)];

    hand.rest_ticks = hand.rest_ticks.saturating_sub(1);
    hand.acts = hand.rest_ticks == 0 && input.holds(Button::LEFT_TRIGGER);
    if hand.acts {
        hand.rest_ticks = match hand.station() {
            Station::Hold => 15,
            Station::Bilge => 36,
            Station::Bow => 60,
        };
    }
    events::forward_buttons(step);
    if input.stick == Stick::NEUTRAL && hand.rest_ticks == 0 {
        step.sleep();
    }
}
