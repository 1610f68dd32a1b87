//! The world follows the player: a change of group, client or link changes only what it must.

use wakeline::{ActorEvent, ActorId, Client, Group, Point, Reason, Wire, sim::Link};

use crate::game::*;

#[derive(Wire, Clone, Debug, PartialEq)]
struct Orders(u32);

/// One player among 1,000 rocks, of which the first two have a group's secret. The resource counts the cell hooks.
fn quarry() -> (Table, [ActorId; 2]) {
    let rules = rules()
        .grid(32.0, 1)
        .container::<Orders>()
        .group_only::<Orders>()
        .resource(usize::default)
        .on_cell_wake(|world, _| *world.resource_mut::<usize>() += 1)
        .on_cell_sleep(|world, _| *world.resource_mut::<usize>() += 1)
        .referee(|world| world.iter_mut::<Orders>().for_each(|(_, orders)| orders.0 += 1));
    let mut table = Table::new(rules, clean_link(), 1, 1);
    let rocks: Vec<_> = (0..1000)
        .map(|it| table.world().spawn(Rock(Point::new(f64::from(it % 40), f64::from(it / 40)))))
        .collect();
    for group in [0, 1] {
        table.world().insert(rocks[group], Orders(0));
        table.world().set_group(rocks[group], Some(Group(group as u32)));
    }
    // Just over the edge of its cell, where the view has not followed yet.
    table.puck(0).at = Point::new(33.0, 1.0);
    events(&mut table, 2000);
    assert_eq!(
        (table.session.client(0).confirmed().len(), *table.world().resource::<usize>()),
        (1001, 9)
    );
    (table, [rocks[0], rocks[1]])
}

fn events(table: &mut Table, milliseconds: u64) -> Vec<ActorEvent> {
    table.run_each(ms(milliseconds), |table| _ = table.drawn(0));
    std::iter::from_fn(|| table.session.client_mut(0).poll_actor_event()).collect()
}

#[test]
fn a_change_of_group_changes_only_the_secrets() {
    let (mut table, rocks) = quarry();
    let (player, actor) = (table.player(0), table.actor(0));
    for group in [Some(0), Some(1), None] {
        let before = table.session.client(0).stats().bytes_down;
        table.world().effect(actor, &Shout(1));
        table.world().set_player_group(player, group.map(Group));
        assert_eq!(events(&mut table, 1020), []);
        let seen = rocks.map(|rock| table.seen_by(0, rock).unwrap());
        let client = table.session.client_mut(0);
        assert_eq!(
            seen.map(|rock| client.view().get::<Orders>(rock).is_some()),
            [0, 1].map(|it| group == Some(it))
        );
        assert_eq!(client.take_messages::<Shout>(), [Shout(1)]);
        assert!(client.stats().bytes_down - before < 600);
    }
    assert_eq!(*table.world().resource::<usize>(), 9);
    table.assert_exact();
}

#[test]
fn an_outage_runs_no_cell_hook_and_changes_no_handle() {
    let (mut table, [rock, _]) = quarry();
    let seen = table.seen_by(0, rock).unwrap();
    table.session.set_link(0, Link::default().with_loss(1.0));
    table.world().destroy(rock);
    table.run(ms(4000));
    table.session.set_link(0, clean_link());
    assert_eq!(events(&mut table, 2000), [ActorEvent::Went(seen, Reason::LeftView)]);
    assert_eq!(
        (table.session.client(0).stats().restarts, *table.world().resource::<usize>()),
        (1, 9)
    );
    table.assert_exact();
}

#[test]
fn a_second_login_runs_no_cell_hook_and_a_leave_runs_them_all() {
    let (mut table, _) = quarry();
    let again = table.join();
    Client::set_key(table.session.client_mut(again), key_of(0));
    table.run(ms(2000));
    assert_eq!(
        (table.session.client(again).confirmed().len(), *table.world().resource::<usize>()),
        (1001, 9)
    );
    table.session.leave(again);
    table.run(ms(200));
    assert_eq!(*table.world().resource::<usize>(), 18);
}
