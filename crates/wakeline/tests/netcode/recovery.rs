//! What a client keeps across an outage, and how soon it plays on, when its link is slow as well.

use std::time::Duration;

use wakeline::{
    Client, Group, Input, Point, Rules, Server, ServerConfig, Step, Wire,
    sim::{Link, Session},
};

use crate::{
    bulk::{noise, outage, ticks_behind},
    game::*,
    links::{busy, slow_link},
};

#[test]
fn an_actor_that_is_kept_gets_an_input_that_has_a_point() {
    #[derive(Wire, Clone, Default)]
    struct Order {
        to: Point,
    }
    impl Input for Order {}

    let rules = Rules::new("orders", 1)
        .grid(32.0, 1)
        .component(|puck: &mut Puck, step: &Step<Order>| puck.at = step.input().to)
        .container::<Rock>()
        .on_join(|world, player| world.spawn_for(player, Rock(Point::new(3.0, 4.0))));
    let mut session =
        Session::new(Server::new(rules.clone(), ServerConfig::default()).unwrap(), clean_link());
    session.join(Client::new(rules, "").unwrap());
    for (link, seconds) in [(clean_link(), 2), (clean_link().with_loss(1.0), 5), (clean_link(), 4)]
    {
        session.set_link(0, link);
        session.run(Duration::from_secs(seconds), |_, _| Order { to: Point::new(7.0, 9.0) });
    }
    let (client, audit) = (session.client(0), session.audit());
    assert_eq!((client.ended(), client.stats().desyncs, audit.mismatches), (None, 0, 0));
    assert_eq!(client.stats().restarts, 1);
}

#[test]
fn a_kept_actor_that_leaves_the_view_comes_back_whole() {
    for wait in [400, 800, 1200, 1600] {
        let (mut table, _) = busy(rules(), 1);
        for index in 0..600 {
            table.world().spawn(Rock(Point::new(f64::from(index % 90), 5.0)));
        }
        table.run(ms(2000));
        table.session.set_link(0, slow_link(2500));
        table.run(ms(12_000));
        outage(&mut table, slow_link(2500));
        for (x, pause) in [(5.0, wait), (-40.0, 600), (5.0, 20_000)] {
            table.puck(0).at = Point::new(x, 1.0);
            table.run(ms(pause));
        }
        assert_eq!(table.session.client(0).confirmed().iter::<Rock>().count(), 600, "{wait}");
        table.assert_exact();
    }
}

#[test]
fn a_sleeper_that_came_by_a_snapshot_sleeps_on_after_an_outage() {
    let (mut table, pucks) = busy(rules(), 1);
    table.world().global_mut::<Wind>().0 = 0.1;
    table.session.set_link(0, slow_link(2500));
    table.run(ms(12_000));
    let sleepers = [
        table.world().spawn(Puck { at: Point::new(70.0, 3.0), shots: 0 }),
        table.world().spawn(Rock(Point::new(70.0, 5.0))),
    ];
    sleepers.iter().for_each(|&sleeper| table.world().sleep(sleeper));
    table.run(ms(8000));
    table.session.set_link(0, clean_link().with_loss(1.0));
    pucks.iter().for_each(|&puck| _ = table.world().destroy(puck));
    outage(&mut table, clean_link());
    table.run(ms(15_000));
    for sleeper in sleepers {
        let seen = table.seen_by(0, sleeper).unwrap();
        assert!(table.session.client(0).is_exact(seen));
    }
    table.assert_exact();
}

#[test]
fn a_player_who_changes_sides_into_a_coarse_cell_gets_the_new_secrets() {
    #[derive(Wire, Clone, Debug, PartialEq)]
    struct Plan(u8);

    let (mut table, _) = busy(rules().container::<Plan>().group_only::<Plan>(), 1);
    let (player, actor) = (table.player(0), table.actor(0));
    table.world().insert(actor, Plan(7));
    table.puck(0).at = Point::new(20.0, -3.0);
    table.session.set_link(0, slow_link(2500));
    table.run(ms(12_000));
    table.world().set_player_group(player, Some(Group(1)));
    table.world().set_group(actor, Some(Group(1)));
    table.puck(0).at = Point::new(20.0, 3.0);
    table.run(ms(3000));
    let view = table.session.client(0).confirmed();
    assert_eq!(view.get::<Plan>(view.me().unwrap()), Some(&Plan(7)));
    table.assert_exact();
}

#[test]
fn play_goes_on_under_globals_that_change_faster_than_a_parcel_travels() {
    #[derive(Wire, Clone, Default)]
    struct Standings(Vec<u8>);

    let rules = rules().global::<Standings>().referee(|world| {
        let tick = world.tick();
        if tick % 90 == 0 {
            world.global_mut::<Standings>().0 = noise(1500, tick);
        }
    });
    let mut table = Table::new(rules, slow_link(3000), 1, 1);
    table.run(ms(15_000));
    outage(&mut table, slow_link(3000));
    table.run(ms(8000));
    let restarts = table.session.client(0).stats().restarts;
    table.run_each(ms(20_000), |table| assert!(ticks_behind(table) < 90));
    assert_eq!(table.session.client(0).stats().restarts, restarts);
    table.assert_exact();
}

#[test]
fn a_fresh_frame_that_takes_a_slow_link_seconds_is_sent_all_the_same() {
    let rules = rules().interact(|world| {
        let firing = world
            .actors_with::<Puck>()
            .into_iter()
            .filter(|&it| world.input(it).buttons.pressed().contains(Button::FIRE));
        for builder in Vec::from_iter(firing) {
            world.spawn_from(builder, Cargo(noise(30, 1)));
        }
    });
    let (mut table, _) = busy(rules, 1);
    for _ in 0..128 {
        table.inputs[0].buttons.tap(Button::FIRE);
        table.run(ms(50));
    }
    table.session.set_link(0, slow_link(2500));
    table.run(ms(20_000));
    let restarts = table.session.client(0).stats().restarts;
    table.session.set_link(0, slow_link(2500).with_loss(1.0));
    for built in table.world().actors_with::<Cargo>() {
        table.world().get_mut::<Cargo>(built).unwrap().0[0] ^= 1;
    }
    outage(&mut table, slow_link(2500));
    table.run(ms(8000));
    assert!(table.session.client(0).stats().restarts <= restarts + 2);
    assert!(ticks_behind(&mut table) < 40);
    table.assert_exact();
}

#[test]
fn a_fast_link_catches_up_at_once_after_a_dropout() {
    for dropout in [700, 1500, 2500] {
        let (mut table, _) = busy(rules().tick_rate(60, 1), 1);
        table.session.set_link(0, clean_link().with_loss(1.0));
        table.run(ms(dropout));
        table.session.set_link(0, Link::new(ms(100)));
        table.run(ms(2000));
        assert!(ticks_behind(&mut table) < 15, "{} after {dropout}", ticks_behind(&mut table));
        table.assert_exact();
    }
}
