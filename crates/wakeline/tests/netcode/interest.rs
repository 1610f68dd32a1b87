//! Who hears of what.

use std::sync::{Arc, Mutex};

use wakeline::{Point, grid::Cell};

use crate::game::*;

#[test]
fn a_client_sees_all_within_the_view_distance_and_nothing_far_beyond() {
    let mut table = Table::new(rules().view_distance(20.0), clean_link(), 1, 1);
    let places = (-20..20)
        .flat_map(|x| (-20..20).map(move |y| Point::new(f64::from(x) * 5.0, f64::from(y) * 5.0)));
    let rocks: Vec<_> = places.map(|at| (table.world().spawn(Rock(at)), at)).collect();
    for _ in 0..30 {
        let me = Point::ORIGIN + [(); 2].map(|()| table.random.between(-30.0..30.0));
        table.puck(0).at = me;
        table.run(ms(400));
        for &(rock, at) in &rocks {
            let ([x, y], is_seen) = (at - me, table.seen_by(0, rock).is_some());
            assert!(
                if is_seen { x.abs().max(y.abs()) < 50.0 } else { at.distance(me) > 20.0 },
                "{at:?} from {me:?}"
            );
        }
    }
    table.assert_exact();
}

#[test]
fn an_actor_that_changes_while_away_comes_back_whole() {
    let mut table = Table::new(rules().grid(16.0, 1), bad_link(), 2, 1);
    let rover = table.actor(1);
    for lap in 1..=10 {
        table.puck(1).at = Point::new(-16.001, -16.0);
        table.run_until(ms(1000), |table| table.seen_by(0, rover).is_none());
        table.world().insert(rover, Cargo(vec![lap]));
        table.puck(1).at = Point::new(-16.0, -16.0);
        table.run_until(ms(1000), |table| table.seen_by(0, rover).is_some());
        let seen = table.seen_by(0, rover).unwrap();
        assert_eq!(table.session.client(0).confirmed().get(seen), Some(&Cargo(vec![lap])));
    }
    table.assert_exact();
}

#[test]
fn handles_last_through_crossings_and_cells_are_freed_behind() {
    let mut table = Table::new(rules().grid(16.0, 1), bad_link(), 2, 1);
    let (me, companion) = (table.actor(0), table.actor(1));
    let handles = (table.seen_by(0, me), table.seen_by(0, companion));
    table.inputs.fill(stick(-1.0, -0.5));
    table.run_each(ms(30_000), |table| {
        assert_eq!((table.seen_by(0, me), table.seen_by(0, companion)), handles)
    });
    let stats = table.session.server().stats();
    assert!(stats.crossings > 40 && stats.live_cells <= 14, "{stats:?}");
    table.assert_exact();
}

#[test]
fn the_view_wraps_with_the_world() {
    let mut table = Table::new(rules().grid(16.0, 1).wrap(8, 8), clean_link(), 1, 1);
    let [across, far] = [-3.0, 64.0].map(|x| table.world().spawn(Rock(Point::new(x, -3.0))));
    table.run(ms(300));
    assert_eq!(table.world().get(across), Some(&Rock(Point::new(125.0, 125.0))));
    assert_eq!((table.seen_by(0, across).is_some(), table.seen_by(0, far)), (true, None));
}

#[test]
fn a_crowd_comes_in_paced_frames_but_the_own_actor_at_once() {
    fn crowd(world: &mut wakeline::Referee<Controls>) {
        (0..10_000).for_each(|_| _ = world.spawn(Rock(Point::new(9.0, 9.0))));
    }
    let on_waking = rules().on_cell_wake(|world, cell| {
        if cell == Cell::default() {
            crowd(world);
        }
    });
    for rules in [rules().on_start(crowd), on_waking] {
        let mut table = Table::new(rules.grid(64.0, 1), clean_link(), 0, 1);
        let client = table.join();
        table.run_until(ms(1000), |table| table.session.client(client).is_playing());
        let first = table.session.client(client).confirmed();
        assert!(first.me().is_some() && first.len() < 1000);
        let mut received = table.session.client(client).stats().bytes_down;
        table.run_until(ms(3000), |table| {
            let client = table.session.client_mut(client);
            assert!(
                client.stats().bytes_down
                    - std::mem::replace(&mut received, client.stats().bytes_down)
                    < 4300
            );
            client.confirmed().len() == 10_001
        });
        table.assert_exact();
    }
}

#[test]
fn static_actors_in_view_and_busy_ones_beyond_it_cost_no_bytes() {
    let bytes_in_two_seconds = |actors: u32| {
        let mut table = Table::new(rules().grid(16.0, 1), clean_link(), 1, 1);
        (0..actors).for_each(|_| _ = table.world().spawn(Rock(Point::ORIGIN)));
        let far: Vec<_> = (0..actors)
            .map(|_| table.world().spawn(Puck { at: Point::new(500.0, 0.0), shots: 0 }))
            .collect();
        table.run(ms(2000));
        let before = table.session.client(0).stats().bytes_down;
        table.run_each(ms(2000), |table| {
            far.iter().for_each(|&puck| table.world().get_mut::<Puck>(puck).unwrap().shots += 1)
        });
        table.session.client(0).stats().bytes_down - before
    };
    assert_eq!(bytes_in_two_seconds(50), bytes_in_two_seconds(0));
}

#[test]
fn the_game_hears_cells_wake_and_sleep_but_not_for_a_step_over_a_border() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let hook = |woke: bool| {
        let heard = heard.clone();
        move |_: &mut wakeline::Referee<Controls>, cell: Cell| {
            heard.lock().unwrap().push((cell.x, woke))
        }
    };
    let mut table = Table::new(
        rules().grid(16.0, 1).on_cell_wake(hook(true)).on_cell_sleep(hook(false)),
        clean_link(),
        1,
        1,
    );
    let mut after = |act: &dyn Fn(&mut Table)| {
        act(&mut table);
        table.run(ms(300));
        let mut heard = std::mem::take(&mut *heard.lock().unwrap());
        heard.sort_unstable();
        heard
    };
    let columns = |columns: &[(i32, bool)]| {
        columns.iter().flat_map(|&column| [column; 3]).collect::<Vec<_>>()
    };
    assert_eq!(after(&|_| {}), columns(&[(-1, true), (0, true), (1, true)]));
    assert_eq!(after(&|table| table.puck(0).at = Point::new(17.0, 1.0)), []);
    assert_eq!(
        after(&|table| table.puck(0).at = Point::new(19.0, 1.0)),
        columns(&[(-1, false), (2, true)])
    );
    assert_eq!(
        after(&|table| table.session.leave(0)),
        columns(&[(0, false), (1, false), (2, false)])
    );
}

#[test]
fn an_actor_just_out_of_view_can_ram_one_in_view() {
    let mut table = Table::new(rules().grid(16.0, 1), bad_link(), 1, 1);
    let [target, rammer] =
        [31.5, 36.0].map(|x| table.world().spawn(Puck { at: Point::new(x, 1.0), shots: 0 }));
    table.run(ms(500));
    table.world().set_input(rammer, stick(-1.0, 0.0));
    table.run_until(ms(1000), |table| table.world().get::<Puck>(rammer).unwrap().at.x() < 32.6);
    table.world().set_input(rammer, stick(0.0, 0.0));
    table.run_each(ms(1000), |table| assert_eq!(table.seen_by(0, rammer), None));
    let seen = table.seen_by(0, target).unwrap();
    assert!(table.session.client(0).confirmed().get::<Puck>(seen).unwrap().at.x() < 31.4);
    table.assert_exact();
}

#[test]
fn an_actor_may_cross_many_cells_in_a_tick_land_on_borders_or_be_sent_to_nan() {
    fn leap(puck: &mut Puck, step: &wakeline::Step<Controls>) {
        let [x, y] = step.input().stick.levels().map(|level| f32::from(level) * 4.0);
        puck.at += if step.tick().is_multiple_of(50) { [f32::NAN, f32::NAN] } else { [x, y] };
    }
    let mut table = Table::new(rules_with(leap).grid(4.0, 2), bad_link(), 2, 1);
    table.run_each(ms(10_000), |table| {
        table.wander();
        if table.random.chance(0.1) {
            [table.puck(0).at, table.puck(1).at] =
                [Point::new(f64::NAN, -4.0), Point::new(-8.0, 4.0)];
        }
        assert!(table.session.client_mut(0).view().me().is_some());
    });
    assert!(table.session.server().stats().crossings > 300);
    table.assert_exact();
}

#[test]
fn a_client_joins_among_ten_thousand_on_a_bad_link_while_they_change() {
    let crowd = |world: &mut wakeline::Referee<Controls>| {
        (0..10_000).for_each(|index| {
            _ = world.spawn(Rock(Point::new(f64::from(index % 100), f64::from(index / 100))))
        });
    };
    let mut table = Table::new(rules().grid(64.0, 2).on_start(crowd), bad_link(), 0, 1);
    let (rocks, client) = (table.world().actors_with::<Rock>(), table.join());
    table.run_until(ms(8000), |table| {
        let rock = rocks[table.random.below(10_000) as usize];
        table.world().get_mut::<Rock>(rock).unwrap().0 += [3.0, 0.0];
        table.session.client(client).stats().checksums_verified > 0
    });
    assert_eq!(table.session.client(client).confirmed().len(), 10_001);
    table.assert_exact();
}
