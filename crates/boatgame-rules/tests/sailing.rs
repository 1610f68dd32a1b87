//! How boats, land and pilots behave.

use boatgame_rules::{Boat, Chart, Controls, Generator, Setup, Terrain, rules};
use glam::Vec2;
use wakeline::{
    ActorId, Point, Random, Server, ServerConfig, Simulation, Stick, math,
    sim::{Link, Session},
};

const FAR: Point = Point::new(1e6, -1e6);
const GENERATORS: [Generator; 2] = [Generator::First, Generator::Second];

fn game(seed: u64, setup: Setup) -> Simulation<Controls> {
    Simulation::new(rules(setup), seed).unwrap()
}

/// Its islands keep clear of the lines between their regions, such as the x axis.
fn open_axis() -> Setup {
    Setup { generator: Generator::First, ..Setup::default() }
}

fn helm(stick: Stick) -> Controls {
    Controls { stick, ..Controls::default() }
}

fn chart(game: &Simulation<Controls>) -> Chart<'_> {
    Chart::of(game.world(), game.world().seed())
}

fn boat(game: &Simulation<Controls>, actor: ActorId) -> Boat {
    game.world().get::<Boat>(actor).unwrap().clone()
}

fn sail(game: &mut Simulation<Controls>, actor: ActorId, stick: Stick, seconds: u32) -> Boat {
    game.world_mut().set_input(actor, helm(stick));
    for _ in 0..seconds * 60 {
        game.tick();
    }
    boat(game, actor)
}

#[test]
fn a_boat_gathers_way_coasts_stops_and_turns_as_steered() {
    let mut game = game(1, open_axis());
    let actor = game.world_mut().spawn(Boat::default());
    let early = sail(&mut game, actor, Stick::new(0.0, 1.0), 1).velocity.x;
    let full = sail(&mut game, actor, Stick::new(0.0, 1.0), 15);
    assert!(
        early < 0.5 * full.velocity.x && (full.velocity.x - Boat::TOP_SPEED).abs() < 0.5,
        "{early} {full:?}"
    );
    let rested = sail(&mut game, actor, Stick::NEUTRAL, 15);
    assert!(rested.velocity == Vec2::ZERO && rested.at.distance(full.at) > 15.0, "{rested:?}");
    assert!(sail(&mut game, actor, Stick::new(1.0, 0.0), 1).heading < -0.4);
}

#[test]
fn boats_bounce_and_keep_their_momentum() {
    let mut game = game(1, open_axis());
    let rammer = game.world_mut().spawn(Boat { velocity: Vec2::X * 10.0, ..Boat::default() });
    let target = game.world_mut().spawn(Boat { at: Point::new(4.1, 0.0), ..Boat::default() });
    game.tick();
    let rammer = boat(&game, rammer).velocity.x;
    let target = boat(&game, target).velocity.x;
    assert!(target > 8.0 && (rammer + target - 10.0).abs() < 0.2, "{rammer} {target}");
}

#[test]
fn boats_that_lean_on_each_other_are_pushed_a_few_times_a_second_and_never_pass_through() {
    let mut server = Server::new(rules(open_axis()), ServerConfig::default()).unwrap();
    let facing =
        Boat { at: Point::new(4.5, 0.0), heading: std::f32::consts::PI, ..Boat::default() };
    let boats = [Boat::default(), facing].map(|boat| server.world_mut().spawn(boat));
    for boat in boats {
        server.world_mut().set_input(boat, helm(Stick::new(0.0, 1.0)));
    }
    let mut session = Session::new(server, Link::default());
    for _ in 0..5 * 60 {
        session.tick(|_, _| Controls::default());
        let [a, b] = boats.map(|boat| session.server().world().get::<Boat>(boat).unwrap().at);
        assert!(a.distance(b) > 1.5 * Boat::RADIUS, "{a:?} {b:?}");
    }
    let corrections = session.server().stats().corrections;
    assert!((10..=50).contains(&corrections), "{corrections}");
}

#[test]
fn boats_that_ram_an_island_never_enter_it_and_can_back_off() {
    for (seed, start) in (0..16).zip([Point::ORIGIN, FAR].into_iter().cycle()) {
        let generator = GENERATORS[seed as usize / 8];
        let mut game = game(seed, Setup { generator, ..Setup::default() });
        let terrain = Terrain::new(seed, generator);
        let mut random = Random::new(seed);
        let island = terrain.nearest_island(start);
        let dock_bearing = math::atan2(island.dock().outward.y, island.dock().outward.x);
        let mut launch = |index: u8| {
            let bearing = dock_bearing + f32::from(index) * std::f32::consts::TAU / 24.0;
            let at =
                island.centre() + Vec2::from(math::direction(bearing)) * (island.reach() - 1.0);
            let actor = game.world_mut().spawn(Boat {
                at,
                heading: bearing + std::f32::consts::PI,
                ..Boat::default()
            });
            game.world_mut().set_input(actor, helm(Stick::new(0.0, 1.0)));
            actor
        };
        let actors: Vec<_> = (0..24).map(&mut launch).collect();
        let mut was_stopped = false;
        for tick in 0..1500 {
            game.tick();
            for &actor in &actors {
                let boat = boat(&game, actor);
                assert!(chart(&game).is_navigable(boat.at), "with seed {seed}: {boat:?}");
                was_stopped |= tick == 700 && boat.velocity.length() < 2.0;
                if tick > 700 && random.chance(0.02) {
                    game.world_mut()
                        .set_input(actor, helm(Stick::new(random.between(-1.0..1.0), 1.0)));
                }
            }
        }
        assert!(was_stopped);
        for actor in actors {
            let before = boat(&game, actor).at;
            let mut tries = [(0.0, -1.0), (1.0, 1.0), (-1.0, -1.0)]
                .into_iter()
                .map(|(x, y)| sail(&mut game, actor, Stick::new(x, y), 3));
            assert!(
                tries.any(|after| after.at.distance(before) > 3.0),
                "with seed {seed}, stuck at {before:?}"
            );
        }
    }
}

#[test]
fn every_dock_stands_on_its_shore_and_faces_open_sea() {
    for (seed, generator) in (0..20).flat_map(|seed| GENERATORS.map(|it| (seed, it))) {
        let game = game(seed, Setup { generator, ..Setup::default() });
        let terrain = Terrain::new(seed, generator);
        for island in terrain.islands_near(FAR, 800.0) {
            let dock = island.dock();
            assert!(island.is_solid((dock.root - dock.outward * 2.0).extend(0.0)));
            assert!(
                (17..50_u8).all(|metres| chart(&game).is_navigable(
                    island.centre() + (dock.root + dock.outward * f32::from(metres))
                ))
            );
        }
    }
}

#[test]
fn a_crowd_starts_afloat_apart_and_within_sight() {
    let mut game = game(3, Setup { bots: 20, start: FAR, ..Setup::default() });
    for _ in 0..44 {
        game.join("");
    }
    let boats: Vec<Point> = game.world().iter::<Boat>().map(|(_, boat)| boat.at).collect();
    assert_eq!(boats.len(), 64);
    assert!(boats.iter().all(|&at| chart(&game).is_navigable(at) && at.distance(boats[0]) < 240.0));
    assert_eq!(game.world_mut().pairs::<Boat>(2.0 * Boat::RADIUS), []);
}

#[test]
fn newcomers_start_together_until_the_harbour_is_full() {
    let game = Simulation::new(rules(Setup { bots: 300, ..Setup::default() }), 1).unwrap();
    let first = boatgame_rules::spawn_point(chart(&game).terrain(), Point::ORIGIN);
    let is_near = |boat| game.world().get::<Boat>(boat).unwrap().at.distance(first) < 270.0;
    let near = Vec::from_iter(game.world().actors_with::<Boat>().into_iter().map(is_near));
    assert!(near[..64].iter().all(|&it| it) && near[64..].iter().filter(|&&it| it).count() < 40);
}
