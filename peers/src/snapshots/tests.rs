use std::collections::{BTreeMap, VecDeque};

use proptest::{collection, prelude::*};
use wakeline::{
    Stick,
    input::Aim,
    wire::{BitReader, BitWriter},
};

use super::{
    Baseline, Batch, ClientEnd, Layout, ServerEnd,
    range::{Coder, Decoder, Encoder, Odds},
};
use crate::game::{Command, Kind, Pose};

const PLAYERS: u32 = 12;
const WIDTH: u32 = 6144;

fn any_kind() -> impl Strategy<Value = Kind> {
    prop::sample::select(&[Kind::Boat, Kind::Walker, Kind::Shooter, Kind::Shooter16][..])
}

fn any_baseline() -> impl Strategy<Value = Baseline> {
    prop::sample::select(&[Baseline::Acknowledged, Baseline::Eager][..])
}

/// Half of the values are within a step of where the range wraps, so that they repeat and cross it.
fn any_below(limit: u32) -> impl Strategy<Value = u32> {
    prop_oneof![0..limit, (0..3_u32).prop_map(move |step| (limit - 1 + step) % limit)]
}

fn any_pose(kind: Kind) -> impl Strategy<Value = Pose> {
    let pitches = if kind.has_aim() { 512 } else { 1 };
    let actions = if kind.has_actions() { 8 } else { 1 };
    let at = [any_below(WIDTH), any_below(WIDTH)];
    (at, any_below(1 << kind.yaw_bits()), any_below(pitches), any_below(actions))
        .prop_map(|(at, yaw, pitch, actions)| Pose { at, yaw, pitch, actions })
}

fn any_command(kind: Kind) -> impl Strategy<Value = Command> {
    (any::<u8>(), -4.0..4.0_f32, -2.0..2.0_f32, 0..8_u32).prop_map(
        move |(stick, yaw, pitch, actions)| {
            let aim = if kind.has_aim() { Aim::new(yaw, pitch) } else { Aim::default() };
            Command::new(
                kind,
                Stick::from_byte(stick),
                aim,
                if kind.has_actions() { actions } else { 0 },
            )
        },
    )
}

/// One frame of a connection: what each end says, and how many frames its packet takes, unless it is lost.
#[derive(Clone, Debug)]
struct Exchange {
    seen: BTreeMap<u32, Pose>,
    batch: Batch,
    trips: [Option<usize>; 2],
}

fn any_exchanges() -> impl Strategy<Value = (Kind, Vec<Exchange>)> {
    any_kind().prop_flat_map(|kind| {
        let seen = collection::btree_map(0..PLAYERS, any_pose(kind), 0..8);
        let batch = [(); 3].map(|()| any_command(kind));
        let trips = [(); 2].map(|()| prop::option::weighted(0.8, 0..3_usize));
        let exchange =
            (seen, batch, trips).prop_map(|(seen, batch, trips)| Exchange { seen, batch, trips });
        (Just(kind), collection::vec(exchange, 1..200))
    })
}

fn ends(kind: Kind, baseline: Baseline) -> (ServerEnd, ClientEnd) {
    let layout = Layout { kind, players: PLAYERS, width: WIDTH };
    (ServerEnd::new(layout, baseline), ClientEnd::new(layout, baseline))
}

fn decoded(client: &ClientEnd) -> Vec<(u32, Pose)> {
    client.connection.newest().expect("a frame has arrived").1.poses().collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_range_coder_gives_back_its_bits(
        bits in collection::vec((0..3_usize, prop::bool::weighted(0.1)), 0..3000),
        small in 1..65_536_u32,
    ) {
        let (mut encoder, mut odds) = (Encoder::new(), [Odds::default(); 3]);
        for &(context, bit) in &bits {
            encoder.bit(&mut odds[context], bit);
        }
        encoder.gamma(small);
        let bytes = encoder.finish();
        // The entropy is 0.47 bits each.
        prop_assert!(bytes.len() <= 16 + bits.len() * 6 / 80);

        let (mut decoder, mut odds) = (Decoder::new(&bytes), [Odds::default(); 3]);
        for &(context, bit) in &bits {
            prop_assert_eq!(decoder.bit(&mut odds[context], false), bit);
        }
        prop_assert_eq!(decoder.gamma(0), small);
    }

    #[test]
    fn poses_and_commands_survive_loss_and_reordering(
        (kind, exchanges) in any_exchanges(),
        baseline in any_baseline(),
    ) {
        // A clean link at the end must bring both ends up to date.
        let clean = Exchange { trips: [Some(0); 2], ..exchanges[0].clone() };
        let exchanges = [exchanges, vec![clean; 6]].concat();
        let (mut server, mut client) = ends(kind, baseline);
        let mut due = vec![[Vec::new(), Vec::new()]; exchanges.len()];
        let (mut batches, mut newest) = (Vec::new(), 0);
        let seen = |frame: usize| Vec::from_iter(exchanges[frame].seen.clone());
        for (frame, exchange) in exchanges.iter().enumerate() {
            let packets = [server.send(&seen(frame)), client.send(exchange.batch)];
            for (way, packet) in packets.into_iter().enumerate() {
                if let Some(trip) = exchange.trips[way] {
                    due[frame + trip][way].push(packet);
                }
            }
            for packet in &due[frame][0] {
                if let Some(number) = client.receive(packet) {
                    newest = number as usize;
                    prop_assert_eq!(decoded(&client), seen(newest - 1));
                }
            }
            for packet in &due[frame][1] {
                batches.extend(server.receive(packet));
            }
        }
        prop_assert_eq!(newest, exchanges.len());
        prop_assert_eq!(batches, exchanges.iter().map(|it| it.batch).collect::<Vec<_>>());
    }

    #[test]
    fn a_packed_command_comes_back(
        (kind, command) in any_kind().prop_flat_map(|kind| (Just(kind), any_command(kind))),
    ) {
        let mut writer = BitWriter::new();
        command.write(kind, &mut writer);
        prop_assert_eq!(Command::read(kind, &mut BitReader::new(writer.finish())).ok(), Some(command));
    }
}

/// Boats that each keep their own velocity, across the world's edge.
fn steady_boats(frame: u32) -> Vec<(u32, Pose)> {
    let pose = |boat| Pose {
        at: [frame * (boat + 5) % WIDTH, (WIDTH - 90 + frame * boat) % WIDTH],
        ..Pose::default()
    };
    (0..PLAYERS).map(|boat| (boat, pose(boat))).collect()
}

#[test]
fn steady_motion_costs_hardly_more_than_the_header() {
    let (mut server, mut client) = ends(Kind::Boat, Baseline::Acknowledged);
    let (mut acks, mut sizes) = (VecDeque::new(), Vec::new());
    for frame in 0..400 {
        let packet = server.send(&steady_boats(frame));
        sizes.push(packet.len());
        client.receive(&packet);
        assert_eq!(decoded(&client), steady_boats(frame));
        acks.push_back(client.send(Batch::default()));
        if acks.len() > 2 {
            server.receive(&acks.pop_front().unwrap());
        }
    }
    assert!(sizes[0] > 50 && sizes[300..].iter().all(|&bytes| bytes <= 4), "{sizes:?}");
}

#[test]
fn a_client_that_has_heard_nothing_for_two_seconds_gets_whole_poses() {
    for baseline in [Baseline::Acknowledged, Baseline::Eager] {
        let (mut server, mut client) = ends(Kind::Boat, baseline);
        for frame in 0..52 {
            let packet = server.send(&steady_boats(frame));
            if !(10..50).contains(&frame) {
                client.receive(&packet);
            }
            server.receive(&client.send(Batch::default()));
        }
        assert_eq!(decoded(&client), steady_boats(51));
    }
}
