//! What 1,000 small instances cost a server, beside the same rooms laid out far apart in one world.
//!
//! The three servers take turns at each tick, so that the machine's noise falls on all alike.

use std::time::Duration;

use cpu_time::ThreadTime;
use wakeline::{
    Client, Instance, Interact, Point, Random, Rules, RulesError, Server, ServerConfig, Step,
    Stick, Wire,
    sim::{Link, Session},
};
use wakeline_bench::{CELL_SIZE, SETTLING_TIME, TICK_RATE};

const ROOMS: usize = 1000;
const PARTY: usize = 4;
const SECONDS: u32 = 10;
/// In metres.
const ROOM_WIDTH: f32 = 30.0;

#[derive(Wire, Clone)]
struct Hero {
    #[wire(position)]
    at: Point,
    /// The corner of its room.
    corner: Point,
}

fn walk(hero: &mut Hero, step: &Step<Stick>) {
    let moved = hero.at + step.input().direction().map(|axis| axis * 6.0 * step.dt());
    hero.at = hero.corner + (moved - hero.corner).map(|axis| axis.clamp(0.0, ROOM_WIDTH));
}

fn jostle(world: &mut Interact<Stick>) {
    for pair in world.pairs::<Hero>(1.0) {
        if let Some(hero) = world.get_mut::<Hero>(pair.b) {
            hero.at += pair.offset;
        }
    }
}

fn rules(has_instances: bool) -> Rules<Stick> {
    let rules =
        Rules::new("rooms", 1).component(walk).interact(jostle).on_join(move |world, player| {
            let room = (world.players().len() - 1) / PARTY;
            let apart = [room % 32, room / 32].map(|it| it as f32 * 4.0 * CELL_SIZE);
            let corner = Point::new(10.0, 10.0) + if has_instances { [0.0; 2] } else { apart };
            let at = corner + [(); 2].map(|()| world.random().between(0.0..ROOM_WIDTH));
            let hero = world.spawn_for(player, Hero { at, corner });
            if has_instances {
                world.set_instance(hero, Some(Instance(room as u32)));
            }
        });
    if has_instances { rules.instances() } else { rules }
}

fn session(rules: Rules<Stick>) -> Result<Session<Stick>, RulesError> {
    let server =
        Server::new(rules.clone(), ServerConfig::default().with_max_players(ROOMS * PARTY))?;
    let mut session = Session::new(server, Link::new(Duration::from_millis(100)));
    for index in 0..ROOMS * PARTY {
        let client = Client::new(rules.clone(), "")?;
        session.join(if index < 8 { client } else { client.light() });
    }
    session.run(SETTLING_TIME, |_, _| Stick::NEUTRAL);
    Ok(session)
}

fn bytes_down(session: &Session<Stick>) -> u64 {
    session.clients().map(|client| client.stats().bytes_down).sum()
}

fn main() -> Result<(), RulesError> {
    let names = ["one world", "instances on a grid", "instances with no grid"];
    let mut sessions = [
        session(rules(false).grid(CELL_SIZE, 1))?,
        session(rules(true).grid(CELL_SIZE, 1))?,
        session(rules(true))?,
    ];
    let (before, mut times) = (sessions.each_ref().map(bytes_down), [Duration::ZERO; 3]);
    let (mut random, mut sticks) = (Random::new(1), vec![Stick::NEUTRAL; ROOMS * PARTY]);
    for _ in 0..SECONDS * TICK_RATE {
        for stick in &mut sticks {
            if random.chance(2.0 / TICK_RATE as f32) {
                *stick = Stick::from_byte(random.bits() as u8);
            }
        }
        for (session, time) in sessions.iter_mut().zip(&mut times) {
            session.tick_timed(
                |client, _| sticks[client],
                |server_work| {
                    let start = ThreadTime::now();
                    server_work();
                    *time += start.elapsed();
                },
            );
        }
    }

    println!("{ROOMS} rooms of {PARTY:<10} server ms/s   ratio   B/s down   ratio");
    let bytes = [0, 1, 2].map(|it| (bytes_down(&sessions[it]) - before[it]) as f64);
    for (index, session) in sessions.iter().enumerate() {
        assert!(session.audit().mismatches == 0 && session.client(0).confirmed().len() == PARTY);
        println!(
            "{:24}{:12.1}{:8.2}{:11.0}{:8.2}",
            names[index],
            times[index].as_secs_f64() * 1000.0 / f64::from(SECONDS),
            times[index].div_duration_f64(times[0]),
            bytes[index] / f64::from(SECONDS) / (ROOMS * PARTY) as f64,
            bytes[index] / bytes[0]
        );
    }
    Ok(())
}
