//! A game's server state is one for each server.

use std::panic::{AssertUnwindSafe, catch_unwind};

use wakeline::{Client, Rules, Simulation, Stick};

#[derive(Default)]
struct Ticks(u32);

fn rules() -> Rules<Stick> {
    Rules::new("count", 1)
        .resource(Ticks::default)
        .referee(|world| world.resource_mut::<Ticks>().0 += 1)
}

#[test]
fn two_servers_from_one_set_of_rules_share_nothing() {
    let rules = rules();
    let mut games = [0, 1].map(|seed| Simulation::new(rules.clone(), seed).unwrap());
    games[0].tick();
    assert_eq!(games.map(|game| game.world().resource::<Ticks>().0), [1, 0]);
}

#[test]
fn it_is_there_for_the_start_hooks_and_outlasts_a_reset() {
    let rules = rules().on_start(|world| world.resource_mut::<Ticks>().0 += 100);
    let mut game = Simulation::new(rules, 0).unwrap();
    game.world_mut().reset(1, |_| {});
    game.tick();
    assert_eq!(game.world().resource::<Ticks>().0, 201);
}

#[test]
fn a_client_makes_none() {
    let rules = rules().resource(|| -> u8 { panic!("only a server makes it") });
    assert!(Client::new(rules, "Ada").is_ok());
}

#[test]
fn it_comes_back_from_a_loan_that_panics() {
    let mut game = Simulation::new(rules(), 0).unwrap();
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        game.world_mut().with_resource(|world, ticks: &mut Ticks| {
            ticks.0 = 7;
            world.resource::<Ticks>().0
        })
    }));
    let message = outcome.unwrap_err().downcast::<String>().unwrap();
    assert!(message.contains("Ticks` is in use by `with_resource`"), "{message}");
    assert_eq!(game.world().resource::<Ticks>().0, 7);
}

#[test]
#[should_panic(expected = "`u8` is not in this game's rules: register it with `resource`")]
fn one_that_is_not_registered_is_named() {
    Simulation::new(rules(), 0).unwrap().world().resource::<u8>();
}

#[test]
fn one_that_is_registered_twice_is_refused() {
    let error = Simulation::new(rules().resource(|| Ticks(1)), 0).unwrap_err();
    assert!(error.to_string().contains("Ticks` is registered twice"), "{error}");
}
