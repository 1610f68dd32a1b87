//! What the generators grow, and how bots find their way through it.

use std::collections::BTreeSet;

use boatgame_rules::*;
use glam::{Vec2, Vec3};
use wakeline::{Point, Simulation, Stick, math};

fn game(seed: u64, setup: Setup) -> Simulation<Controls> {
    Simulation::new(rules(setup), seed).unwrap()
}

/// A hash of the names, docks, ground and navigable water of some islands.
fn survey(generator: Generator) -> u64 {
    let mut hash = 0_u64;
    let mut add = |number: u64| hash = (hash ^ number).wrapping_mul(0x100_0000_01b3);
    let game = game(0, Setup { generator, ..Setup::default() });
    for (seed, near) in [(1, Point::ORIGIN), (u64::MAX, Point::new(-1e6, 1e6))] {
        let chart = Chart::of(game.world(), seed);
        for island in chart.terrain().islands_near(near, 900.0) {
            island.name().bytes().for_each(|byte| add(byte.into()));
            add(island.mooring().x().to_bits() ^ island.mooring().y().to_bits());
            for step in 0..60 * 60_i16 {
                let at = Vec2::new((step % 60 - 30).into(), (step / 60 - 30).into()) * 4.3;
                let column = island.column(at);
                add(column.density(column.hill() + 0.5, 2.0).to_bits().into());
                add(column.density(11.0, 2.0).to_bits().into());
                add(chart.is_navigable(island.centre() + at).into());
            }
        }
    }
    hash
}

/// Saved worlds stand on these islands, so a released generator's hash is never taken again.
#[test]
fn each_generator_grows_the_islands_that_it_always_did() {
    assert_eq!(
        [Generator::First, Generator::Second].map(survey),
        [0x20c5_bd60_f153_c6e0, 0x075e_99fd_7120_5936]
    );
}

#[test]
fn islands_keep_apart_stay_within_their_reach_and_have_names_of_their_own() {
    for seed in 0..6 {
        let islands = Vec::from_iter(
            Terrain::new(seed, Generator::Second).islands_near(Point::ORIGIN, 2500.0),
        );
        assert!(islands.len() > 30, "{}", islands.len());
        for (index, island) in islands.iter().enumerate() {
            for other in &islands[..index] {
                let distance = island.centre().distance(other.centre());
                assert!(distance > island.reach() + other.reach());
                assert!(distance > 2000.0 || island.name() != other.name());
            }
            for step in 0..100_u8 {
                let rim = Vec2::from(math::direction(f32::from(step) * 0.0628)) * island.reach();
                assert!(island.column(rim).hill() < -6.0, "with seed {seed}: {}", island.name());
            }
        }
    }
}

#[test]
fn no_grid_shows_and_islands_gather() {
    let terrain = Terrain::new(1, Generator::Second);
    let centres =
        Vec::from_iter(terrain.islands_near(Point::ORIGIN, 12_000.0).map(|it| it.centre()));
    for pitch in [160.0, 320.0] {
        let mut counts = [0; 8];
        for along in centres.iter().flat_map(|it| [it.x(), it.y()]) {
            counts[(along.rem_euclid(pitch) / pitch * 8.0) as usize] += 1;
        }
        let mean = centres.len() / 4;
        assert!(
            counts.iter().all(|count| (mean * 3 / 4..mean * 5 / 4).contains(count)),
            "{counts:?}"
        );
    }
    let neighbours = |step: u8| {
        let at = Point::new(f64::from(step % 10) * 1500.0, f64::from(step / 10) * 1500.0);
        terrain.islands_near(at, 600.0).count()
    };
    let crowds = BTreeSet::from_iter((0..100).map(neighbours));
    assert!(crowds.first() <= Some(&1) && crowds.last() >= Some(&8), "{crowds:?}");
}

#[test]
fn there_are_cliffs_reefs_lagoons_and_necks() {
    let game = game(1, Setup::default());
    let chart = Chart::of(game.world(), 1);
    let [mut cliffs, mut reefs, mut lagoons, mut necks] = [0; 4];
    for island in chart.terrain().islands_near(Point::ORIGIN, 3200.0) {
        let places = || {
            let place = |step: i16| Vec2::new((step % 100 - 50).into(), (step / 100 - 50).into());
            (0..10_000).map(move |step| place(step) / 50.0).map(|it| it * island.reach())
        };
        let height = |at: Vec2| island.column(at).hill();
        cliffs += u32::from(places().any(|at| island.offshore(at) > -6.0 && height(at) > 12.0));
        reefs += u32::from(places().any(|at| island.offshore(at) > 15.0 && height(at) > -0.5));
        let is_ashore = |step: u8| {
            let way = Vec2::from(math::direction(f32::from(step) * 0.314));
            (0..120_u8).any(|metres| height(way * f32::from(metres)) > 0.0)
        };
        let is_ringed = (0..20).filter(|&step| is_ashore(step)).count() >= 16;
        lagoons += u32::from(is_ringed && chart.is_navigable(island.centre()));
        necks += u32::from(island.neck().is_some() && (0.0..2.0).contains(&height(Vec2::ZERO)));
    }
    assert!(
        [cliffs, reefs, lagoons, necks].iter().all(|&it| it >= 3),
        "{cliffs} {reefs} {lagoons} {necks}"
    );
}

#[test]
fn a_trunk_stops_a_walker_and_a_stone_until_it_is_dug_out() {
    for generator in [Generator::First, Generator::Second] {
        let mut game = game(1, Setup { generator, ..Setup::default() });
        let island = Terrain::new(1, generator).nearest_island(Point::ORIGIN);
        let corner =
            |way: f64| [island.centre().x(), island.centre().y()].map(|it| (it + way) as i32);
        let is_level = |plant: &Plant| {
            let height = |x: f32| island.column(plant.foot.truncate() + Vec2::X * x).hill();
            plant.kind == PlantKind::Palm
                && [-3.0, 3.0].iter().all(|&x| (height(x) - plant.foot.z).abs() < 0.3)
        };
        let palm = Plant::within(&island, corner(-200.0), corner(200.0)).find(is_level).unwrap();
        let foot = Spot::new(island.centre(), 0.0) + palm.foot;
        let start = foot + Vec3::new(-2.0, 0.0, 0.4);
        let gets_past = |game: &mut Simulation<Controls>| {
            let walker = game.world_mut().spawn(Walker { at: start, ..Walker::default() });
            let shooter = game.world().net_id(walker).unwrap();
            let (at, velocity) = (start + Vec3::Z, Vec3::X * Ammo::Stone.speed());
            let shot = Shot {
                at,
                velocity,
                shooter,
                ammo: Ammo::Stone,
                lag: 0.0,
                is_blunt: true,
                age_ticks: 0,
                has_landed: false,
            };
            let shot = game.world_mut().spawn(shot);
            let stick = Stick::new(0.0, 1.0);
            game.world_mut().set_input(walker, Controls { stick, ..Controls::default() });
            (0..4).for_each(|_| game.tick());
            let has_flown = game.world().contains(shot);
            (0..40).for_each(|_| game.tick());
            let has_walked = (game.world().get::<Walker>(walker).unwrap().at - foot).x > 0.0;
            game.world_mut().destroy(walker);
            [has_walked, has_flown]
        };
        assert_eq!(gets_past(&mut game), [false; 2]);
        let stroke = Stroke { at: foot, builds: false, generator };
        game.world_mut().edit_ground::<Land>(foot.point, Stroke::RADIUS, &stroke).unwrap();
        game.tick();
        assert_eq!(gets_past(&mut game), [true; 2]);
    }
}

/// How many seconds a bot takes from the far side of a neck to its dock, and how near it comes to the neck's middle.
fn passage(seed: u64, has_canal: bool) -> (u64, f32) {
    let mut game = game(seed, Setup { bots: 1, ..Setup::default() });
    let terrain = Terrain::new(seed, Generator::Second);
    let mut islands = terrain.islands_near(Point::ORIGIN, 3000.0);
    let (island, across) = islands.find_map(|it| Some((it.clone(), it.neck()?))).unwrap();
    // It is off the middle and aslant, as a player's would be.
    for (step, z) in (-20..=20_i8).flat_map(|step| [0.0, 1.5].map(|z| (f32::from(step), z))) {
        for side in [-1.2, 1.2].repeat(if has_canal { 4 } else { 0 }) {
            let at = Spot::new(
                island.centre() + (across * step + across.perp() * (side + 2.0 + 0.1 * step)),
                z,
            );
            let stroke = Stroke { at, builds: false, generator: Generator::Second };
            game.world_mut().edit_ground::<Land>(at.point, Stroke::RADIUS, &stroke).unwrap();
        }
    }
    game.tick();
    let bot = game.world().actors_with::<Sailor>()[0];
    let contract = terrain.nearest_islands(island.centre(), 9).iter().find_map(|from| {
        (0..50)
            .flat_map(|deliveries| offers(&terrain, from, deliveries, 0))
            .find(|it| it.to == island.region())
    });
    game.world_mut().insert(bot, Cargo(vec![contract.unwrap()]));
    let at = island.centre() + island.dock().outward * -150.0;
    game.world_mut().insert(bot, Boat { at, ..Boat::default() });
    let mut nearest = f32::MAX;
    while game.world().get::<Purse>(bot).unwrap().deliveries == 0 {
        assert!(game.world().tick() < 200 * TICK_RATE, "with seed {seed}");
        game.tick();
        nearest = nearest.min(game.world().get::<Boat>(bot).unwrap().at.distance(island.centre()));
    }
    (game.world().tick() / TICK_RATE, nearest)
}

#[test]
fn a_bot_goes_round_a_neck_until_it_has_a_canal_and_then_saves_over_a_third_of_its_time() {
    for seed in 0..8 {
        let [round, through] = [false, true].map(|has_canal| passage(seed, has_canal));
        println!("{round:?} {through:?}");
        assert!(
            round.1 > 15.0 && through.1 < 5.0 && 3 * through.0 < 2 * round.0,
            "with seed {seed}"
        );
    }
}

#[test]
fn a_race_can_be_sailed_straight_from_its_start_to_each_mark_in_turn() {
    for generator in [Generator::First, Generator::Second] {
        let game = game(2, Setup { generator, ..Setup::default() });
        let chart = Chart::of(game.world(), 2);
        for island in chart.terrain().nearest_islands(Point::ORIGIN, 300) {
            let course = Course::round(&island);
            let starts = (0..Course::PLACES).map(|place| course.starting_place(place).0);
            assert!(starts.clone().all(|at| chart.is_navigable(at)), "{}", island.name());
            let places = Vec::from_iter(starts.take(1).chain(course.marks().iter().copied()));
            for leg in places.windows(2) {
                let along =
                    |step: u8| leg[0] + Vec2::from(leg[1] - leg[0]) * f32::from(step) / 100.0;
                assert!(
                    (0..100).map(along).all(|at| chart.is_navigable(at)),
                    "{generator:?} {:?}",
                    island.region()
                );
            }
        }
    }
}
