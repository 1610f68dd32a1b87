//! The game that the workloads play: boats that steer and bounce on a sea that wraps.

use wakeline::{Interact, Point, Random, Referee, Rules, Step, Stick, Wire, math};

const CELL_SIZE: f32 = 64.0;
const BOATS_PER_CELL: f32 = 3.5;
const TOP_SPEED: f32 = 12.0;
const BOUNCE_DISTANCE: f32 = 4.0;
const TURN_RATE: f32 = 1.2;
/// How much of the way to the wanted velocity a boat goes in a second.
const RESPONSE: f32 = 2.0;

#[derive(Wire, Clone)]
pub(crate) struct Boat {
    #[wire(position)]
    at: Point,
    #[wire(range = -20.0..=20.0, step = 0.01)]
    velocity: [f32; 2],
    #[wire(angle = 12)]
    heading: f32,
}

pub(crate) fn rules(players: usize) -> Rules<Stick> {
    let side = (players as f32 / BOATS_PER_CELL).sqrt().round().max(1.0) as u32;
    Rules::new("cruise", 1)
        .grid(CELL_SIZE, 1)
        .wrap(side, side)
        .component(sail)
        .interact(bounce)
        .on_join(move |world, player| {
            let boat = launch(world, side as f32 * CELL_SIZE);
            world.spawn_for(player, boat)
        })
}

/// Any of the 15 rudder values, and one of the top 4 throttle values.
pub(crate) fn random_stick(random: &mut Random) -> Stick {
    Stick::from_levels(random.below(15) as i8 - 7, random.below(4) as i8 + 4)
}

fn launch(world: &mut Referee<Stick>, width: f32) -> Boat {
    let random = world.random();
    let at = Point::ORIGIN + [random.between(0.0..width), random.between(0.0..width)];
    Boat { at, velocity: [0.0; 2], heading: random.between(0.0..std::f32::consts::TAU) }
}

fn sail(boat: &mut Boat, step: &Step<Stick>) {
    let [rudder, throttle] = step.input().axes();
    boat.heading -= rudder * TURN_RATE * step.dt();
    for (velocity, forward) in boat.velocity.iter_mut().zip(math::direction(boat.heading)) {
        *velocity += (forward * throttle * TOP_SPEED - *velocity) * RESPONSE * step.dt();
    }
    boat.at += boat.velocity.map(|velocity| velocity * step.dt());
}

/// Boats that are closing swap their velocities along the line between them.
fn bounce(world: &mut Interact<Stick>) {
    for pair in world.pairs::<Boat>(BOUNCE_DISTANCE) {
        let Some([a, b]) = world.get_many_mut::<Boat, 2>([pair.a, pair.b]) else { continue };
        let [x, y] = pair.offset;
        let closing = (a.velocity[0] - b.velocity[0]) * x + (a.velocity[1] - b.velocity[1]) * y;
        if closing > 0.0 {
            for (axis, along) in pair.offset.into_iter().enumerate() {
                let impulse = along * closing / (x * x + y * y);
                a.velocity[axis] -= impulse;
                b.velocity[axis] += impulse;
            }
        }
    }
}
