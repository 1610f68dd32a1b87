//! People who board a moving ferry, walk its deck, and jump off.

use wakeline::{
    ActorEvent, ActorId, AttachError, Input, Instance, Interact, Point, Point3, Reason, Rotation,
    Rules, Simulation, Step, Stick, Wire, input::Buttons, math, sim::Link,
};

use crate::party::{Party, ms};

const SPEED: f32 = 12.0;
const TURN: f32 = 0.2;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Button: u8 { const BOARD = 1; const SHOOT = 2; }
}

#[derive(Wire, Input, Clone, Default)]
struct Controls {
    stick: Stick,
    buttons: Buttons<Button>,
}

#[derive(Wire, Clone, Default)]
struct Ferry {
    #[wire(position)]
    at: Point,
    heading: f32,
}

#[derive(Wire, Clone, Default)]
struct Person(#[wire(position)] Point3);

#[derive(Wire, Clone, Default)]
struct Barrel(#[wire(position)] Point);

/// Where the last shot found each barrel and each person.
#[derive(Default)]
struct Judged(Vec<(ActorId, Point3)>);

#[derive(Clone)]
struct Ghost;

fn sail(ferry: &mut Ferry, step: &Step<Controls>) {
    ferry.heading += TURN * step.dt();
    ferry.at += math::direction(ferry.heading).map(|axis| axis * SPEED * step.dt());
}

fn walk(person: &mut Person, step: &Step<Controls>) {
    let [x, y] = step.input().stick.direction().map(|axis| axis * 2.0 * step.dt());
    person.0 += [x, y, 0.0];
}

fn act(world: &mut Interact<Controls>) {
    for person in world.actors_with::<Person>() {
        let pressed = world.input(person).buttons.pressed();
        if pressed.contains(Button::BOARD) && !world.detach(person) {
            let here = world.locate(person).unwrap();
            if let Some(&ferry) = world.around::<Ferry>(here, 30.0).first() {
                world.attach(person, ferry).unwrap();
            }
        }
        if pressed.contains(Button::SHOOT) {
            let (lag, all) = (world.lag_exact(person), world.actors().collect::<Vec<_>>());
            let then = |it| Some((it, world.rewound_location(it, lag, person)?.at));
            let judged = Judged(all.into_iter().filter_map(then).collect());
            world.defer(|world| *world.resource_mut() = judged);
        }
    }
}

fn rules() -> Rules<Controls> {
    Rules::new("ferry", 1)
        .view_distance(40.0)
        .attaching()
        .component(sail)
        .rotation(
            |ferry: &Ferry| Rotation::from_heading(ferry.heading),
            |ferry, to| ferry.heading = to.heading(),
        )
        .component(walk)
        .container::<Barrel>()
        .server_only::<Ghost>()
        .resource(Judged::default)
        .interact(act)
        .on_join(|world, player| world.spawn_for(player, Person(Point3::new(2.0, 1.0, 0.5))))
}

/// Each mix of clocks, and a world that wraps right beside the quay.
fn each_shape() -> [Rules<Controls>; 5] {
    [
        rules(),
        rules().shown_late::<Person>(),
        rules().shown_late::<Ferry>(),
        rules().shown_late::<Ferry>().shown_late::<Person>(),
        rules().shown_late::<Person>().wrap(6, 6),
    ]
}

fn launch(party: &mut Party<Controls>) -> (ActorId, ActorId) {
    let world = party.world();
    let ferry = world.spawn(Ferry { at: Point::new(-3.0, 3.0), heading: 0.0 });
    let barrel = world.spawn(Barrel(Point::new(-5.0, 2.0)));
    world.attach(barrel, ferry).unwrap();
    (ferry, barrel)
}

fn drawn_at(party: &mut Party<Controls>, client: usize, actor: ActorId) -> Option<Point3> {
    let drawn = party.drawn(client, actor)?;
    Some(party.view(client).locate(drawn).unwrap().at)
}

fn distance(party: &mut Party<Controls>, from: Point3, to: Point3) -> f32 {
    let [x, y] = party.view(0).offset(from.flat(), to.flat());
    math::hypot(math::hypot(x, y), (to.z() - from.z()) as f32)
}

/// The longest way that either client draws an actor going in one frame of the next second.
fn longest_stride(party: &mut Party<Controls>, actor: ActorId) -> f32 {
    let (mut last, mut longest) = ([0, 1].map(|it| drawn_at(party, it, actor).unwrap()), 0.0_f32);
    party.watch(1000, |party| {
        for (client, last) in last.iter_mut().enumerate() {
            let at = drawn_at(party, client, actor).expect("it must not blink");
            longest = longest.max(distance(party, std::mem::replace(last, at), at));
        }
    });
    longest
}

#[test]
fn riders_stay_put_on_the_deck_and_riding_costs_no_corrections() {
    for (shape, rules) in each_shape().into_iter().enumerate() {
        let mut party = Party::new(rules, 2);
        let ((ferry, barrel), people) = (launch(&mut party), [0, 1].map(|it| party.actor(it)));
        people.into_iter().for_each(|it| party.world().attach(it, ferry).unwrap());
        party.inputs[1].stick = Stick::new(-1.0, -1.0);
        party.run(5000);
        party.inputs[1].stick = Stick::NEUTRAL;
        party.run(1000);
        let corrections = party.session.server().stats().corrections;
        let decks = people.map(|it| party.world().get::<Person>(it).unwrap().0);
        assert!(decks[1].x() < 0.0 && decks[1].y() < 0.0, "a deck does not wrap");
        party.watch(10_000, |party| {
            let Ferry { at, heading } = party.shown(0, ferry).unwrap();
            let [cos, sin] = math::direction(heading);
            let riders = [
                (people[0], decks[0]),
                (people[1], decks[1]),
                (barrel, Point3::new(-2.0, -1.0, 0.0)),
            ];
            for (rider, deck) in riders {
                let [x, y, z] = deck - Point3::ORIGIN;
                let expected = Point3::from(at) + [x * cos - y * sin, x * sin + y * cos, z];
                let drawn = drawn_at(party, 0, rider).unwrap();
                assert!(distance(party, drawn, expected) < 0.002, "in shape {shape}");
            }
        });
        let stats = party.session.server().stats();
        assert!(stats.corrections == corrections && stats.crossings >= 8);
        party.assert_exact();
    }
}

#[test]
fn boarding_and_leaving_are_predicted_and_nobody_sees_a_jump() {
    for (shape, rules) in each_shape().into_iter().enumerate() {
        let mut party = Party::new(rules, 2);
        let (me, (ferry, _)) = (party.actor(0), launch(&mut party));
        party.run(400);
        for is_aboard in [true, false] {
            party.inputs[0].buttons.tap(Button::BOARD);
            party.run(34);
            let view = party.view(0);
            assert_eq!(view.parent(view.me().unwrap()).is_some(), is_aboard, "in shape {shape}");
            assert_eq!(party.world().parent(me).is_some(), !is_aboard);
            // The ferry goes 0.2 m in a frame, and the clocks are over 2 m apart.
            let longest = longest_stride(&mut party, me);
            assert!(longest < 0.65, "{longest} m in shape {shape}");
            assert_eq!(party.world().parent(me), is_aboard.then_some(ferry));
        }
        let at = party.world().get::<Person>(me).unwrap().0;
        assert_eq!([0, 1].map(|it| drawn_at(&mut party, it, me)), [Some(at); 2]);
        if shape < 2 {
            assert_eq!(party.client(0).stats().mispredictions, 0);
        }
        party.assert_exact();
    }
}

#[test]
fn when_the_ferry_sinks_its_riders_stay_where_they_were() {
    for (shape, rules) in each_shape().into_iter().enumerate() {
        let mut party = Party::new(rules, 2);
        let (me, (ferry, barrel)) = (party.actor(0), launch(&mut party));
        party.world().attach(me, ferry).unwrap();
        party.run(1000);
        let places = [me, barrel].map(|it| party.world().locate(it).unwrap().at);
        party.world().destroy(ferry);
        let longest = longest_stride(&mut party, me);
        assert!(longest < 0.65, "{longest} m in shape {shape}");
        assert_eq!([me, barrel].map(|it| drawn_at(&mut party, 1, it).unwrap()), places);
        party.assert_exact();
    }
}

#[test]
fn riders_come_into_view_and_leave_it_with_their_ferry() {
    for (shape, rules) in each_shape().into_iter().enumerate().take(4) {
        for link in [Link::new(ms(100)), Link::new(ms(100)).with_bandwidth(1500)] {
            let mut party = Party::new(rules.clone(), 1);
            party.session.set_link(0, link);
            let (ferry, barrel) = launch(&mut party);
            // More than one frame can bring.
            let mut cargo =
                Vec::from_iter((0..150).map(|_| party.world().spawn(Barrel::default())));
            cargo.iter().for_each(|&it| party.world().attach(it, barrel).unwrap());
            cargo.push(barrel);
            let mut seen = Vec::new();
            party.watch(35_000, |party| {
                let (has_ferry, len) = (party.sees(0, ferry), party.view(0).len());
                assert!(has_ferry || len == 1, "in shape {shape}");
                if has_ferry && seen.last() == Some(&153) {
                    assert_eq!(len, 153, "in shape {shape}");
                }
                if matches!(len, 1 | 153) && seen.last() != Some(&len) {
                    seen.push(len);
                }
            });
            assert_eq!(seen, [1, 153, 1, 153], "in shape {shape}");
            let mut events = std::iter::from_fn(|| party.client(0).poll_actor_event());
            assert!(
                events.all(|event| matches!(
                    event,
                    ActorEvent::Came(_, Reason::Spawned | Reason::EnteredView)
                        | ActorEvent::Went(_, Reason::LeftView)
                )),
                "in shape {shape}"
            );
            party.assert_exact();
        }
    }
}

#[test]
fn a_shot_finds_each_rider_where_it_was_drawn() {
    // Nothing that is predicted is rewound, and the last picture of it was up to two ticks before the shot's.
    let [ferry, walker] = [SPEED, 2.0].map(|speed| speed * 2.0 / 60.0);
    for (rules, tolerance) in each_shape().into_iter().skip(1).zip([ferry, walker, 0.0, ferry]) {
        let mut party = Party::new(rules, 2);
        let (target, (ferry, barrel)) = (party.actor(1), launch(&mut party));
        let me = party.actor(0);
        for person in [me, target] {
            party.world().attach(person, ferry).unwrap();
        }
        party.inputs[1].stick = Stick::new(0.0, 1.0);
        party.run(1500);
        let drawn = [target, barrel, me].map(|it| (it, drawn_at(&mut party, 0, it).unwrap()));
        party.inputs[0].buttons.tap(Button::SHOOT);
        party.run(300);
        for (actor, drawn) in drawn {
            let judged = &party.world().resource::<Judged>().0;
            let judged = judged.iter().find(|it| it.0 == actor).unwrap().1;
            let off = distance(&mut party, drawn, judged);
            assert!(off <= tolerance, "{off} m, against {tolerance}");
        }
    }
}

#[test]
fn a_drivers_own_ferry_is_not_rewound_and_nor_is_its_cargo() {
    let mut party = Party::new(rules().shown_late::<Ferry>().local_seats(2), 1);
    let (player, (ferry, barrel)) = (party.player(0), launch(&mut party));
    party.world().control_seat(player, 1, Some(ferry)).unwrap();
    party.run(1500);
    let drawn = drawn_at(&mut party, 0, barrel).unwrap();
    party.inputs[0].buttons.tap(Button::SHOOT);
    party.run(300);
    let judged = party.world().resource::<Judged>().0.iter().find(|it| it.0 == barrel).unwrap().1;
    assert!(drawn.distance(judged) <= SPEED * 2.0 / 60.0);
}

#[test]
fn a_rider_does_not_blink_as_its_ferry_is_new_or_changes_instance() {
    for (shape, rules) in each_shape().into_iter().enumerate() {
        let mut party = Party::new(rules.instances(), 2);
        let (people, (ferry, _)) = ([0, 1].map(|it| party.actor(it)), launch(&mut party));
        people.into_iter().for_each(|it| party.world().attach(it, ferry).unwrap());
        for instance in [None, Some(Instance(1)), None] {
            party.world().set_instance(ferry, instance);
            party.watch(700, |party| {
                assert_eq!(people.map(|it| party.sees(0, it)), [true; 2], "in shape {shape}");
            });
        }
        party.assert_exact();
    }
}

#[test]
fn what_is_nested_keeps_its_place_and_its_heading_when_the_root_is_destroyed() {
    #[derive(Clone, Wire)]
    struct Spot(#[wire(position)] Point);

    let mut game = Simulation::new(rules().server_only::<Spot>(), 0).unwrap();
    let world = game.world_mut();
    let ship = world.spawn(Ferry { at: Point::new(100.0, 0.0), heading: 1.5 });
    let dinghy = world.spawn(Ferry { at: Point::new(100.0, 5.0), heading: 2.0 });
    let mount = world.spawn_empty();
    let barrels = [(); 2].map(|()| world.spawn(Barrel(Point::new(103.0, 5.0))));
    world.insert(barrels[0], Spot(Point::new(7.0, 7.0)));
    for (child, parent) in
        [(dinghy, ship), (mount, ship), (barrels[0], dinghy), (barrels[1], mount)]
    {
        world.attach(child, parent).unwrap();
    }
    assert!((world.get::<Ferry>(dinghy).unwrap().heading - 0.5).abs() < 1e-5);
    assert_eq!(world.near::<Spot>(Point::new(7.0, 7.0), 0.1), [barrels[0]]);
    let nowhere = world.spawn_empty();
    assert_eq!(world.attach(mount, nowhere), Err(AttachError::Nowhere));

    world.destroy(ship);
    assert_eq!(barrels.map(|it| world.parent(it)), [Some(dinghy), None]);
    for barrel in barrels {
        assert!(world.locate(barrel).unwrap().at.distance(Point3::new(103.0, 5.0, 0.0)) < 0.003);
    }
}

#[test]
fn circles_towers_and_parents_that_are_nowhere_are_refused() {
    let mut game = Simulation::new(rules(), 0).unwrap();
    let world = game.world_mut();
    let barrels = [0, 1, 2, 3, 4, 5].map(|x| world.spawn(Barrel(Point::new(x.into(), 0.0))));
    for [child, parent] in [[1, 0], [2, 1], [4, 3], [5, 4]] {
        world.attach(barrels[child], barrels[parent]).unwrap();
    }
    assert_eq!(world.attach(barrels[0], barrels[0]), Err(AttachError::Circle));
    assert_eq!(world.attach(barrels[0], barrels[2]), Err(AttachError::Circle));
    assert_eq!(world.attach(barrels[3], barrels[2]), Err(AttachError::TooDeep));
    world.attach(barrels[3], barrels[1]).unwrap();
    let ghost = world.spawn(Ghost);
    assert_eq!(world.attach(barrels[2], ghost), Err(AttachError::Nowhere));
    world.destroy(ghost);
    assert_eq!(world.attach(barrels[0], ghost), Err(AttachError::Missing));
    assert_eq!(world.attach(ghost, barrels[0]), Err(AttachError::Missing));
    assert_eq!(barrels.map(|it| world.locate(it).unwrap().at.x()), [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
}

#[test]
fn riders_are_hidden_with_their_parent_and_change_instances_with_it() {
    let mut party = Party::new(rules().instances(), 1);
    let (me, (ferry, barrel)) = (party.actor(0), launch(&mut party));
    party.world().insert(ferry, Ghost);
    let hull = party.world().remove::<Ferry>(ferry).unwrap();
    party.run(300);
    assert!(party.client(0).confirmed().len() == 1 && party.world().locate(barrel).is_none());
    party.world().insert(ferry, hull);
    party.run(300);
    assert!(party.sees(0, barrel));

    let cave = Some(Instance(7));
    party.world().set_instance(ferry, cave);
    party.run(300);
    assert!(!party.sees(0, barrel));
    party.world().attach(me, ferry).unwrap();
    party.run(300);
    assert!(party.sees(0, barrel));
    party.world().detach(me);
    party.world().set_instance(barrel, None);
    assert_eq!([me, barrel].map(|it| party.world().instance(it)), [cave, None]);
    assert_eq!(party.world().parent(barrel), None);
    party.run(1500);
    party.assert_exact();
}

#[test]
#[should_panic = "add `attaching()` to its rules"]
fn attaching_says_what_the_rules_lack() {
    let mut game = Simulation::new(Rules::<()>::new("plain", 1), 0).unwrap();
    let [actor, parent] = [(); 2].map(|()| game.world_mut().spawn_empty());
    _ = game.world_mut().attach(actor, parent);
}
