//! Kills servers while players travel, and counts every coin and walker.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use realm::{
    game::{COINS, Coin, WORLDS, Walker, rules},
    servers::launch::Realm,
};
use wakeline::{Random, Simulation};

use crate::{eventually, program, traveller};

const TRAVELLERS: usize = 8;

/// Loads all that the ledger holds, checks that it has each coin once, and gives each account's trips.
fn audit(folder: &Path) -> Vec<Option<u32>> {
    let mut db = rusqlite::Connection::open(folder.join("realm.sqlite")).unwrap();
    let db = db.transaction().unwrap();
    let mut worlds = WORLDS.map(|name| {
        let query = "SELECT save FROM worlds WHERE name = ?";
        let save: Vec<u8> = db.query_row(query, [name], |row| row.get(0)).unwrap();
        Simulation::load(rules(), &save).unwrap()
    });
    let mut trips = Vec::new();
    let mut query = db.prepare("SELECT id, world, actors FROM accounts ORDER BY id").unwrap();
    for row in query.query_map([], |row| <(i64, String, Vec<u8>)>::try_from(row)).unwrap() {
        let (id, home, actors) = row.unwrap();
        for (name, game) in WORLDS.iter().zip(&mut worlds) {
            let world = game.world();
            let inside = world.players().find(|&it| world.account(it) == Some(&id.to_string()));
            if *name != home {
                assert_eq!(inside, None, "account {id} is in two worlds");
                continue;
            }
            let player = inside.unwrap_or_else(|| game.join(""));
            let world = game.world_mut();
            if inside.is_none() && !actors.is_empty() {
                world.load_player(player, &actors).unwrap();
            }
            trips.push(world.actor_of(player).map(|it| world.get::<Walker>(it).unwrap().trips));
        }
    }
    let coins = worlds.iter().flat_map(|game| game.world().iter::<Coin>());
    let mut serials = Vec::from_iter(coins.map(|(_, coin)| coin.serial));
    serials.sort();
    assert_eq!(serials, Vec::from_iter(0..COINS * WORLDS.len() as u32));
    let walkers = worlds.iter().flat_map(|game| game.world().iter::<Walker>()).count();
    assert_eq!(walkers, trips.iter().flatten().count());
    trips
}

#[test]
fn fifty_kills_during_travel_lose_and_double_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let mut realm = Realm::start(program(), folder.path(), None).unwrap();
    let mut travellers = [(); TRAVELLERS].map(|()| (traveller(&realm.lobby), false, 0));
    // Plays a frame, and says whether someone has just gone from a world.
    let mut play = || {
        let mut has_gone = false;
        for (traveller, is_inside, trips) in &mut travellers {
            let Ok(sight) = traveller.frame() else { continue };
            has_gone |= *is_inside && sight.is_none();
            *is_inside = sight.is_some();
            *trips = sight.map_or(*trips, |it| it.trips);
        }
        (has_gone, travellers.each_ref().map(|it| it.2))
    };

    let (mut random, mut stored) = (Random::new(1), Vec::new());
    for kill in 0..50 {
        eventually(|| play().0);
        // A trip takes about this long, so kills fall on each of its steps.
        let due = Instant::now() + Duration::from_millis(random.below(150).into());
        eventually(|| {
            play();
            Instant::now() >= due
        });
        let victim = &mut realm.processes[kill % 4];
        assert!(!victim.has_ended());
        victim.restart().unwrap();
        let before = std::mem::replace(&mut stored, audit(folder.path()));
        assert!(
            before.iter().zip(&stored).all(|(before, now)| before <= now),
            "{before:?}, {stored:?}"
        );
    }

    let then = play().1;
    eventually(|| play().1.iter().zip(then).all(|(&now, then)| now >= then + 2));
    drop(realm);
    let trips = audit(folder.path());
    println!("trips: {trips:?}");
    assert!(trips.len() == TRAVELLERS && trips.iter().all(|&it| it >= Some(2)), "{trips:?}");
}
