//! Walks a bot to its treasure, digs, and walks it back to its boat.

use glam::Vec3;
use wakeline::{Point, Stick, input::Aim, math};

use crate::{
    actors::{
        TICK_RATE,
        boarding::{boat_in_reach, ship_of},
        controls::Button,
        walker::{Tool, Walker},
    },
    land::spot::{Spot, bearing},
    server::bots::sight::{Act, Sight},
};

/// It digs from this many metres away, so that it does not fall into the hole.
const DIGGING_DISTANCE: f32 = 5.0;

pub(super) fn dig_at(sight: &Sight, walker: &Walker, spot: Spot) -> Act {
    let way = spot + Vec3::Z * -0.8 - walker.eye();
    if way.truncate().length() > DIGGING_DISTANCE {
        return walk_to(sight, walker, spot.point);
    } else if walker.tool != Tool::Shovel {
        return Act::press(Button::SWAP);
    }
    let aim = Aim::new(math::atan2(way.y, way.x), math::atan2(way.z, way.truncate().length()));
    Act { aim: Some(aim), holds: Some(Button::LEFT_TRIGGER), ..Act::default() }
}

pub(super) fn go_aboard(sight: &Sight, walker: &Walker) -> Option<Act> {
    if boat_in_reach(sight.world, sight.me).is_some() {
        return Some(Act::press(Button::BOARD));
    }
    Some(walk_to(sight, walker, ship_of(sight.world, sight.own)?.at))
}

/// When something stops it, it jumps, and sidles one way and then the other.
fn walk_to(sight: &Sight, walker: &Walker, to: Point) -> Act {
    let is_stopped = walker.velocity.truncate().length() < 2.0;
    let side = if (sight.tick / (3 * TICK_RATE)).is_multiple_of(2) { 1.0 } else { -1.0 };
    Act {
        stick: Stick::new(if is_stopped { side } else { 0.0 }, 1.0),
        aim: Some(Aim::new(bearing(walker.at.point, to), 0.0)),
        holds: (is_stopped || walker.is_swimming()).then_some(Button::JUMP),
        ..Act::default()
    }
}
