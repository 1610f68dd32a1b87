//! What a client must not know is never in its bytes.

use wakeline::{
    Group, Input, Interact, PlayerId, Point, Referee, Rules, Simulation, Step, Stick, Wire,
    input::Private,
};

use crate::{exactness::meddle, game::*, rig::Rig};

/// An owner-only component.
#[derive(Wire, Clone, Debug, Default, PartialEq)]
pub struct Hand {
    cards: [u8; 6],
    stamina: u32,
}

/// A group-only container.
#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Plan([u8; 6]);

#[derive(Wire)]
pub struct Load(pub u8);

fn tire(hand: &mut Hand, step: &Step<Controls>) {
    let shots = step.get::<Puck>().map_or(0, |puck| puck.shots);
    hand.stamina =
        hand.stamina.wrapping_mul(3).wrapping_add(shots + u32::from(step.input().stick.to_byte()))
            % 1000;
}

fn load(world: &mut Interact<Controls>, player: PlayerId, Load(card): Load) -> Option<()> {
    world.get_mut::<Hand>(world.actor_of(player)?)?.cards[0] = card;
    Some(())
}

/// Does one of everything that can be done to a secret.
fn plot(world: &mut Referee<Controls>) -> Option<()> {
    let (pucks, players) = (world.actors_with::<Puck>(), world.players().collect::<Vec<_>>());
    let random = world.random();
    let (actor, player) = (
        *pucks.get(random.below(pucks.len() as u32) as usize)?,
        *players.get(random.below(players.len() as u32) as usize)?,
    );
    let (group, byte) =
        (Some(Group(random.below(3))).filter(|group| group.0 > 0), random.bits() as u8);
    match random.below(40) {
        0..=3 => world.set_group(actor, group),
        4..=7 => _ = world.insert(actor, Plan([byte; 6])),
        8 => _ = world.remove::<Plan>(actor),
        9..=12 => _ = world.insert(actor, Hand { cards: [byte; 6], stamina: 0 }),
        13 => _ = world.remove::<Hand>(actor),
        14 if byte < 40 => world.set_player_group(player, group),
        15 if byte < 40 && world.player_of(actor).is_none() => world.control(player, Some(actor)),
        _ => {}
    }
    Some(())
}

fn registered(rules: Rules<Controls>) -> Rules<Controls> {
    rules
        .component(tire)
        .owner_only::<Hand>()
        .container::<Plan>()
        .group_only::<Plan>()
        .command(load)
}

pub fn with_secrets(rules: Rules<Controls>) -> Rules<Controls> {
    registered(rules).referee(|world| (0..2).for_each(|_| _ = plot(world)))
}

fn word(number: u8) -> [u8; 6] {
    [0xa7, 0x3c, 0xe1, 0x5b, number, 0xd9]
}

#[test]
fn each_secret_is_in_the_bytes_of_its_audience_and_of_nobody_else() {
    #[derive(Clone)]
    struct Mind(#[allow(dead_code, reason = "it only has to be there")] [u8; 6]);

    let mut rig = Rig::new(registered(rules().grid(16.0, 1).server_only::<Mind>()), 4);
    let world = rig.server.world_mut();
    let players: Vec<_> = world.players().collect();
    let [actor, far] = [0, 3].map(|client| world.actor_of(players[client]).unwrap());
    // The last is in the first one's group, but out of sight.
    players
        .iter()
        .zip([1, 1, 2, 1])
        .for_each(|(&player, group)| world.set_player_group(player, Some(Group(group))));
    world.get_mut::<Puck>(far).unwrap().at = Point::new(500.0, 0.0);
    rig.run(30);

    let write = |rig: &mut Rig<Controls>, number: u8| {
        let world = rig.server.world_mut();
        // Removed first, because a delta would hide the word from the search.
        _ = (
            world.remove::<Hand>(actor),
            world.remove::<Plan>(actor),
            world.remove::<Cargo>(actor),
        );
        rig.run(1);
        let world = rig.server.world_mut();
        world.insert(actor, Hand { cards: word(number), stamina: 0 });
        world.insert(actor, Plan(word(number + 1)));
        world.insert(actor, Mind(word(number + 2)));
        world.insert(actor, Cargo(word(number + 3).into()));
    };
    let who_got = |rig: &mut Rig<Controls>, number: u8| {
        rig.run(90);
        [0, 1, 2, 3].map(|offset| rig.who_got(word(number + offset)))
    };
    write(&mut rig, 10);
    rig.server.world_mut().set_group(actor, Some(Group(1)));
    assert_eq!(who_got(&mut rig, 10), [vec![0], vec![0, 1], vec![], vec![0, 1, 2]]);

    // What is written in the very tick in which an actor changes hands is for the new ones alone.
    write(&mut rig, 20);
    rig.server.world_mut().set_group(actor, Some(Group(2)));
    rig.server.world_mut().control(players[1], Some(actor));
    assert_eq!(who_got(&mut rig, 20), [vec![1], vec![2], vec![], vec![0, 1, 2]]);

    // A baseline keeps them too.
    rig.server.world_mut().get_mut::<Puck>(far).unwrap().at = Point::ORIGIN;
    rig.server.world_mut().set_player_group(players[0], Some(Group(2)));
    assert_eq!(who_got(&mut rig, 20), [vec![1], vec![0, 2], vec![], vec![0, 1, 2, 3]]);
    let holds = rig.clients.iter().map(|client| {
        (client.confirmed().iter::<Hand>().count(), client.confirmed().iter::<Plan>().count())
    });
    assert_eq!(holds.collect::<Vec<_>>(), [(0, 1), (1, 0), (0, 1), (0, 0)]);
    assert!(
        rig.clients
            .iter()
            .all(|client| client.stats().desyncs == 0 && client.stats().checksums_verified > 3)
    );
}

#[test]
fn private_input_reaches_the_referee_and_the_own_prediction_and_no_other_client() {
    #[derive(Wire, Clone, Default, Debug, PartialEq)]
    struct Word([u8; 6]);
    impl Input for Word {}
    /// A long one has the input go whole, so that its bytes can be looked for.
    #[derive(Wire, Clone, Default)]
    struct Breath(Vec<u8>);
    impl Input for Breath {}
    #[derive(Wire, Input, Clone, Default)]
    struct Voice {
        stick: Stick,
        breath: Breath,
        aloud: Word,
        whispered: Private<Word>,
    }
    fn listen(world: &mut Interact<Voice>) {
        for actor in world.actors_with::<Word>() {
            let whispered = world.reveal(&world.input(actor).whispered);
            world.insert(actor, whispered);
        }
    }
    let rules = Rules::new("voices", 1)
        .container::<Word>()
        .owner_only::<Word>()
        .interact(listen)
        .on_join(|world, player| world.spawn_for(player, Word::default()));
    let mut rig = Rig::new(rules, 2);
    rig.inputs[0] = Voice {
        stick: Stick::new(1.0, 0.0),
        breath: Breath(vec![0; 40]),
        aloud: Word(word(1)),
        whispered: Private::new(Word(word(2))),
    };
    rig.run(1);
    assert_eq!(rig.clients[0].view().iter::<Word>().next().unwrap().1.0, word(2));
    rig.run(120);
    assert_eq!(rig.who_got(word(1)), [0, 1]);
    assert!(!rig.who_got(word(2)).contains(&1));

    let before = rig.clients[1].stats().traffic;
    rig.inputs[0].whispered = Private::new(Word(word(3)));
    rig.run(60);
    let world = rig.server.world();
    let actor = world.actor_of(world.players().next().unwrap()).unwrap();
    assert_eq!(
        (world.reveal(&world.input(actor).whispered).0, rig.clients[1].stats().traffic),
        (word(3), before)
    );
    assert!(rig.clients.iter().all(|client| client.stats().desyncs == 0));
}

#[test]
fn secrets_stay_exact_through_any_edits_and_changes_of_hands() {
    let mut known = 0;
    for seed in 0..6 {
        let rules = with_secrets(rules().grid(32.0, 1))
            .referee(|world| world.random().chance(0.3).then(|| meddle(world)));
        let mut table = Table::new(rules, bad_link(), 4, seed);
        table.run_each(ms(20_000), |table| {
            table.wander();
            let view = table.session.client_mut(0).view();
            assert!(view.iter::<Hand>().all(|(actor, _)| Some(actor) == view.me()));
            known += view.iter::<Hand>().count().min(view.iter::<Plan>().count());
        });
        assert!(
            table.session.clients().all(|client| client.stats().checksums_verified > 10),
            "with seed {seed}"
        );
        table.assert_exact();
    }
    assert!(known > 1000);
}

#[test]
fn a_secret_that_could_not_be_kept_is_a_mistake_in_the_rules() {
    for (rules, advice) in [
        (rules().owner_only::<Hand>(), "register it with `component`"),
        (rules().owner_only::<Wind>(), "register it with `component`"),
        (rules().group_only::<Rock>(), "cannot place its actor"),
        (rules().component(tire).group_only::<Hand>(), "register it with `container`"),
        (registered(rules()).owner_only::<Plan>(), "not both"),
    ] {
        let error = Simulation::new(rules, 0).unwrap_err().to_string();
        assert!(error.contains(advice), "{error}");
    }
}

#[test]
#[should_panic = "it is a secret, so make this component `owner_only` too"]
fn a_public_step_cannot_read_a_secret() {
    let mut game = Simulation::new(rules().owner_only::<Cargo>(), 0).unwrap();
    game.join("Ada");
    game.tick();
}
