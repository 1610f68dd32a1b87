//! Three against three and one ball, all rigid bodies that clients predict. It measures how often the ball is drawn
//! far from where it turns out to be.

use std::{collections::BTreeMap, sync::atomic::AtomicBool};

use wakeline::{
    ActorId, Client, Point3, Random, Referee, Rules, Step, Stick, Wire, grid::Space, sim::Session,
};
use wakeline_rapier::{Body, Build, Freedom, Level, Shape, Solid, collide};

use crate::{CELL_SIZE, DrawnError, Report, Scenario, TICK_RATE, report::Meter};

/// From the centre spot to a goal line, and to a touchline, in metres.
const PITCH: [f32; 2] = [20.0, 13.0];
const HALF_GOAL: f64 = 4.0;
/// The ball rolls back from this near a wall, as in a bowl. A ball that is pinned there would be easy to predict.
const BANK: f32 = 3.0;
/// In metres a second in each second. With a player's drag, it gives a top speed of 7 m/s.
const ACCELERATION: f32 = 14.0;
/// As often as people on recordings move a stick.
const DECISIONS_PER_SECOND: f32 = 8.4;
const OFF_METRES: f32 = 0.25;

/// How well the complete clients drew the ball.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Ball {
    /// The share of drawn frames in which it was over 0.25 m from its path on the server in the tick that was drawn.
    pub ball_off: f64,
    /// How many times in a second something changed its velocity by over 1 m/s in a tick.
    pub ball_knocks: f64,
}

/// A player, and the x of the goal that they attack.
#[derive(Wire, Clone)]
struct Attacks(f32);

fn run(body: &mut Body, step: &Step<Stick>) {
    for (velocity, push) in body.velocity.iter_mut().zip(step.input().direction()) {
        *velocity += push * ACCELERATION * step.dt();
    }
    if body.build().freedom == Freedom::Free {
        for (axis, at) in (body.at.flat() - wakeline::Point::ORIGIN).into_iter().enumerate() {
            let is_banked = axis == 1 || body.at.y().abs() > HALF_GOAL;
            if is_banked && at.abs() > PITCH[axis] - BANK {
                body.velocity[axis] -= at.signum() * ACCELERATION * step.dt();
            }
        }
    }
    body.advance(step);
}

fn new_ball() -> Body {
    let mut build = Build::new(Shape::Ball { radius: 0.5 });
    (build.mass, build.bounce, build.drag) = (2.0, 0.9, 0.4);
    Body::new(build, Point3::new(0.0, 0.0, 3.0)).expect("it is a ball")
}

fn ball(world: &wakeline::World) -> Option<(ActorId, &Body)> {
    world.iter::<Body>().find(|&(actor, _)| world.get::<Attacks>(actor).is_none())
}

/// After a goal, and when the ball is held up in a scrum.
fn kick_off(world: &mut Referee<Stick>) {
    let (actor, body) = ball(world).expect("there is a ball");
    let is_goal = body.at.x().abs() > f64::from(PITCH[0] - 0.6) && body.at.y().abs() < HALF_GOAL;
    let is_held = wakeline::math::hypot(body.velocity[0], body.velocity[1]) < 1.5
        && body.at.distance(Point3::ORIGIN) > 3.0;
    if is_goal || is_held && world.tick().is_multiple_of(120) {
        world.insert(actor, new_ball());
    }
}

pub(crate) fn rules() -> Rules<Stick> {
    let [x, y] = PITCH;
    let wall = |[east, north]: [f32; 2]| {
        Solid::cuboid([east * 2.0 * x, north * 2.0 * y, 0.0], [x, y, 30.0])
    };
    let mut solids = Vec::from([[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]].map(wall));
    solids.push(Solid::cuboid([0.0, 0.0, -1.0], [x, y, 1.0]));
    Rules::new("football", 1)
        .fixed(Level::new(9.81, solids).expect("the pitch is in range"))
        .component(run)
        .container::<Attacks>()
        .interact(collide)
        .referee(kick_off)
        .on_start(|world| world.spawn(new_ball()))
        .on_join(|world, player| {
            let count = world.players().len();
            let goal = if count % 2 == 0 { -PITCH[0] } else { PITCH[0] };
            let mut build = Build::new(Shape::Capsule { radius: 0.5, half_length: 0.4 });
            (build.mass, build.friction, build.bounce, build.drag) = (70.0, 0.0, 0.9, 2.0);
            build.freedom = Freedom::Flat;
            let at = Point3::new(f64::from(-goal) / 2.0, (count % 20) as f64 - 10.0, 0.95);
            let body = world.spawn_for(player, Body::new(build, at).expect("it is on the pitch"));
            world.insert(body, Attacks(goal));
        })
}

/// By its own picture: the nearest of a team gets behind the ball and runs at it. The others keep near, and goal side.
fn decide(client: &mut Client<Stick>) -> Option<Stick> {
    let view = client.view();
    let (me, ball) = (view.me()?, ball(&view)?.1.at.flat());
    let (at, goal) =
        (|actor| view.get::<Body>(actor).map(|it| it.at.flat()), view.get::<Attacks>(me)?.0);
    let team = view.iter::<Attacks>().filter(|(_, it)| it.0 == goal);
    let here = at(me)?;
    let nearer = team
        .filter(|&(it, _)| at(it).is_some_and(|it| it.distance(ball) < here.distance(ball)))
        .count();
    let line = wakeline::Point::new(goal.into(), 0.0) - ball;
    let behind =
        if nearer > 0 { 5.0 * nearer as f32 } else { (here.distance(ball) - 1.2).clamp(0.0, 1.5) };
    let [x, y] =
        ball + line.map(|axis| -axis / wakeline::math::hypot(line[0], line[1]) * behind) - here;
    let length = wakeline::math::hypot(x, y).max(1.0);
    Some(Stick::new(x / length, y / length))
}

fn distance_to_path(at: Point3, from: Point3, to: Point3) -> f32 {
    let dot = |a: [f32; 3], b: [f32; 3]| (0..3).map(|axis| a[axis] * b[axis]).sum::<f32>();
    let share = dot(at - from, to - from) / dot(to - from, to - from).max(f32::MIN_POSITIVE);
    at.distance(from + (to - from).map(|axis| axis * share.clamp(0.0, 1.0)))
}

pub(crate) fn measure(scenario: &Scenario, stop: &AtomicBool) -> Report {
    let mut session = scenario.session(&rules());
    let (mut random, mut sticks) =
        (Random::new(scenario.seed), vec![Stick::NEUTRAL; scenario.players]);
    let mut tick = |session: &mut Session<Stick>, timer: &mut dyn FnMut(&mut dyn FnMut())| {
        let input = |index: usize, client: &mut Client<Stick>| {
            if random.chance(DECISIONS_PER_SECOND / TICK_RATE as f32) {
                sticks[index] = decide(client).unwrap_or_default();
            }
            sticks[index]
        };
        session.tick_timed(input, timer);
    };
    scenario.settle(&mut session, |session| tick(session, &mut |server_work| server_work()));

    let (mut path, mut pictures, mut knocks) = (BTreeMap::<u64, Body>::new(), Vec::new(), 0);
    let (mut error, mut meter) =
        (DrawnError::new(Space::new(CELL_SIZE)), Meter::start(scenario, &mut session));
    while meter.goes_on(stop) {
        tick(&mut session, &mut |server_work| meter.time(server_work));
        meter.count_tick(&mut session);
        let world = session.server().world();
        let (now, bodies) = (ball(world).expect("there is a ball").1, world.actors_with::<Body>());
        let is_knocked = |(_, before): (_, &Body)| {
            (Point3::ORIGIN + now.velocity).distance(Point3::ORIGIN + before.velocity) > 1.0
        };
        knocks += u32::from(path.last_key_value().is_some_and(is_knocked));
        path.insert(world.tick(), now.clone());

        error.record_server(
            world.tick(),
            bodies.iter().filter_map(|&it| Some(world.locate(it)?.at.flat())),
        );
        let ids: Vec<_> = bodies.iter().filter_map(|&it| world.net_id(it)).collect();
        for client in 0..scenario.complete_clients() {
            let view = session.client_mut(client).view();
            pictures.push((view.tick(), ball(&view).map(|(_, ball)| ball.at)));
            if let Some(viewer) = view.me().and_then(|me| ids.binary_search(&view.net_id(me)?).ok())
            {
                error.record_frame(viewer, view.tick(), |it| {
                    Some(view.locate(view.resolve(ids[it])?)?.at.flat())
                });
            }
        }
    }

    let is_off = |&(tick, drawn): &(u64, Option<Point3>)| {
        let (from, to) = (path.get(&tick.checked_sub(1)?)?.at, path.get(&tick)?.at);
        Some(drawn.is_none_or(|drawn| distance_to_path(drawn, from, to) > OFF_METRES))
    };
    let judged: Vec<_> = pictures.iter().filter_map(is_off).collect();
    let ball = Ball {
        ball_off: judged.iter().filter(|&&is_off| is_off).count() as f64
            / judged.len().max(1) as f64,
        ball_knocks: f64::from(knocks * TICK_RATE) / path.len() as f64,
    };
    Report { ball: Some(ball), ..meter.report(&mut session, error.summary()) }
}
