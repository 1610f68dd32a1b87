//! How people on foot, the land, shots and props behave.

use std::{f32::consts::PI, time::Duration};

use boatgame_rules::*;
use glam::{Vec2, Vec3};
use wakeline::{
    ActorId, Client, PlayerId, Point, Random, Referee, Server, ServerConfig, Simulation, Stick,
    input::{ActionQueue, Aim},
    math,
    sim::{Link, Session},
};

/// These tests find their way by the first generator's plain coasts and open lanes.
fn first() -> Setup {
    Setup { generator: Generator::First, ..Setup::default() }
}

/// Islands keep clear of the lines between their regions, so this is open sea, far from any dock.
fn open_sea(seed: u64) -> Point {
    let is_far =
        |at: &Point| Terrain::new(seed, Generator::First).islands_near(*at, 260.0).next().is_none();
    (0..).map(|region| Point::new(f64::from(region) * 320.0, 0.0)).find(is_far).unwrap()
}

struct Isle {
    game: Simulation<Controls>,
    island: Island,
    player: PlayerId,
}

impl Isle {
    fn new(seed: u64) -> Self {
        let mut game = Simulation::new(rules(first()), seed).unwrap();
        let player = game.join("Ada");
        Self {
            game,
            island: Terrain::new(seed, Generator::First).nearest_island(Point::ORIGIN),
            player,
        }
    }

    fn world(&mut self) -> &mut Referee<Controls> {
        self.game.world_mut()
    }

    fn chart(&self) -> Chart<'_> {
        Chart::of(self.game.world(), self.game.world().seed())
    }

    fn me(&self) -> ActorId {
        self.game.world().actor_of(self.player).unwrap()
    }

    fn get<T: wakeline::Element>(&self, actor: ActorId) -> T {
        self.game.world().get::<T>(actor).unwrap().clone()
    }

    /// The waterline on a bearing from the dock's, and the way inland from there.
    fn shore(&self, turn: f32) -> (Point, Vec2) {
        let outward = Vec2::from(math::direction(turn)).rotate(self.island.dock().outward);
        let mut places = (0..400_u16).rev().map(|step| outward * f32::from(step) / 2.0);
        (
            self.island.centre() + places.find(|at| self.island.is_solid(at.extend(0.0))).unwrap(),
            -outward,
        )
    }

    /// A gentle shore, away from the dock.
    fn beach(&self) -> (Point, Vec2) {
        let is_low = |&(at, inland): &(Point, Vec2)| {
            !self.island.is_solid(self.island.local(at + inland * 12.0).extend(2.6))
        };
        (4..28_u8).map(|step| self.shore(f32::from(step) * 0.2)).find(is_low).unwrap()
    }

    fn walker(&mut self, at: Spot, way: Vec2) -> ActorId {
        let walker =
            self.world().spawn(Walker { at, yaw: math::atan2(way.y, way.x), ..Walker::default() });
        self.world().insert(walker, Health::FULL);
        walker
    }

    fn play(&mut self, actor: ActorId, controls: Controls, ticks: u32) {
        self.world().set_input(actor, controls);
        for _ in 0..ticks {
            self.game.tick();
        }
    }

    fn stroke(&mut self, at: Spot, builds: bool, times: u32) {
        for _ in 0..times {
            self.world()
                .edit_ground::<Land>(
                    at.point,
                    Stroke::RADIUS,
                    &Stroke { at, builds, generator: Generator::First },
                )
                .unwrap();
        }
        self.game.tick();
    }
}

fn holding(x: f32, y: f32, buttons: Button) -> Controls {
    let mut controls = Controls { stick: Stick::new(x, y), ..Controls::default() };
    controls.buttons.update(buttons);
    controls
}

fn forward() -> Controls {
    holding(0.0, 1.0, Button::empty())
}

fn aimed(way: Vec2, pitch: f32, mut controls: Controls) -> Controls {
    controls.aim_at(Some(Aim::new(math::atan2(way.y, way.x), pitch)));
    controls
}

fn shot(world: &Referee<Controls>, shooter: ActorId, ammo: Ammo, at: Spot, velocity: Vec3) -> Shot {
    Shot {
        at,
        velocity,
        ammo,
        shooter: world.net_id(shooter).unwrap(),
        lag: 0.0,
        is_blunt: false,
        age_ticks: 0,
        has_landed: false,
    }
}

#[test]
fn a_player_steps_off_at_a_beach_or_a_dock_and_back_on_but_not_at_sea() {
    for seed in 0..6 {
        let mut isle = Isle::new(seed);
        let boat = isle.me();
        let board = holding(0.0, 0.0, Button::BOARD);
        isle.play(boat, board, 5);
        assert_eq!(isle.me(), boat);
        let (beach, inland) = isle.beach();
        let dock = isle.island.dock();
        let by_the_dock = isle.island.centre() + (dock.along(13.0) + dock.outward.perp() * 4.2);
        for at in [beach + -inland * 4.5, by_the_dock] {
            isle.world().insert(boat, Boat { at, ..Boat::default() });
            isle.play(boat, board, 60);
            let walker = isle.me();
            assert!(
                isle.get::<Walker>(walker).is_grounded && isle.world().has_all(boat, Tag::MOORED),
                "with seed {seed}"
            );
            assert!(isle.world().is_asleep(boat) && isle.get::<Captain>(walker).name == "Ada");
            isle.play(walker, board, 5);
            assert!(
                isle.me() == boat
                    && !isle.world().contains(walker)
                    && !isle.world().has_any(boat, Tag::MOORED)
            );
        }
    }
}

#[test]
fn a_walker_swims_in_walks_uphill_stands_still_jumps_and_crouches() {
    let mut isle = Isle::new(1);
    let (beach, inland) = isle.beach();
    let walker = isle.walker(Spot::new(beach + -inland * 16.0, 3.0), inland);
    isle.play(walker, Controls::default(), 240);
    let afloat = isle.get::<Walker>(walker);
    assert!(afloat.is_swimming() && afloat.eye().z > 0.1, "{afloat:?}");
    isle.play(walker, forward(), 620);
    isle.play(walker, Controls::default(), 30);
    let stood = isle.get::<Walker>(walker);
    isle.play(walker, Controls::default(), 300);
    assert!(stood.is_grounded && stood.at.z > 4.0, "{stood:?}");
    assert_eq!(isle.get::<Walker>(walker).at.point, stood.at.point, "nothing slides down a slope");
    isle.play(walker, holding(0.0, 0.0, Button::JUMP), 22);
    assert!(isle.get::<Walker>(walker).at.z > stood.at.z + 1.0);
    isle.play(walker, holding(0.0, 0.0, Button::CROUCH), 60);
    assert!(isle.get::<Walker>(walker).eye().z < stood.eye().z - 0.6);
}

#[test]
fn a_diagonal_is_no_faster_and_speed_is_the_players_own() {
    let mut isle = Isle::new(1);
    let start = Spot::new(open_sea(1), -0.9);
    let distances = [(0.0, 5.0), (1.0, 5.0), (0.0, 10.0)].map(|(x, speed)| {
        let walker = isle.world().spawn(Walker { at: start, speed, ..Walker::default() });
        isle.play(walker, holding(x, 1.0, Button::empty()), 600);
        isle.get::<Walker>(walker).at.point.distance(start.point)
    });
    assert!(
        (distances[1] / distances[0] - 1.0).abs() < 0.02 && distances[2] > 1.9 * distances[0],
        "{distances:?}"
    );
}

#[test]
fn a_walker_digs_a_tunnel_walks_it_and_stands_on_its_roof_when_up_is_down() {
    let mut isle = Isle::new(1);
    let start = Spot::new(isle.island.centre(), 8.0);
    let way = Vec2::X;
    isle.stroke(start + Vec3::Z, false, 30);
    let walker = isle.walker(start, way);
    isle.play(walker, Controls::default(), 120);
    assert!(isle.get::<Walker>(walker).is_grounded, "the bottom of a steep pit is a floor");
    for _ in 0..12 {
        for pitch in [0.1, -0.25] {
            isle.play(walker, aimed(way, pitch, holding(0.0, 0.3, Button::LEFT_TRIGGER)), 40);
        }
    }
    isle.play(walker, Controls::default(), 60);
    let inside = isle.get::<Walker>(walker);
    let has_roof = isle.chart().field(inside.at.point).cast(inside.eye(), Vec3::Z * 9.0).is_some();
    assert!(has_roof && inside.at.point.distance(start.point) > 12.0, "{inside:?}");

    isle.world().get_mut::<Walker>(walker).unwrap().up = -Vec3::Z;
    isle.world().get_mut::<Walker>(walker).unwrap().at.z += 1.8;
    isle.play(walker, Controls::default(), 120);
    let hanging = isle.get::<Walker>(walker);
    assert!(
        hanging.is_grounded && hanging.at.z > inside.at.z + 2.0 && hanging.eye().z < hanging.at.z,
        "{hanging:?}"
    );
}

#[test]
fn digging_is_the_same_at_any_frame_rate_and_has_a_reach() {
    let dug = [10, 30, 240].map(|frames_per_second: u32| {
        let mut isle = Isle::new(1);
        let (beach, inland) = isle.beach();
        let walker = isle.walker(Spot::new(beach + inland * 4.0, 0.6), inland);
        let mut actions = ActionQueue::new(60);
        let mut controls = aimed(inland, -0.4, Controls::default());
        for _ in 0..4 * frames_per_second {
            controls.buttons.update(Button::LEFT_TRIGGER);
            actions.push(
                controls,
                Duration::from_secs(1) / frames_per_second + Duration::from_nanos(1),
            );
            for controls in actions.ticks() {
                isle.play(walker, controls, 1);
            }
        }
        let walker = isle.get::<Walker>(walker);
        assert_eq!(shovel_target(&isle.chart(), &walker), None, "it has dug all that it can reach");
        let ground = isle.game.world().ground::<Land>();
        ground.cells().into_iter().map(|cell| ground.get(cell).unwrap().clone()).collect::<Vec<_>>()
    });
    assert!(!dug[0].is_empty() && dug[0] == dug[1] && dug[1] == dug[2]);
}

#[test]
fn a_dug_canal_can_be_sailed_and_a_dam_stops_a_boat() {
    let mut isle = Isle::new(1);
    let (beach, inland) = isle.beach();
    let boat = isle.me();
    let sail_in = |isle: &mut Isle| {
        isle.world().insert(
            boat,
            Boat {
                at: beach + -inland * 14.0,
                heading: math::atan2(inland.y, inland.x),
                ..Boat::default()
            },
        );
        isle.play(boat, holding(0.0, 0.5, Button::empty()), 900);
        Vec2::from(isle.get::<Boat>(boat).at - beach).dot(inland)
    };
    assert!(sail_in(&mut isle) < 0.0);
    // Dug only below the waterline, it has a roof that no boat fits under.
    for (z, reached) in [(-1.5, 0.0..12.0), (1.0, 18.0..30.0)] {
        for (along, aside) in (-4..24_i8).flat_map(|along| [(along, -1.5), (along, 1.5)]) {
            isle.stroke(
                Spot::new(beach + (inland * f32::from(along) + inland.perp() * aside), z),
                false,
                12,
            );
        }
        assert!(reached.contains(&sail_in(&mut isle)), "dug at {z} m");
    }
    for aside in -4..=4_i8 {
        isle.stroke(
            Spot::new(beach + (inland * 8.0 + inland.perp() * f32::from(aside)), -0.5),
            true,
            12,
        );
    }
    assert!((0.0..7.0).contains(&sail_in(&mut isle)));
}

#[test]
fn docks_are_protected_and_nobody_stays_buried() {
    let mut isle = Isle::new(2);
    for (along, builds) in [(-8.0, false), (0.0, true), (20.0, true), (42.0, true)] {
        isle.stroke(
            Spot::new(isle.island.centre() + isle.island.dock().along(along), 0.0),
            builds,
            5,
        );
    }
    assert_eq!(isle.world().ground::<Land>().cells(), []);

    let (beach, inland) = isle.beach();
    let at = Spot::new(beach + inland * 5.0, 0.7);
    let walkers = [at, Spot::new(isle.island.centre(), -20.0)].map(|at| isle.walker(at, inland));
    for z in 0..4_u8 {
        isle.stroke(at + Vec3::Z * f32::from(z), true, 20);
    }
    isle.play(walkers[0], Controls::default(), 900);
    for walker in walkers.map(|walker| isle.get::<Walker>(walker)) {
        assert!(
            !isle.chart().field(walker.at.point).is_land(walker.eye()) && walker.at.z > 0.0,
            "{walker:?}"
        );
    }
}

#[test]
fn the_fastest_shots_pass_through_no_walker_prop_or_thin_wall() {
    let mut isle = Isle::new(1);
    let mut random = Random::new(1);
    let sea = Spot::new(open_sea(1), 0.2);
    let shooter = isle.me();
    let (beach, inland) = isle.beach();
    let wall = Spot::new(beach + inland * 5.0, 9.0);
    isle.stroke(wall, true, 5);
    let core = (0..200_u8).map(|step| wall + Vec3::X * (f32::from(step) / 50.0 - 2.0));
    let thickness =
        core.filter(|&at| isle.chart().field(wall.point).is_land(at)).count() as f32 / 50.0;
    assert!((0.3..2.3).contains(&thickness), "{thickness}");
    for _ in 0..50 {
        let way = Vec2::from(math::direction(random.between(-PI..PI))).extend(0.0);
        let walker = isle.walker(sea + Vec3::Z * -1.35, Vec2::X);
        let prop = isle.world().spawn(Prop::new(PropKind::Barrel, sea + Vec3::Y * 30.0));
        let shots = [sea + Vec3::Z * 0.1, sea + Vec3::Y * 30.0, wall].map(|target| {
            let shot = shot(
                isle.world(),
                shooter,
                Ammo::Stone,
                target + -way * random.between(3.0..6.0),
                way * 99.0,
            );
            isle.world().spawn(shot)
        });
        isle.play(walker, Controls::default(), 6);
        assert!(shots.iter().all(|&shot| !isle.world().contains(shot)));
        assert!(isle.get::<Health>(walker).points < 100 && isle.get::<Prop>(prop).strength < 100);
        for actor in [walker, prop] {
            isle.world().destroy(actor);
        }
    }
}

#[test]
fn a_cannon_sinks_a_boat_which_comes_back_at_a_dock_but_not_in_safe_water() {
    for (at, is_safe) in [
        (open_sea(1), false),
        (spawn_point(&Terrain::new(1, Generator::First), Point::ORIGIN), true),
    ] {
        let mut isle = Isle::new(1);
        let gunner = isle.me();
        let other = isle.game.join("Bo");
        let target = isle.world().actor_of(other).unwrap();
        let way = isle.island.dock().outward;
        isle.world().insert(target, Boat { at, ..Boat::default() });
        isle.world().insert(gunner, Boat { at: at + way * 60.0, ..Boat::default() });
        isle.play(gunner, aimed(-way, 0.105, holding(0.0, 0.0, Button::LEFT_TRIGGER)), 260);
        assert_eq!(isle.get::<Health>(target).points, if is_safe { 100 } else { 0 });
        isle.play(gunner, Controls::default(), 200);
        let world = isle.game.world();
        assert!(
            isle.get::<Health>(target) == Health::FULL && boatgame_rules::is_safe(world, 1, target)
        );
    }
}

#[test]
fn a_walker_who_asks_for_rescue_comes_back_in_their_boat_and_one_who_leaves_takes_it_along() {
    let mut isle = Isle::new(1);
    let (beach, inland) = isle.beach();
    let boat = isle.me();
    let land = |isle: &mut Isle| {
        isle.world().insert(boat, Boat { at: beach + -inland * 4.5, ..Boat::default() });
        isle.play(boat, holding(0.0, 0.0, Button::BOARD), 5);
        assert_ne!(isle.me(), boat);
    };
    land(&mut isle);
    isle.play(isle.me(), holding(0.0, 0.0, Button::RESCUE), 200);
    assert!(isle.me() == boat && is_safe(isle.game.world(), 1, boat));
    land(&mut isle);
    isle.game.leave(isle.player);
    assert!(isle.world().is_empty());
}

#[test]
fn stepping_on_and_off_neither_heals_nor_quickens_and_a_lost_boat_is_replaced() {
    let mut isle = Isle::new(1);
    let (beach, inland) = isle.beach();
    let boat = isle.me();
    isle.world().insert(boat, Boat { at: beach + -inland * 4.5, ..Boat::default() });
    isle.play(boat, holding(0.0, 0.0, Button::BOARD), 60);
    let walker = isle.me();
    isle.world().get_mut::<Health>(walker).unwrap().points = 30;
    isle.play(walker, holding(0.0, 0.0, Button::BOARD), 1);
    for _ in 0..41 {
        let is_on_foot = isle.me() != boat;
        let trigger = if is_on_foot { Button::LEFT_TRIGGER } else { Button::empty() };
        isle.play(isle.me(), aimed(inland, -0.8, holding(0.0, 0.0, Button::BOARD | trigger)), 1);
    }
    let walker = isle.me();
    assert!(walker != boat && isle.get::<Health>(walker).points == 30);
    assert_eq!(isle.world().ground::<Land>().cells(), []);

    isle.world().destroy(boat);
    isle.play(walker, holding(0.0, 0.0, Button::RESCUE), 200);
    assert!(
        isle.get::<Health>(isle.me()) == Health::FULL
            && isle.game.world().has_all(isle.me(), Tag::BOAT | Tag::PLAYER)
    );
}

#[test]
fn props_float_sleep_give_way_fall_into_holes_and_break() {
    let mut isle = Isle::new(1);
    let sea = open_sea(1);
    let boat = isle.me();
    let (beach, inland) = isle.beach();
    let props = [Spot::new(sea + [12.0, 0.3], 5.0), Spot::new(beach + inland * 9.0, 5.0)]
        .map(|at| isle.world().spawn(Prop::new(PropKind::Crate, at)));
    isle.world().insert(boat, Boat { at: sea, ..Boat::default() });
    isle.play(boat, Controls::default(), 300);
    let [afloat, aground] = props.map(|prop| isle.get::<Prop>(prop).at);
    assert!(
        props.iter().all(|&prop| isle.world().is_asleep(prop))
            && afloat.z.abs() < 0.3
            && aground.z > 1.0
    );

    isle.play(boat, forward(), 150);
    let digger = isle.walker(aground + (-inland * 4.0).extend(-0.9), inland);
    isle.play(digger, aimed(inland, -0.22, holding(0.0, 0.0, Button::LEFT_TRIGGER)), 60);
    isle.play(boat, Controls::default(), 900);
    assert!(
        isle.get::<Prop>(props[0]).at.point.distance(afloat.point) > 3.0
            && isle.get::<Prop>(props[1]).at.z < aground.z - 0.5
    );
    assert!(props.iter().all(|&prop| isle.world().is_asleep(prop)));

    let above = isle.get::<Prop>(props[0]).at + Vec3::Z * 3.0;
    let ball = shot(isle.world(), boat, Ammo::Ball, above, Vec3::Z * -30.0);
    isle.world().spawn(ball);
    isle.play(boat, Controls::default(), 10);
    assert!(!isle.world().contains(props[0]));
}

#[test]
fn only_an_admin_changes_the_world_and_nonsense_harms_nothing() {
    let mut isle = Isle::new(1);
    let player = isle.player;
    let boat = isle.me();
    let net_id = isle.world().net_id(boat).unwrap();
    let at = Spot::new(Point::new(1e9, -1e9), f32::NAN);
    let newcomer = Newcomer {
        name: "\u{1b}\n".into(),
        at,
        look: Vec3::NAN,
        up: Vec3::ZERO,
        speed: f32::INFINITY,
        is_local: true,
    };
    let requests =
        [Request::Sail, Request::Bind(None), Request::Add(newcomer), Request::Remove(net_id)];
    for request in requests.iter() {
        isle.game.send(player, request);
    }
    assert_eq!((isle.me(), isle.world().len()), (boat, 1));

    isle.world().set_admin(player, true);
    for request in requests.iter() {
        isle.game.send(player, request);
    }
    isle.play(isle.me(), holding(1.0, 1.0, Button::all() - Button::BOARD - Button::RESCUE), 60);
    let walker = isle.get::<Walker>(isle.me());
    assert!(
        !isle.world().contains(boat) && walker.up == Vec3::Z && walker.speed == Walker::TOP_SPEED
    );
    assert_eq!(isle.get::<Captain>(isle.me()).name, "Sailor");
}

#[test]
fn at_150_ms_a_stone_aimed_at_where_a_runner_is_shown_hits_and_without_rewinding_misses() {
    for (rewind_ms, hits) in [(400, true), (0, false)] {
        let isle = Isle::new(1);
        let (beach, inland) = isle.beach();
        let rules = rules(first()).max_rewind(Duration::from_millis(rewind_ms)).on_join(
            move |world, player| {
                let offset = if world.players().len() == 1 {
                    inland * 7.0
                } else {
                    inland * 3.0 + inland.perp() * 8.0
                };
                let walker = world.spawn_for(
                    player,
                    Walker {
                        at: Spot::new(beach + offset, 1.5),
                        tool: Tool::Sling,
                        ..Walker::default()
                    },
                );
                world.insert(walker, Health::FULL);
            },
        );
        let server = Server::new(rules.clone(), ServerConfig::default().with_seed(1)).unwrap();
        let mut session = Session::new(server, Link::new(Duration::from_millis(150)));
        for _ in 0..2 {
            session.join(Client::new(rules.clone(), "").unwrap());
        }
        session.run(Duration::from_secs(3), |_, _| Controls::default());
        let mut shots = 0;
        session.run(Duration::from_secs(3), |index, client| {
            let view = client.view();
            let eye = view.get::<Walker>(view.me().unwrap()).unwrap().eye();
            let other =
                view.iter::<Walker>().find(|&(actor, _)| Some(actor) != view.me()).unwrap().1;
            // It leads the runner only by the stone's own flight.
            let way = other.at + Vec3::Z * 0.9 - eye;
            let way = way + other.velocity * way.length() / Ammo::Stone.speed();
            if index == 1 {
                return aimed(-inland.perp(), 0.0, forward());
            }
            let fires = shots == 0 && way.truncate().perp_dot(inland).abs() < 0.5;
            shots += u32::from(fires);
            aimed(
                way.truncate(),
                math::asin(way.normalize().z),
                holding(0.0, 0.0, if fires { Button::LEFT_TRIGGER } else { Button::empty() }),
            )
        });
        let hurt = session
            .server()
            .world()
            .iter::<Health>()
            .filter(|(_, health)| health.points < 100)
            .count();
        assert_eq!(
            (shots, hurt, session.audit().mismatches),
            (1, usize::from(hits), 0),
            "rewinding {rewind_ms} ms"
        );
    }
}

#[test]
fn a_sling_is_judged_by_the_walker_as_it_was_drawn_at_any_frame_rate() {
    let (beach, inland) = Isle::new(1).beach();
    for frames_per_second in [30, 60, 144] {
        let rules = rules(first())
            .resource(Vec::<Walker>::new)
            .on_join(move |world, player| {
                let at = Spot::new(
                    beach + inland * if world.players().len() == 1 { 7.0 } else { 4.0 },
                    1.5,
                );
                let walker =
                    world.spawn_for(player, Walker { at, tool: Tool::Sling, ..Walker::default() });
                world.insert(walker, Health::FULL);
            })
            .resource(u32::default)
            .referee(|world| {
                let hurt = world
                    .iter_mut::<Health>()
                    .map(|(_, it)| std::mem::replace(it, Health::FULL).points);
                let hits = hurt.filter(|&points| points < 100).count();
                *world.resource_mut::<u32>() += hits as u32;
            })
            // It runs after the sling has fired.
            .interact(|world| {
                let [shooter, target] = world.actors_with::<Walker>()[..] else { return };
                if world.input(shooter).buttons.pressed().contains(Button::LEFT_TRIGGER) {
                    let seen = world.rewound_exact::<Walker>(target, world.lag_exact(shooter));
                    world.defer(move |world| world.resource_mut::<Vec<Walker>>().extend(seen));
                }
            });
        let server = Server::new(rules.clone(), ServerConfig::default().with_seed(1)).unwrap();
        let mut session = Session::new(server, Link::new(Duration::from_millis(150)));
        for _ in 0..2 {
            session.join(Client::new(rules.clone(), "").unwrap());
        }
        session.set_frame_rate(0, frames_per_second);
        session.run(Duration::from_secs(3), |_, _| Controls::default());
        let (mut frames, mut ticks, mut drawn) = (0, 0, Vec::new());
        session.run(Duration::from_secs(12), |index, client| {
            if index == 1 {
                ticks += 1;
                return aimed(
                    inland,
                    0.0,
                    holding(if ticks / 23 % 2 == 0 { 1.0 } else { -1.0 }, 0.0, Button::empty()),
                );
            }
            let view = client.view();
            let eye = view.get::<Walker>(view.me().unwrap()).unwrap().eye();
            let other =
                view.iter::<Walker>().find(|&(actor, _)| Some(actor) != view.me()).unwrap().1;
            let way = other.at + Vec3::Z * 0.9 - eye;
            frames += 1;
            let fires = frames % frames_per_second == frames_per_second / 3;
            drawn.extend(fires.then(|| other.clone()));
            let buttons = if fires { Button::LEFT_TRIGGER } else { Button::empty() };
            aimed(way.truncate(), math::asin(way.normalize().z), holding(0.0, 0.0, buttons))
        });
        let world = session.server().world();
        assert_eq!(
            world.resource::<Vec<Walker>>(),
            &drawn,
            "at {frames_per_second} frames a second"
        );
        assert_eq!(
            (drawn.len(), *world.resource::<u32>()),
            (12, 12),
            "at {frames_per_second} frames a second"
        );
    }
}
