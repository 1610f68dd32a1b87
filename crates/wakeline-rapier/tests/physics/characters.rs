//! A character on a course with stairs, slopes, a wall and a low roof, each in a lane of its own along x.

use std::time::Duration;

use wakeline::{Point3, Random, Rules, Step, Stick, Wire, input::Aim, math};
use wakeline_rapier::{Character, Gait, Level, Part, Ray, Shape, Solid};

const DT: f32 = 1.0 / 60.0;
const GAIT: Gait = Gait::HUMAN;
const STAIRS: f32 = 0.0;
const GENTLE: f32 = 10.0;
const STEEP: f32 = 20.0;
const LEDGE: f32 = 30.0;
const ROOF: f32 = 40.0;
const MESH: f32 = 50.0;

/// It rises along x from x = 2.
fn slope(lane: f32, angle: f32) -> Solid {
    let ([cos, sin], [half_cos, half_sin]) =
        (math::direction(angle), math::direction(-angle / 2.0));
    let at = [2.0 + 10.0 * cos + 0.5 * sin, lane, 10.0 * sin - 0.5 * cos];
    Solid::Shape {
        shape: Shape::Cuboid { half_size: [10.0, 2.0, 0.5] },
        at,
        rotation: [0.0, half_sin, 0.0, half_cos],
    }
}

fn course() -> Level {
    let stair = |index: u8| {
        let index = f32::from(index);
        Solid::cuboid([22.0 + 0.5 * index, STAIRS, 0.15 + 0.3 * index], [20.0, 2.0, 0.15])
    };
    let mut solids = vec![super::floor(), slope(GENTLE, 0.5), slope(STEEP, 1.1)];
    solids.extend((0..6).map(stair));
    solids.push(Solid::cuboid([22.0, LEDGE, 0.4], [20.0, 2.0, 0.4]));
    solids.push(Solid::cuboid([0.0, ROOF, 2.3], [2.0, 2.0, 0.1]));
    let vertices = vec![
        [2.0, MESH - 2.0, 0.0],
        [22.0, MESH - 2.0, 5.0],
        [22.0, MESH + 2.0, 5.0],
        [2.0, MESH + 2.0, 0.0],
    ];
    solids.push(Solid::Mesh { vertices, triangles: vec![[0, 1, 2], [0, 2, 3]] });
    Level::new(20.0, solids).unwrap()
}

/// Where it is after each tick, rounded as an element is.
fn path(lane: f32, ticks: u32, act: impl Fn(u32) -> ([f32; 2], bool)) -> Vec<Character> {
    let level = course();
    let mut me = Character::new(&GAIT, Point3::new(0.0, lane.into(), 0.05)).unwrap();
    (0..10).for_each(|_| me.walk(&level, &GAIT, [0.0; 2], false, DT));
    let step = |tick| {
        let (wish, jumps) = act(tick);
        me.walk(&level, &GAIT, wish, jumps, DT);
        me.quantize();
        me
    };
    (0..ticks).map(step).collect()
}

fn end(lane: f32, jump_tick: u32) -> Point3 {
    path(lane, 120, |tick| ([1.0, 0.0], tick == jump_tick))[119].at
}

#[test]
fn it_runs_at_its_speed_and_climbs_stairs_and_gentle_slopes() {
    let flat = end(-10.0, u32::MAX);
    assert!((flat.x() - 11.75).abs() < 0.1 && flat.z().abs() < 0.01, "{flat:?}");
    let [stairs, gentle, mesh] = [STAIRS, GENTLE, MESH].map(|lane| end(lane, u32::MAX));
    assert!(stairs.x() > 9.0 && (stairs.z() - 1.8).abs() < 0.02, "{stairs:?}");
    assert!(gentle.x() > 8.0 && gentle.z() > 3.0, "{gentle:?}");
    assert!(mesh.x() > 9.0 && mesh.z() > 1.7, "{mesh:?}");
}

#[test]
fn a_steep_slope_and_a_ledge_stop_it_until_it_jumps() {
    let [steep, ledge] = [STEEP, LEDGE].map(|lane| end(lane, u32::MAX));
    assert!(steep.z() < 0.4 && ledge.x() < 1.7 && ledge.z() < 0.01, "{steep:?} {ledge:?}");
    let over = end(LEDGE, 30);
    assert!(over.x() > 4.0 && (over.z() - 0.8).abs() < 0.02, "{over:?}");
    let hopping = path(STEEP, 600, |_| ([1.0, 0.0], true));
    assert!(hopping.iter().all(|it| it.at.z() < 2.0), "it must not hop up a cliff");
}

#[test]
fn it_keeps_its_footing_downhill_and_stands_still_on_a_slope() {
    for lane in [STAIRS, GENTLE] {
        let walk = path(lane, 300, |tick| ([[1.0, 0.0, -1.0][tick as usize / 100], 0.0], false));
        assert_eq!(walk[150].at, walk[199].at);
        assert!(walk.iter().filter(|it| !it.is_grounded).count() < 30 && walk[299].at.z() < 0.02);
    }
}

#[test]
fn a_jump_has_its_height_and_a_roof_ends_it() {
    let top = |lane| {
        let jump = path(lane, 60, |tick| ([0.0; 2], tick == 0 || tick == 10));
        assert!(jump[59].is_grounded && jump[59].at.z().abs() < 0.01);
        jump.iter().map(|it| it.at.z()).fold(0.0, f64::max)
    };
    assert!((top(-10.0) - 6.5 * 6.5 / 40.0).abs() < 0.07 && (top(ROOF) - 0.4).abs() < 0.02);
}

#[test]
fn it_is_predicted_with_no_corrections() {
    let rules = Rules::new("course", 1)
        .fixed(course())
        .component(|me: &mut Character, step: &Step<Stick>| {
            me.walk(
                step.fixed(),
                &GAIT,
                step.input().direction(),
                step.tick() % 50 == 0,
                step.dt(),
            );
        })
        .on_join(|world, player| {
            let lane = 10.0 * (world.players().len() - 1) as f64;
            world.spawn_for(player, Character::new(&GAIT, Point3::new(0.0, lane, 1.0)).unwrap())
        });
    let (mut session, mut random) = (super::start(rules, 3, 0.0), Random::new(1));
    let (mut sticks, mut highest) = ([Stick::NEUTRAL; 3], 0.0_f64);
    session.run(Duration::from_secs(15), |index, client| {
        let view = client.view();
        let at = view.locate(view.me().unwrap()).unwrap().at;
        highest = highest.max(at.z());
        if random.chance(0.05) {
            sticks[index] =
                Stick::new(if at.x() < 6.0 { 1.0 } else { -1.0 }, random.between(-0.1..0.1));
        }
        sticks[index]
    });
    assert!(highest > 3.0 && session.audit().first_mismatch.is_none());
    assert_eq!(session.server().stats().corrections, 0);
}

#[test]
fn a_ray_meets_the_head_the_body_or_the_level_and_a_false_start_is_not_believed() {
    let (level, feet) = (course(), Point3::new(-10.0, 0.0, 0.0));
    let from = |y: f64, z: f64| Ray { from: Point3::new(-20.0, y, z), aim: Aim::default() };
    let part = |ray: Ray, range| ray.meets(&GAIT, feet, range).map(|(part, _)| part);
    let rays = [from(0.19, 1.6), from(0.21, 1.6), from(0.39, 0.7), from(0.0, 1.81)];
    assert_eq!(rays.map(|ray| part(ray, 50.0)), [Some(Part::Head), None, Some(Part::Body), None]);
    assert_eq!(part(rays[0], 9.0), None);
    assert!((level.reach(Point3::new(0.0, 30.0, 0.4), [5.0, 0.0, 0.0], 9.0) - 2.0).abs() < 1e-4);

    let eye = Point3::new(0.0, 40.0, 2.0);
    let believed = |offset: [f32; 3]| {
        Ray { from: eye + offset, aim: Aim::default() }.near(eye, &level).from != eye
    };
    assert_eq!(
        [[0.9, 0.0, 0.0], [1.1, 0.0, 0.0], [0.0, 0.0, 0.6]].map(believed),
        [true, false, false]
    );
}
