//! One client's whole work in `cruise` at a 150 ms round trip: decoding, replaying, predicting and smoothing 60 pictures a second.
//!
//! It runs beside the same game with 10,000 sleeping actors in view. In both, each tick looks for those near a boat.

mod line;

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use line::Line;
use wakeline::{
    Carrier, Client, Interact, PeerId, Point, Random, RulesError, Server, ServerConfig, Step,
    Stick, Wire,
};
use wakeline_bench::{Boat, CELL_SIZE, Players, SETTLING_TIME, TICK_RATE, Workload, rules};

const PLAYERS: usize = 128;
/// Their world is 3 cells wide, so no actor comes into view or leaves it.
const PLAYERS_IN_ONE_VIEW: usize = 34;
const SLEEPERS: usize = 10_000;
const SECONDS: u32 = 120;

/// It never wakes.
#[derive(Wire, Clone)]
struct Buoy(#[wire(position)] Point);

#[derive(Default)]
struct Measured {
    pictures: u32,
    actors: usize,
    work: Duration,
    /// The pictures that followed a frame, and their work.
    rewinds: u32,
    rewind_work: Duration,
    /// Those of them whose frames had no input, correction or arrival, so that the prediction may have been right.
    quiet_rewinds: u32,
}

impl Measured {
    fn micros_a_picture(&self) -> f64 {
        self.work.as_secs_f64() * 1e6 / f64::from(self.pictures)
    }
}

fn main() -> Result<(), RulesError> {
    let cruise = compare("sailing through new sleepers", PLAYERS)?;
    compare("among the same sleepers", PLAYERS_IN_ONE_VIEW)?;
    let mut lone = Table::new(1, 0)?;
    (0..SECONDS).for_each(|second| lone.play(second));
    for (name, it) in [("cruise", cruise), ("a lone boat", lone.finish())] {
        let plain = (it.work - it.rewind_work) / (it.pictures - it.rewinds);
        let rewinds = it.rewind_work.saturating_sub(plain * it.rewinds);
        println!(
            "{name}: frames and their rewinds take {:.3}% of a core, and {:.1}% of them have no news",
            100.0 * rewinds.as_secs_f64() * f64::from(TICK_RATE) / f64::from(it.pictures),
            100.0 * f64::from(it.quiet_rewinds) / f64::from(it.rewinds),
        );
    }
    Ok(())
}

/// Gives the run without sleepers.
fn compare(name: &str, players: usize) -> Result<Measured, RulesError> {
    let mut tables = [Table::new(players, 0)?, Table::new(players, SLEEPERS)?];
    // In turns, so that both have the machine at the same speed.
    for second in 0..SECONDS {
        tables.iter_mut().for_each(|table| table.play(second));
    }
    let [alone, among] = tables.map(Table::finish);
    println!("{name}: {:.2} times", among.micros_a_picture() / alone.micros_a_picture());
    for it in [&alone, &among] {
        let (actors, micros) = (it.actors as f64 / f64::from(it.pictures), it.micros_a_picture());
        let share = micros * f64::from(TICK_RATE) / 1e4;
        println!(
            "  {actors:.0} actors in view: {micros:.1} us a picture, or {share:.2}% of a core"
        );
    }
    Ok(alone)
}

fn touch_buoys(world: &mut Interact<Stick>) {
    let first = world.iter::<Boat>().next().map(|(_, boat)| boat.at);
    if let Some(at) = first {
        black_box(world.near::<Buoy>(at, 2.0));
    }
}

struct Table {
    server: Server<Stick>,
    /// Only the first is complete.
    clients: Vec<Client<Stick>>,
    players: Players<Boat>,
    up: Line,
    down: Line,
    measured: Measured,
}

impl Table {
    /// The sleepers are spread over the world, so densely that a view has about so many.
    fn new(players: usize, sleepers: usize) -> Result<Self, RulesError> {
        let cells = Workload::Cruise.cells(players).max(3);
        let rules = rules::<Boat>(cells)
            .component(|_: &mut Buoy, step: &Step<Stick>| step.sleep())
            .interact(touch_buoys)
            .on_start(move |world| {
                let mut random = Random::new(1);
                for _ in 0..sleepers * (cells * cells) as usize / 9 {
                    let way = [(); 2].map(|()| random.between(0.0..cells as f32 * CELL_SIZE));
                    world.spawn(Buoy(Point::ORIGIN + way));
                }
            });
        let mut clients = vec![Client::new(rules.clone(), "")?];
        for _ in 1..players {
            clients.push(Client::new(rules.clone(), "")?.light());
        }
        Ok(Self {
            server: Server::new(rules, ServerConfig::default())?,
            clients,
            players: Players::new(Workload::Cruise, 1),
            up: Line::default(),
            down: Line::default(),
            measured: Measured::default(),
        })
    }

    fn play(&mut self, second: u32) {
        for tick in second * TICK_RATE..(second + 1) * TICK_RATE {
            self.tick(Duration::from_secs(tick.into()) / TICK_RATE);
        }
    }

    fn tick(&mut self, now: Duration) {
        let Self { server, clients, players, up, down, measured } = self;
        let (for_server, for_clients) = (up.arrivals(now), down.arrivals(now));
        let mut afloat = server.world().iter::<Boat>();
        for (index, client) in clients.iter_mut().enumerate() {
            let stick = afloat.next().map(|(_, boat)| players.controls(index, boat));
            let peer = PeerId(index as u64);
            let mine = Vec::from_iter(for_clients.iter().filter(|(_, to, _)| *to == peer));
            let (before, start) = (client.stats(), Instant::now());
            for (at, _, datagram) in mine {
                client.receive(*at, datagram);
            }
            client.update(now, stick.unwrap_or_default());
            while let Some(datagram) = client.transmit() {
                up.send(peer, datagram);
            }
            if index == 0 && now > SETTLING_TIME {
                measured.actors += client.view().len();
                let (work, after) = (start.elapsed(), client.stats());
                measured.work += work;
                measured.pictures += 1;
                if after.confirmed_ticks > before.confirmed_ticks {
                    measured.rewinds += 1;
                    measured.rewind_work += work;
                    measured.quiet_rewinds += u32::from(after.traffic == before.traffic);
                }
            }
        }
        drop(afloat);
        for (at, peer, datagram) in &for_server {
            server.receive(*at, *peer, datagram);
        }
        server.tick(now, down);
    }

    fn finish(self) -> Measured {
        let stats = self.clients[0].stats();
        assert!(stats.desyncs == 0 && stats.checksums_verified > 0);
        self.measured
    }
}
