//! Saves of a world and of one player, their fixtures, and files that are no good.

use wakeline::{
    Client, FileError, Instance, PlayerKey, Point, Replay, Rules, Server, ServerConfig, Simulation,
    Stick,
    sim::{Link, Problem, Session, Trial},
};

use crate::{farm::*, party::ms};

const WORLD: &[u8] = include_bytes!("../fixtures/world-1.save");
const PLAYER: &[u8] = include_bytes!("../fixtures/player-1.save");
const REPLAY: &[u8] = include_bytes!("../fixtures/farm-1.replay");
/// How far Ada has walked in the fixtures: 0.1 m in each of 700 ticks, to the nearest step of a `Point`.
const WALKED: std::ops::Range<f64> = 69.0..71.0;

/// The game that the fixtures are of.
fn played() -> Simulation<Stick> {
    let mut game = Simulation::new(rules(), 7).unwrap();
    game.record(Some(ms(60_000)));
    let [ada, _] = ["Ada", "Bo"].map(|name| game.join(name));
    let farmer = game.world().actor_of(ada).unwrap();
    game.world_mut().set_input(farmer, Stick::new(1.0, 0.0));
    (0..700).for_each(|_| game.tick());
    game
}

#[test]
#[ignore = "a new version of a format needs new fixtures, beside the old ones"]
fn write_fixtures() {
    let mut game = played();
    let ada = game.world().players().next().unwrap();
    let write = |name, bytes| {
        std::fs::write(format!("{}/{name}", env!("CARGO_TARGET_TMPDIR")), bytes).unwrap()
    };
    write("world.save", game.save().unwrap().to_bytes().unwrap());
    write("player.save", game.world_mut().save_player(ada).unwrap());
    write("farm.replay", game.recording().unwrap().to_bytes());
}

#[test]
fn a_world_of_version_1_opens_whole_and_goes_on_as_it_would_have() {
    let (mut loaded, mut unbroken) = (Simulation::load(rules(), WORLD).unwrap(), played());
    let world = loaded.world();
    let ada = world.players().next().unwrap();
    assert_eq!(Vec::from_iter(world.players().map(|it| world.name(it))), ["Ada", "Bo"]);
    assert_eq!((world.tick(), world.seed(), world.global::<Day>().0), (700, 7, 11));
    assert_eq!(world.ground::<Furrows>().at(Point::new(4.0, 4.0)).unwrap().0, 11);
    let farmer = world.get::<Farmer>(world.actor_of(ada).unwrap()).unwrap();
    assert!(WALKED.contains(&farmer.at.x()));
    let dog = world.resolve(farmer.dog.unwrap()).unwrap();
    assert_eq!((world.parent(dog), world.owner(dog)), (world.actor_of(ada), Some(ada)));
    assert_eq!(world.get(dog), Some(&Mood("loyal".into())));
    assert_eq!(world.instance(world.actors_with::<Cow>()[1]), Some(Instance(7)));
    for _ in 0..200 {
        let [after, without] = [&mut loaded, &mut unbroken].map(|game| {
            game.tick();
            (game.world().state_hash(), game.world().resource::<Takings>().0)
        });
        assert_eq!(after, without);
    }
}

#[test]
fn a_player_of_version_1_arrives_with_references_to_their_own_and_to_nothing_else() {
    let mut game = Simulation::new(rules(), 1).unwrap();
    let [_, guest] = ["Cy", "Guest"].map(|name| game.join(name));
    let world = game.world_mut();
    let actors = world.load_player(guest, PLAYER).unwrap();
    let [dog, me] = actors[..] else { panic!("{actors:?}") };
    let farmer = world.get::<Farmer>(me).unwrap();
    assert!(WALKED.contains(&farmer.at.x()));
    assert_eq!(
        [farmer.dog, farmer.favourite].map(|id| world.resolve(id.unwrap())),
        [Some(dog), None]
    );
    assert_eq!(
        (world.actor_of(guest), world.parent(dog), world.owner(dog)),
        (Some(me), Some(me), Some(guest))
    );
    assert_eq!(world.get(dog), Some(&Dog(Point::new(1.0, 0.0), guest)));
    assert_eq!(world.get(dog), Some(&Mood("loyal".into())));
    game.leave(guest);
    assert_eq!(game.world().actors_with::<Dog>().len(), 1);
    assert_eq!(game.world_mut().load_player(guest, PLAYER), Err(FileError::NoPlayer));
}

#[test]
fn a_replay_of_version_1_plays_to_its_end() {
    let mut replay = Replay::open(rules(), REPLAY.into()).unwrap();
    (0..12).for_each(|_| replay.advance(ms(1000)).unwrap());
    assert_eq!((replay.view().tick(), replay.state_hash()), (700, played().world().state_hash()));
    assert_eq!(replay.take_messages::<Moo>(), Vec::from_iter((1..=11).map(Moo)));
    assert!(replay.poll_mismatch().is_none() && !replay.is_cut_short());
}

#[test]
fn any_change_to_a_file_is_found_and_changes_nothing() {
    let mut game = Simulation::new(rules(), 1).unwrap();
    let (guest, before) = (game.join("Guest"), game.world().state_hash());
    let mut open = |sort, file: &[u8]| match sort {
        0 => Simulation::load(rules(), file).err(),
        1 => game.world_mut().load_player(guest, file).err(),
        _ => Replay::open(rules(), file.into()).err(),
    };
    let memory = allocation_counter::measure(|| {
        for (sort, file) in [WORLD, PLAYER, REPLAY].into_iter().enumerate() {
            for index in 0..file.len() {
                let mut changed = file.to_vec();
                changed[index] ^= 0x10;
                // A replay that ends in a zero, or is short, may have been cut by a crash.
                assert!(
                    open(sort, &changed).is_some() || sort == 2 && changed.ends_with(&[0]),
                    "{sort} {index}"
                );
                assert!(sort == 2 || open(sort, &file[..index]).is_some());
            }
            let newer = [&file[..8], &[2, 0], &file[10..]].concat();
            assert_eq!(open(sort, &newer), Some(FileError::Newer(2)));
            assert!(matches!(open((sort + 1) % 3, file), Some(FileError::Foreign(_))));
        }
    });
    assert!(memory.bytes_max < 1 << 20, "{memory:?}");
    assert_eq!(game.world().state_hash(), before);
}

#[test]
fn a_save_of_another_game_or_a_later_version_says_so() {
    let refusal = |rules| Simulation::load(rules, WORLD).unwrap_err().to_string();
    assert!(refusal(Rules::new("zoo", 1)).ends_with("its game is `farm`, and this one is `zoo`"));
    assert!(
        refusal(rules_with::<6>(0)).ends_with("their version is 1, and this build's is only 0")
    );
}

#[test]
fn players_of_a_loaded_server_come_back_by_their_keys_or_leave_after_the_grace() {
    let client = |key| {
        let mut client = Client::new(rules(), "").unwrap();
        client.set_key(PlayerKey([key; 16]));
        client
    };
    let mut session =
        Session::new(Server::new(rules(), ServerConfig::default()).unwrap(), Link::new(ms(50)));
    [1, 2].into_iter().for_each(|key| _ = session.join(client(key)));
    session.run(ms(2000), |_, _| Stick::new(0.0, 1.0));
    let (player, save) =
        (session.client(1).confirmed().player(), session.server_mut().save().unwrap());

    let config = ServerConfig::default().with_grace(ms(5000));
    let mut session = Session::new(
        Server::load(rules(), config, &save.to_bytes().unwrap()).unwrap(),
        Link::new(ms(50)),
    );
    session.join(client(2));
    session.run(ms(4000), |_, _| Stick::NEUTRAL);
    assert_eq!(session.server().world().players().len(), 2);
    session.run(ms(2000), |_, _| Stick::NEUTRAL);
    let view = session.client_mut(0).view();
    assert_eq!((view.player(), view.iter::<Farmer>().count()), (player, 1));
    assert!((9.0..13.0).contains(&view.get::<Farmer>(view.me().unwrap()).unwrap().at.y()));
    assert_eq!(session.audit().mismatches, 0);
}

#[test]
fn the_check_finds_state_that_no_save_holds() {
    let forgetful = rules().resource(|| 0_u32).referee(|world| {
        *world.resource_mut::<u32>() += 1;
        world.global_mut::<Day>().0 = *world.resource::<u32>() / 100;
    });
    let trial = Trial::new(forgetful).with_players(1).with_duration(ms(2000));
    let failure = trial.check_saves(1, |_, _| Stick::new(1.0, 0.0)).unwrap_err();
    assert!(matches!(failure.problem, Problem::LoadDiffers { .. }), "{failure}");
}
