//! Datagrams that no honest peer sent.

use std::time::Duration;

use wakeline::{Client, PeerId, Point, Random, Server, ServerConfig, Stick, Wire, wire::BitWriter};

use crate::{
    game::*,
    rig::{Rig, Tray},
};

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
            .flat_map(|(_, datagram)| down(&datagram))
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
    let ((plain, _), (repeated, client)) = (play(306, intact, intact), play(306, thrice, thrice));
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

const CHEAT: PeerId = PeerId(99);

/// A client that says hello honestly, and then writes its own packets as the protocol's page describes them.
struct Cheat {
    packets: u64,
    changes: u64,
}

impl Cheat {
    fn join(rig: &mut Rig<Controls>, rules: wakeline::Rules<Controls>) -> Self {
        let (now, mut client) = (rig.now(), Client::new(rules, "Cheat").unwrap());
        rig.server.receive(now, CHEAT, client.transmit().unwrap());
        Self { packets: 0, changes: 0 }
    }

    /// Each change has every button pressed, and a stick byte that no stick makes.
    fn play(&mut self, rig: &mut Rig<Controls>, acked: u64, tick: u64, changes: u64) {
        let mut packet = BitWriter::new();
        self.packets += 1;
        let head = [
            (0, 1),
            (self.packets, 12),
            (acked, 14),
            (1, 1),
            (tick, 16),
            (0, 2),
            (u64::from(changes > 0), 1),
        ];
        head.into_iter().for_each(|(value, bits)| packet.write_bits(value, bits));
        for index in 0..changes {
            if index == 0 {
                packet.write_bits(self.changes, 12);
                // Their count less one, which is also the first one's age, as a gamma.
                for _ in 0..2 {
                    packet.write_bits(1 << changes.ilog2(), changes.ilog2() + 1);
                    packet.write_bits(changes, changes.ilog2());
                }
                (0xff_u8, [true; 3]).encode(&mut packet);
            } else {
                (true, true, 0xff_u8, [true; 4]).encode(&mut packet);
            }
        }
        self.changes += changes;
        let now = rig.now();
        rig.server.receive(now, CHEAT, packet.finish());
    }
}

fn puck_of_cheat(rig: &Rig<Controls>) -> Puck {
    let world = rig.server.world();
    world
        .get::<Puck>(world.actor_of(rig.server.player_at(CHEAT).unwrap()).unwrap())
        .unwrap()
        .clone()
}

#[test]
fn inputs_that_come_too_fast_or_for_far_ticks_gain_no_speed_and_move_nobody_else() {
    for lead in [0, 100, 30_000, 60_000] {
        let mut rig = Rig::new(rules(), 1);
        let mut cheat = Cheat::join(&mut rig, rules());
        let start = puck_of_cheat(&rig).at;
        for _ in 0..300 {
            let tick = rig.ticks + lead;
            (0..5).for_each(|_| cheat.play(&mut rig, 0, tick, 32));
            rig.run(1);
        }
        let (puck, honest) = (puck_of_cheat(&rig), &rig.clients[0]);
        assert!(puck.at.distance(start) <= 5.01 * SPEED && puck.shots <= 300, "{puck:?}");
        assert!(
            lead > 0 || (puck.at.distance(start) > 4.9 * SPEED && puck.shots > 290),
            "the packets must be well formed"
        );
        let view = honest.confirmed();
        assert_eq!(
            (view.get::<Puck>(view.me().unwrap()).unwrap().at, honest.stats().desyncs),
            (Point::new(5.0, 1.0), 0)
        );
    }
}

#[test]
fn input_from_a_player_with_no_actor_is_relayed_to_nobody() {
    let mut rig = Rig::new(rules(), 2);
    let world = rig.server.world_mut();
    let player = world.players().next().unwrap();
    world.control(player, None);
    rig.run(6);
    rig.inputs[0].stick = Stick::new(1.0, 0.0);
    rig.run(60);
    assert!(rig.clients.iter().all(|client| client.stats().traffic.inputs == 0));
}

#[test]
fn a_client_that_never_acknowledges_or_acknowledges_the_future_costs_bounded_memory() {
    let busy =
        || rules().referee(|world| world.iter_mut::<Puck>().for_each(|(_, puck)| puck.shots += 1));
    for acked in [|_| 0, |tick| tick * 40] {
        let mut rig = Rig::new(busy(), 1);
        let mut cheat = Cheat::join(&mut rig, busy());
        let mut minute = || {
            allocation_counter::measure(|| {
                for _ in 0..3600 {
                    let tick = rig.ticks;
                    cheat.play(&mut rig, acked(tick), tick, 1);
                    rig.run(1);
                    rig.sent.0.clear();
                }
            })
        };
        assert!([minute(), minute()][1].bytes_max < 32 * 1024);
        assert!(
            rig.server.stats().restarts > 0 && rig.clients[0].stats().checksums_verified >= 120
        );
    }
}

#[test]
fn a_flood_of_messages_is_read_at_a_fixed_rate_and_others_play_on() {
    let counting = rules().on_message(|world, player, _: Shout| {
        let actor = world.actor_of(player)?;
        world.get_mut::<Puck>(actor).map(|puck| puck.shots += 1)
    });
    let mut table = Table::new(counting, clean_link(), 2, 1);
    while table.session.client_mut(0).send(&Shout(0)).is_ok() {}
    table.run(ms(10_000));
    table.session.client_mut(1).send(&Shout(0)).unwrap();
    table.run(ms(200));
    assert!((1100..=1224).contains(&table.puck(0).shots) && table.puck(1).shots == 1);
    table.assert_exact();
}

#[test]
fn hellos_that_nobody_follows_up_hold_their_places_only_briefly() {
    let mut rig = Rig::new(rules(), 1);
    let hello = Client::new(rules(), "").unwrap().transmit().unwrap().to_vec();
    (1..10_000).for_each(|peer| rig.server.receive(rig.now(), PeerId(peer), &hello));
    rig.run(60);
    assert_eq!(rig.server.world().players().len(), 256);
    let most = |peer: u64| {
        rig.sent
            .0
            .iter()
            .filter(|(to, _)| to.0 == peer)
            .map(|(_, bytes)| bytes.len())
            .sum::<usize>()
    };
    assert!(
        most(1) > 0 && most(1) < hello.len() && most(9999) < hello.len(),
        "an answer amplifies nothing"
    );
    rig.run(900);
    assert!(
        rig.server.world().players().len() == 1 && rig.clients[0].stats().checksums_verified >= 16
    );
}
