//! Actors that stop updating.

use std::sync::atomic::{AtomicU32, Ordering};

use proptest::prelude::*;
use wakeline::{Point, Simulation, Step, Wire};

use crate::game::*;

#[derive(Wire, Clone, Debug, PartialEq)]
struct Ball {
    #[wire(position)]
    at: Point,
    rolls: u8,
}

fn roll(ball: &mut Ball, step: &Step<Controls>) {
    (ball.at, ball.rolls) = (ball.at + [0.9, 0.0], ball.rolls.saturating_sub(1));
    if ball.rolls == 0 {
        step.sleep();
    }
}

#[test]
fn sleepers_cost_no_update_and_no_bytes_until_an_input_or_a_call_wakes_them() {
    static UPDATES: AtomicU32 = AtomicU32::new(0);
    let rules = rules().grid(16.0, 1).component(|ball: &mut Ball, step| {
        UPDATES.fetch_add(1, Ordering::Relaxed);
        roll(ball, step);
    });
    let mut table = Table::new(rules, bad_link(), 1, 1);
    let balls: Vec<_> = (0..200)
        .map(|index| table.world().spawn(Ball { at: Point::new(-9.0, 5.0), rolls: index % 40 }))
        .collect();
    table.run(ms(3000));
    let cost = |table: &mut Table| {
        (UPDATES.load(Ordering::Relaxed), table.session.client(0).stats().traffic)
    };
    let before = cost(&mut table);
    table.run_each(ms(2000), |table| _ = table.drawn(0));
    assert_eq!((cost(&mut table), before.1.corrections), (before, 0));

    let places = |table: &mut Table| {
        [0, 1, 2].map(|index| table.world().get::<Ball>(balls[index]).unwrap().at)
    };
    let resting = places(&mut table);
    table.world().wake(balls[0]);
    table.world().set_input(balls[1], stick(1.0, 0.0));
    table.run(ms(1000));
    assert_eq!(places(&mut table), [resting[0] + [0.9, 0.0], resting[1] + [0.9, 0.0], resting[2]]);
    table.assert_exact();
}

#[test]
fn sleep_replicates_however_it_comes_and_goes() {
    let mut table = Table::new(rules().grid(16.0, 1).component(roll), bad_link(), 2, 2);
    let balls: Vec<_> = (0..20).map(|_| table.world().spawn_empty()).collect();
    table.run_each(ms(15_000), |table| {
        let (ball, choice, rolls) = (
            balls[table.random.below(20) as usize],
            table.random.below(5),
            table.random.below(50) as u8,
        );
        match choice {
            0 => table.world().sleep(ball),
            1 => _ = table.world().insert(ball, Ball { at: Point::new(-20.0, 0.0), rolls }),
            2 => _ = table.world().remove::<Ball>(ball),
            _ => table.world().wake(ball),
        }
    });
    table.assert_exact();
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn searches_agree_with_brute_force(moves in prop::collection::vec((0..7_u8, 0..64_usize, -30.0..30.0_f64), 1..150)) {
        let (mut game, mut balls) = (Simulation::new(rules().component(roll), 0).unwrap(), Vec::new());
        for (choice, index, x) in moves {
            let (at, ball) = (Point::new(x, x / 7.0), balls.get(index % balls.len().max(1)).copied());
            let world = game.world_mut();
            match (choice, ball) {
                (0, Some(ball)) => _ = world.destroy(ball),
                (1, Some(ball)) => world.sleep(ball),
                (2, Some(ball)) => world.wake(ball),
                (3, Some(ball)) => _ = world.get_mut::<Ball>(ball).map(|ball| ball.at = at),
                _ => balls.push(world.spawn(Ball { at, rolls: index as u8 % 6 })),
            }
            game.tick();
            if index % 3 == 0 {
                continue;
            }
            let world = game.world_mut();
            let all: Vec<_> = world.actors_with::<Ball>().into_iter().map(|ball| (ball, world.get::<Ball>(ball).unwrap().at, world.is_asleep(ball))).collect();
            let near: Vec<_> = all.iter().filter(|ball| ball.1.distance(at) <= 9.0).map(|ball| ball.0).collect();
            prop_assert_eq!(world.near::<Ball>(at, 9.0), near);
            let each_two = all.iter().enumerate().flat_map(|(index, a)| all[index + 1..].iter().map(move |b| (a, b)));
            let pairs: Vec<_> = each_two.filter(|(a, b)| a.1.distance(b.1) <= 4.0 && !(a.2 && b.2)).map(|(a, b)| (a.0, b.0)).collect();
            prop_assert_eq!(world.pairs::<Ball>(4.0).iter().map(|pair| (pair.a, pair.b)).collect::<Vec<_>>(), pairs);
        }
    }
}
