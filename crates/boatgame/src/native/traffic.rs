//! Lays out what clients' bytes were for, so that a developer can see what to trim.

use std::{collections::BTreeMap, fmt::Write};

use boatgame_rules::{Controls, TICK_RATE};
use wakeline::{Client, Traffic};

const HEADINGS: [&str; 7] =
    ["inputs", "corrections", "actors", "snapshots", "messages", "ground", "total"];

fn columns(bits: Traffic) -> [u64; 7] {
    let Traffic { inputs, corrections, actors, snapshots, messages, ground, parcels, .. } = bits;
    [inputs, corrections, actors, snapshots, messages, ground + parcels, bits.total()]
}

/// The means over the clients and over all their time, largest first.
pub fn table<'a>(clients: impl Iterator<Item = &'a Client<Controls>>) -> String {
    let (mut rows, mut ticks) = (BTreeMap::<String, [u64; 7]>::new(), 0);
    for client in clients {
        let stats = client.stats();
        ticks += stats.confirmed_ticks;
        let mut all = columns(stats.traffic);
        all[6] = 8 * stats.bytes_down;
        let types = client.traffic_by_type().into_iter().map(|(name, bits)| (name, columns(bits)));
        for (name, bits) in types.chain([("all, with headers".into(), all)]) {
            let sums = rows.entry(name).or_default();
            sums.iter_mut().zip(bits).for_each(|(sum, bits)| *sum += bits);
        }
    }
    let mut rows = Vec::from_iter(rows.into_iter().filter(|(_, bits)| bits[6] > 0));
    rows.sort_by_key(|(_, bits)| std::cmp::Reverse(bits[6]));
    let rate = |bits: u64| format!("{:.1}", (bits * TICK_RATE) as f64 / 8.0 / ticks.max(1) as f64);
    let mut table = String::new();
    let headings = ("Payload down, B/s".to_owned(), HEADINGS.map(String::from));
    for (name, cells) in
        [headings].into_iter().chain(rows.into_iter().map(|(name, bits)| (name, bits.map(rate))))
    {
        _ = writeln!(table, "{name:<18}{}", cells.map(|cell| format!("{cell:>12}")).concat());
    }
    table
}
