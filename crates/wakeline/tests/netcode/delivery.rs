//! A reliable message reaches those who were its audience as it was sent, or else its sender is told.

use wakeline::{Disconnect, Owner, Point, Rules, ServerEvent, Wire, sim::Link};

use crate::game::*;

#[derive(Wire, Clone)]
struct Spark;

fn talking() -> Rules<Controls> {
    rules()
        .message::<Cargo>()
        .message::<Spark>()
        .resource(Vec::<u32>::new)
        .on_message(|world, _, Shout(word)| world.resource_mut::<Vec<u32>>().push(word))
}

fn heard(table: &mut Table, client: usize) -> Vec<u32> {
    table.session.client_mut(client).take_messages().into_iter().map(|Shout(word)| word).collect()
}

fn undelivered(table: &mut Table) -> Vec<usize> {
    let events = std::iter::from_fn(|| table.session.server_mut().poll_event());
    events
        .filter_map(|it| {
            if let ServerEvent::Undelivered { messages, .. } = it { Some(messages) } else { None }
        })
        .collect()
}

#[test]
fn the_last_words_before_a_kick_arrive_first_over_any_link() {
    for (seed, link) in [clean_link(), bad_link().with_loss(0.25), bad_link().with_duplicates(0.5)]
        .into_iter()
        .enumerate()
    {
        let mut table = Table::new(
            talking().on_leave(|world, player| world.send_to(player, &Shout(3))),
            link,
            1,
            seed as u64,
        );
        table.run(ms(17 * seed as u64));
        let player = table.player(0);
        table.world().send_to(player, &Shout(1)).unwrap();
        table.world().send_to(player, &Cargo(vec![7; 3000])).unwrap();
        table.world().send_to_all(&Shout(2)).unwrap();
        table.world().kick(player, "Out.");
        table.tick();
        assert_eq!(table.world().players().len(), 0);
        table.run_until(ms(8000), |table| table.session.client(0).ended().is_some());
        assert_eq!(table.session.client(0).ended(), Some(&Disconnect::Kicked("Out.".into())));
        assert_eq!((heard(&mut table, 0), undelivered(&mut table)), (vec![1, 2, 3], vec![]));
    }
}

#[test]
fn so_do_the_first_words_to_someone_who_is_put_out_as_they_join() {
    let rules = talking().on_join(|world, player| {
        world.send_to(player, &Shout(1)).unwrap();
        world.kick(player, "Closed.");
    });
    let mut table = Table::new(rules, clean_link(), 0, 1);
    table.join();
    table.run(ms(1000));
    assert_eq!(table.session.client(0).ended(), Some(&Disconnect::Kicked("Closed.".into())));
    assert_eq!((heard(&mut table, 0), table.world().players().len()), (vec![1], 0));
}

#[test]
fn the_host_is_told_what_may_not_have_arrived() {
    let mut table = Table::new(talking(), clean_link(), 1, 1);
    let player = table.player(0);
    table.session.set_link(0, Link::default().with_loss(1.0));
    (0..3).for_each(|word| table.world().send_to(player, &Shout(word)).unwrap());
    table.world().kick(player, "Out.");
    table.run(ms(5200));
    assert_eq!(undelivered(&mut table), [3]);
    table.world().send_to(player, &Shout(0)).unwrap();
    table.run(ms(100));
    assert_eq!(undelivered(&mut table), [1]);
}

#[test]
fn the_last_words_before_a_leave_arrive_or_are_counted() {
    let mut table = Table::new(talking(), clean_link(), 2, 1);
    (0..9).for_each(|word| table.session.client_mut(0).send(&Shout(word)).unwrap());
    table.session.leave(0);
    table.run(ms(200));
    assert_eq!(*table.world().resource::<Vec<u32>>(), Vec::from_iter(0..9));
    table.session.client_mut(1).send(&Shout(9)).unwrap();
    table.run_until(ms(200), |table| table.session.client(1).unacknowledged_messages() == 0);
    table.session.client_mut(1).send(&Cargo(vec![0; 3000])).unwrap();
    table.session.leave(1);
    assert_eq!(table.session.client(1).unacknowledged_messages(), 1);
}

#[test]
fn a_server_that_stops_handles_what_it_has_acknowledged_and_sends_what_it_can() {
    let mut rig = crate::rig::Rig::new(
        talking().on_leave(|world, player| world.send_to(player, &Shout(7))),
        1,
    );
    (0..100).for_each(|word| rig.clients[0].send(&Shout(word)).unwrap());
    rig.run(5);
    assert_eq!(rig.clients[0].unacknowledged_messages(), 0);
    let (mut last, now) = (crate::rig::Tray::default(), rig.now());
    rig.server.shut_down(&mut last);
    last.0.iter().for_each(|(_, datagram)| rig.clients[0].receive(now, datagram));
    assert_eq!(*rig.server.world().resource::<Vec<u32>>(), Vec::from_iter(0..100));
    assert_eq!(
        (rig.clients[0].take_messages(), rig.clients[0].ended()),
        (vec![Shout(7)], Some(&Disconnect::ShutDown))
    );
}

#[test]
fn an_audience_is_that_of_the_moment_of_the_call() {
    let rules = talking().on_join(|world, _| {
        let count = world.players().len() as u32;
        world.send_to_all(&Shout(count))
    });
    let mut table = Table::new(rules, clean_link(), 0, 1);
    let clients = [table.join(), table.join()];
    table.run(ms(1000));
    assert_eq!(clients.map(|client| heard(&mut table, client)), [vec![1, 2], vec![2]]);
    let speaker = table.actor(0);
    for (word, x) in [(3, 500.0), (4, 10.0)] {
        table.world().send_near(speaker, 20.0, Owner::Excluded, &Shout(word)).unwrap();
        table.puck(1).at = Point::new(x, 1.0);
    }
    table.run(ms(500));
    assert_eq!(clients.map(|client| heard(&mut table, client)), [vec![], vec![3]]);
}

#[test]
fn neither_effects_nor_a_slow_reader_lose_a_reliable_message() {
    let mut table = Table::new(talking(), clean_link(), 1, 1);
    let (player, actor) = (table.player(0), table.actor(0));
    let mut words = 0..5000;
    table.run_each(ms(3000), |table| {
        for word in words.by_ref().take(50) {
            table.world().send_to(player, &Shout(word)).unwrap();
            table.world().effect(actor, &Spark);
        }
    });
    assert_eq!(table.session.client_mut(0).take_messages::<Spark>().len(), 4096);
    let mut all = heard(&mut table, 0);
    table.run(ms(1000));
    all.extend(heard(&mut table, 0));
    assert!(all.into_iter().eq(0..5000));
}

#[test]
fn a_type_that_nothing_takes_does_not_hold_up_the_others() {
    let mut table = Table::new(talking(), clean_link(), 1, 1);
    let player = table.player(0);
    for _ in 0..3 {
        (0..2000).for_each(|_| table.world().send_to(player, &Spark).unwrap());
        table.run(ms(100));
    }
    table.world().send_to(player, &Shout(1)).unwrap();
    table.run_until(ms(12_000), |table| heard(table, 0) == [1]);
    assert!(
        table
            .session
            .client_mut(0)
            .poll_warning()
            .unwrap()
            .to_string()
            .contains("Spark` were dropped")
    );
}

#[test]
fn the_leave_hook_of_an_overwhelmed_player_replicates() {
    let rules = talking().on_leave(|world, _| world.global_mut::<Wind>().0 = 1.0);
    let mut table = Table::new(rules, clean_link(), 2, 1);
    let player = table.player(0);
    (0..9).for_each(|_| table.world().send_to(player, &Cargo(vec![0; 1 << 20])).unwrap());
    table.run(ms(2000));
    assert_eq!(table.session.client(0).ended(), Some(&Disconnect::Overwhelmed));
    assert_eq!(undelivered(&mut table), [9]);
    table.assert_exact();
}
