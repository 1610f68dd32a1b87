//! What a hand's work does to the boat: firing its gun, bailing it, and carrying its freight.

use glam::Vec3;
use wakeline::{ActorId, Interact, input::Aim};

use crate::{
    actors::{
        boat::Boat,
        controls::Controls,
        events::{self, Event},
        hand::{Hand, Station},
        puff::{Puff, PuffKind},
        shot::Ammo,
    },
    interact::{shots, tools::exact_aim},
    land::spot::Spot,
};

/// The share of a full bilge that one bucket takes.
const BUCKET: f32 = 0.07;

pub(crate) fn work(world: &mut Interact<Controls>) {
    for actor in world.awake_where(|hand: &Hand| hand.acts) {
        work_at_station(world, actor);
    }
}

fn work_at_station(world: &mut Interact<Controls>, actor: ActorId) -> Option<()> {
    let hand = world.get::<Hand>(actor)?.clone();
    let ship = world.parent(actor)?;
    let boat = world.get::<Boat>(ship)?.clone();
    match (hand.station(), hand.carries) {
        (Station::Hold, false) | (Station::Bow, true) => {
            events::from_interaction(world, actor, Event::HandledCrate)
        }
        (Station::Bilge, false) if boat.water > 0.0 => {
            world.get_mut::<Boat>(ship)?.water = (boat.water - BUCKET).max(0.0);
            let side = boat.forward().perp() * 2.4_f32.copysign(hand.at.y() as f32);
            world
                .effect(actor, &Puff { kind: PuffKind::Spray, at: Spot::new(boat.at + side, 0.2) });
        }
        (Station::Bow, false) => {
            let aim = exact_aim(world, actor);
            let [yaw, pitch] = aim.map_or([hand.yaw, hand.pitch], |aim| [aim.yaw(), aim.pitch()]);
            let direction = Vec3::from(Aim::new(boat.heading + yaw, pitch).direction());
            let [forward, height] = Hand::GUN;
            let at = Spot::new(boat.at + boat.forward() * forward, height) + direction;
            let velocity = direction * Ammo::Ball.speed() + boat.velocity.extend(0.0);
            shots::fire(world, actor, Ammo::Ball, at, velocity);
            world.effect(actor, &Puff { kind: PuffKind::Smoke, at: at + direction * 2.0 });
        }
        _ => {}
    }
    Some(())
}
