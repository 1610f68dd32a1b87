//! Spies who are seen only in the light, which is wherever x is below zero.

use std::{collections::BTreeSet, sync::Mutex, time::Duration};

use wakeline::{
    ActorEvent, ActorId, Carrier, Client, Input, Interact, Owner, PeerId, PlayerId, Point, Random,
    Reason, Referee, Rules, Server, ServerConfig, Simulation, Step, Stick, Wire,
    input::{Aim, Buttons},
    sim::{Problem, Trial},
};

use crate::party::Party;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Button: u8 { const PLANT = 1; }
}

#[derive(Wire, Input, Clone, Default)]
struct Controls {
    stick: Stick,
    aim: Aim,
    buttons: Buttons<Button>,
}

#[derive(Wire, Clone, Default)]
struct Spy(#[wire(position)] Point);

#[derive(Wire, Clone)]
struct Bug(#[wire(position)] Point);

#[derive(Wire, Clone)]
struct Dossier(Vec<u8>);

#[derive(Wire, Clone)]
struct Rustle;

fn sneak(spy: &mut Spy, step: &Step<Controls>) {
    spy.0 += step.input().stick.direction().map(|axis| axis * 6.0 * step.dt());
    if step.input().buttons.pressed().contains(Button::PLANT) {
        step.effect(&Rustle);
    }
}

fn plant(world: &mut Interact<Controls>) {
    for spy in world.actors_with::<Spy>() {
        if world.input(spy).buttons.pressed().contains(Button::PLANT) {
            let at = world.get::<Spy>(spy).unwrap().0;
            world.spawn_from(spy, Bug(at));
            world.effect(spy, &Rustle);
        }
    }
}

fn is_lit(world: &Referee<Controls>, _: PlayerId, actor: ActorId) -> bool {
    world.locate(actor).unwrap().at.x() < 0.0
}

fn in_the_open() -> Rules<Controls> {
    Rules::new("spies", 1)
        .view_distance(60.0)
        .owning()
        .component(sneak)
        .container::<Bug>()
        .container::<Dossier>()
        .message::<Rustle>()
        .interact(plant)
        .on_join(|world, player| world.spawn_for(player, Spy(Point::new(3.0, 0.0))))
}

fn rules() -> Rules<Controls> {
    in_the_open().hidden::<Spy>(is_lit).hidden::<Bug>(is_lit)
}

struct Post(Vec<(PeerId, Vec<u8>)>);

impl Carrier for Post {
    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        self.0.push((peer, datagram.into()));
    }
}

/// Each datagram that the first of three players gets, with its tick. The second walks in the light, and the third
/// does in the dark whatever `seed` says.
fn overheard(rules: Rules<Controls>, seed: u64) -> Vec<(u64, Vec<u8>)> {
    let mut server = Server::new(rules.clone(), ServerConfig::default()).unwrap();
    let mut clients = [(); 3].map(|()| Client::new(rules.clone(), "").unwrap());
    let (mut post, mut heard, mut inputs) =
        (Post(Vec::new()), Vec::new(), <[Controls; 3]>::default());
    let (mut lit, mut dark) = (Random::new(0), Random::new(seed));
    for tick in 0..3600 {
        let now = Duration::from_secs(tick) / 60;
        let world = server.world_mut();
        if let &[_, second, third] = &world.actors_with::<Spy>()[..]
            && tick > 60
        {
            if tick % 120 == 1 {
                world.insert(second, Spy(Point::new(-50.0, 0.0)));
            }
            if lit.chance(0.05) {
                inputs[1].stick = Stick::from_byte(lit.bits() as u8);
            }
            inputs[2] = Controls {
                stick: Stick::new(dark.fraction(), dark.between(-1.0..1.0)),
                aim: Aim::new(dark.fraction(), 0.0),
                ..Controls::default()
            };
            match dark.below(40) {
                0 => _ = world.insert(third, Spy(Point::new(dark.between(1.0..30.0).into(), 5.0))),
                1 => {
                    _ = world
                        .insert(third, Dossier(vec![dark.bits() as u8; dark.below(3000) as usize]))
                }
                2 => world.effect(third, &Rustle),
                3 => inputs[2].buttons.tap(Button::PLANT),
                _ => {}
            }
        }
        for (index, (client, input)) in (0..).zip(clients.iter_mut().zip(&inputs)) {
            client.update(now, input.clone());
            while let Some(datagram) = client.transmit() {
                server.receive(now, PeerId(index), datagram);
            }
        }
        server.tick(now, &mut post);
        for (peer, datagram) in post.0.drain(..) {
            clients[peer.0 as usize].receive(now, &datagram);
            heard.extend((peer.0 == 0).then_some((tick, datagram)));
        }
    }
    assert!(clients[0].stats().traffic.inputs > 1000 && clients[0].stats().desyncs == 0);
    heard
}

#[test]
fn whatever_a_hidden_actor_does_others_get_the_same_bytes_at_the_same_times() {
    assert!(overheard(rules(), 1) == overheard(rules(), 2));
    assert!(overheard(in_the_open(), 1) != overheard(in_the_open(), 2));
}

#[test]
fn a_spy_comes_into_sight_where_it_is_and_nothing_is_told_of_where_it_goes() {
    for rules in [rules(), rules().shown_late::<Spy>()] {
        let mut party = Party::new(rules, 2);
        let (spy, lair) = (party.actor(1), Point::new(9.0, 9.0));
        assert_eq!([0, 1].map(|it| party.sees(it, spy)), [false, true]);
        while party.client(0).poll_actor_event().is_some() {}
        for round in 0..3 {
            // It goes in each of a frame's ticks.
            let (lamp, id) =
                (Point::new(-2.0, f64::from(round)), party.world().net_id(spy).unwrap());
            for (place, is_seen) in [(lamp, true), (lair, false)] {
                party.world().insert(spy, Spy(place));
                party.watch(if is_seen { 515 } else { 500 }, |party| {
                    assert!(party.shown::<Spy>(0, spy).is_none_or(|it| it.0 == lamp));
                    let confirmed = party.client(0).confirmed();
                    assert!(
                        confirmed
                            .resolve(id)
                            .is_none_or(|it| confirmed.get::<Spy>(it).unwrap().0 == lamp)
                    );
                });
                assert_eq!(party.sees(0, spy), is_seen);
            }
            let events: Vec<_> =
                std::iter::from_fn(|| party.client(0).poll_actor_event()).collect();
            assert!(
                matches!(
                    events[..],
                    [
                        ActorEvent::Came(_, Reason::EnteredView),
                        ActorEvent::Went(_, Reason::LeftView)
                    ]
                ),
                "{events:?}"
            );
        }
        assert_eq!(party.client(0).stats().corrections, 0);
        party.assert_exact();
    }
}

#[test]
fn a_hidden_spy_is_predicted_found_and_heard_only_as_the_game_says() {
    let own_bugs = |world: &mut Referee<Controls>| {
        let planter = world.players().last();
        world.actors_with::<Bug>().into_iter().for_each(|bug| world.set_owner(bug, planter));
    };
    let mut party = Party::new(rules().referee(own_bugs), 2);
    let spy = party.actor(1);
    while party.client(1).poll_actor_event().is_some() {}
    party.inputs[1].buttons.tap(Button::PLANT);
    party.run(500);
    let events: Vec<_> = std::iter::from_fn(|| party.client(1).poll_actor_event()).collect();
    assert!(matches!(events[..], [ActorEvent::Came(_, Reason::Spawned)]), "{events:?}");
    assert_eq!([0, 1].map(|it| party.client(it).take_messages::<Rustle>().len()), [0, 2]);
    assert_eq!((party.view(0).len(), party.world().pairs::<Spy>(1.0).len()), (1, 1));

    party.world().send_near(spy, 10.0, Owner::Excluded, &Rustle).unwrap();
    party.run(300);
    assert_eq!([0, 1].map(|it| party.client(it).take_messages::<Rustle>().len()), [1, 0]);
    party.assert_exact();
}

#[test]
fn the_rules_are_asked_only_about_what_is_near_and_a_view_has_so_many_at_most() {
    let near = |world: &Referee<Controls>, _, bug| {
        assert!(world.get::<Bug>(bug).unwrap().0.x() < 200.0);
        true
    };
    let mut party = Party::new(in_the_open().hidden::<Bug>(near), 1);
    for x in [1.0, 500.0] {
        (0..600).for_each(|_| _ = party.world().spawn(Bug(Point::new(x, 0.0))));
    }
    party.run(1500);
    assert_eq!(party.view(0).iter::<Bug>().count(), 512);
    party.assert_exact();
}

#[test]
fn a_trial_fails_if_the_server_sends_what_the_rules_hide() {
    // The server asks before the auditor does, and only the server is told yes.
    let asked = Mutex::new(BTreeSet::new());
    let two_faced = move |world: &Referee<Controls>, player, actor| {
        asked.lock().unwrap().insert((world.tick(), player, actor))
    };
    let trial = |rules| {
        Trial::new(rules)
            .with_duration(Duration::from_secs(3))
            .check_determinism(1, |_, _| Controls::default())
    };
    assert!(matches!(
        trial(in_the_open().hidden::<Spy>(two_faced)).unwrap_err().problem,
        Problem::Leaked { .. }
    ));
    assert!(trial(rules()).unwrap().hidden_checked > 500);
}

#[test]
fn only_a_component_or_a_container_can_hide_its_actor() {
    let plain = || Rules::<Controls>::new("any", 1).hidden::<Spy>(is_lit);
    for (rules, advice) in [
        (plain(), "register it with"),
        (plain().server_only::<Spy>(), "register it with"),
        (plain().global::<Spy>(), "cannot be `hidden`"),
    ] {
        assert!(Simulation::new(rules, 0).unwrap_err().to_string().contains(advice));
    }
}
