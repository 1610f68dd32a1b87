//! A predicted effect or actor is known by what caused it, however late or lost that is.

use std::collections::BTreeSet;

use wakeline::{
    ActorEvent, ActorId, Interact, NetId, PlayerId, Point, Reason, Rules, ServerConfig, Step, Wire,
    sim::Link,
};

use crate::{game::*, range::*};

#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Sound {
    Ouch,
    Chime,
    Hammer(u8),
}

/// It chimes as its count runs out.
#[derive(Wire, Clone)]
struct Bell(#[wire(position)] Point, u32);

#[derive(Wire, Clone, Debug, PartialEq)]
struct Chest {
    label: u8,
    coins: u32,
}

#[derive(Wire, Clone, Debug, PartialEq)]
struct Build(u8);

#[derive(Wire, Clone, Debug, PartialEq)]
struct Stash(Vec<NetId>, wakeline::Stick);

/// Only the server knows of it.
#[derive(Clone)]
struct Ban;

fn build(world: &mut Interact<Controls>, player: PlayerId, Build(label): Build) -> Option<ActorId> {
    let builder = world.actor_of(player)?;
    if world.get::<Ban>(builder).is_some() && label == 0 {
        world.refuse("Not here.");
        return None;
    }
    world.effect(builder, &Sound::Hammer(label));
    world.spawn_from(builder, Chest { label, coins: 0 })
}

fn workshop() -> Rules<Controls> {
    rules()
        .component(|bell: &mut Bell, step: &Step<Controls>| {
            if bell.1 == 1 {
                step.effect(&Sound::Chime);
            }
            bell.1 = bell.1.saturating_sub(1);
        })
        .container::<Chest>()
        .server_only::<Ban>()
        .message::<Sound>()
        .command(build)
        .command(|world, _, Stash(chests, _)| {
            world.get_mut::<Chest>(world.resolve(chests[0])?)?.coins += 1;
            Some(())
        })
}

#[derive(Default)]
struct Log {
    sounds: Vec<Sound>,
    events: Vec<ActorEvent>,
    chests: BTreeSet<(u8, ActorId)>,
}

impl Log {
    fn watch(&mut self, table: &mut Table, milliseconds: u64) -> &mut Self {
        table.run_each(ms(milliseconds), |table| {
            let client = table.session.client_mut(0);
            self.chests
                .extend(client.view().iter::<Chest>().map(|(actor, chest)| (chest.label, actor)));
            self.sounds.extend(client.take_messages::<Sound>());
            self.events.extend(std::iter::from_fn(|| client.poll_actor_event()));
        });
        self
    }
}

fn ready(rules: Rules<Controls>, round_trip: u64) -> Table {
    let mut table = Table::new(rules, Link::new(ms(round_trip)), 1, 1);
    Log::default().watch(&mut table, 2000);
    table
}

#[test]
fn the_referees_sound_is_not_taken_for_the_one_that_a_step_was_predicted_to_raise() {
    let mut table = ready(
        workshop().referee(|world| {
            let (bell, _) = world.iter::<Bell>().find(|(_, bell)| bell.1 == 1)?;
            world.effect(bell, &Sound::Ouch);
            Some(())
        }),
        100,
    );
    for count in 30..33 {
        table.world().spawn(Bell(Point::ORIGIN, count));
        assert_eq!(Log::default().watch(&mut table, 1500).sounds, [Sound::Chime, Sound::Ouch]);
    }
}

#[test]
fn an_effect_of_a_first_step_is_heard_in_whichever_tick_the_actor_was_spawned_and_only_nearby() {
    let mut table = ready(workshop().grid(16.0, 1), 100);
    for _ in 0..3 {
        table.tick();
        for x in [0.0, 1000.0] {
            table.world().spawn(Bell(Point::new(x, 0.0), 1));
        }
        assert_eq!(Log::default().watch(&mut table, 500).sounds, [Sound::Chime]);
    }
}

#[test]
fn a_loose_actors_steps_are_heard_once_by_others_and_by_its_controller() {
    let rules = workshop().referee(|world| {
        for actor in world.actors_with::<Cargo>() {
            let bytes = [(); 60].map(|()| world.random().bits() as u8);
            world.insert(actor, Cargo(bytes.into()));
        }
    });
    let mut table = Table::with_config(
        rules,
        clean_link(),
        2,
        ServerConfig::default().with_bytes_per_second(6000),
    );
    let actor = table.actor(1);
    table.world().insert(actor, Cargo(Vec::new()));
    table.run(ms(2000));
    let seen = table.seen_by(0, actor).unwrap();
    assert!(!table.session.client(0).is_exact(seen));
    for count in 20..25 {
        table.world().insert(actor, Bell(Point::ORIGIN, count));
        table.run_each(ms(1000), |table| _ = [0, 1].map(|client| table.drawn(client)));
        for client in [0, 1] {
            assert_eq!(
                table.session.client_mut(client).take_messages::<Sound>(),
                [Sound::Chime],
                "client {client}"
            );
        }
    }
}

#[test]
fn commands_that_spawn_have_one_handle_and_one_sound_each_however_late_and_however_many() {
    for (count, outage) in [(1, 20), (1, 900), (20, 0), (20, 400)] {
        let mut table = ready(workshop(), 250);
        table.session.set_link(0, Link::new(ms(250)).with_loss(1.0));
        for label in 0..count {
            table.session.client_mut(0).command(&Build(label)).unwrap();
        }
        let mut log = Log::default();
        log.watch(&mut table, outage);
        table.session.set_link(0, Link::new(ms(250)));
        log.watch(&mut table, 3000);
        assert!(log.sounds.iter().copied().eq((0..count).map(Sound::Hammer)), "{:?}", log.sounds);
        assert!(log.chests.iter().map(|(label, _)| *label).eq(0..count), "{:?}", log.chests);
        assert_eq!(log.events.len(), count.into(), "{:?}", log.events);
        assert!(
            log.chests.iter().all(|&(_, chest)| table
                .session
                .client(0)
                .confirmed()
                .contains(chest))
        );
    }
}

#[test]
fn of_two_arrows_each_keeps_its_own_handle_if_the_first_is_late_or_refused() {
    for (outage, is_refused) in [(50, false), (400, false), (0, true)] {
        let mut table =
            ready(shooting_rules(true, 120).container::<Chest>().message::<Sound>(), 150);
        let at = table.puck(0).at;
        // The client hears of it too late.
        let rock = is_refused.then(|| table.world().spawn(Rock(at)));
        table.session.set_link(0, Link::new(ms(150)).with_loss(if outage > 0 { 1.0 } else { 0.0 }));
        let mut log = Log::default();
        for _ in 0..2 {
            table.inputs[0].buttons.tap(Button::FIRE);
            log.watch(&mut table, 50);
        }
        let darts = |log: &Log, table: &mut Table| {
            let view = table.session.client_mut(0).view();
            let came = log.events.iter().filter_map(|event| match *event {
                ActorEvent::Came(actor, Reason::Spawned) => Some((actor, view.net_id(actor))),
                _ => None,
            });
            Vec::from_iter(came)
        };
        let [(first, _), (second, _)] = darts(&log, &mut table)[..] else {
            panic!("{:?}", log.events)
        };
        if let Some(rock) = rock {
            table.run_until(ms(500), |table| table.puck(0).shots == 1);
            table.world().destroy(rock);
        }
        log.watch(&mut table, outage.max(100) - 100);
        table.session.set_link(0, Link::new(ms(150)));
        log.watch(&mut table, 1000);
        let client = table.session.client_mut(0);
        let [first, second] = [first, second].map(|dart| client.confirmed().net_id(dart));
        assert!(
            second.is_some() && first < second && first.is_none() == is_refused,
            "{first:?} {second:?}"
        );
        assert_eq!(client.view().iter::<Dart>().count(), 2 - usize::from(is_refused));
        assert_eq!(
            client.take_messages::<Noise>(),
            [Noise::Twang, Noise::Twang],
            "after {outage} ms"
        );
    }
}

#[test]
fn a_command_may_name_a_provisional_actor_before_and_after_it_is_confirmed() {
    let mut table = ready(workshop(), 200);
    table.session.client_mut(0).command(&Build(1)).unwrap();
    let mut log = Log::default();
    let &(_, chest) = log.watch(&mut table, 50).chests.first().unwrap();
    let name = table.session.client_mut(0).view().net_id(chest).unwrap();
    assert!(name.is_provisional());
    for coins in [1, 2] {
        table.session.client_mut(0).command(&Stash(vec![name], Default::default())).unwrap();
        table.tick();
        table.run_each(ms(1000), |table| {
            assert_eq!(
                table.session.client_mut(0).view().get(chest),
                Some(&Chest { label: 1, coins })
            );
        });
        assert!(
            table.world().iter::<Chest>().map(|(_, chest)| chest).eq([&Chest { label: 1, coins }])
        );
    }
}

#[test]
fn a_guess_and_a_command_that_names_it_outlast_an_outage_that_drops_the_backlog() {
    // The command reaches the server before the outage, or after it.
    for head_start in [100, 0] {
        let mut table = ready(workshop(), 200);
        table.session.client_mut(0).command(&Build(1)).unwrap();
        let mut log = Log::default();
        log.watch(&mut table, head_start);
        table.session.set_link(0, Link::default().with_loss(1.0));
        let &(_, chest) = log.watch(&mut table, 50).chests.first().unwrap();
        let client = table.session.client_mut(0);
        let name = client.view().net_id(chest).unwrap();
        client.command(&Stash(vec![name], Default::default())).unwrap();
        log.watch(&mut table, 4000);
        table.session.set_link(0, Link::new(ms(200)));
        log.watch(&mut table, 2000);
        let client = table.session.client_mut(0);
        assert_eq!((client.stats().restarts, log.sounds.len(), log.chests.len()), (1, 1, 1));
        assert_eq!(client.confirmed().get(chest), Some(&Chest { label: 1, coins: 1 }));
    }
}

#[test]
fn two_players_whose_commands_have_the_same_number_each_hear_both_effects_once() {
    let rules = rules()
        .message::<Shout>()
        .command(|world, _, _: Build| world.effect(world.actors_with::<Puck>()[0], &Shout(0)));
    let mut table = Table::new(rules, clean_link(), 2, 1);
    for client in [0, 1] {
        table.session.client_mut(client).command(&Build(0)).unwrap();
    }
    table.run_each(ms(1000), |table| _ = [0, 1].map(|client| table.drawn(client)));
    assert_eq!(
        [0, 1].map(|client| table.session.client_mut(client).take_messages::<Shout>().len()),
        [2, 2]
    );
}

#[test]
fn a_refused_command_is_heard_of_and_holds_up_no_other() {
    let mut table = ready(workshop(), 200);
    let builder = table.actor(0);
    table.world().insert(builder, Ban);
    table.session.client_mut(0).command(&Build(0)).unwrap();
    let mut log = Log::default();
    let &(_, chest) = log.watch(&mut table, 50).chests.first().unwrap();
    let client = table.session.client_mut(0);
    let name = client.view().net_id(chest).unwrap();
    client.command(&Stash(vec![name], Default::default())).unwrap();
    client.command(&Build(1)).unwrap();
    log.watch(&mut table, 1500);
    let refusals = table.session.client_mut(0).take_refusals::<Build>();
    assert!(refusals.iter().map(|it| (&it.command, &it.reason[..])).eq([(&Build(0), "Not here.")]));
    assert!(log.events.contains(&ActorEvent::Went(chest, Reason::Mispredicted)));
    assert_eq!(log.chests.iter().map(|(_, handle)| handle).collect::<BTreeSet<_>>().len(), 2);
    assert!(
        table.world().iter::<Chest>().map(|(_, chest)| chest).eq([&Chest { label: 1, coins: 0 }])
    );
}

#[test]
fn a_command_from_before_a_reset_is_refused() {
    let mut table = ready(workshop(), 200);
    table.session.client_mut(0).command(&Build(1)).unwrap();
    table.world().reset(2, |_| {});
    table.run(ms(1000));
    table.session.client_mut(0).command(&Build(2)).unwrap();
    table.run(ms(1000));
    assert!(table.world().iter::<Chest>().map(|(_, chest)| chest.label).eq([2]));
    let [refusal] = &table.session.client_mut(0).take_refusals::<Build>()[..] else { panic!() };
    assert_eq!((&refusal.command, &refusal.reason[..]), (&Build(1), "the world was reset"));
}
