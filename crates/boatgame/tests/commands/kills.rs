//! Kills a server under play, over and over. `KILLS` says how often.

use std::{
    collections::VecDeque,
    thread,
    time::{Duration, Instant},
};

use boatgame_rules::*;
use wakeline::{Point, Random, View, wire::Value};
use wakeline_net::{Game, PlayerSecret};

use crate::user::{User, eventually};

const OLDEST_SAVE: Duration = Duration::from_secs(5);

fn own<T: wakeline::Element>(view: &View) -> Option<T> {
    view.get(own_boat(view, view.me()?)?).cloned()
}

/// As an admin can.
fn jump(game: &mut Game<Controls>, to: Point) {
    let me = game.client().confirmed().me().unwrap();
    game.client_mut().edit(me, "Boat", Some(0), &Value::Point(to)).unwrap();
}

/// Delivers several times a second, by jumping from dock to dock.
fn hurry(game: &mut Game<Controls>) -> Option<()> {
    let view = game.client().confirmed();
    let (boat, cargo) = own::<Boat>(&view).zip(own::<Cargo>(&view))?;
    let offer = open_offers(&view, 1, view.tick(), view.me()?).filter(|_| cargo.0.is_empty());
    match offer {
        Some(offers) => game.client_mut().command(&Trade::Load(offers[0].to)).unwrap(),
        None => jump(game, next_stop(&Terrain::of(&view, 1), boat.at, &cargo).mooring()),
    }
    Some(())
}

#[test]
fn after_each_kill_the_world_opens_recent_and_with_every_payment_that_was_shown() {
    let kills = std::env::var("KILLS").map_or(3, |count| count.parse().unwrap());
    let user = User::new();
    let mut random = Random::new(1);
    let secrets = [(); 8].map(|()| PlayerSecret::generate().unwrap());
    let greeting = Greeting { admin_key: Some("correct-horse".into()), ..Greeting::default() };
    // The first player's boat is a clock: it goes along the x axis, which this seed leaves open for a long way, a metre at a time.
    let mut shown = [Purse::default(); 8];
    let mut clock = VecDeque::<(Instant, f64)>::new();
    let mut metres = 0.0;
    let mut killed = Instant::now();
    let mut oldest = Duration::ZERO;
    let mut chunks = 0;
    for round in 0..=kills {
        let server = user.serve("--world w --seed 1 --bots 4 --admin-key correct-horse");
        let mut games =
            secrets.each_ref().map(|secret| server.join(secret, "", &greeting).unwrap());
        for (game, shown) in games.iter_mut().zip(shown) {
            let purse: Purse = eventually(|| {
                game.update(Controls::default()).map(|()| own(&game.client().confirmed())).unwrap()
            });
            // Each may have been owed one more, and one that was moored may have made another.
            assert!(
                purse.earned >= shown.earned && purse.deliveries <= shown.deliveries + 3,
                "round {round}: {purse:?} after {shown:?}"
            );
        }
        let saved = own::<Boat>(&games[0].client().confirmed()).unwrap().at.x();
        let lost = clock.drain(..).find(|&(_, metres)| metres > saved);
        oldest = oldest.max(lost.map_or(Duration::ZERO, |(at, _)| killed - at));
        assert!(oldest < OLDEST_SAVE, "round {round}: {oldest:?}");

        let mut pilots = Vec::from_iter((0..8).map(|seed| Autopilot::new(seed + 8 * round)));
        let end = Instant::now() + Duration::from_secs_f32(random.between(0.05..7.0));
        for frame in (0..).take_while(|_| Instant::now() < end) {
            for (index, game) in games.iter_mut().enumerate() {
                let controls = if index < 4 {
                    Controls::default()
                } else {
                    pilots[index].play(game.client_mut())
                };
                game.update(controls).unwrap();
                match index {
                    0 if frame % 6 == 0 => {
                        metres += 1.0;
                        jump(game, Point::new(metres, 0.0));
                    }
                    1..4 if frame % 12 == 0 => _ = hurry(game),
                    _ => {}
                }
                let view = game.client().confirmed();
                shown[index] = own(&view).unwrap_or(shown[index]);
                chunks = chunks.max(view.ground::<Land>().cells().len());
            }
            clock.push_back((
                Instant::now(),
                own::<Boat>(&games[0].client().confirmed()).unwrap().at.x(),
            ));
            thread::sleep(Duration::from_millis(16));
        }
        drop(server);
        killed = Instant::now();
        assert!(games.iter().all(|game| game.client().stats().desyncs == 0));
    }
    let deliveries: u32 = shown.iter().map(|purse| purse.deliveries).sum();
    println!(
        "{kills} kills, {deliveries} deliveries and {chunks} dug chunks in view; at most {oldest:?} was lost"
    );
    assert!(u64::from(deliveries) > kills);
}
