//! A town, and dungeons that all lie at the same coordinates.

use wakeline::{
    ActorEvent, ActorId, Input, Instance, Interact, Location, Owner, Point, Reason, Rules,
    ServerEvent, Simulation, Step, Stick, Viewpoint, Wire, input::Buttons,
};

use crate::party::Party;

const CRYPT: Option<Instance> = Some(Instance(0));
const MINE: Option<Instance> = Some(Instance(u32::MAX));

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Button: u8 { const DROP = 1; }
}

#[derive(Wire, Input, Clone, Default)]
struct Controls {
    stick: Stick,
    buttons: Buttons<Button>,
}

#[derive(Wire, Clone, Default)]
struct Hero(#[wire(position)] Point);

#[derive(Wire, Clone, Default)]
struct Torch(#[wire(position)] Point);

/// It has no position.
#[derive(Wire, Clone)]
struct Quest;

#[derive(Clone)]
struct Director;

#[derive(Wire, Clone)]
struct Noise;

fn interact(world: &mut Interact<Controls>) {
    for pair in world.pairs::<Hero>(1.0) {
        world.get_mut::<Hero>(pair.b).unwrap().0 += [0.5, 0.0];
    }
    for hero in world.actors_with::<Hero>() {
        if world.input(hero).buttons.pressed().contains(Button::DROP) {
            let at = world.get::<Hero>(hero).unwrap().0;
            world.spawn_from(hero, Torch(at));
            world.effect(hero, &Noise);
        }
    }
}

fn rules() -> Rules<Controls> {
    Rules::new("dungeons", 1)
        .instances()
        .component(|hero: &mut Hero, step: &Step<Controls>| {
            hero.0 += step.input().stick.direction().map(|axis| axis * 5.0 * step.dt())
        })
        .container::<Torch>()
        .container::<Quest>()
        .server_only::<Director>()
        .message::<Noise>()
        .interact(interact)
        .on_join(|world, player| {
            let at = Point::new(3.0 * world.players().len() as f64, 5.0);
            world.spawn_for(player, Hero(at))
        })
}

fn each_shape() -> [Rules<Controls>; 3] {
    [rules(), rules().view_distance(30.0), rules().view_distance(30.0).shown_late::<Hero>()]
}

fn put<T: Clone + Send + Sync + 'static>(
    party: &mut Party<Controls>,
    element: T,
    instance: Option<Instance>,
) -> ActorId {
    let actor = party.world().spawn(element);
    party.world().set_instance(actor, instance);
    actor
}

#[test]
fn actors_in_different_instances_never_see_hear_or_touch_each_other() {
    for rules in each_shape() {
        let mut party = Party::new(rules, 3);
        let (heroes, places) = ([0, 1, 2].map(|it| party.actor(it)), [None, CRYPT, MINE]);
        for (hero, instance) in heroes.into_iter().zip(places) {
            party.world().set_instance(hero, instance);
            party.world().insert(hero, Hero::default());
        }
        let quests = places.map(|instance| put(&mut party, Quest, instance));
        let director = put(&mut party, Director, CRYPT);
        party
            .world()
            .set_input(director, Controls { stick: Stick::new(1.0, 0.0), ..Controls::default() });
        party.run(500);
        party.inputs[1].buttons.tap(Button::DROP);
        party.world().send_near(heroes[2], 99.0, Owner::Included, &Noise).unwrap();
        party.run(34);
        let view = party.view(1);
        assert_eq!(view.instance(view.actors_with::<Torch>()[0]), CRYPT);
        party.run(1500);

        let torch = party.world().actors_with::<Torch>()[0];
        for client in 0..3 {
            assert_eq!(heroes.map(|it| party.sees(client, it)), [0, 1, 2].map(|it| it == client));
            assert_eq!(quests.map(|it| party.sees(client, it)), [true, client == 1, client == 2]);
            assert_eq!([torch, director].map(|it| party.sees(client, it)), [client == 1, false]);
            assert_eq!(party.client(client).take_messages::<Noise>().len(), client.min(1));
            let found =
                party.world().around::<Hero>(Location::new(Point::ORIGIN, places[client]), 0.0);
            assert_eq!(found, [heroes[client]]);
        }
        party.assert_exact();
    }
}

#[test]
fn moving_keeps_the_player_and_leaves_nothing_behind() {
    for rules in each_shape() {
        let mut party = Party::new(rules, 2);
        let ([me, friend], player) = ([0, 1].map(|it| party.actor(it)), party.player(0));
        let [lamp, candle] = [None, CRYPT].map(|it| put(&mut party, Torch::default(), it));
        party.inputs[1].stick = Stick::new(0.2, 0.0);
        party.run(500);
        let (handle, scopes) = (party.view(0).me(), party.session.server().stats().live_cells);
        let left = [friend, lamp].map(|it| party.drawn(0, it).unwrap());
        while party.client(0).poll_actor_event().is_some() {}

        party.world().set_instance(me, CRYPT);
        party.watch(1000, |party| {
            let view = party.view(0);
            let mine = view.instance(handle.unwrap());
            assert!(view.me() == handle && view.actors().all(|it| view.instance(it) == mine));
        });
        assert_eq!(
            [me, friend, lamp, candle].map(|it| party.sees(0, it)),
            [true, false, false, true]
        );
        assert!(!party.sees(1, me) && party.player(0) == player);
        let events: Vec<_> = std::iter::from_fn(|| party.client(0).poll_actor_event()).collect();
        assert!(left.iter().all(|&it| events.contains(&ActorEvent::Went(it, Reason::LeftView))));
        assert_eq!(events.len(), 3, "{events:?}");

        party.inputs[1].stick = Stick::NEUTRAL;
        for number in 1..50 {
            party.world().set_instance(me, Some(Instance(number)));
            party.run(50);
        }
        party.world().set_instance(me, None);
        party.run(1500);
        assert!(party.sees(0, friend) && party.sees(1, me));
        assert_eq!(party.session.server().stats().live_cells, scopes);
        assert_eq!(party.client(0).stats().restarts, 0);
        party.assert_exact();
    }
}

#[test]
fn a_player_who_looks_into_two_instances_predicts_no_meeting_between_them() {
    for rules in each_shape() {
        let mut party = Party::new(rules, 1);
        let (me, player) = (party.actor(0), party.player(0));
        let at = party.world().get::<Hero>(me).unwrap().0;
        let ghost = put(&mut party, Hero(at), MINE);
        party.world().set_viewpoints(player, &[Viewpoint::Actor(ghost)]).unwrap();
        party.run(500);
        party.watch(500, |party| assert_eq!(party.shown::<Hero>(0, ghost).unwrap().0, at));
        party.world().set_viewpoints(player, &[]).unwrap();
        party.run(1500);
        assert!(!party.sees(0, ghost));
        party.assert_exact();
    }
}

#[test]
fn a_player_whose_hero_has_died_goes_on_watching_the_dungeon() {
    for rules in each_shape() {
        let mut party = Party::new(rules, 1);
        let me = party.actor(0);
        party.world().set_instance(me, CRYPT);
        party.run(100);
        party.world().destroy(me);
        let torches = [None, CRYPT].map(|it| put(&mut party, Torch::default(), it));
        party.run(500);
        assert_eq!(torches.map(|it| party.sees(0, it)), [false, true]);
    }
}

#[test]
fn cell_hooks_are_for_the_open_world_and_a_search_without_an_instance_is_warned_of() {
    let fill = |world: &mut wakeline::Referee<Controls>, _| _ = world.spawn(Director);
    let rules = rules().view_distance(30.0).on_cell_wake(fill).on_join(|world, player| {
        let hero = world.actor_of(player).unwrap();
        world.set_instance(hero, CRYPT);
    });
    let mut party = Party::new(rules, 1);
    assert!(party.world().actors_with::<Director>().is_empty());
    assert!(party.world().near::<Hero>(Point::ORIGIN, 99.0).is_empty());
    party.run(100);
    let mut events = std::iter::from_fn(|| party.session.server_mut().poll_event());
    assert!(events.any(
        |it| matches!(it, ServerEvent::Warning(it) if it.to_string().contains("use `around`"))
    ));
}

#[test]
#[should_panic = "add `instances()` to its rules"]
fn moving_to_an_instance_says_what_the_rules_lack() {
    let mut game = Simulation::new(Rules::<()>::new("plain", 1), 0).unwrap();
    let actor = game.world_mut().spawn_empty();
    game.world_mut().set_instance(actor, CRYPT);
}
