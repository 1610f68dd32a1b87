//! Datagrams that no honest peer sent.

use std::time::Duration;

use wakeline::{Carrier, Client, PeerId, Point, Random, Server, ServerConfig};

use crate::game::*;

/// A carrier from outside the library, for one client.
#[derive(Default)]
struct Tray(Vec<Vec<u8>>);

impl Carrier for Tray {
    fn send(&mut self, _: PeerId, datagram: &[u8]) {
        self.0.push(datagram.into());
    }
}

fn mangle(random: &mut Random, datagram: &[u8]) -> Vec<u8> {
    let (mut bytes, at) = (datagram.to_vec(), random.below(datagram.len() as u32) as usize);
    match random.below(5) {
        0 => bytes.truncate(at),
        1 => bytes[at..].fill_with(|| random.bits() as u8),
        2 => bytes.extend([random.bits() as u8; 9]),
        _ => bytes[at] ^= 1 << random.below(8),
    }
    bytes
}

/// Plays with no latency, passing each datagram through `up` or `down`.
fn play(
    ticks: u32,
    mut up: impl FnMut(&[u8]) -> Vec<Vec<u8>>,
    mut down: impl FnMut(&[u8]) -> Vec<Vec<u8>>,
) -> (Server<Controls>, Client<Controls>) {
    let rules = rules().grid(2.0, 1).on_start(|world| {
        (0..30).for_each(|x| _ = world.spawn(Puck { at: Point::new(x.into(), 0.0), shots: 0 }))
    });
    let (mut server, mut tray) =
        (Server::new(rules.clone(), ServerConfig::default()).unwrap(), Tray::default());
    let mut client = Client::new(rules, "").unwrap();
    for tick in 0..ticks {
        let now = Duration::from_secs(tick.into()) / 60;
        client.update(now, stick(1.0, (tick / 9 % 2) as f32));
        client.view();
        client
            .transmit()
            .map(&mut up)
            .into_iter()
            .flatten()
            .for_each(|datagram| server.receive(now, PeerId(1), &datagram));
        server.tick(now, &mut tray);
        tray.0
            .drain(..)
            .flat_map(|datagram| down(&datagram))
            .for_each(|datagram| client.receive(now, &datagram));
    }
    (server, client)
}

fn intact(datagram: &[u8]) -> Vec<Vec<u8>> {
    vec![datagram.into()]
}

#[test]
fn mangled_datagrams_panic_neither_end() {
    let mut refused = 0;
    for seed in 0..400 {
        let mut random = Random::new(seed);
        let mut sometimes = |datagram: &[u8]| {
            vec![if random.chance(0.2) { mangle(&mut random, datagram) } else { datagram.into() }]
        };
        let (server, _) = play(120, &mut sometimes, intact);
        assert!(server.world().players().len() <= 1);
        refused += u32::from(play(120, intact, &mut sometimes).1.ended().is_some());
    }
    assert!(refused > 100, "the damage must reach the frame decoder");
}

#[test]
fn repeated_datagrams_change_nothing() {
    let thrice = |datagram: &[u8]| vec![datagram.to_vec(); 3];
    let ((plain, _), (repeated, client)) = (play(300, intact, intact), play(300, thrice, thrice));
    assert_eq!(plain.world().state_hash(), repeated.world().state_hash());
    assert_eq!((client.stats().checksums_verified, client.stats().desyncs), (5, 0));
}

#[test]
fn input_from_a_stranger_is_ignored() {
    let mut sent = Vec::new();
    play(
        60,
        |datagram| {
            sent.push(datagram.to_vec());
            intact(datagram)
        },
        intact,
    );
    let (mut server, mut tray) =
        (Server::new(rules(), ServerConfig::default()).unwrap(), Tray::default());
    sent[1..]
        .iter()
        .chain([&vec![]])
        .for_each(|datagram| server.receive(Duration::ZERO, PeerId(2), datagram));
    (0..6).for_each(|_| server.tick(Duration::ZERO, &mut tray));
    assert_eq!((server.world().len(), tray.0.len()), (0, 0));
}
