//! Typed messages, both ways.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use wakeline::{Disconnect, Group, NetId, Owner, Point, Rules, SendError, Wire, sim::Link};

use crate::game::*;

const MIB: usize = 1 << 20;

#[derive(Wire, Clone, Debug, PartialEq)]
struct Ping(u32);

fn echoing() -> Rules<Controls> {
    rules()
        .on_message(|world, player, cargo: Cargo| world.send_to(player, &cargo).unwrap())
        .on_message(|world, player, shout: Shout| world.send_to(player, &shout).unwrap())
}

fn cargo(len: usize) -> Cargo {
    Cargo((0..len).map(|index| (index * len % 251) as u8).collect())
}

fn shouts(table: &mut Table, client: usize) -> Vec<u32> {
    table
        .session
        .client_mut(client)
        .take_messages()
        .into_iter()
        .map(|Shout(number)| number)
        .collect()
}

#[test]
fn a_message_reaches_those_within_its_extent_once_and_in_order() {
    for rules in [rules(), rules().grid(4.0, 1)] {
        let mut table = Table::new(rules, bad_link(), 4, 1);
        let speaker = table.actor(0);
        for number in 0..60 {
            let (extent, owner) =
                [(6.0, Owner::Included), (11.0, Owner::Excluded)][number as usize % 2];
            table.world().send_near(speaker, extent, owner, &Shout(number)).unwrap();
            table.run(ms(40));
        }
        table.run(ms(2000));
        let mut heard = |client| {
            table
                .session
                .client_mut(client)
                .take_messages::<Shout>()
                .iter()
                .map(|shout| shout.0)
                .collect::<Vec<_>>()
        };
        let every = |first: u32, step| (first..60).step_by(step).collect::<Vec<_>>();
        assert_eq!(
            [heard(0), heard(1), heard(2), heard(3), heard(1)],
            [every(0, 2), every(0, 1), every(1, 2), vec![], vec![]]
        );
    }
}

#[test]
fn a_message_goes_to_one_player_a_group_or_all() {
    let mut table = Table::new(rules(), bad_link(), 3, 1);
    let [first, second] = [0, 1].map(|client| table.player(client));
    let world = table.world();
    [first, second].into_iter().for_each(|player| world.set_player_group(player, Some(Group(4))));
    [
        world.send_to(first, &Shout(1)),
        world.send_to_group(Group(4), &Shout(2)),
        world.send_to_all(&Shout(3)),
    ]
    .into_iter()
    .for_each(Result::unwrap);
    table.run(ms(2000));
    assert_eq!(
        [0, 1, 2].map(|client| shouts(&mut table, client)),
        [vec![1, 2, 3], vec![2, 3], vec![3]]
    );
}

#[test]
fn messages_go_both_ways_once_and_in_order_through_loss_an_outage_and_a_new_address() {
    let link = Link::new(ms(200)).with_jitter(ms(100)).with_loss(0.25).with_duplicates(0.2);
    let (mut table, mut sent) = (Table::new(echoing(), link, 2, 3), 0);
    for (link, seconds) in [(link, 3), (link.with_loss(1.0), 20), (link, 3)] {
        table.session.change_address(0);
        table.session.set_link(0, link);
        table.run_each(Duration::from_secs(seconds), |table| {
            table.session.client_mut(0).send(&Shout(sent)).unwrap();
            sent += 1;
        });
    }
    table.run(ms(30_000));
    assert!(shouts(&mut table, 0).into_iter().eq(0..sent) && shouts(&mut table, 1).is_empty());
    assert!(table.session.client(0).stats().restarts > 0);
}

#[test]
fn messages_of_every_size_around_a_datagram_arrive() {
    let mut table = Table::new(echoing(), bad_link(), 1, 1);
    for len in (920..1010).chain(1860..1900).chain([0]) {
        table.session.client_mut(0).send(&cargo(len)).unwrap();
        table.run_until(ms(5000), |table| {
            table.wander();
            table
                .session
                .client_mut(0)
                .take_messages::<Cargo>()
                .pop()
                .inspect(|got| assert!(*got == cargo(len)))
                .is_some()
        });
    }
    table.assert_exact();
}

/// The share of ticks at which the client is at most `slack` ticks behind, while 1 MiB goes up and comes back.
fn share_on_time(link: Link, slack: u64, limit: Duration) -> f64 {
    let mut table =
        Table::new(echoing().referee(|world| world.global_mut::<Wind>().0 *= -1.0), link, 1, 1);
    table.world().global_mut::<Wind>().0 = 1.0;
    table.session.client_mut(0).send(&cargo(MIB)).unwrap();
    let (mut on_time, mut ticks) = (0, 0);
    table.run_until(limit, |table| {
        table.wander();
        on_time +=
            u32::from(table.world().tick() - table.session.client(0).confirmed().tick() <= slack);
        ticks += 1;
        table
            .session
            .client_mut(0)
            .take_messages::<Cargo>()
            .pop()
            .inspect(|got| assert!(*got == cargo(MIB)))
            .is_some()
    });
    table.assert_exact();
    println!("{on_time} of {ticks} ticks on time");
    f64::from(on_time) / f64::from(ticks)
}

#[test]
fn frames_stay_on_time_beside_a_mebibyte_on_a_lossy_link_and_on_a_narrow_one() {
    // One way and a frame, and 100 ms more.
    assert!(share_on_time(bad_link(), 6 + 3 + 6, ms(60_000)) > 0.99);
    assert!(share_on_time(clean_link().with_bandwidth(20_000), 4 + 3 + 6, ms(200_000)) > 0.95);
}

#[test]
fn an_unreliable_message_may_be_lost_but_is_never_repeated_or_out_of_order() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    let rules = rules()
        .unreliable_message::<Ping>()
        .on_message(move |_, _, Ping(number)| log.lock().unwrap().push(number));
    let mut table = Table::new(rules, bad_link().with_loss(0.2).with_duplicates(0.5), 1, 1);
    for number in 0..200 {
        table.session.client_mut(0).send(&Ping(number)).unwrap();
        table.world().send_to_all(&Ping(number)).unwrap();
        table.run(ms(50));
    }
    table.run(ms(1000));
    let down = table
        .session
        .client_mut(0)
        .take_messages()
        .into_iter()
        .map(|Ping(number)| number)
        .collect();
    for numbers in [heard.lock().unwrap().clone(), down] {
        assert!(
            (150..200).contains(&numbers.len()) && numbers.is_sorted_by(|a, b| a < b),
            "{numbers:?}"
        );
    }
}

#[test]
fn a_message_knows_the_actor_that_it_names_and_never_mistakes_another_for_it() {
    let mut table =
        Table::new(rules().grid(16.0, 1).message::<NetId>(), bad_link().with_loss(0.2), 1, 1);
    let far = table.world().spawn(Rock(Point::new(900.0, 0.0)));
    let mut named = vec![table.world().net_id(far).unwrap()];
    for _ in 0..30 {
        // It takes the slot of the last one.
        let rock = table.world().spawn(Rock(Point::ORIGIN));
        let net_id = table.world().net_id(rock).unwrap();
        table.world().send_to_all(&net_id).unwrap();
        table.run_until(ms(5000), |table| {
            table.session.client_mut(0).take_messages::<NetId>() == [net_id]
        });
        let view = table.session.client(0).confirmed();
        assert!(
            view.resolve(net_id).is_some() && named.iter().all(|&old| view.resolve(old).is_none())
        );
        named.push(net_id);
        table.world().destroy(rock);
    }
}

#[test]
fn past_each_limit_comes_a_refusal() {
    let rules = echoing().unreliable_message::<Vec<u8>>().command(|_, _, _: String| {});
    let mut table = Table::new(rules, clean_link(), 2, 1);
    let client = table.session.client_mut(1);
    let too_large = [
        client.send(&cargo(MIB + 1024)),
        client.send(&vec![0_u8; 900]),
        client.command(&"x".repeat(512)),
        client.set_greeting(&cargo(4352)),
    ];
    assert_eq!(too_large, [Err(SendError::TooLarge); 4]);
    assert_eq!((0..9).take_while(|_| client.send(&cargo(MIB)).is_ok()).count(), 7);
    assert_eq!((0..300).take_while(|_| client.command(&String::new()).is_ok()).count(), 256);

    let (player, world) = (table.player(0), table.world());
    let nowhere = world.spawn_empty();
    assert_eq!(world.send_near(nowhere, 1.0, Owner::Included, &Shout(0)), Err(SendError::Nowhere));
    assert_eq!(world.send_to(player, &cargo(MIB + 1024)), Err(SendError::TooLarge));
    assert_eq!(
        (0..5000).take_while(|&number| world.send_to(player, &Shout(number)).is_ok()).count(),
        4096
    );
    table.run(ms(3000));
    assert!(shouts(&mut table, 0).into_iter().eq(0..4096));

    (0..8).for_each(|_| table.world().send_to(player, &cargo(MIB)).unwrap());
    table.run(ms(500));
    assert_eq!(table.session.client(0).ended(), Some(&Disconnect::Overwhelmed));
    assert!(table.session.client(1).is_playing());
}
