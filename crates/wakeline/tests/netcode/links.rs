//! Links that carry less than the view: what is measured of them, what is sent on them, and who is told.

use std::iter;

use wakeline::{ActorId, Client, Group, Point, Referee, Rules, ServerEvent, Wire, sim::Link};

use crate::{exactness::meddle, game::*, range::*, secrets::with_secrets};

pub fn slow_link(rate: u32) -> Link {
    clean_link().with_bandwidth(rate).with_queue(64_000).with_overhead(55)
}

#[derive(Clone)]
pub struct Driven;

pub fn drive(world: &mut Referee<Controls>) {
    let way = wakeline::math::direction(world.tick() as f32 / 30.0).map(|axis| axis * 0.1);
    for (_, (puck, _)) in world.query_mut::<(&mut Puck, &Driven)>() {
        puck.at += way;
    }
}

/// Pucks that are corrected at every tick, in a row of three cells from the players outward. They take 15 kB/s.
pub fn busy(rules: Rules<Controls>, players: usize) -> (Table, Vec<ActorId>) {
    let mut table = Table::new(
        rules.grid(32.0, 2).server_only::<Driven>().referee(drive),
        clean_link(),
        players,
        1,
    );
    let spawn = |index: u32| {
        let puck = table
            .world()
            .spawn(Puck { at: Point::new(f64::from(index) * 2.1 + 3.0, 16.0), shots: 0 });
        table.world().insert(puck, Driven);
        puck
    };
    let pucks = (0..42).map(spawn).collect();
    table.run(ms(2000));
    (table, pucks)
}

fn is_exact(table: &mut Table, client: usize, actor: ActorId) -> bool {
    let seen = table.seen_by(client, actor).unwrap();
    table.session.client(client).is_exact(seen)
}

#[test]
fn a_slow_link_keeps_the_nearest_cells_exact_and_says_so_to_both_ends() {
    let (mut table, pucks) = busy(rules(), 1);
    let player = table.player(0);
    assert_eq!(
        (table.session.client(0).link().down_limit, table.world().link_limit(player)),
        (None, None)
    );
    for _ in 0..2 {
        table.session.set_link(0, slow_link(13_000));
        table.run(ms(15_000));
        let link = table.session.client(0).link();
        assert!(
            (11_000..15_000).contains(&link.down_limit.unwrap()) && link.up_limit.is_none(),
            "{link:?}"
        );
        assert!((8000..17_000).contains(&table.world().link_limit(player).unwrap()));
        assert!(
            is_exact(&mut table, 0, pucks[3])
                && !is_exact(&mut table, 0, pucks[40])
                && link.coarse_actors > 10,
            "{link:?}"
        );
        assert_eq!(table.session.server().stats().slow_links, 1);

        table.session.set_link(0, clean_link());
        table.run(ms(10_000));
        assert_eq!(
            (table.session.client(0).link().down_limit, table.world().link_limit(player)),
            (None, None)
        );
        assert!(
            is_exact(&mut table, 0, pucks[40]) && table.session.server().stats().slow_links == 0
        );
    }
    let events = iter::from_fn(|| table.session.server_mut().poll_event());
    assert_eq!(events.filter(|event| matches!(event, ServerEvent::SlowLink { .. })).count(), 1);
    table.assert_exact();
}

#[test]
fn a_slow_player_changes_nothing_that_another_is_sent() {
    let [fast, slow] = [clean_link(), slow_link(3000)].map(|link| {
        let (mut table, _) = busy(rules(), 2);
        table.session.set_link(1, link);
        table.run(ms(10_000));

        table.assert_exact();
        (table.session.client(0).stats(), table.session.client(1).link().coarse_actors)
    });
    assert_eq!(fast.0, slow.0);
    assert!(fast.1 == 0 && slow.1 > 25, "{}", slow.1);
}

#[test]
fn an_actor_comes_more_often_the_nearer_it_is_and_the_more_the_game_says_that_it_matters() {
    let rules = rules()
        .priority(|world, _, actor| if world.has_any(actor, Tag::MARKED) { 3.0 } else { 1.0 });
    let (mut table, pucks) = busy(rules, 1);
    table.world().tag(pucks[41], Tag::MARKED);
    table.session.set_link(0, slow_link(2000));
    table.run(ms(15_000));
    let watched = [2, 40, 41].map(|index| table.seen_by(0, pucks[index]).unwrap());
    let (mut last, mut snapshots) = ([Point::ORIGIN; 3], [0; 3]);
    table.run_each(ms(30_000), |table| {
        for (index, actor) in watched.into_iter().enumerate() {
            let at = table.session.client(0).confirmed().get::<Puck>(actor).unwrap().at;
            snapshots[index] += u32::from(std::mem::replace(&mut last[index], at) != at);
        }
    });
    let [near, far, marked] = snapshots;
    assert!(far > 15 && near > 2 * far && marked > 2 * far && marked < 4 * far, "{snapshots:?}");
}

#[test]
fn a_longer_route_a_stall_and_slow_frames_are_not_taken_for_a_slow_link() {
    let (mut table, _) = busy(rules(), 1);
    let faults: [fn(&mut Table); 6] = [
        |table| table.session.set_link(0, Link::new(ms(500))),
        |table| table.session.set_link(0, clean_link()),
        |table| table.session.stall_server(ms(2000)),
        |table| table.session.freeze(0, ms(2000)),
        |table| table.session.set_clock_rate(0, 1.01),
        |table| table.session.set_frame_rate(0, 5),
    ];
    for (index, fault) in faults.into_iter().enumerate() {
        fault(&mut table);
        table.run_each(ms(10_000), |table| {
            table.wander();
            let link = table.session.client(0).link();
            assert_eq!((link.down_limit, link.up_limit), (None, None), "after fault {index}");
        });
    }
    table.assert_exact();
}

#[test]
fn a_link_is_whole_again_after_a_handover_to_a_slightly_longer_route() {
    for (step, is_busy) in
        [60, 100, 130, 200].into_iter().flat_map(|step| [(step, false), (step, true)])
    {
        let mut table =
            if is_busy { busy(rules(), 1).0 } else { Table::new(rules(), clean_link(), 1, 1) };
        table.session.set_link(0, clean_link().with_loss(1.0));
        table.run_each(ms(100), Table::wander);
        table.session.set_link(0, Link::new(ms(100 + 2 * step)));
        table.run_each(ms(25_000), Table::wander);
        table.run_each(ms(20_000), |table| {
            table.wander();
            let link = table.session.client(0).link();
            assert_eq!((link.down_limit, link.up_limit), (None, None), "{step} {is_busy}");
        });
        let player = table.player(0);
        table.world().spawn(Cargo(vec![0; 200_000]));
        table.world().send_to(player, &Shout(1)).unwrap();
        table.run(ms(7000));
        assert_eq!(
            table.session.client(0).confirmed().iter::<Cargo>().count(),
            1,
            "{step} {is_busy}"
        );
        assert_eq!(table.session.client_mut(0).take_messages::<Shout>().len(), 1);
    }
}

#[test]
fn an_upload_on_the_fastest_link_leaves_a_transport_room_for_the_inputs() {
    let mut table = Table::new(rules().on_message(|_, _, _: Cargo| {}), Link::new(ms(2)), 1, 1);
    table.session.client_mut(0).send(&Cargo(vec![7; 1 << 20])).unwrap();
    for _ in 0..10 {
        let before = table.session.loads(0)[1].sent_bytes;
        table.run(ms(1000));
        assert!(table.session.loads(0)[1].sent_bytes - before < 160_000);
    }
    assert_eq!(table.session.client(0).unacknowledged_messages(), 0);
}

#[test]
fn an_upload_keeps_to_a_slow_link_and_loses_no_press() {
    let mut table = Table::new(
        rules()
            .on_message(|world, _, cargo: Cargo| {
                world.spawn(Rock(Point::new(cargo.0.len() as f64, 0.0)))
            })
            .grid(32.0, 1),
        slow_link(4000).with_loss(0.05),
        1,
        1,
    );
    table.session.client_mut(0).send(&Cargo(vec![7; 60_000])).unwrap();
    let (mut delays, mut presses) = (Vec::new(), 0);
    table.run_until(ms(45_000), |table| {
        table.inputs[0].stick = wakeline::Stick::from_byte(table.random.bits() as u8);
        if table.world().tick() % 20 == 0 {
            table.inputs[0].buttons.tap(Button::FIRE);
            presses += 1;
        }
        delays.push(table.session.loads(0)[1].queue_delay);
        table.world().iter::<Rock>().count() == 1
    });
    assert!(table.session.client(0).link().up_limit.is_some());
    table.run(ms(2000));
    // The first seconds go on finding the rate.
    let mut settled = delays.split_off(8 * 60);
    settled.sort_unstable();
    assert!(settled[settled.len() * 95 / 100] < ms(250), "{:?}", settled[settled.len() * 95 / 100]);
    assert!(table.puck(0).shots.abs_diff(presses) <= 3, "{} of {presses}", table.puck(0).shots);
    table.assert_exact();
}

#[derive(Wire, Clone, Default)]
struct Banner(Vec<u8>);

#[derive(Wire, Clone)]
struct Diary(Vec<u8>);

/// Writes elements that are too large for a slow link's frames, and now and then for any link's.
fn swell(world: &mut Referee<Controls>) {
    let actors: Vec<_> = world.actors().collect();
    let (choice, pick, bits) =
        (world.random().below(8), world.random().below(actors.len() as u32), world.random().bits());
    let len = if bits % 16 == 0 { 20_000 } else { 200 + bits as usize % 900 };
    let bytes: Vec<_> = (0..len).map(|_| world.random().bits() as u8).collect();
    let Some(&actor) = actors.get(pick as usize) else { return };
    match choice {
        0 | 1 => _ = world.insert(actor, Cargo(bytes)),
        2 => _ = world.insert(actor, Diary(bytes)),
        3 => world.global_mut::<Banner>().0 = bytes[..len / 8].into(),
        4 => world.set_group(actor, Some(Group(bits as u32 % 2))),
        _ => {
            if let Some(Cargo(bytes)) =
                world.get_mut(actor).filter(|it: &&mut Cargo| !it.0.is_empty())
            {
                bytes[0] = bits as u8
            }
        }
    }
}

/// `.ci/full` sets `STORM_SEEDS` to run many more.
#[test]
fn what_is_exact_stays_so_as_links_collapse_and_recover_amid_all_that_a_game_can_do() {
    let variable = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    let first = variable("STORM_FIRST_SEED").unwrap_or(0);
    let mut seen = [0; 4];
    // In the last, a view moves as fast as the budget fills it, and so is never whole.
    let usual = vec![0, 1, 2, 3, 4, 5, 128];
    for seed in variable("STORM_SEEDS").map_or(usual, |count| (first..first + count).collect()) {
        let rules = with_secrets(with_sand(shooting_rules(seed % 2 == 0, 30)))
            .global::<Banner>()
            .container::<Diary>()
            .group_only::<Diary>()
            .server_only::<Driven>()
            .referee(drive)
            .referee(|world| world.random().chance(0.3).then(|| meddle(world)))
            .referee(|world| world.random().chance(0.02).then(|| swell(world)));
        let rules = [rules.clone().grid(16.0, 2), rules.clone().grid(16.0, 1).wrap(6, 5), rules]
            [seed as usize / 2 % 3]
            .clone();
        let config = wakeline::ServerConfig::default()
            .with_seed(seed)
            .with_bytes_per_second([96_000, 24_000][seed as usize / 6 % 2]);
        let mut table = Table::with_config(rules, clean_link(), 3, config);
        let anywhere =
            |table: &mut Table| Point::ORIGIN + [(); 2].map(|()| table.random.between(-40.0..40.0));
        for index in 0..60 {
            let at = anywhere(&mut table);
            let actor = if index % 3 == 0 {
                table.world().spawn(Probe { at, speed: 0.5, ..Probe::default() })
            } else {
                table.world().spawn(Puck { at, shots: 0 })
            };
            table.world().insert(actor, Driven);
        }
        let mut digging = 0.0;
        table.run_each(ms(40_000), |table| {
            table.wander();
            let client = table.random.below(3) as usize;
            if table.random.chance(0.03) {
                table.inputs[client].buttons.tap(Button::FIRE);
            }
            if table.random.chance(digging) {
                let (at, roughness) =
                    (anywhere(table), Some(table.random.bits()).filter(|bits| bits % 8 == 0));
                table.world().edit_ground::<Sand>(at, 3.0, &Pour { amount: 1, roughness }).unwrap();
            }
            let link = slow_link(2000 + table.random.below(12_000))
                .with_queue(4000 << table.random.below(6));
            match table.random.below(1000) {
                0..=3 => table.session.set_link(client, link),
                4 => table.session.set_link(client, link.with_loss(0.1).with_jitter(ms(40))),
                5 | 6 => table.session.set_link(client, bad_link()),
                7 => table.session.freeze(client, ms(4000)),
                8 | 9 => digging = [0.0, 0.02, 1.0][table.random.below(3) as usize],
                10 if seed % 5 == 0 => table.world().reset(seed, |_| {}),
                _ => {}
            }
            let client = table.session.client_mut(client);
            client.view();
            seen[0] = seen[0].max(client.link().coarse_actors as u64);
        });
        for client in 0..3 {
            table.session.set_link(client, clean_link());
        }
        table.run(ms(20_000));
        // In a quiet game a link stays slow for up to half a minute, and then its pace has to drift up.
        let is_slow = |client: &Client<Controls>| client.link().down_limit.is_some();
        if table.session.clients().any(is_slow) {
            table.run(ms(30_000));
        }
        let before: Vec<_> = table.session.clients().map(|client| client.stats()).collect();
        table.run(ms(5000));
        table.assert_exact();
        for (client, before) in table.session.clients().zip(before) {
            let stats = client.stats();
            assert!(
                stats.checksums_verified > before.checksums_verified
                    && client.link().down_limit.is_none(),
                "with seed {seed}, {:?}",
                client.link()
            );
            seen = [
                seen[0],
                seen[1] + stats.traffic.parcels,
                seen[2] + stats.restarts,
                seen[3] + stats.checksums_verified,
            ];
        }
    }
    assert!(seen.iter().all(|&count| count > 10), "{seen:?}");
}
