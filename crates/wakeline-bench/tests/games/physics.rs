//! Balls in a box, all moved by rapier on the server. Clients run no physics, and get it all as corrections.

use rapier2d::prelude::*;
use wakeline::{Point, Random, Referee, Rules, Stick, Wire};

const BALLS: usize = 30;
const HALF_WIDTH: f32 = 8.0;
const TOP_SPEED: f32 = 10.0;

#[derive(Wire, Clone)]
struct Ball {
    #[wire(position)]
    at: Point,
    #[wire(angle = 10)]
    spin: f32,
}

#[derive(Clone)]
struct Handle(RigidBodyHandle);

fn add_ball(world: &mut Referee<Stick>, physics: &mut PhysicsWorld) -> wakeline::ActorId {
    let index = world.iter::<Ball>().count();
    let at = Vector::new((index % 6) as f32, (index / 6) as f32) * 2.0 - 5.0;
    let body = RigidBodyBuilder::dynamic().translation(at).linear_damping(0.5);
    let (handle, _) = physics.insert(body, ColliderBuilder::ball(0.6).restitution(0.8));
    let actor = world.spawn(Ball { at: Point::ORIGIN + at.to_array(), spin: 0.0 });
    world.insert(actor, Handle(handle));
    actor
}

fn step(world: &mut Referee<Stick>, physics: &mut PhysicsWorld) {
    while world.iter::<Ball>().count() < BALLS {
        add_ball(world, physics);
    }
    let idle = world.players().find(|&player| world.actor_of(player).is_none());
    if let Some(player) = idle {
        let ball = add_ball(world, physics);
        world.control(player, Some(ball));
    }
    for (actor, Handle(handle)) in world.iter() {
        let body = &mut physics.bodies[*handle];
        let push = Vector::from(world.input(actor).direction());
        body.set_linvel(
            (body.linvel() + push * 0.3).clamp_length_max(TOP_SPEED),
            push != Vector::ZERO,
        );
    }
    physics.step();
    for (_, (ball, Handle(handle))) in world.query_mut::<(&mut Ball, &Handle)>() {
        let body = &physics.bodies[*handle];
        *ball = Ball {
            at: Point::ORIGIN + body.translation().to_array(),
            spin: body.rotation().angle(),
        };
    }
}

fn arena() -> PhysicsWorld {
    let mut physics = PhysicsWorld { gravity: Vector::ZERO, ..PhysicsWorld::default() };
    for side in [Vector::X, Vector::Y, -Vector::X, -Vector::Y] {
        let wall =
            ColliderBuilder::cuboid(HALF_WIDTH, HALF_WIDTH).translation(side * 2.0 * HALF_WIDTH);
        physics.insert(RigidBodyBuilder::fixed(), wall);
    }
    physics
}

fn rules() -> Rules<Stick> {
    Rules::new("balls", 1)
        .container::<Ball>()
        .shown_late::<Ball>()
        .server_only::<Handle>()
        .resource(arena)
        .referee(|world| world.with_resource(step))
}

#[test]
fn an_outside_engine_stays_exact_and_smooth_through_corrections_alone() {
    for (loss, most_bytes) in [(0.0, 8500), (0.05, 10_600)] {
        let mut session = super::start(rules(), 4, loss);
        let mut random = Random::new(1);
        let mut sticks = [Stick::NEUTRAL; 4];
        let mut paths = Vec::new();
        let bytes = super::play(&mut session, 15, |player, client| {
            if player == 0 {
                let view = client.view();
                paths.push(Vec::from_iter(
                    view.actors_with::<Ball>()
                        .into_iter()
                        .map(|it| view.get::<Ball>(it).unwrap().at),
                ));
            }
            if random.chance(1.0 / 30.0) {
                sticks[player] = Stick::from_byte(random.bits() as u8);
            }
            sticks[player]
        });
        // How much each ball's stride changes from one drawn frame to the next, the player's own included.
        let mut moving = 0;
        let mut jerks = 0;
        for ball in 0..BALLS + 4 {
            let strides: Vec<f32> =
                paths.windows(2).map(|pair| pair[0][ball].distance(pair[1][ball])).collect();
            assert!(strides.iter().all(|&stride| stride < 2.0 * TOP_SPEED / 60.0));
            moving += strides.iter().filter(|&&stride| stride > 0.005).count();
            jerks += strides.windows(2).filter(|pair| (pair[0] - pair[1]).abs() > 0.02).count();
        }
        println!("physics at {loss} loss: {bytes} B/s, {jerks} jerks in {moving} strides");
        assert!(moving > 10_000 && jerks < moving / 25 && bytes < most_bytes);
    }
}
