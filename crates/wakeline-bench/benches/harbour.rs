//! Boat Game's bytes when 100 complete clients start in one harbour, and autopilots deliver, shoot, land and dig.
//!
//! It runs on a virtual clock, since two cores cannot play so many in real time. Its figures repeat exactly.

mod line;

use std::time::Duration;

use boatgame_rules::{Autopilot, Setup, rules};
use line::Line;
use wakeline::{Carrier, Client, ClientStats, PeerId, RulesError, Server, ServerConfig};
use wakeline_bench::{PACKET_OVERHEAD_BYTES, TICK_RATE};

const PLAYERS: u64 = 100;
const REPORTS: u32 = 6;
const SECONDS_PER_REPORT: u32 = 10;

type Bits = fn(&ClientStats) -> u64;

const COLUMNS: [(&str, Bits); 7] = [
    ("wire", |it| 8 * (it.bytes_down + PACKET_OVERHEAD_BYTES as u64 * it.datagrams_down)),
    ("payload", |it| 8 * it.bytes_down),
    ("inputs", |it| it.traffic.inputs),
    ("corrections", |it| it.traffic.corrections + it.traffic.snapshots),
    ("actors", |it| it.traffic.actors),
    ("ground", |it| it.traffic.ground + it.traffic.parcels),
    ("messages", |it| it.traffic.messages),
];

fn main() -> Result<(), RulesError> {
    let rules = rules(Setup::default());
    let mut server = Server::new(rules.clone(), ServerConfig::default().with_seed(1))?;
    let player = |seed| Ok((Client::new(rules.clone(), "")?, Autopilot::new(seed)));
    let mut players = (0..PLAYERS).map(player).collect::<Result<Vec<_>, RulesError>>()?;
    let (mut up, mut down) = (Line::default(), Line::default());
    let (ticks_per_report, mut before) = (SECONDS_PER_REPORT * TICK_RATE, [0.0; COLUMNS.len()]);
    println!("B/s down{}", COLUMNS.map(|(name, _)| format!("{name:>12}")).concat());
    for tick in 1..=REPORTS * ticks_per_report {
        let now = Duration::from_secs(tick.into()) / TICK_RATE;
        for (at, peer, datagram) in up.arrivals(now) {
            server.receive(at, peer, &datagram);
        }
        for (at, PeerId(peer), datagram) in down.arrivals(now) {
            players[peer as usize].0.receive(at, &datagram);
        }
        for (peer, (client, autopilot)) in (0..).zip(&mut players) {
            let controls = autopilot.play(client);
            client.update(now, controls);
            while let Some(datagram) = client.transmit() {
                up.send(PeerId(peer), datagram);
            }
        }
        server.tick(now, &mut down);
        if tick.is_multiple_of(ticks_per_report) {
            let stats = Vec::from_iter(players.iter().map(|(client, _)| client.stats()));
            assert!(stats.iter().all(|it| it.desyncs == 0));
            let each = 8.0 * PLAYERS as f64 * f64::from(SECONDS_PER_REPORT);
            let sums = COLUMNS.map(|(_, bits)| stats.iter().map(bits).sum::<u64>() as f64 / each);
            let rates =
                sums.iter().zip(before).map(|(sum, before)| format!("{:>12.0}", sum - before));
            println!("to {:>3} s{}", now.as_secs(), String::from_iter(rates));
            before = sums;
        }
    }
    Ok(())
}
