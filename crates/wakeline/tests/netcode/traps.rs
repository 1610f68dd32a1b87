//! What is hidden stays hidden, queries tell the truth, and mistakes are not silent.

use std::panic::{AssertUnwindSafe, catch_unwind};

use wakeline::{NetId, Point, Rules, SendError, ServerEvent, Simulation, Step, Stick, Wire, wire};

use crate::{game::*, range::*};

#[derive(Wire, Clone)]
struct Trap(#[wire(position)] Point);

#[test]
fn an_actor_that_is_all_server_only_reaches_no_client_until_it_is_not() {
    let mut table = Table::new(rules().grid(16.0, 1).server_only::<Trap>(), clean_link(), 1, 1);
    let trap = table.world().spawn(Trap(Point::ORIGIN));
    let is_seen = |table: &mut Table| {
        table.run(ms(1100));
        table.seen_by(0, trap).is_some()
    };
    assert!(!is_seen(&mut table));
    table.world().effect(trap, &Shout(0));
    table.run(ms(100));
    let last = std::iter::from_fn(|| table.session.server_mut().poll_event()).last();
    assert!(
        matches!(last, Some(ServerEvent::Warning(it)) if it.to_string().contains("went to every client"))
    );
    table.world().insert(trap, Rock(Point::ORIGIN));
    assert!(is_seen(&mut table));
    table.world().remove::<Rock>(trap);
    assert!(!is_seen(&mut table));
    let player = table.player(0);
    table.world().control(player, Some(trap));
    assert!(is_seen(&mut table));
    table.assert_exact();
}

#[test]
fn no_id_resolves_to_the_globals() {
    let mut table = Table::new(rules(), clean_link(), 1, 1);
    let first: NetId = wire::from_bytes(&wire::to_bytes(&1_u64)).unwrap();
    assert_eq!(first.get(), 1);
    assert_eq!(
        [table.world().resolve(first), table.session.client(0).confirmed().resolve(first)],
        [None; 2]
    );
}

#[test]
fn near_finds_an_element_where_it_is_after_every_move() {
    let mut game = Simulation::new(
        Rules::<Stick>::new("traps", 1).server_only::<Trap>().container::<Rock>(),
        0,
    )
    .unwrap();
    let actor = game.world_mut().spawn(Trap(Point::ORIGIN));
    game.world_mut().insert(actor, Rock(Point::ORIGIN));
    for step in 1..8 {
        let (world, at) = (game.world_mut(), Point::new(f64::from(step) * 100.0, 0.0));
        // Enough writes, in one of the steps, to overflow any log of them.
        for _ in 0..if step == 4 { 3000 } else { 1 } {
            world.get_mut::<Trap>(actor).unwrap().0 = at;
            world.iter_mut::<Rock>().for_each(|(_, rock)| rock.0 = at);
        }
        assert_eq!([world.near::<Trap>(at, 1.0), world.near::<Rock>(at, 1.0)], [[actor]; 2]);
        assert_eq!(world.near::<Trap>(at + [-100.0, 0.0], 1.0), []);
        if step % 3 == 0 {
            game.tick();
        }
    }
}

#[test]
fn pairs_in_a_wrapping_world_are_right_beyond_half_a_cell() {
    let mut game = Simulation::new(
        Rules::<Stick>::new("ring", 1).grid(8.0, 1).wrap(50, 50).container::<Rock>(),
        0,
    )
    .unwrap();
    for index in 0..400 {
        game.world_mut()
            .spawn(Rock(Point::new(f64::from(index % 20) * 20.0, f64::from(index / 20) * 20.0)));
    }
    assert_eq!(
        [19.0, 21.0, 29.0].map(|distance| game.world_mut().pairs::<Rock>(distance).len()),
        [0, 800, 1600]
    );
}

#[test]
fn every_nan_that_a_step_makes_has_the_same_bits() {
    let step =
        |value: &mut (f32, f64), _: &Step<Stick>| *value = (-f32::NAN, f64::from_bits(u64::MAX));
    let mut game = Simulation::new(Rules::new("nan", 1).component(step), 0).unwrap();
    let actor = game.world_mut().spawn((0.0_f32, 0.0_f64));
    game.tick();
    let (narrow, wide) = game.world().get::<(f32, f64)>(actor).unwrap();
    assert_eq!((narrow.to_bits(), wide.to_bits()), (0x7fc0_0000, 0x7ff8 << 48));
}

#[test]
fn a_step_that_panics_leaves_its_elements_in_the_world() {
    let rules =
        Rules::new("panic", 1).component(|coins: &mut u32, _: &Step<Stick>| assert_ne!(*coins, 2));
    let mut game = Simulation::new(rules, 0).unwrap();
    (1..4_u32).for_each(|coins| _ = game.world_mut().spawn(coins));
    assert!(catch_unwind(AssertUnwindSafe(|| game.tick())).is_err());
    assert_eq!(game.world().iter::<u32>().map(|(_, coins)| coins).sum::<u32>(), 6);
}

fn warnings(rules: Rules<Controls>) -> Vec<String> {
    let mut game = Simulation::new(rules, 0).unwrap();
    std::iter::from_fn(|| game.poll_warning()).map(|warning| warning.to_string()).collect()
}

#[test]
fn rules_that_are_probably_mistaken_run_with_a_warning() {
    #[derive(Wire, Clone, Default)]
    struct Snow;

    impl wakeline::ground::Ground for Snow {
        type Edit = ();

        fn apply(&mut self, (): &(), _: &wakeline::ground::Site) -> bool {
            false
        }
    }
    for (rules, part) in [
        (Rules::new("flat", 1).view_distance(40.0).container::<Cargo>(), "`#[wire(position)]`"),
        (
            rules().tags(Button::FIRE).tags(Tag::LOCAL),
            "`Rules::tags` was called with a second type",
        ),
        (sandy_rules().ground::<Snow>(4.0, 2.0), "`Rules::ground` was called with a second type"),
    ] {
        assert!(matches!(&warnings(rules)[..], [warning] if warning.contains(part)), "{part}");
    }
    assert_eq!(warnings(sandy_rules().view_distance(35.0).grid(16.0, 1).tags(Tag::LOCAL)), [""; 0]);
}

#[test]
fn what_is_too_large_or_too_much_is_named_once_with_its_size_and_limit() {
    let mut table = Table::new(rules().unreliable_message::<Cargo>(), clean_link(), 1, 1);
    let actor = table.actor(0);
    for _ in 0..2 {
        table.world().effect(actor, &Cargo(vec![0; 300]));
        (0..4097).for_each(|_| table.world().effect(actor, &Shout(0)));
        assert_eq!(
            table.session.client_mut(0).send(&Cargo(vec![0; 950])),
            Err(SendError::TooLarge)
        );
        table.run(ms(100));
    }
    let events = std::iter::from_fn(|| table.session.server_mut().poll_event());
    let mut all: Vec<_> = events
        .filter_map(|it| if let ServerEvent::Warning(it) = it { Some(it) } else { None })
        .collect();
    all.extend(std::iter::from_fn(|| table.session.client_mut(0).poll_warning()));
    let parts = [
        "Cargo` of 302 bytes was not sent, because the limit for it is 256",
        "only 4096 effects",
        "a frame's budget",
        "of 952 bytes was not sent, because the limit for it is 900",
    ];
    assert!(
        all.len() == 4
            && all.iter().zip(parts).all(|(warning, part)| warning.to_string().contains(part)),
        "{all:?}"
    );
}

#[test]
fn a_command_or_a_provisional_id_that_is_sent_as_a_message_gets_a_warning() {
    let rules = shooting_rules(true, 30).command(|_, _, _: u8| {}).message::<NetId>();
    let mut table = Table::new(rules, clean_link(), 1, 1);
    table.inputs[0].buttons.tap(Button::FIRE);
    table.tick();
    let client = table.session.client_mut(0);
    let view = client.view();
    let dart = view.net_id(view.actors_with::<Dart>()[0]).unwrap();
    assert_eq!([client.send(&1_u8), client.send(&dart)], [Ok(()); 2]);
    for part in ["give it to `Client::command`", "names a provisional actor"] {
        assert!(client.poll_warning().unwrap().to_string().contains(part));
    }
}
