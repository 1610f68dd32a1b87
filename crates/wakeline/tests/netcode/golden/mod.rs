//! Every byte that both ends send in a few seeded storms, pinned to the protocol's version.
//!
//! A build that sends other bytes under the same version may misread a released one. So when a change is meant,
//! raise `protocol::VERSION`, and replace [`VERSION`] and the hashes here with those that the failures print.

mod game;

use std::{collections::BTreeMap, time::Duration};

use game::Controls;
use wakeline::{
    Client, Random, Rules, Server, ServerConfig, Stick, Traffic, Wire,
    sim::{Link, Session, Trial},
    wire::BitReader,
};

/// The version of the protocol that gave the hashes below.
const VERSION: u32 = 4;

#[test]
fn the_hashes_are_of_this_version_of_the_protocol() {
    let mut client = Client::new(Rules::new("any", 1), "").unwrap();
    client.update(Duration::ZERO, Stick::NEUTRAL);
    // Every version's first datagram starts with the bits 1 and 0, and then the version.
    let mut hello = BitReader::new(client.transmit().unwrap());
    assert_eq!((hello.read_bits(2), u32::decode(&mut hello)), (Ok(0b01), Ok(VERSION)));
}

#[track_caller]
fn assert_pinned(hashes: &[u64], pinned: &[u64]) {
    assert!(
        hashes == pinned,
        "version {VERSION} of the protocol now sends other bytes, which hash to {hashes:#018x?}"
    );
}

/// Gives the hash of a storm's datagrams, and what each client received.
fn storm(rules: Rules<Controls>, seed: u64, seconds: u64) -> (u64, Vec<Traffic>) {
    let (mut random, mut held, mut traffic) = (Random::new(seed), BTreeMap::new(), BTreeMap::new());
    let trial = Trial::new(rules).with_players(4).with_duration(Duration::from_secs(seconds));
    let audit = trial.storm(seed, |index, client| {
        traffic.insert(index, client.stats().traffic);
        game::play(&mut random, held.entry(index).or_default(), client)
    });
    (audit.unwrap().datagram_hash, traffic.into_values().collect())
}

#[test]
fn storms_in_each_shape_of_world_send_the_pinned_bytes() {
    let storms = [
        storm(game::rules().grid(16.0, 1).shown_late::<game::Runner>(), 1, 30),
        storm(game::rules().grid(16.0, 2).wrap(7, 4).tick_rate(30, 1), 2, 30),
        storm(game::rules().tick_rate(120, 8), 3, 15),
    ];
    for (_, traffic) in &storms {
        let has_all =
            |it: &Traffic| ![it.inputs, it.corrections, it.ground, it.messages].contains(&0);
        assert!(traffic.iter().any(has_all));
    }
    assert_pinned(
        &storms.map(|(hash, _)| hash),
        &[0x40dfcaf31064b630, 0xaefd47da0e68922f, 0x801a94de4de14f3e],
    );
}

#[test]
fn a_storm_among_crowds_sends_the_pinned_bytes() {
    let (hash, traffic) = storm(game::crowded(game::rules().grid(16.0, 2), 400), 4, 6);
    assert!(traffic.iter().any(|it| it.snapshots > 0));
    assert_pinned(&[hash], &[0xc478f11b4d6a205c]);
}

/// A storm fails at its first desync, and never sets a small budget.
#[test]
fn healing_on_a_small_budget_sends_the_pinned_bytes() {
    let rules = game::unfaithful(game::crowded(game::rules().grid(16.0, 2), 40));
    let config = ServerConfig::default().with_seed(5).with_bytes_per_second(12_000);
    let link = Link::new(Duration::from_millis(120)).with_loss(0.03);
    let mut session = Session::new(Server::new(rules.clone(), config).unwrap(), link);
    for _ in 0..4 {
        session.join(Client::new(rules.clone(), "Ada").unwrap());
    }
    let (mut random, mut held, mut has_narrowed) =
        (Random::new(5), vec![Controls::default(); 4], false);
    session.run(Duration::from_secs(40), |index, client| {
        has_narrowed |= (1..25).contains(&client.cells().count());
        game::play(&mut random, &mut held[index], client)
    });
    assert!(has_narrowed);
    assert!(session.server().stats().desyncs > 0);
    assert_pinned(&[session.audit().datagram_hash], &[0x512a4dbda9df79a6]);
}
