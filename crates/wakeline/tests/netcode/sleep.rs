//! Actors that stop updating.

use std::{
    cell::Cell,
    sync::atomic::{AtomicU32, Ordering},
};

use proptest::prelude::*;
use wakeline::{
    Interact, Point, Simulation, Step, Wire,
    wire::{BitReader, BitWriter, DecodeError, Schema},
};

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

#[test]
fn drawing_copies_no_sleeper_while_another_actor_moves_among_them() {
    thread_local!(static COPIES: Cell<u32> = const { Cell::new(0) });

    struct Watched(Ball);

    impl Clone for Watched {
        fn clone(&self) -> Self {
            COPIES.set(COPIES.get() + 1);
            Self(self.0.clone())
        }
    }

    impl Wire for Watched {
        fn encode(&self, writer: &mut BitWriter) {
            self.0.encode(writer);
        }

        fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
            Ball::decode(reader).map(Self)
        }

        fn schema() -> Schema {
            Schema::Named("Watched")
        }

        fn same(&self, other: &Self) -> bool {
            self.0 == other.0
        }
    }

    let rules = rules().component(|it: &mut Watched, step| roll(&mut it.0, step));
    let mut table = Table::new(rules, clean_link(), 1, 1);
    for _ in 0..500 {
        table.world().spawn(Watched(Ball { at: Point::ORIGIN, rolls: 0 }));
    }
    table.run_each(ms(3000), |table| _ = table.drawn(0));
    let (mut copies, verified) = (0, table.session.client(0).stats().checksums_verified);
    table.run_each(ms(3000), |table| {
        table.wander();
        COPIES.set(0);
        assert_eq!(table.session.client_mut(0).view().iter::<Watched>().count(), 500);
        copies += COPIES.get();
    });
    assert_eq!(copies, 0);
    assert!(table.session.client(0).stats().checksums_verified > verified);
    table.assert_exact();
}

#[test]
fn a_predicted_search_finds_sleepers_where_the_server_has_since_put_them() {
    fn count_near(world: &mut Interact<Controls>) {
        for actor in world.awake_where(|_: &Puck| true) {
            let at = world.get::<Puck>(actor).unwrap().at;
            let near = world.near::<Ball>(at, 10.0).len();
            world.get_mut::<Puck>(actor).unwrap().shots = near as u32;
        }
    }
    let mut table = Table::new(rules().component(roll).interact(count_near), clean_link(), 1, 1);
    let (near, far) = (table.puck(0).at, Point::new(500.0, 0.0));
    let balls = [(); 100].map(|()| table.world().spawn(Ball { at: far, rolls: 0 }));
    for (index, to, count) in [
        (3, Some(near), 1),
        (4, Some(near), 2),
        (3, Some(far), 1),
        (99, Some(near), 2),
        (4, None, 1),
    ] {
        match to {
            Some(at) => table.world().get_mut::<Ball>(balls[index]).unwrap().at = at,
            None => _ = table.world().destroy(balls[index]),
        }
        table.run_each(ms(1000), |table| _ = table.drawn(0));
        let view = table.session.client_mut(0).view();
        assert_eq!(view.get::<Puck>(view.me().unwrap()).unwrap().shots, count);
    }
}
