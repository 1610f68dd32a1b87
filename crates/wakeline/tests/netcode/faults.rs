//! Storms of faults, each fault by itself, and the determinism checker.

use std::{
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use wakeline::{
    Client, Point, Random, Rules, Step, Stick, Wire,
    sim::{Link, Problem, Trial},
    wire::{BitReader, BitWriter, DecodeError, Schema},
};

use crate::{
    exactness::meddle,
    game::*,
    range::*,
    secrets::{Load, with_secrets},
};

/// `.ci/full` sets `STORM_SEEDS` to run many more.
#[test]
fn every_storm_ends_exact_and_caught_up() {
    let variable = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    let first = variable("STORM_FIRST_SEED").unwrap_or(0);
    // They cover each tick rate, and include a second login beside a command, a change of address while joining, and
    // presses as the clock jumps back, during a long stall, at 30 drawn frames a second, and at an actor that was coarse
    // a moment ago. In 181 a predicted effect moves to another tick, and a second takes its place. In 264 an actor
    // with an effect ceases to be shown late and is so again, all between two drawn frames. In 109 the world is
    // reloaded while a client is told how much ground is still to come.
    let usual = vec![175, 323, 2, 38, 52, 4, 26, 6, 368, 181, 264, 109];
    let seeds = variable("STORM_SEEDS").map_or(usual, |count| (first..first + count).collect());
    let rules = with_secrets(with_sand(shooting_rules(true, 30)))
        .on_message(|world, _, cargo: Cargo| world.send_to_all(&cargo))
        .command(|world, player, Shout(ticks)| {
            let actor = world.actor_of(player)?;
            world.effect(actor, &Noise::Twang);
            world.spawn_from(
                actor,
                Dart {
                    at: world.get::<Puck>(actor)?.at + [0.0, 2.0],
                    lag: 0,
                    ticks_left: ticks as u8,
                },
            )
        })
        .on_start(|world| {
            for x in -4..4 {
                world.spawn(Probe {
                    at: Point::new(f64::from(x) * 5.0, 1.0),
                    speed: x as f32 / 4.0,
                    ..Probe::default()
                });
            }
        });

    let mut counts = [0; 4];
    for &seed in &seeds {
        let rates = [(60, 3), (20, 1), (30, 2), (120, 4), (60, 1), (240, 16), (50, 3)];
        let (tick_rate, ticks_per_frame) = rates[seed as usize % rates.len()];
        let rules = rules.clone().tick_rate(tick_rate, ticks_per_frame).referee(move |world| {
            world.random().chance(12.0 / tick_rate as f32).then(|| meddle(world))
        });
        let trial = Trial::new(rules).with_players(3).with_duration(ms(25_000));
        let (mut random, mut held) = (Random::new(seed), Stick::NEUTRAL);
        let input = move |index: usize, client: &mut Client<Controls>| {
            if random.chance(0.01) {
                _ = client.command(&Load(random.bits() as u8));
                _ = client.command(&Shout(random.below(40)));
                _ = client.send(&Cargo(vec![0; random.below(2000) as usize]));
            }
            client.set_input_delay(ms(index as u64 % 3 * 30));
            held = if random.chance(0.02) { Stick::from_byte(random.bits() as u8) } else { held };
            let mut controls = Controls { stick: held, ..Controls::default() };
            controls.buttons.update(if random.chance(0.02) {
                Button::FIRE
            } else {
                Button::empty()
            });
            controls
        };
        if seed % 3 == 1 {
            let audit = trial
                .check_saves(seed, input.clone())
                .unwrap_or_else(|failure| panic!("{failure}"));
            assert!(audit.reloads > 20 && audit.replayed_ticks > 500, "with seed {seed}");
        }
        let memory = allocation_counter::measure(|| {
            let audit = trial.storm(seed, input).unwrap_or_else(|failure| panic!("{failure}"));
            assert!(audit.actors_compared > 1000, "with seed {seed}");
            let checked = [
                audit.effects_checked,
                audit.spawns_matched,
                audit.messages_checked,
                audit.rewinds_compared,
            ];
            counts = std::array::from_fn(|index| counts[index] + checked[index]);
        });
        // Most of it is the trial's own copies of each tick of the last 30 seconds.
        assert!(
            memory.bytes_max < (256 << 20) * u64::from(tick_rate.div_ceil(60))
                && memory.bytes_current == 0,
            "with seed {seed}, {memory:?}"
        );
    }
    println!("effects, spawns, messages and rewinds checked: {counts:?}");
    assert!(counts.iter().all(|&count| count > seeds.len() as u64), "{counts:?}");
}

fn first_difference<T: Wire + Clone + Default + Send + Sync + 'static>(
    step: fn(&mut T, &Step<Stick>),
) -> (u64, String) {
    let rules = Rules::new("wrong", 1)
        .component(step)
        .on_join(|world, player| world.spawn_for(player, T::default()));
    let failure = Trial::new(rules)
        .with_duration(ms(4000))
        .check_determinism(7, |_, _| Stick::NEUTRAL)
        .unwrap_err();
    assert!(failure.to_string().starts_with("with seed 7, a client first differed"));
    let Problem::Diverged { tick, mismatch, .. } = failure.problem else { unreachable!() };
    (tick, format!("{}.{}", mismatch.element, mismatch.field))
}

#[test]
#[allow(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "these steps are wrong on purpose"
)]
fn the_checker_names_a_clock_read_a_stray_random_number_and_state_left_off_the_wire() {
    #[derive(Wire, Clone, Default)]
    struct Lamp {
        ticks: u32,
        lit: Duration,
        flicker: u32,
        heat: Forgotten,
    }

    #[derive(Clone, Default)]
    struct Forgotten(u32);
    impl Wire for Forgotten {
        fn encode(&self, _: &mut BitWriter) {}
        fn decode(_: &mut BitReader<'_>) -> Result<Self, DecodeError> {
            Ok(Self(0))
        }
        fn schema() -> Schema {
            Schema::Named("Forgotten")
        }
    }

    let clock = first_difference(|lamp: &mut Lamp, step| {
        if step.tick() >= 100 {
            lamp.lit = std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap();
        }
    });
    let stray = first_difference(|lamp: &mut Lamp, step| {
        static STATE: AtomicU32 = AtomicU32::new(0);
        if step.tick() == 50 {
            lamp.flicker = STATE.fetch_add(12_345, Ordering::Relaxed);
        }
    });
    let off_the_wire = first_difference(|lamp: &mut Lamp, step| {
        lamp.heat.0 += 1;
        lamp.ticks = if step.tick() < 70 { 0 } else { lamp.heat.0 };
    });
    assert_eq!(
        [clock, stray, off_the_wire],
        [(100, "Lamp.lit".into()), (50, "Lamp.flicker".into()), (70, "Lamp.ticks".into())]
    );
}

fn ticks_behind(table: &mut Table) -> u64 {
    table.world().tick() - table.session.client(0).confirmed().tick()
}

#[test]
fn after_a_stall_or_a_freeze_play_goes_on_without_a_backlog() {
    for (is_server, milliseconds) in
        [(true, 250), (true, 5000), (false, 1000), (false, 10_000), (false, 60_000)]
    {
        let mut table = Table::new(rules().grid(16.0, 1), clean_link(), 1, 1);
        table.inputs[0] = stick(1.0, 0.0);
        table.run_each(ms(1000), |table| _ = table.drawn(0));
        let confirmed = table.session.client(0).stats().confirmed_ticks;
        if is_server {
            table.session.stall_server(ms(milliseconds));
        } else {
            table.session.freeze(0, ms(milliseconds));
        }
        table.run(ms(milliseconds));
        table.run_each(ms(1000), |table| _ = table.drawn(0));
        assert!(ticks_behind(&mut table) < 9);
        assert!(
            table.session.client(0).stats().confirmed_ticks - confirmed < 5 * 60,
            "at most 3 s are replayed"
        );

        table.run_each(ms(12_000), |table| _ = table.drawn(0));
        let lead = table.session.client_mut(0).view().tick() - table.world().tick();
        assert!((2..8).contains(&lead), "{lead} ticks ahead after {milliseconds} ms");
        table.assert_exact();
    }
}

#[test]
fn a_clock_that_is_one_percent_off_for_an_hour_mispredicts_nothing() {
    for rate in [0.99, 1.01] {
        let mut table = Table::new(rules(), clean_link(), 1, 1);
        table.session.set_clock_rate(0, rate);
        table.run_each(ms(3_540_000), Table::wander);
        table.run_each(ms(60_000), |table| {
            table.wander();
            table.drawn(0);
        });
        let lead = table.session.client_mut(0).view().tick() - table.world().tick();
        assert!((2..8).contains(&lead), "{lead} ticks ahead at {rate}");
        assert_eq!(table.session.client(0).stats().mispredictions, 0, "at {rate}");
        table.assert_exact();
    }
}

#[test]
fn a_link_keeps_to_its_bandwidth_bursts_and_duplicates() {
    let received = |link: Link| {
        let mut table = Table::new(rules(), clean_link(), 1, 1);
        table.run_each(ms(500), |table| table.puck(0).shots += 1);
        let before = table.session.client(0).stats();
        table.session.set_link(0, link);
        table.run_each(ms(10_000), |table| table.puck(0).shots += 1);
        let after = table.session.client(0).stats();
        (after.bytes_down - before.bytes_down, after.datagrams_down - before.datagrams_down)
    };
    assert_eq!(received(clean_link()).1, 200);
    assert!((390..=400).contains(&received(clean_link().with_duplicates(1.0)).1));
    assert!((500..=1050).contains(&received(clean_link().with_bandwidth(100)).0));
    assert!(received(clean_link().with_loss(0.05).with_burst(ms(1000))).1 < 160);
}

#[test]
fn an_overloaded_server_slows_its_clients_evenly_and_says_so() {
    let mut table = Table::new(rules(), clean_link(), 1, 1);
    table.inputs[0] = stick(1.0, 0.0);
    // The server manages two ticks in the time of three.
    let overload = |table: &mut Table, seconds: usize| {
        Vec::from_iter((0..60 * seconds).map(|frame| {
            table.session.stall_server(if frame % 3 == 0 { ms(20) } else { ms(0) });
            table.tick();
            table.drawn(0).x()
        }))
    };
    overload(&mut table, 5);
    let path = overload(&mut table, 20);
    let full_stride = f64::from(SPEED) / 60.0;
    for stride in path.windows(2).map(|pair| (pair[1] - pair[0]) / full_stride) {
        assert!((0.55..0.8).contains(&stride), "{stride}");
    }
    assert!((62..=70).contains(&table.session.server().stats().speed_percent));
    table.session.stall_server(ms(0));
    table.run(ms(2000));
    let events = Vec::from_iter(std::iter::from_fn(|| table.session.server_mut().poll_event()));
    assert!(matches!(
        events[..],
        [
            ..,
            wakeline::ServerEvent::Overloaded { speed_percent: 60..80, .. },
            wakeline::ServerEvent::Recovered
        ]
    ));
    table.assert_exact();
}
