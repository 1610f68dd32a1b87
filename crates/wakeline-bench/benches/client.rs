//! One client's whole work in `cruise` at a 150 ms round trip: decoding, replaying, predicting and smoothing 60 pictures a second.

use std::{collections::VecDeque, time::Duration};

use cpu_time::ThreadTime;
use wakeline::{Carrier, Client, PeerId, Server, ServerConfig};
use wakeline_bench::{Boat, Players, SETTLING_TIME, TICK_RATE, Workload, rules};

const PLAYERS: usize = 128;
const SECONDS: u32 = 120;
const ONE_WAY: Duration = Duration::from_millis(75);

/// A `Session` compares each client with the server as it receives, which would be timed too.
#[derive(Default)]
struct Line {
    now: Duration,
    in_flight: VecDeque<(Duration, PeerId, Vec<u8>)>,
}

impl Carrier for Line {
    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        self.in_flight.push_back((self.now + ONE_WAY, peer, datagram.into()));
    }
}

impl Line {
    fn arrivals(&mut self, now: Duration) -> Vec<(Duration, PeerId, Vec<u8>)> {
        self.now = now;
        std::iter::from_fn(|| self.in_flight.pop_front_if(|(due, ..)| *due <= now)).collect()
    }
}

fn main() -> Result<(), wakeline::RulesError> {
    let rules = rules::<Boat>(Workload::Cruise.cells(PLAYERS));
    let mut server = Server::new(rules.clone(), ServerConfig::default())?;
    let mut clients = vec![Client::new(rules.clone(), "")?];
    for _ in 1..PLAYERS {
        clients.push(Client::new(rules.clone(), "")?.light());
    }
    let mut up = Line::default();
    let mut down = Line::default();
    let mut players = Players::new(Workload::Cruise, 1);
    let mut work = Duration::ZERO;
    let mut pictures = 0;
    let mut boats = 0;
    for tick in 0..SECONDS * TICK_RATE {
        let now = Duration::from_secs(tick.into()) / TICK_RATE;
        let for_server = up.arrivals(now);
        let for_clients = down.arrivals(now);
        let mut afloat = server.world().iter::<Boat>();
        for (index, client) in clients.iter_mut().enumerate() {
            let stick = afloat.next().map(|(_, boat)| players.controls(index, boat));
            let peer = PeerId(index as u64);
            let start = ThreadTime::now();
            for (at, _, datagram) in for_clients.iter().filter(|(_, to, _)| *to == peer) {
                client.receive(*at, datagram);
            }
            client.update(now, stick.unwrap_or_default());
            while let Some(datagram) = client.transmit() {
                up.send(peer, datagram);
            }
            if index == 0 && now > SETTLING_TIME {
                boats += client.view().len();
                work += start.elapsed();
                pictures += 1;
            }
        }
        drop(afloat);
        for (at, peer, datagram) in for_server.iter() {
            server.receive(*at, *peer, datagram);
        }
        server.tick(now, &mut down);
    }
    let stats = clients[0].stats();
    assert!(stats.desyncs == 0 && stats.checksums_verified > 0);
    println!(
        "{:.1} boats in view at a round trip of {} ms: {:.2}% of a core",
        boats as f64 / f64::from(pictures),
        stats.round_trip.as_millis(),
        100.0 * work.as_secs_f64() * f64::from(TICK_RATE) / f64::from(pictures),
    );
    Ok(())
}
