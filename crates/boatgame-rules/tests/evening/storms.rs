use boatgame_rules::*;
use wakeline::Point;

use crate::harbour::{Harbour, SEED, holding, terrain};

/// A storm at its height, with open sea along the x axis through its middle.
fn open_storm(tick: u64) -> Storm {
    let is_open = |storm: &Storm| {
        (-8..=8_i8).all(|step| {
            terrain()
                .islands_reaching(storm.centre + [40.0 * f32::from(step), 0.0], 90.0)
                .next()
                .is_none()
        })
    };
    let lasts = |storm: &Storm| {
        Storm::at(SEED, tick + 60 * TICK_RATE, storm.centre).is_some_and(|it| it.strength == 1.0)
    };
    let mut storms = Storm::near(SEED, tick, Point::ORIGIN, 30_000.0);
    storms.find(|it| it.strength == 1.0 && lasts(it) && is_open(it)).unwrap()
}

#[test]
fn a_storm_costs_no_corrections_to_an_empty_boat_and_pays_a_laden_one_for_the_water_that_it_ships()
{
    assert_eq!(Storm::near(SEED, 100 * TICK_RATE, Point::ORIGIN, 30_000.0).count(), 0);
    let mut harbour = Harbour::new(1);
    harbour.wait(180.0);
    for is_laden in [false, true] {
        let calm = is_laden.then(|| harbour.load(0));
        let storm = open_storm(harbour.world().tick());
        harbour.go(0, storm.centre + [-150.0, 0.0]);
        let before = harbour.session.server().stats().corrections;
        harbour.play(0, holding(1.0, Button::empty()), 18.0);
        let boat = harbour.seen::<Boat>(0).unwrap();
        assert!(boat.water > 0.25 && (boat.at.y() - storm.centre.y()).abs() > 3.0, "{boat:?}");
        let tick = harbour.world().tick();
        match calm {
            None => assert_eq!(harbour.session.server().stats().corrections, before),
            Some(calm) => assert!(
                harbour.seen::<Cargo>(0).unwrap().0[0].pay(tick) >= calm.pay(tick) * 14 / 10
            ),
        }
    }
    harbour.edit(0, |boat: &mut Boat| boat.water = 1.0);
    harbour.play(0, holding(1.0, Button::empty()), 4.0);
    assert!(harbour.seen::<Health>(0).unwrap().points < 100);
    harbour.wait(30.0);
    assert_eq!(harbour.seen::<Boat>(0).unwrap().water, 0.0);
    harbour.assert_exact();
}
