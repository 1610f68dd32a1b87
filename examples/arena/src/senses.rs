//! What a player gets of the enemy: those whom they could see, and a rough bearing on those whom they could hear.

use wakeline::{ActorId, PlayerId, Referee, Wire, math};
use wakeline_rapier::Level;

use crate::soldier::{Controls, GAIT, Soldier};

const EARSHOT: f32 = 12.0;
const TICKS_PER_FOOTSTEP: u64 = 30;

/// Footsteps from one of eight directions. It names nobody, and gives no distance.
#[derive(Wire, Clone, Debug)]
pub struct Noise(#[wire(angle = 3)] pub f32);

pub fn sees(world: &Referee<Controls>, player: PlayerId, soldier: ActorId) -> bool {
    let team = |actor| world.get::<Soldier>(actor).map(|it| it.team);
    world.actor_of(player).and_then(team) == team(soldier)
        || world.fixed::<Level>().may_see(world, player, soldier, &GAIT)
}

/// Each player hears the nearest enemy who runs unseen.
pub fn hear(world: &mut Referee<Controls>) {
    if !world.tick().is_multiple_of(TICKS_PER_FOOTSTEP) {
        return;
    }
    for player in Vec::from_iter(world.players()) {
        let Some(here) = world.actor_of(player).and_then(|it| world.locate(it)) else { continue };
        let runs = |it: &Soldier| {
            it.body.is_grounded
                && math::hypot(it.body.velocity[0], it.body.velocity[1]) > GAIT.speed / 2.0
        };
        let unseen = world
            .around::<Soldier>(here, EARSHOT)
            .into_iter()
            .filter(|&it| !world.may_see(player, it));
        let runners = unseen.filter_map(|it| world.get::<Soldier>(it)).filter(|it| runs(it));
        if let Some(nearest) = runners.min_by_key(|it| it.body.at.distance(here.at).to_bits()) {
            let [x, y, _] = nearest.body.at - here.at;
            _ = world.send_to(player, &Noise(math::atan2(y, x)));
        }
    }
}
