//! The step that decides when a boat's cannon fires, and where the ball leaves it. An interaction then makes the shot.

use glam::{Vec2, Vec3};
use wakeline::{Step, input::Aim};

use crate::{
    actors::{
        boat::Boat,
        cannon::{Cannon, TICKS_PER_BALL},
        controls::{Button, Controls},
        health::Health,
        puff::{Puff, PuffKind},
    },
    land::spot::Spot,
};

const MUZZLE_HEIGHT: f32 = 1.6;

pub(crate) fn reload(cannon: &mut Cannon, step: &Step<Controls>) {
    cannon.reload_ticks = cannon.reload_ticks.saturating_sub(1);
    if cannon.is_loaded()
        && step.input().holds(Button::LEFT_TRIGGER)
        && step.get::<Health>().is_none_or(Health::is_alive)
        && let Some(boat) = step.get::<Boat>()
    {
        cannon.reload_ticks = TICKS_PER_BALL;
        let aim = step.input().aim.map(|aim| aim.get());
        step.effect(&Puff { kind: PuffKind::Smoke, at: muzzle(boat, aim).0 });
    }
}

/// Where a ball leaves the cannon, and in which direction.
pub(crate) fn muzzle(boat: &Boat, aim: Option<Aim>) -> (Spot, Vec3) {
    let direction =
        Vec3::from(aim.unwrap_or(Aim::new(boat.heading, Cannon::ELEVATION)).direction());
    (
        Spot::new(boat.at + direction.truncate().normalize_or(Vec2::X) * 1.5, MUZZLE_HEIGHT),
        direction,
    )
}
