//! Bodies fall, bounce, pile up and sleep, and clients keep up with them.

use std::time::Duration;

use wakeline::{
    ActorId, Point3, Random, Referee, Rotation, Rules, Simulation, Step, Stick, sim::Trial,
};
use wakeline_rapier::{Body, Build, Level, RANGE, Shape, Solid, collide};

const BALL: Build = Build::new(Shape::Ball { radius: 0.5 });
const CRATE: Build = Build::new(Shape::Cuboid { half_size: [0.5; 3] });

fn rules() -> Rules<Stick> {
    let thin_wall = Solid::cuboid([30.0, 0.0, 10.0], [0.02, 20.0, 10.0]);
    Rules::new("yard", 1)
        .fixed(Level::new(9.81, vec![super::floor(), thin_wall]).unwrap())
        .component(|body: &mut Body, step: &Step<Stick>| {
            let [x, y] = step.input().direction().map(|axis| axis * 0.2);
            body.velocity = [body.velocity[0] + x, body.velocity[1] + y, body.velocity[2]];
            body.advance(step);
        })
        .interact(collide)
}

fn put(
    world: &mut Referee<Stick>,
    build: Build,
    [x, y, z]: [f64; 3],
    velocity: [f32; 3],
) -> ActorId {
    let mut body = Body::new(build, Point3::new(x, y, z)).unwrap();
    body.velocity = velocity;
    world.spawn(body)
}

fn run(game: &mut Simulation<Stick>, seconds: u32) {
    (0..60 * seconds).for_each(|_| game.tick());
}

fn body(game: &Simulation<Stick>, actor: ActorId) -> &Body {
    game.world().get(actor).unwrap()
}

#[test]
fn a_ball_falls_as_it_should_bounces_ever_lower_and_falls_asleep() {
    let (mut game, mut bouncy) = (Simulation::new(rules(), 0).unwrap(), BALL);
    bouncy.bounce = 1.0;
    let ball = put(game.world_mut(), bouncy, [0.0, 0.0, 5.405], [0.0; 3]);
    let heights = Vec::from_iter((0..150).map(|_| (game.tick(), body(&game, ball).at.z() - 0.5).1));
    assert!((heights[29] - 4.905 * 0.75).abs() < 0.02, "{}", heights[29]);
    let second = heights[62..].iter().copied().fold(0.0, f64::max);
    assert!((second - 4.905 / 4.0).abs() < 0.15, "{second}");
    run(&mut game, 3);
    assert!(game.world().is_asleep(ball) && (body(&game, ball).at.z() - 0.5).abs() < 0.01);
}

#[test]
fn a_fast_ball_passes_through_neither_a_thin_wall_nor_another_ball() {
    let mut game = Simulation::new(rules(), 0).unwrap();
    let shot = put(game.world_mut(), BALL, [20.1, 0.0, 5.0], [120.0, 0.0, 0.0]);
    let [cue, target] = [(-40.0, 120.0), (-28.9, 0.0)]
        .map(|(x, speed)| put(game.world_mut(), BALL, [x, 9.0, 9.0], [speed, 0.0, 0.0]));
    (0..12).for_each(|_| game.tick());
    assert!(
        body(&game, shot).at.x() < 30.0 && body(&game, cue).at.x() < body(&game, target).at.x()
    );
    for ball in [cue, target] {
        assert!((body(&game, ball).velocity[0] - 60.0).abs() < 1.0, "momentum is kept");
    }
}

#[test]
fn a_stack_falls_asleep_standing_and_is_knocked_down() {
    let mut game = Simulation::new(rules(), 0).unwrap();
    let stack = [0.5, 1.5, 2.5].map(|z| put(game.world_mut(), CRATE, [0.0, 0.0, z], [0.0; 3]));
    let bystander = put(game.world_mut(), CRATE, [0.0, 2.5, 0.5], [0.0; 3]);
    run(&mut game, 4);
    assert_eq!(stack.map(|it| game.world().is_asleep(it)), [true; 3]);
    assert!(body(&game, stack[2]).at.distance(Point3::new(0.0, 0.0, 2.5)) < 0.1);

    let mut heavy = Build::new(Shape::Ball { radius: 0.4 });
    heavy.mass = 20.0;
    put(game.world_mut(), heavy, [-3.0, 0.0, 0.45], [12.0, 0.0, 0.0]);
    for _ in 0..240 {
        game.tick();
        assert!(game.world().is_asleep(bystander));
    }
    assert!(body(&game, stack[2]).at.z() < 1.6);
}

#[test]
fn a_body_alone_costs_no_corrections_and_sleepers_cost_no_bytes() {
    let tumble = |world: &mut Referee<Stick>, player| {
        let thrown = put(world, CRATE, [0.0, -20.0, 30.0], [3.0, 0.0, 5.0]);
        world.get_mut::<Body>(thrown).unwrap().spin = [2.0, 3.0, 1.0];
        world.control(player, Some(thrown));
    };
    let bits = [0, 200].map(|crates| {
        let fill = move |world: &mut Referee<Stick>| {
            for index in 0..crates {
                put(
                    world,
                    CRATE,
                    [f64::from(index % 20) * -2.0, f64::from(index / 20) * 2.0, 0.5],
                    [0.0; 3],
                );
            }
        };
        let mut session = super::start(rules().on_start(fill).on_join(tumble), 1, 0.0);
        session.run(Duration::from_secs(2), |_, _| Stick::NEUTRAL);
        let before = session.client(0).stats().traffic.total();
        session.run(Duration::from_secs(5), |_, _| Stick::new(0.0, -1.0));
        assert_eq!((session.server().stats().corrections, session.audit().mismatches), (0, 0));
        assert_eq!(session.client(0).confirmed().len(), crates as usize + 1);
        session.client(0).stats().traffic.total() - before
    });
    assert!(bits.iter().all(|&bits| bits < 32), "one change of input took {bits:?} bits");
}

#[test]
fn what_a_game_does_wrong_to_a_body_harms_no_other() {
    let mut game = Simulation::new(rules(), 0).unwrap();
    let [lost, poisoned, neighbour] = [[3990.0, 0.0, 0.0], [0.0, 0.0, 0.5], [1.0, 0.0, 0.5]]
        .map(|at| put(game.world_mut(), BALL, at, [0.0; 3]));
    game.world_mut().get_mut::<Body>(lost).unwrap().velocity = [f32::INFINITY, 0.0, 0.0];
    let body_mut = game.world_mut().get_mut::<Body>(poisoned).unwrap();
    body_mut.spin = [f32::NAN; 3];
    body_mut.set_rotation(Rotation::from_quaternion([f32::NAN; 4]));
    run(&mut game, 2);
    assert!(game.world().is_asleep(lost) && body(&game, lost).at.x() == f64::from(RANGE));
    assert!(body(&game, neighbour).at.distance(Point3::new(1.0, 0.0, 0.5)) < 0.1);
}

#[test]
fn a_brawl_among_crates_stays_exact_through_storms() {
    let rules = rules()
        .view_distance(12.0)
        .on_start(|world| {
            for index in 0..8 {
                put(
                    world,
                    CRATE,
                    [f64::from(index % 4) * 3.0 - 4.0, 3.0, f64::from(index / 4) + 0.5],
                    [0.0; 3],
                );
            }
        })
        .on_join(|world, player| {
            let (x, mut build) = (world.random().between(-4.0..4.0), BALL);
            build.drag = 1.5;
            let ball = put(world, build, [x.into(), 0.0, 3.0], [0.0; 3]);
            world.control(player, Some(ball));
        });
    for seed in 0..2 {
        let mut random = Random::new(seed);
        let chase = |_, client: &mut wakeline::Client<Stick>| {
            let view = client.confirmed();
            let home = view
                .me()
                .map_or([0.0; 3], |me| Point3::new(0.0, 3.0, 0.0) - view.locate(me).unwrap().at);
            Stick::new(home[0] + random.between(-0.1..0.1), home[1])
        };
        let trial = Trial::new(rules.clone()).with_players(2).with_duration(Duration::from_secs(8));
        assert!(trial.storm(seed, chase).unwrap().actors_compared > 10_000);
    }
}
