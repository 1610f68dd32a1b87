//! Provisional actors, effects, and actors that are shown late.

use wakeline::{ActorEvent, ActorId, Point, Reason, sim::Link};

use crate::{game::*, range::*};

#[derive(Default)]
struct Log {
    events: Vec<ActorEvent>,
    noises: Vec<Noise>,
}

/// Runs with a view at every frame, and gives what each client heard.
fn watch(
    table: &mut Table,
    milliseconds: u64,
    mut before_tick: impl FnMut(&mut Table),
) -> Vec<Log> {
    let mut logs: Vec<Log> = table.inputs.iter().map(|_| Log::default()).collect();
    table.run_each(ms(milliseconds), |table| {
        for (index, log) in logs.iter_mut().enumerate() {
            let client = table.session.client_mut(index);
            client.view();
            log.events.extend(std::iter::from_fn(|| client.poll_actor_event()));
            log.noises.extend(client.take_messages());
        }
        before_tick(table);
    });
    logs
}

fn ready(rules: wakeline::Rules<Controls>, link: Link, seed: u64) -> Table {
    let mut table = Table::new(rules, link, 2, seed);
    watch(&mut table, 3000, |_| {});
    table
}

fn darts(table: &mut Table, client: usize) -> Vec<(ActorId, Point)> {
    table
        .session
        .client_mut(client)
        .view()
        .iter::<Dart>()
        .map(|(actor, dart)| (actor, dart.at))
        .collect()
}

#[test]
fn a_shot_shows_at_once_and_becomes_the_servers_under_the_same_handle() {
    let mut table = ready(shooting_rules(true, 40), Link::new(ms(200)), 1);
    table.inputs[0].buttons.tap(Button::FIRE);
    table.tick();
    let [(dart, mut last)] = darts(&mut table, 0)[..] else { panic!("no dart in the next frame") };
    let mut provisional = Vec::new();
    let logs = watch(&mut table, 1500, |table| {
        if let [(actor, at)] = darts(table, 0)[..] {
            assert!(
                actor == dart && at.distance(std::mem::replace(&mut last, at)) < 1.1 * DART_STRIDE
            );
            provisional
                .push(table.session.client_mut(0).view().net_id(dart).unwrap().is_provisional());
        }
    });
    provisional.dedup();
    assert_eq!(provisional, [true, false]);
    assert_eq!(
        logs[0].events,
        [ActorEvent::Came(dart, Reason::Spawned), ActorEvent::Went(dart, Reason::Destroyed)]
    );
    assert!(matches!(
        logs[1].events[..],
        [ActorEvent::Came(_, Reason::Spawned), ActorEvent::Went(_, Reason::Destroyed)]
    ));
    assert_eq!(table.session.client(1).stats().corrections, 0, "a flight is free");
    table.assert_exact();
}

#[test]
fn a_refused_shot_vanishes_and_says_so() {
    let mut table = ready(shooting_rules(true, 40), Link::new(ms(300)), 1);
    let at = table.puck(0).at;
    table.world().spawn(Rock(at));
    table.inputs[0].buttons.tap(Button::FIRE);
    let logs = watch(&mut table, 1000, |_| {});
    let ActorEvent::Came(dart, Reason::Spawned) = logs[0].events[0] else {
        panic!("{:?}", logs[0].events)
    };
    assert!(logs[0].events.contains(&ActorEvent::Went(dart, Reason::Mispredicted)));
    assert_eq!((darts(&mut table, 0), logs[1].noises.len()), (vec![], 0));
}

#[test]
fn every_effect_fires_once_on_every_client_even_for_shots_that_live_no_tick() {
    for (seed, flight_ticks) in [0, 1, 2, 5, 40, 40].into_iter().enumerate() {
        let mut table = ready(shooting_rules(true, flight_ticks), bad_link(), seed as u64);
        let mut ticks = 0;
        let logs = watch(&mut table, 14_000, |table| {
            ticks += 1;
            if ticks % 7 == 0 && ticks <= 700 {
                table.inputs[0].buttons.tap(Button::FIRE);
            }
        });
        let fired = table.puck(0).shots as usize;
        for (client, log) in logs.iter().enumerate() {
            let counts = [Noise::Twang, Noise::Whistle, Noise::Thud]
                .map(|noise| log.noises.iter().filter(|it| **it == noise).count());
            assert_eq!(
                counts,
                [fired, if flight_ticks > 20 { fired } else { 0 }, fired],
                "client {client}, {flight_ticks} ticks"
            );
            let came =
                log.events.iter().filter(|event| matches!(event, ActorEvent::Came(..))).count();
            assert_eq!(2 * came, log.events.len());
        }
        assert_eq!(fired, 100);
        table.assert_exact();
    }
}

#[test]
fn a_client_hears_why_actors_come_and_go() {
    let mut table = ready(rules().grid(16.0, 1).message::<Noise>(), clean_link(), 1);
    let rock = table.world().spawn(Rock(Point::new(3.0, 3.0)));
    let mut reasons = Vec::new();
    for to in [Some(3.0), Some(300.0), Some(3.0), None] {
        match to {
            Some(x) => table.world().get_mut::<Rock>(rock).unwrap().0 = Point::new(x, 3.0),
            None => _ = table.world().destroy(rock),
        }
        reasons.extend(watch(&mut table, 500, |_| {})[0].events.iter().map(|event| match *event {
            ActorEvent::Came(_, reason) => (true, reason),
            ActorEvent::Went(_, reason) => (false, reason),
        }));
    }
    assert_eq!(
        reasons,
        [
            (true, Reason::Spawned),
            (false, Reason::LeftView),
            (true, Reason::EnteredView),
            (false, Reason::Destroyed)
        ]
    );
}

fn other_drawn(table: &mut Table) -> Point {
    let view = table.session.client_mut(0).view();
    view.iter::<Puck>().find(|&(actor, _)| Some(actor) != view.me()).unwrap().1.at
}

#[test]
fn a_late_actor_is_shown_smoothly_and_only_where_it_has_been() {
    let mut table = ready(shooting_rules(true, 40), bad_link(), 1);
    table.puck(1).at = Point::new(0.0, 10.0);
    watch(&mut table, 1000, |_| {});
    let (mut path, mut furthest, mut ticks) = (Vec::new(), 0.0_f64, 0);
    watch(&mut table, 20_000, |table| {
        ticks += 1;
        table.inputs[1] = stick(if ticks / 60 % 2 == 0 { 1.0 } else { -1.0 }, 0.0);
        furthest = furthest.max(table.puck(1).at.x());
        path.push(other_drawn(table).x());
        assert!(path[path.len() - 1] <= furthest, "prediction would overshoot the turn");
    });
    let steps: Vec<f64> =
        path.windows(2).map(|pair| (pair[1] - pair[0]).abs() / f64::from(SPEED / 60.0)).collect();
    let steady = steps.iter().filter(|step| (0.85..1.2).contains(*step)).count();
    assert!(
        steps.iter().all(|&step| step < 1.25) && steady * 100 > steps.len() * 92,
        "{steady} of {}",
        steps.len()
    );
}

#[test]
fn prediction_cannot_move_a_late_actor() {
    let mut table = ready(shooting_rules(true, 40), Link::new(ms(600)), 1);
    let before = other_drawn(&mut table);
    table.inputs[0] = stick(1.0, 0.0);
    watch(&mut table, 750, |table| assert_eq!(other_drawn(table), before));
    // It is held off by the other, which the server has not yet said gives way.
    assert!(table.drawn(0).x() < before.x());
    watch(&mut table, 1000, |_| {});
    assert_ne!(other_drawn(&mut table), before);
}

#[test]
fn a_shot_at_where_a_runner_is_shown_hits_only_when_rewound_and_within_the_cap() {
    for (round_trip, rewinds, hits) in [(150, true, 1), (150, false, 0), (600, true, 0)] {
        let mut table = ready(shooting_rules(rewinds, 40), Link::new(ms(round_trip)), 1);
        let (shooter, range) = (table.puck(0).at, 4.0);
        table.puck(1).at = shooter + [-20.0, 1.0 + range];
        table.inputs[1] = stick(1.0, 0.0);
        let mut has_fired = false;
        watch(&mut table, 4000, |table| {
            let (shown, lead) =
                (other_drawn(table) - shooter, (range / DART_STRIDE + 2.0) * SPEED / 60.0);
            if shown[1] > range && shown[0] > -lead && !std::mem::replace(&mut has_fired, true) {
                table.inputs[0].buttons.tap(Button::FIRE);
            }
        });
        assert_eq!(
            (table.puck(0).shots, table.world().global::<Range>().hits),
            (1, hits),
            "{round_trip} ms"
        );
        table.assert_exact();
    }
}

#[test]
fn a_shot_keeps_its_handle_when_its_input_is_late_or_it_spawns_amid_a_burst() {
    for is_late in [true, false] {
        let mut table = ready(shooting_rules(true, 25), clean_link(), 1);
        table.session.set_link(0, if is_late { Link::new(ms(300)) } else { clean_link() });
        table.inputs[0].buttons.tap(Button::FIRE);
        table.tick();
        let dart = darts(&mut table, 0)[0].0;
        watch(&mut table, 90, |table| {
            for _ in (0..2000).filter(|_| !is_late) {
                table.world().spawn(Rock(Point::new(20.0, 20.0)));
            }
        });
        table.session.set_link(0, clean_link());
        let mut is_confirmed = false;
        watch(&mut table, 600, |table| {
            assert!(darts(table, 0).iter().all(|&(actor, _)| actor == dart), "late: {is_late}");
            is_confirmed |= table.session.client(0).confirmed().contains(dart);
        });
        assert!(is_confirmed);
        table.assert_exact();
    }
}
