//! What relaying inputs costs, in bits and in packets, and that it stays exact for any type of input.

use std::time::Duration;

use wakeline::{
    Client, ClientStats, Input, Point, Random, Rules, Server, ServerConfig, Step, Stick, Wire,
    input::{Aim, Buttons, CoarseAim},
    sim::{Link, Session, Trial},
    wire::{self, BitReader, BitWriter, DecodeError, Schema},
};

use crate::game::{Button, ms};

/// A type with a codec of its own, whose schema tells nothing of its bits.
#[derive(Clone, Default)]
struct Dial(u16);

impl Wire for Dial {
    fn encode(&self, writer: &mut BitWriter) {
        writer.write_bits(self.0.into(), 16);
    }

    fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        Ok(Self(reader.read_bits(16)? as u16))
    }

    fn schema() -> Schema {
        Schema::Named("Dial")
    }
}

#[derive(Wire, Clone, Default)]
struct Extras {
    target: Option<Point>,
    lean: f32,
    /// Its default is out of its range.
    #[wire(range = 1..=9)]
    slot: u8,
    dial: Dial,
    note: Vec<u8>,
}

impl Input for Extras {}

#[derive(Wire, Input, Clone, Default)]
struct Hands {
    stick: Stick,
    look: CoarseAim<10>,
    buttons: Buttons<Button>,
    extras: Extras,
}

/// Its digest depends on every bit of every input that it has had.
#[derive(Wire, Clone, Default)]
struct Body {
    #[wire(position)]
    at: Point,
    digest: u16,
}

#[derive(Default)]
struct Shots(Vec<Aim>);

/// Players join so many metres apart.
fn rules(apart: f64) -> Rules<Hands> {
    Rules::new("relaying", 1)
        .grid(32.0, 1)
        .component(|body: &mut Body, step: &Step<Hands>| {
            body.at += step.input().stick.direction().map(|axis| axis * 8.0 * step.dt());
            for byte in wire::to_bytes(step.input()) {
                body.digest = body.digest.wrapping_mul(31).wrapping_add(byte.into());
            }
        })
        .on_join(move |world, player| {
            let x = 1.0 + apart * world.actors_with::<Body>().len() as f64;
            world.spawn_for(player, Body { at: Point::new(x, 1.0), digest: 0 })
        })
}

fn start(rules: Rules<Hands>, link: Link, players: usize) -> Session<Hands> {
    let mut session =
        Session::new(Server::new(rules.clone(), ServerConfig::default()).unwrap(), link);
    for _ in 0..players {
        session.join(Client::new(rules.clone(), "").unwrap());
    }
    session
}

/// Each client's counts for each second, over ten seconds of play that follow five more.
fn rates<const N: usize>(
    session: &mut Session<Hands>,
    mut input: impl FnMut(usize, u32) -> Hands,
    counts: fn(&ClientStats) -> [u64; N],
) -> Vec<[u64; N]> {
    let (mut before, mut tick) = (Vec::new(), 0);
    for seconds in [5, 10] {
        before = session.clients().map(|client| counts(&client.stats())).collect();
        for _ in 0..seconds * 60 {
            tick += 1;
            session.tick(|index, _| input(index, tick));
        }
    }
    assert!(session.audit().mismatches == 0 && session.audit().states_compared > 500);
    let rate = |(client, before): (&Client<Hands>, [u64; N])| {
        std::array::from_fn(|index| (counts(&client.stats())[index] - before[index]) / 10)
    };
    session.clients().zip(before).map(rate).collect()
}

fn turning(tick: u32) -> Hands {
    Hands { look: CoarseAim::new(Aim::new(tick as f32 / 20.0, 0.1)), ..Hands::default() }
}

#[test]
fn every_sort_of_input_stays_exact_through_storms() {
    for (seed, (tick_rate, ticks_per_frame)) in (1..).zip([(60, 3), (20, 1), (120, 8), (30, 2)]) {
        let rules = rules(20.0).tick_rate(tick_rate, ticks_per_frame);
        let trial = Trial::new(rules).with_players(4).with_duration(Duration::from_secs(20));
        let (mut random, mut all) = (Random::new(seed), vec![(Hands::default(), 0.0); 64]);
        let audit = trial.storm(seed, |index, _| {
            let (hands, yaw) = &mut all[index % 64];
            *yaw += random.between(-0.02..0.05);
            let fires = random.chance(0.05);
            hands.look =
                if fires { CoarseAim::with_exact } else { CoarseAim::new }(Aim::new(*yaw, 0.0));
            hands.buttons.update(if fires { Button::FIRE } else { Button::empty() });
            let Extras { target, lean, dial, note, .. } = &mut hands.extras;
            match random.below(60) {
                0 => hands.stick = Stick::from_byte(random.bits() as u8),
                1 => *target = random.chance(0.5).then(|| Point::new((*yaw).into(), -1e7)),
                // Some are too long to be split, and go whole.
                2 => note.resize(random.below(36) as usize, random.bits() as u8),
                3..10 => *lean = random.between(-1.0..1.0),
                10..30 => dial.0 = dial.0.wrapping_add(700),
                _ => {}
            }
            hands.clone()
        });
        assert!(audit.unwrap().states_compared > 1000);
    }
}

#[test]
fn a_type_with_a_codec_of_its_own_costs_a_fraction_of_its_bits() {
    let dialling = |_, tick: u32| {
        let extras = Extras { dial: Dial(tick as u16 * 5), ..Extras::default() };
        Hands { extras, ..Hands::default() }
    };
    let mut session = start(rules(1.0), Link::new(ms(100)), 4);
    let [bits] = rates(&mut session, dialling, |it| [it.traffic.inputs])[0];
    assert!((4 * 60..4 * 60 * 4).contains(&bits), "{bits} bits a second");
}

#[test]
fn a_client_that_joins_late_reads_the_codes_that_the_server_has_learnt() {
    let mut session = start(rules(1.0), Link::new(ms(100)), 3);
    let [early] = rates(&mut session, |_, tick| turning(tick), |it| [it.traffic.inputs])[0];
    let late = session.join(Client::new(rules(1.0), "").unwrap());
    rates(&mut session, |_, tick| turning(tick), |_| []);
    assert_eq!(session.client(late).confirmed().len(), 4);
    // With the codes that both ends start from, a tick of this takes over six bits.
    assert!(early < 3 * 60 * 3, "{early} bits a second");
}

#[test]
fn the_server_has_the_exact_aim_of_each_shot_and_others_have_the_coarse_one() {
    let rules = rules(1.0).resource(Shots::default).referee(|world| {
        for body in world.actors_with::<Body>() {
            let hands = world.input(body);
            if !hands.buttons.pressed().is_empty() {
                let aim = world.reveal(hands.look.exact());
                world.resource_mut::<Shots>().0.push(aim);
            }
        }
    });
    let mut session = start(rules, Link::new(ms(100)).with_loss(0.05), 2);
    session.run(ms(2000), |_, _| Hands::default());
    session.set_frame_rate(0, 144);
    let (mut frames, mut fired) = (0, Vec::new());
    session.run(ms(10_000), |index, _| {
        let mut hands = Hands::default();
        if index == 0 {
            frames += 1;
            let aim = Aim::new(frames as f32 / 37.0, 0.3);
            hands.look = CoarseAim::new(aim);
            if frames % 50 == 0 && fired.len() < 25 {
                hands.look = CoarseAim::with_exact(aim);
                hands.buttons.tap(Button::FIRE);
                fired.push(aim);
            }
        }
        hands
    });
    assert_eq!((fired.len(), &session.server().world().resource::<Shots>().0), (25, &fired));
    // The digest would differ if any step had seen more than the coarse aim.
    assert_eq!(session.audit().mismatches, 0);
}

#[test]
fn an_actor_that_has_had_one_input_is_exact_for_a_newcomer() {
    let mut session = start(rules(1.0), Link::new(ms(100)), 1);
    session.run(ms(1000), |_, _| turning(1));
    let late = session.join(Client::new(rules(1.0), "").unwrap());
    session.run(ms(4000), |_, _| turning(1));
    let stats = session.client(late).stats();
    assert!(stats.checksums_verified >= 3 && stats.desyncs == 0, "{stats:?}");
}

#[test]
fn the_first_loss_on_a_clean_link_does_not_swallow_a_tap_of_a_held_field() {
    let mut session = start(rules(1.0), Link::new(ms(100)), 1);
    session.run(ms(3000), |_, _| Hands::default());
    let mut ticks_held = 0;
    for tick in 0..60 {
        session.set_link(0, Link::new(ms(100)).with_loss(if tick == 0 { 1.0 } else { 0.0 }));
        let slot = if tick < 4 { 5 } else { 1 };
        session.tick(|_, _| Hands {
            extras: Extras { slot, ..Extras::default() },
            ..Hands::default()
        });
        let world = session.server().world();
        ticks_held += u32::from(world.input(world.actors_with::<Body>()[0]).extras.slot == 5);
    }
    assert!((1..4).contains(&ticks_held), "{ticks_held}");
}

#[test]
fn a_mouse_shares_packets_and_still_reaches_the_server_in_time() {
    for (loss, frame_rate, most_packets) in [(0.0, 60, 31), (0.0, 144, 31), (0.02, 60, 40)] {
        let mut session = start(rules(1.0), Link::new(ms(100)).with_loss(loss), 1);
        session.set_frame_rate(0, frame_rate);
        let mut frames = 0;
        let input = |_, _| {
            frames += 1;
            turning(frames)
        };
        let [packets] = rates(&mut session, input, |it| [it.datagrams_up])[0];
        assert!((28..=most_packets).contains(&packets), "{packets} packets a second");

        // An input that came late would leave a tick with the same aim as the one before.
        let (mut last, mut repeats) = (None, 0);
        for _ in 0..600 {
            session.tick(|_, _| {
                frames += 1;
                turning(frames)
            });
            let world = session.server().world();
            let look = world.input(world.actors_with::<Body>()[0]).look;
            repeats += u32::from(last.replace(look) == Some(look));
        }
        assert!(repeats <= if loss > 0.0 { 6 } else { 0 }, "{repeats} at {frame_rate} and {loss}");
    }
}

#[test]
fn frames_share_datagrams_only_while_nothing_near_needs_them() {
    let datagrams = |rules: Rules<Hands>| {
        let mut session = start(rules, Link::new(ms(100)), 2);
        let input = |index, tick| if index == 1 { turning(tick) } else { Hands::default() };
        rates(&mut session, input, |it| [it.datagrams_down]).concat()
    };
    // The second player's own inputs need no haste either.
    assert_eq!(datagrams(rules(10.0)), [20, 6]);
    assert_eq!(datagrams(rules(30.0)), [6, 6]);
    assert_eq!(datagrams(rules(30.0).shown_late::<Body>()), [20, 20]);
}
