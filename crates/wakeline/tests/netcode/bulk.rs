//! What is too large for a frame: it holds none up, outlasts a restart, and has limits.

use std::iter;

use wakeline::{Client, Point, Random, SendError, ServerEvent, Simulation, Wire, sim::Link};

use crate::{game::*, links::slow_link, range::*};

pub fn noise(len: usize, seed: u64) -> Vec<u8> {
    let mut random = Random::new(seed);
    (0..len).map(|_| random.bits() as u8).collect()
}

pub fn ticks_behind(table: &mut Table) -> u64 {
    table.world().tick() - table.session.client(0).confirmed().tick()
}

fn received(table: &Table) -> u64 {
    table.session.client(0).stats().bytes_down
}

/// Long enough for the server to drop the client's backlog.
pub fn outage(table: &mut Table, link: Link) {
    table.session.set_link(0, link.with_loss(1.0));
    table.run(ms(5000));
    table.session.set_link(0, link);
}

#[test]
fn a_large_element_holds_up_no_frame_even_as_it_changes_on_its_way() {
    for (len, link, seconds) in [
        (2_200_000, clean_link(), 35),
        (1 << 20, bad_link(), 25),
        (99_000, clean_link(), 5),
        (2000, slow_link(2000), 10),
        (100_000, slow_link(6000), 35),
    ] {
        for is_new in [false, true] {
            let mut table = Table::new(
                rules().referee(|world| world.global_mut::<Wind>().0 *= -1.0),
                link,
                1,
                1,
            );
            table.world().global_mut::<Wind>().0 = 1.0;
            let rock = table.world().spawn(Rock(Point::ORIGIN));
            table.run(ms(if is_new { 0 } else { 500 }));
            table.world().insert(rock, Cargo(noise(len, 1)));
            let (mut late, mut ticks, mut progress) = (0, 0, Vec::new());
            table.run_until(ms(1000 * seconds), |table| {
                ticks += 1;
                late += u32::from(ticks_behind(table) > 24);
                // A change to a list takes a bit for each of its items, so only a shorter one can be caught up with.
                if ticks % 20 == 0 && len < 100_000 {
                    table.world().get_mut::<Cargo>(rock).unwrap().0[ticks as usize] ^= 1;
                }
                progress.extend(
                    table.session.client(0).link().loading.map(|loading| loading.fraction()),
                );
                let (seen, client) = (table.seen_by(0, rock), table.session.client(0));
                let has_cargo =
                    seen.is_some_and(|seen| client.confirmed().get::<Cargo>(seen).is_some());
                assert!(if is_new { seen.is_some() == has_cargo } else { seen.is_some() });
                has_cargo && client.is_exact(seen.unwrap())
            });
            // A slow link is found out only once it has been filled.
            assert!(
                late <= if link.bytes_per_second.is_some() { 200 } else { ticks / 200 },
                "{late} of {ticks} at {len}"
            );
            let has_shown = progress
                .first()
                .zip(progress.last())
                .is_some_and(|(&first, &last)| first < 0.1 && last > 0.5);
            assert!(progress.is_sorted() && (has_shown || len <= 2000), "{progress:?}");
            assert!(
                table.session.client(0).stats().traffic.parcels / 8 < len as u64 * 5 / 4,
                "{} for {len}",
                received(&table)
            );
            table.run(ms(2000));
            assert_eq!(table.session.client(0).link().loading, None);
            table.assert_exact();
        }
    }
}

#[test]
fn large_globals_are_there_from_the_first_frame_and_after_a_change() {
    #[derive(Wire, Clone, Default, PartialEq, Debug)]
    struct Level(Vec<u8>);

    for (len, link) in [(2_500_000, clean_link()), (50_000, slow_link(4000))] {
        let rules = rules()
            .global::<Level>()
            .on_start(move |world| world.global_mut::<Level>().0 = noise(len, 1));
        let mut table = Table::new(rules, link, 0, 1);
        table.join();
        table.run_until(ms(40_000), |table| table.session.client(0).is_playing());
        assert!(table.session.client(0).confirmed().global::<Level>().0 == noise(len, 1));
        table.run(ms(1000));
        table.world().global_mut::<Level>().0 = noise(len, 2);
        let changed = Level(noise(len, 2));
        table.run_until(ms(40_000), |table| {
            *table.session.client(0).confirmed().global::<Level>() == changed
        });
        table.run(ms(3000));
        let parcels = table.session.client(0).stats().traffic.parcels / 8;
        // Until a slow link is found out, what waits in its queue is taken for lost.
        assert!(
            parcels < len as u64 * 11 / 4 && ticks_behind(&mut table) < 20,
            "{parcels} for {len}"
        );
        table.assert_exact();
    }
}

#[test]
fn what_has_arrived_is_not_sent_again_after_a_restart() {
    type Load = fn(&mut Table);
    let loads: [(&str, Load); 3] = [
        ("ground", |table| {
            for index in 0..200 {
                let at = Point::new(
                    f64::from(index % 20) * 4.0 - 38.0,
                    f64::from(index / 20) * 4.0 - 18.0,
                );
                table
                    .world()
                    .edit_ground::<Sand>(
                        at,
                        0.0,
                        &Pour { amount: 1, roughness: Some(index as u64) },
                    )
                    .unwrap();
            }
        }),
        ("an element", |table| _ = table.world().spawn(Cargo(noise(80_000, 1)))),
        ("a baseline", |table| {
            for index in 0..800 {
                let rock = table.world().spawn(Rock(Point::new(f64::from(index % 20), 3.0)));
                table.world().insert(rock, Cargo(noise(100, index as u64)));
            }
        }),
    ];
    let count = |table: &Table| {
        let view = table.session.client(0).confirmed();
        view.len() + view.ground::<Sand>().cells().len()
    };
    for (what, load) in loads {
        let [plain, broken] = [0, 3].map(|outages| {
            let link = slow_link(12_000);
            let mut table = Table::new(sandy_rules().grid(32.0, 1), link, 0, 1);
            load(&mut table);
            table.run(ms(100));
            table.join();
            for _ in 0..outages {
                table.run(ms(6000));
                let before = count(&table);
                outage(&mut table, link);
                table.run_each(ms(1000), |table| assert!(count(table) >= before, "{what}"));
            }
            table.run(ms(30_000 - outages * 7000));
            assert!(table.session.client(0).stats().restarts >= outages);
            table.assert_exact();
            (received(&table), count(&table))
        });
        assert!(
            broken.1 == plain.1 && broken.0 < plain.0 * 5 / 4 && plain.0 > 80_000,
            "{what}: {plain:?} and {broken:?}"
        );
    }
}

#[test]
fn what_changed_during_an_outage_is_sent_again() {
    let mut table = Table::new(sandy_rules().grid(32.0, 1), clean_link(), 1, 1);
    let [moved, gone, same] =
        [1.0, 2.0, 3.0].map(|x| table.world().spawn(Rock(Point::new(x, 9.0))));
    for x in [2.0, 10.0] {
        table.world().edit_ground::<Sand>(Point::new(x, 2.0), 0.0, &POUR).unwrap();
    }
    table.run(ms(1000));
    table.session.set_link(0, clean_link().with_loss(1.0));
    table.world().get_mut::<Rock>(moved).unwrap().0 = Point::new(5.0, 9.0);
    table.world().destroy(gone);
    table.world().edit_ground::<Sand>(Point::new(2.0, 2.0), 0.0, &POUR).unwrap();
    outage(&mut table, clean_link());
    table.run(ms(3000));
    assert!(table.seen_by(0, same).is_some() && table.session.client(0).stats().restarts == 1);
    let view = table.session.client(0).confirmed();
    assert_eq!(
        (
            view.iter::<Rock>().map(|(_, rock)| rock.0.x()).sum::<f64>(),
            height(view.ground().at(Point::new(2.0, 2.0)))
        ),
        (8.0, 4)
    );
    table.assert_exact();
}

#[test]
fn play_goes_on_while_the_ground_changes_faster_than_the_link_carries() {
    let mut table = Table::new(sandy_rules().grid(32.0, 1), slow_link(3000), 1, 1);
    let dig = |table: &mut Table| {
        for _ in 0..10 {
            let at = Point::ORIGIN
                + [table.random.between(-30.0..30.0), table.random.between(20.0..40.0)];
            table.world().edit_ground::<Sand>(at, 0.0, &POUR).unwrap();
        }
    };
    table.run_each(ms(10_000), dig);
    let before = table.session.client(0).stats();
    table.run_each(ms(10_000), |table| {
        dig(table);
        let client = table.session.client(0);
        assert!(client.is_exact(client.confirmed().me().unwrap()) && ticks_behind(table) < 30);
    });
    let after = table.session.client(0).stats();
    assert!(
        after.restarts == before.restarts
            && after.checksums_verified >= before.checksums_verified + 9
    );
    table.run(ms(15_000));
    let compared = table.session.audit().chunks_compared;
    table.run(ms(500));
    assert!(table.session.audit().chunks_compared > compared + 1000);
    table.assert_exact();
}

#[test]
fn a_write_that_makes_an_element_too_large_is_undone_with_its_size_and_the_limit() {
    let mut game = Simulation::new(rules(), 0).unwrap();
    let [old, new] = [(); 2].map(|()| game.world_mut().spawn(Rock(Point::ORIGIN)));
    game.world_mut().insert(old, Cargo(vec![1]));
    game.tick();
    for actor in [old, new] {
        game.world_mut().insert(actor, Cargo(vec![0; 5_000_000]));
    }
    game.tick();
    assert_eq!(
        [old, new].map(|actor| game.world().get::<Cargo>(actor).cloned()),
        [Some(Cargo(vec![1])), None]
    );
    let warning = game.poll_warning().unwrap().to_string();
    assert!(
        warning.contains("Cargo` of 5000004 bytes was undone") && warning.ends_with("4194304"),
        "{warning}"
    );
}

#[test]
fn a_game_can_lower_the_largest_message_of_a_type() {
    let limited = |bytes| {
        rules()
            .on_message(|world, _, cargo: Cargo| world.spawn(cargo))
            .message_limit::<Cargo>(bytes)
    };
    let mut table = Table::new(limited(100), clean_link(), 1, 1);
    let client = table.session.client_mut(0);
    assert_eq!(
        [200, 90].map(|len| client.send(&Cargo(vec![0; len]))),
        [Err(SendError::TooLarge), Ok(())]
    );
    assert!(
        client
            .poll_warning()
            .unwrap()
            .to_string()
            .ends_with("of 202 bytes was not sent, because the limit for it is 100")
    );
    let other = table.session.join(Client::new(limited(200), "").unwrap());
    table.inputs.push(Controls::default());
    table.run(ms(1000));
    assert_eq!(table.world().iter::<Cargo>().count(), 1);
    assert!(
        table.session.client(other).ended().unwrap().to_string().contains("the message `Cargo`")
    );
}

#[test]
fn the_server_holds_nothing_of_a_message_that_has_no_handler() {
    let mut table = Table::new(
        rules()
            .message::<Cargo>()
            .on_message(|world, _, Shout(_)| world.spawn(Rock(Point::ORIGIN))),
        clean_link(),
        1,
        1,
    );
    table.session.client_mut(0).send(&Cargo(vec![0; 1 << 20])).unwrap();
    table.session.client_mut(0).send(&Shout(1)).unwrap();
    let mut held = 0;
    while table.world().iter::<Rock>().count() == 0 {
        assert!(table.session.now() < ms(20_000));
        table.session.tick_timed(
            |_, _| Controls::default(),
            |work| {
                held += allocation_counter::measure(work).bytes_current;
                assert!(held < 100_000, "{held} bytes");
            },
        );
    }
    assert!(
        !iter::from_fn(|| table.session.server_mut().poll_event())
            .any(|event| matches!(event, ServerEvent::Left { .. }))
    );
}
