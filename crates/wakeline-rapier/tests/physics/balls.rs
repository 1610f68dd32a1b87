//! Thirty balls in a box, and four players' balls that barge through them. Run with `--nocapture` to see the figures.

use wakeline::{ActorId, Point3, Random, Referee, Rules, Step, Stick, math};
use wakeline_rapier::{Body, Build, Freedom, Level, Shape, Solid, collide};

const BALLS: usize = 30;
const HALF_WIDTH: f32 = 8.0;
const TOP_SPEED: f32 = 10.0;
const SECONDS: u64 = 15;

fn add_ball(world: &mut Referee<Stick>) -> ActorId {
    let index = world.iter::<Body>().count();
    let [x, y] = [index % 6, index / 6].map(|it| it as f64 * 2.0 - 5.0);
    let mut build = Build::new(Shape::Ball { radius: 0.6 });
    (build.bounce, build.drag, build.freedom) = (0.8, 0.5, Freedom::Flat);
    world.spawn(Body::new(build, Point3::new(x, y, 0.0)).unwrap())
}

fn roll(ball: &mut Body, step: &Step<Stick>) {
    let push = step.input().direction();
    let [x, y] = [0, 1].map(|axis| ball.velocity[axis] + push[axis] * 0.3);
    let share = (TOP_SPEED / math::hypot(x, y)).min(1.0);
    ball.velocity = [x * share, y * share, 0.0];
    ball.advance(step);
}

fn rules() -> Rules<Stick> {
    let wall = |[x, y]: [f32; 2]| {
        Solid::cuboid([x * 2.0 * HALF_WIDTH, y * 2.0 * HALF_WIDTH, 0.0], [HALF_WIDTH; 3])
    };
    let walls = [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]].map(wall);
    Rules::new("balls", 1)
        .fixed(Level::new(0.0, walls.into()).unwrap())
        .component(roll)
        .interact(collide)
        .on_start(|world| (0..BALLS).for_each(|_| _ = add_ball(world)))
        .on_join(|world, player| {
            let ball = add_ball(world);
            world.control(player, Some(ball));
        })
}

/// Gives the first client's payload down in a second, and how far on average it draws a ball from where the server has
/// it at that instant.
fn play(rules: Rules<Stick>, loss: f32) -> (u64, f32) {
    let mut session = super::start(rules, 4, loss);
    let (mut random, mut sticks) = (Random::new(1), [Stick::NEUTRAL; 4]);
    let places = |world: &wakeline::World| {
        Vec::from_iter(
            world.actors_with::<Body>().into_iter().map(|it| world.get::<Body>(it).unwrap().at),
        )
    };
    let (before, mut error, mut moving) = (session.client(0).stats().bytes_down, 0.0, 0);
    for _ in 0..SECONDS * 60 {
        let earlier = places(session.server().world());
        session.tick(|player, _| {
            if random.chance(1.0 / 30.0) {
                sticks[player] = Stick::from_byte(random.bits() as u8);
            }
            sticks[player]
        });
        let (later, drawn) =
            (places(session.server().world()), places(&session.client_mut(0).view()));
        for ((from, to), drawn) in earlier.into_iter().zip(later).zip(drawn) {
            // A client draws halfway between two of the server's ticks.
            error += drawn.distance(from + (to - from).map(|axis| axis / 2.0));
            moving += usize::from(from.distance(to) > 0.005);
            assert!(to.x().abs().max(to.y().abs()) < f64::from(HALF_WIDTH));
        }
    }
    assert!(moving > 10_000 && session.audit().first_mismatch.is_none());
    let bytes = (session.client(0).stats().bytes_down - before) / SECONDS;
    (bytes, error / (SECONDS * 60) as f32 / (BALLS + 4) as f32)
}

#[test]
fn predicted_balls_take_under_half_the_bytes_of_sending_every_move_and_are_drawn_no_worse() {
    for (loss, most_bytes) in [(0.0, 7950 / 2), (0.05, 9712 / 2)] {
        let ((bytes, error), (_, late_error)) =
            (play(rules(), loss), play(rules().shown_late::<Body>(), loss));
        println!(
            "balls at {loss} loss: {bytes} B/s, drawn {error:.3} m off, and {late_error:.3} m if shown late"
        );
        assert!(bytes < most_bytes && error <= late_error);
    }
}
