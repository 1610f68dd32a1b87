//! Works a deck as a hand: it unloads freight, bails, and fires when its captain does.

use wakeline::{Stick, input::Aim};

use crate::{
    actors::{
        boat::Boat,
        cannon::Cannon,
        controls::Button,
        hand::{Hand, Station},
    },
    interact::offers::freight_to_unload,
    server::bots::sight::{Act, Sight},
};

/// It starts to bail once the bilge is this full.
const WET: f32 = 0.2;

pub(super) fn work(sight: &Sight, hand: &Hand) -> Option<Act> {
    let ship = sight.world.parent(sight.me)?;
    let water = sight.world.get::<Boat>(ship)?.water;
    let station = if hand.carries {
        Station::Bow
    } else if freight_to_unload(sight.world, sight.seed, ship).is_some() {
        Station::Hold
    } else if water > WET || (water > 0.03 && hand.station() == Station::Bilge) {
        Station::Bilge
    } else if !sight.world.get::<Cannon>(ship)?.is_loaded() {
        Station::Bow
    } else {
        return Some(Act::default());
    };
    let way = station.cmp(&hand.station()) as i8;
    Some(Act {
        stick: Stick::new(0.0, 0.6 * f32::from(way)),
        aim: Some(Aim::new(0.0, Cannon::ELEVATION)),
        presses: (way == 0).then_some(Button::LEFT_TRIGGER),
        ..Act::default()
    })
}
