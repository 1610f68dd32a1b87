//! What the shovel, the sling and the cannon do to the world, in the ticks in which a step has decided to use them.

use wakeline::{ActorId, Interact, input::Aim};

use crate::{
    actors::{
        boat::Boat,
        cannon::Cannon,
        controls::{Button, Controls},
        firing::muzzle,
        prop::Prop,
        shot::Ammo,
        walker::{Tool, Walker},
    },
    interact::shots,
    land::{
        chart::Chart,
        chunk::{Land, Stroke},
        spot::Spot,
    },
};

/// How far a shovel reaches from the eye, in metres. It builds no nearer than `BUILDING_ROOM`.
const SHOVEL_REACH: f32 = 7.0;
const BUILDING_ROOM: f32 = 1.8;

/// Where a walker's shovel meets something, if anything is in reach.
pub fn shovel_target(chart: &Chart, walker: &Walker) -> Option<Spot> {
    let way = walker.look() * SHOVEL_REACH;
    chart.field(walker.at.point).cast(walker.eye(), way).map(|share| walker.eye() + way * share)
}

pub(crate) fn use_tools(world: &mut Interact<Controls>) {
    for actor in world.awake_where(Cannon::fires) {
        if let Some(boat) = world.get::<Boat>(actor) {
            let (at, direction) = muzzle(boat, exact_aim(world, actor));
            shots::fire(
                world,
                actor,
                Ammo::Ball,
                at,
                direction * Ammo::Ball.speed() + boat.velocity.extend(0.0),
            );
        }
    }
    for actor in world.awake_where(|walker: &Walker| walker.acts) {
        match aiming_walker(world, actor) {
            Some(walker) if walker.tool == Tool::Shovel => use_shovel(world, actor, &walker),
            Some(walker) => shots::fire(
                world,
                actor,
                Ammo::Stone,
                walker.eye(),
                walker.look() * Ammo::Stone.speed(),
            ),
            None => {}
        }
    }
}

pub(super) fn exact_aim(world: &Interact<Controls>, actor: ActorId) -> Option<Aim> {
    world.input(actor).aim.map(|aim| world.reveal(aim.exact()))
}

/// A walker faces the coarse way that everyone knows, and uses its tool the exact way that its player saw.
fn aiming_walker(world: &Interact<Controls>, actor: ActorId) -> Option<Walker> {
    let mut walker = world.get::<Walker>(actor)?.clone();
    if let Some(aim) = exact_aim(world, actor) {
        walker.yaw = aim.yaw();
        walker.pitch = aim.pitch();
    }
    Some(walker)
}

fn use_shovel(world: &mut Interact<Controls>, actor: ActorId, walker: &Walker) {
    let chart = Chart::of(world, world.seed());
    let Some(at) = shovel_target(&chart, walker) else { return };
    let generator = chart.terrain().generator();
    let builds = !world.input(actor).holds(Button::LEFT_TRIGGER);
    if builds {
        let buries_a_boat = at.z < Stroke::RADIUS
            && !world.near::<Boat>(at.point, Stroke::RADIUS + Boat::RADIUS).is_empty();
        if buries_a_boat || (at - walker.eye()).length() <= BUILDING_ROOM {
            return;
        }
    }
    let stroke = Stroke { at, builds, generator };
    if world.edit_ground_from::<Land>(actor, at.point, Stroke::RADIUS, &stroke).is_ok() {
        for prop in world.near::<Prop>(at.point, Stroke::RADIUS + 2.0 * Prop::RADIUS) {
            world.wake(prop);
        }
    }
}
