//! Boat Game at its busiest, on one island: 200 players on foot, 2,000 shots in flight and 10,000 props at rest.
//!
//! It times all the server's work in each tick, on one thread: `cargo bench -p wakeline-bench --bench ashore`.

use std::{f32::consts::TAU, time::Duration};

use boatgame_rules::{
    Ammo, Berth, Button, Chart, Controls, Generator, Health, Island, Prop, PropKind, Setup, Shot,
    Spot, Tag, Terrain, Walker, rules,
};
use cpu_time::ThreadTime;
use glam::{Vec2, Vec3};
use wakeline::{
    Client, Point, Random, Referee, Server, ServerConfig, Stick,
    input::Aim,
    math,
    sim::{Link, Session},
};

const PLAYERS: usize = 200;
const SHOTS: usize = 2000;
const PROPS: usize = 10_000;
const SEED: u64 = 1;
const SETTLING_TICKS: usize = 10 * 60;
const COUNTED_TICKS: usize = 20 * 60;
/// Each is compared with the server at every tick.
const COMPLETE_CLIENTS: usize = 1;

fn main() {
    let generator = Generator::First;
    let island = Terrain::new(SEED, generator).nearest_island(Point::ORIGIN);
    let home = island.clone();
    let for_props = island.clone();
    let rules = rules(Setup { generator, ..Setup::default() })
        .on_start(move |world| {
            for _ in 0..PROPS {
                drop_prop(world, &for_props);
            }
        })
        .on_join(move |world, player| put_ashore(world, &home, player))
        .referee(move |world| keep_shots_flying(world, &island));
    let server = Server::new(rules.clone(), ServerConfig::default().with_seed(SEED)).unwrap();
    let mut session = Session::new(server, Link::new(Duration::from_millis(100)));
    for index in 0..PLAYERS {
        let client = Client::new(rules.clone(), "").unwrap();
        session.join(if index < COMPLETE_CLIENTS { client } else { client.light() });
    }

    let mut random = Random::new(SEED);
    let mut controls = [(Controls::default(), None); PLAYERS];
    let mut times = Vec::new();
    let mut census = [0; 3];
    for tick in 0..SETTLING_TICKS + COUNTED_TICKS {
        let mut time = Duration::ZERO;
        session.tick_timed(
            |player, _| play(&mut controls[player], &mut random),
            |work| {
                let start = ThreadTime::now();
                work();
                time = start.elapsed();
            },
        );
        if tick >= SETTLING_TICKS {
            let world = session.server().world();
            let resting = world.iter::<Prop>().count() - world.awake::<Prop>().count();
            let counts = [world.iter::<Walker>().count(), world.iter::<Shot>().count(), resting];
            for (sum, count) in census.iter_mut().zip(counts) {
                *sum += count;
            }
            times.push(time);
        }
    }

    times.sort();
    let [walkers, shots, resting] = census.map(|sum| sum / COUNTED_TICKS);
    let audit = session.audit();
    let mean = times.iter().sum::<Duration>() / COUNTED_TICKS as u32;
    println!(
        "on average: {walkers} players ashore, {shots} shots in flight, {resting} props at rest"
    );
    println!("edits of the ground: {}", session.server().stats().ground_edits);
    println!(
        "a tick, of 16.7 ms: mean {mean:.1?}, 99th percentile {:.1?}, longest {:.1?}",
        times[COUNTED_TICKS * 99 / 100],
        times[COUNTED_TICKS - 1]
    );
    println!("{} mismatches in {} states", audit.mismatches, audit.states_compared);
    assert_eq!(audit.mismatches, 0);
}

/// They run and turn at every tick, and a quarter of them dig.
fn play((controls, aim): &mut (Controls, Option<Aim>), random: &mut Random) -> Controls {
    let yaw = aim.map_or_else(|| random.between(0.0..TAU), Aim::yaw);
    *aim = Some(Aim::new(yaw + random.between(0.0..0.05), -0.5));
    if random.chance(1.0 / 30.0) {
        controls.stick = Stick::new(random.between(-1.0..1.0), 1.0);
        controls.buttons.update(if random.chance(0.25) {
            Button::LEFT_TRIGGER
        } else {
            Button::empty()
        });
    }
    controls.aim_at(*aim);
    *controls
}

/// On the land or the sea, between two distances from the island's centre.
fn somewhere(world: &mut Referee<Controls>, island: &Island, [near, far]: [f32; 2]) -> Spot {
    let random = world.random();
    let way = Vec2::from(math::direction(random.between(0.0..TAU)));
    let distance = random.between(near * near..far * far).sqrt();
    let point = island.centre() + way * distance;
    let mut field = Chart::of(world, SEED).field(point);
    let top = (0..70_u8).rev().map(f32::from).find(|&z| field.is_land(Spot::new(point, z)));
    Spot::new(point, top.map_or(0.12, |z| z + 1.5))
}

/// A few more than asked for, because shots break some and players kick others.
fn drop_prop(world: &mut Referee<Controls>, island: &Island) {
    for _ in 0..1 + u8::from(world.random().chance(0.1)) {
        let at = somewhere(world, island, [0.0, 240.0]);
        let prop = world.spawn(Prop::new(PropKind::Crate, at));
        world.tag(prop, Tag::PROP);
    }
}

fn put_ashore(
    world: &mut Referee<Controls>,
    island: &Island,
    player: wakeline::PlayerId,
) -> Option<()> {
    let berth = Berth(world.net_id(world.actor_of(player)?)?);
    let at = somewhere(world, island, [0.0, 40.0]);
    let walker = world.spawn_for(player, Walker { at, ..Walker::default() });
    world.insert(walker, berth);
    world.insert(walker, Health::FULL);
    Some(())
}

/// They are blunt, so that the players stay ashore.
fn keep_shots_flying(world: &mut Referee<Controls>, island: &Island) -> Option<()> {
    let shooter = world.net_id(world.iter::<Walker>().next()?.0)?;
    for _ in world.iter::<Shot>().count()..SHOTS {
        let at = somewhere(world, island, [0.0, 60.0]);
        let aim = Aim::new(world.random().between(0.0..TAU), world.random().between(0.0..0.7));
        let ammo = Ammo::Stone;
        let velocity = Vec3::from(aim.direction()) * Ammo::Stone.speed();
        world.spawn(Shot {
            at,
            velocity,
            ammo,
            shooter,
            lag: 12.0,
            is_blunt: true,
            age_ticks: 0,
            has_landed: false,
        });
    }
    Some(())
}
