use std::time::Duration;

use boatgame_rules::*;
use wakeline::{Stick, View, math, sim::Link};

use crate::harbour::{Harbour, holding};

/// Steers for the next mark by what the player sees, at full throttle from before the start.
fn helm(view: &View) -> Option<Controls> {
    let (boat, racer) = view.get::<Boat>(view.me()?).zip(view.get::<Racer>(view.me()?))?;
    let [x, y] = racer.mark - boat.at;
    let error = math::wrap_angle(math::atan2(y, x) - boat.heading - 0.4 * boat.turn);
    Some(Controls { stick: Stick::new(-2.0 * error, 1.0), ..Controls::default() })
}

/// Plays until every boat has finished, and gives each player's prize.
fn race(harbour: &mut Harbour, players: usize) -> Vec<Paid> {
    while harbour.world().iter::<Racer>().count() > 0 {
        harbour.session.tick(|_, client| helm(&client.view()).unwrap_or_default());
    }
    harbour.wait(2.0);
    harbour.assert_exact();
    (0..players).map(|it| harbour.session.client_mut(it).take_messages()[0]).collect()
}

fn start(harbour: &mut Harbour) {
    harbour.go(0, harbour.dock.mooring());
    assert_eq!(harbour.order(0, Order::Race), None);
}

#[test]
fn the_same_sailing_takes_the_same_time_whatever_the_round_trip() {
    let times = [10, 150, 500].map(|millis| {
        let mut harbour =
            Harbour::with(1, Setup::default(), Link::new(Duration::from_millis(millis)));
        start(&mut harbour);
        race(&mut harbour, 1);
        harbour.seen::<Logbook>(0).unwrap().best_time(harbour.dock.region()).unwrap()
    });
    println!("{times:?}");
    assert!(
        times[0] > 20_000 && times.iter().all(|time| time.abs_diff(times[0]) < 50),
        "{times:?}"
    );
}

#[test]
fn boats_are_held_abreast_until_the_start_and_the_faster_wins_more_and_sets_the_record() {
    let mut harbour = Harbour::new(3);
    assert_eq!(harbour.order(1, Order::Race).unwrap(), "Your boat must be at a dock for that.");
    harbour.edit(1, |rig: &mut Rig| rig.motor = 2);
    start(&mut harbour);
    for order in [Order::Race, Order::Retire, Order::Race] {
        assert_eq!(harbour.order(1, order), None);
    }
    harbour.play(0, holding(1.0, Button::empty()), 2.0);
    let mark = Course::round(&harbour.dock).marks()[0];
    let [first, second] = [0, 1].map(|it| harbour.seen::<Boat>(it).unwrap().at.distance(mark));
    assert!((first - second).abs() < 0.01, "{first} {second}");
    harbour.go(2, harbour.dock.mooring() + harbour.dock.dock().outward * 400.0);

    let [slow, fast] = race(&mut harbour, 2)[..] else { panic!() };
    assert!(matches!(fast.earning, Earning::Prize { place: 1, started: 2, is_record: true, .. }));
    assert!(matches!(slow.earning, Earning::Prize { place: 2, is_record: false, .. }));
    assert!(fast.coins > slow.coins && harbour.coins(1) == fast.coins);
    assert_eq!(harbour.seen::<Purse>(1).unwrap().deliveries, 0);
}

#[test]
fn a_boat_that_skips_a_buoy_does_not_finish_and_can_retire() {
    let mut harbour = Harbour::new(1);
    start(&mut harbour);
    harbour.wait(10.0);
    for mark in [0, 2, 3, 4, 5, 6, 7, 8, 9] {
        harbour.go(0, Course::round(&harbour.dock).marks()[mark]);
    }
    assert_eq!(harbour.seen::<Racer>(0).unwrap().rounded, 1);
    assert!(harbour.order(0, Order::Retire).is_none() && harbour.seen::<Racer>(0).is_none());
    assert_eq!(harbour.coins(0), 0);
}

#[test]
fn a_time_reads_as_minutes_and_seconds() {
    assert_eq!([5, 61_230].map(race_time), ["0:00.005", "1:01.230"]);
}

#[test]
fn a_race_moves_no_cargo_and_empties_no_bilge() {
    let mut harbour = Harbour::new(2);
    harbour.load(1);
    harbour.go(1, harbour.dock.mooring() + harbour.dock.dock().outward * 150.0);
    harbour.go(0, harbour.dock.mooring());
    harbour.edit(0, |boat: &mut Boat| boat.water = 0.9);
    assert_eq!(harbour.order(0, Order::Race), None);
    assert!(harbour.seen::<Boat>(0).unwrap().water > 0.7);
    assert_eq!(
        harbour.order(1, Order::Race).unwrap(),
        "With cargo aboard, you must join at the dock."
    );
}
