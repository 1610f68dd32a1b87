//! The three phases, hooks and rules' mistakes, in a simulation with no network.

use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use wakeline::{Point, Referee, Rules, Simulation, Step, Stick, Wire};

#[derive(Wire, Clone, Debug, Default, PartialEq)]
struct First(u64);
#[derive(Wire, Clone, Debug, Default, PartialEq)]
struct Second(u64);
#[derive(Wire, Clone, Debug, Default, PartialEq)]
struct Place(#[wire(position)] Point);

fn rules() -> Rules<Stick> {
    Rules::new("test", 1)
}

fn count(first: &mut First, _: &Step<Stick>) {
    first.0 += 1;
}

fn copy_first(second: &mut Second, step: &Step<Stick>) {
    second.0 = step.get::<First>().unwrap().0;
}

/// Both elements of one actor, after three ticks.
fn after_three_ticks(rules: Rules<Stick>) -> (u64, u64) {
    let mut game = Simulation::new(rules, 0).unwrap();
    let actor = game.world_mut().spawn(First(0));
    game.world_mut().insert(actor, Second(0));
    (0..3).for_each(|_| game.tick());
    (game.world().get::<First>(actor).unwrap().0, game.world().get::<Second>(actor).unwrap().0)
}

#[test]
fn components_update_in_the_order_of_the_rules_and_containers_never() {
    assert_eq!(after_three_ticks(rules().component(count).component(copy_first)), (3, 3));
    assert_eq!(after_three_ticks(rules().component(copy_first).component(count)), (3, 2));
    assert_eq!(after_three_ticks(rules().container::<First>().component(copy_first)), (0, 0));
}

#[test]
fn the_phases_run_as_step_interact_referee() {
    let times_ten = |world: &mut wakeline::Interact<Stick>| {
        let actor = world.actors_with::<First>()[0];
        world.get_mut::<First>(actor).unwrap().0 *= 10;
    };
    let plus_two =
        |world: &mut Referee<Stick>| world.iter_mut::<First>().for_each(|(_, first)| first.0 += 2);
    let rules =
        rules().referee(plus_two).interact(times_ten).component(count).container::<Second>();
    assert_eq!(after_three_ticks(rules).0, (((12 + 1) * 10 + 2) + 1) * 10 + 2);
}

#[test]
fn an_update_creates_and_destroys_through_the_referee() {
    fn split(cell: &mut First, step: &Step<Stick>) {
        let generation = cell.0 + 1;
        step.defer(move |world, me| {
            (world.destroy(me), world.destroy(me), [(); 2].map(|()| world.spawn(First(generation))))
        });
    }
    let mut game =
        Simulation::new(rules().component(split).on_start(|world| world.spawn(First(0))), 0)
            .unwrap();
    (0..5).for_each(|_| game.tick());
    assert_eq!(game.world().iter::<First>().map(|(_, cell)| cell.0).collect::<Vec<_>>(), [5; 32]);
}

#[test]
fn a_tick_never_looks_at_a_static_actor() {
    static LOOKS: AtomicUsize = AtomicUsize::new(0);
    struct Watched;
    impl Clone for Watched {
        fn clone(&self) -> Self {
            LOOKS.fetch_add(1, Ordering::Relaxed);
            Self
        }
    }
    impl Wire for Watched {
        fn encode(&self, _: &mut wakeline::wire::BitWriter) {
            LOOKS.fetch_add(1, Ordering::Relaxed);
        }
        fn decode(
            _: &mut wakeline::wire::BitReader<'_>,
        ) -> Result<Self, wakeline::wire::DecodeError> {
            Ok(Self)
        }
        fn schema() -> wakeline::wire::Schema {
            wakeline::wire::Schema::Named("Watched")
        }
        fn quantize(&mut self) {
            LOOKS.fetch_add(1, Ordering::Relaxed);
        }
    }
    let mut game = Simulation::new(rules().container::<Watched>().component(count), 0).unwrap();
    (0..100).for_each(|_| _ = game.world_mut().spawn(Watched));
    game.tick();
    assert!(LOOKS.swap(0, Ordering::Relaxed) >= 100);
    (0..10).for_each(|_| game.tick());
    assert_eq!(LOOKS.load(Ordering::Relaxed), 0);
}

#[test]
fn random_numbers_depend_on_seed_tick_actor_and_component_alone() {
    let rolls = |seed| {
        let rules = rules()
            .component(|me: &mut First, step| me.0 = step.random().bits())
            .component(|me: &mut Second, step| me.0 = step.random().bits());
        let mut game = Simulation::new(rules, seed).unwrap();
        let actors = [(); 2].map(|()| game.world_mut().spawn(First(0)));
        game.world_mut().insert(actors[0], Second(0));
        let tick = |_| {
            game.tick();
            let world = game.world();
            world
                .iter::<First>()
                .map(|(_, it)| it.0)
                .chain(world.iter::<Second>().map(|(_, it)| it.0))
                .collect::<Vec<_>>()
        };
        (0..2).flat_map(tick).collect::<Vec<_>>()
    };
    assert_eq!(rolls(1), rolls(1));
    assert_eq!(
        [rolls(1), rolls(2)].concat().into_iter().collect::<std::collections::BTreeSet<_>>().len(),
        12
    );
}

#[test]
fn control_passes_between_players_and_a_leaver_takes_their_actor() {
    let rules =
        rules().container::<First>().on_join(|world, player| world.spawn_for(player, First(0)));
    let mut game = Simulation::new(rules, 0).unwrap();
    let (ada, bo) = (game.join("Ada\n"), game.join("Bo"));
    let (first, second) = (game.world().actor_of(ada).unwrap(), game.world().actor_of(bo).unwrap());
    game.world_mut().set_input(second, Stick::new(1.0, 0.0));
    game.tick();
    game.world_mut().control(bo, Some(first));
    game.tick();
    let world = game.world();
    assert_eq!(
        (world.name(ada), world.actor_of(ada), world.player_of(first)),
        ("Ada", None, Some(bo))
    );
    assert_eq!((world.player_of(second), world.input(second)), (None, Stick::NEUTRAL));
    game.leave(bo);
    game.leave(bo);
    assert_eq!(game.world().actors().collect::<Vec<_>>(), [second]);
}

proptest! {
    #[test]
    fn pairs_are_those_of_brute_force_in_order_of_age(
        points in prop::collection::vec((0..96_i32, 0..64_i32), 0..60),
        distance in 0..20_i32,
        wraps: bool,
    ) {
        let rules = rules().container::<Place>();
        let mut game = Simulation::new(if wraps { rules.grid(32.0, 1).wrap(3, 2) } else { rules }, 0).unwrap();
        let world = game.world_mut();
        let decoy = world.spawn(Place::default());
        let actors: Vec<_> = points.iter().map(|&(x, y)| world.spawn(Place(Point::new(x.into(), y.into())))).collect();
        // This puts the youngest actor first in storage.
        world.destroy(decoy);
        let gap = |a: i32, b: i32, size: i32| if wraps { (b - a + size / 2).rem_euclid(size) - size / 2 } else { b - a };
        let mut expected = Vec::new();
        for (a, b) in (0..points.len()).flat_map(|a| (a + 1..points.len()).map(move |b| (a, b))) {
            let [x, y] = [gap(points[a].0, points[b].0, 96), gap(points[a].1, points[b].1, 64)];
            if x * x + y * y <= distance * distance {
                expected.push((actors[a], actors[b], [x as f32, y as f32]));
            }
        }
        let found = world.pairs::<Place>(distance as f32).into_iter().map(|pair| (pair.a, pair.b, pair.offset));
        prop_assert_eq!(Vec::from_iter(found), expected);
    }
}

#[test]
fn mistakes_in_the_rules_say_what_to_do() {
    bitflags::bitflags! { struct Tag: u8 { const LOCAL = 1; } }
    let problem = |rules| Simulation::new(rules, 0).unwrap_err().to_string();
    assert!(
        problem(rules().container::<First>().component(count))
            .contains("First` is registered twice")
    );
    assert!(problem(rules().wrap(4, 4)).contains("needs a `grid`"));
    assert!(problem(rules().view_distance(f32::NAN)).contains("view distance"));
    assert!(problem(rules().tick_rate(0, 1)).contains("tick rate"));
    assert!(
        problem(rules().tags(Tag::empty()).controlled_tag(Tag::LOCAL))
            .contains("among the local ones")
    );
}

#[test]
#[should_panic(expected = "Second` is not in this game's rules")]
fn an_unregistered_element_is_named() {
    after_three_ticks(rules().component(count));
}

#[test]
#[should_panic(expected = "it is server-only, so read it in the Referee")]
fn a_step_cannot_read_what_clients_lack() {
    after_three_ticks(rules().server_only::<First>().component(copy_first));
}

#[test]
#[should_panic(expected = "world was replaced")]
fn the_world_cannot_be_swapped_for_a_copy() {
    after_three_ticks(
        rules()
            .container::<First>()
            .container::<Second>()
            .referee(|world| **world = wakeline::World::clone(world)),
    );
}

#[test]
#[should_panic(expected = "Second` is not in this game's rules: register it")]
fn looking_for_an_unregistered_element_is_a_mistake_too() {
    let game = Simulation::new(Rules::<wakeline::Stick>::new("empty", 1), 0).unwrap();
    game.world().iter::<Second>().count();
}

#[test]
#[should_panic(expected = "register it with `tags`")]
fn so_is_an_unregistered_tag() {
    bitflags::bitflags! {
        #[derive(Clone, Copy)]
        struct Side: u8 { const RED = 1; }
    }
    let mut game = Simulation::new(Rules::<wakeline::Stick>::new("empty", 1), 0).unwrap();
    let actor = game.world_mut().spawn_empty();
    game.world_mut().tag(actor, Side::RED);
}
