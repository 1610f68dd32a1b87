use boatgame_rules::*;
use wakeline::Point;

use crate::harbour::{Harbour, holding, terrain};

#[test]
fn one_order_takes_an_invited_player_aboard_from_afar_and_riding_is_never_corrected() {
    let mut harbour = Harbour::new(2);
    assert_eq!(harbour.order(1, Order::Accept).unwrap(), "That invitation has ended.");
    harbour.go(1, terrain().nearest_island(Point::new(5000.0, 0.0)).mooring());
    harbour.enlist(0, 1);
    let way = harbour.dock.dock().outward;
    harbour.edit(0, |boat: &mut Boat| boat.heading = wakeline::math::atan2(way.y, way.x));
    harbour.wait(1.0);

    let (start, before) =
        (harbour.seen::<Boat>(0).unwrap().at, harbour.session.server().stats().corrections);
    harbour.session.run(std::time::Duration::from_secs(3), |_, _| holding(1.0, Button::empty()));
    assert_eq!(harbour.session.server().stats().corrections, before);
    assert_eq!(harbour.seen::<Hand>(1).unwrap().station(), Station::Bow);
    let view = harbour.session.client(1).confirmed();
    assert!(view.locate(view.me().unwrap()).unwrap().at.flat().distance(start) > 15.0);

    harbour.press(1, Button::RESCUE);
    assert!(harbour.seen::<Boat>(1).is_some() && harbour.seen::<Crew>(0).is_none());
    harbour.assert_exact();
}

#[test]
fn a_crew_has_three_hands_who_bring_no_cargo_and_get_their_boats_back_when_it_ends() {
    let mut harbour = Harbour::new(5);
    harbour.load(1);
    harbour.invite(0, 1);
    assert_eq!(harbour.order(1, Order::Accept).unwrap(), "Deliver your cargo first.");
    for guest in 2..5 {
        harbour.enlist(0, guest);
    }
    assert_eq!(harbour.invite(0, 1).unwrap(), "That boat has a full crew.");
    assert_eq!(harbour.invite(2, 1).unwrap(), "Only a captain can take hands aboard.");
    let hand = harbour.seen::<Crew>(0).unwrap().0[0];
    assert_eq!(harbour.order(1, Order::Dismiss(hand)).unwrap(), "They are not in your crew.");
    assert!(harbour.order(0, Order::Dismiss(hand)).is_none() && harbour.seen::<Boat>(2).is_some());

    harbour.session.leave(0);
    harbour.session.run(std::time::Duration::from_secs(2), |_, _| Controls::default());
    assert!([3, 4].iter().all(|&it| harbour.seen::<Boat>(it).is_some()));
    harbour.join(0);
    harbour.wait(3.0);
    assert_eq!(harbour.seen::<Logbook>(3).unwrap().invitation.unwrap().name, "P0");
    assert!(harbour.seen::<Logbook>(2).unwrap().invitation.is_none());
    harbour.assert_exact();
}

#[test]
fn only_a_crew_gets_freight_which_its_hands_must_carry_ashore_and_each_is_paid() {
    let mut harbour = Harbour::new(3);
    let parcel = harbour.load(2);
    harbour.go(2, spawn_point(&terrain(), Point::ORIGIN));
    harbour.enlist(0, 1);
    let freight = harbour.load(0);
    assert!(!parcel.is_freight() && freight.is_freight() && freight.fee > parcel.fee);
    harbour.go(0, terrain().island_in(freight.to).unwrap().mooring());
    for _ in 0..Contract::CRATES {
        assert_eq!(harbour.coins(0), 0);
        for (throttle, carries) in [(-1.0, true), (1.0, false)] {
            harbour.play(1, holding(throttle, Button::empty()), 1.5);
            harbour.press(1, Button::LEFT_TRIGGER);
            assert_eq!(harbour.seen::<Hand>(1).unwrap().carries, carries);
        }
    }
    assert!(harbour.coins(0) == harbour.coins(1) && harbour.coins(0) > freight.fee.into());
    assert_eq!(harbour.world().resource::<Tally>().crewed_deliveries, 1);
    harbour.assert_exact();
}

#[test]
fn a_parcels_pay_is_split_and_freight_without_a_crew_pays_half() {
    for has_freight in [false, true] {
        let mut harbour = Harbour::new(2);
        let parcel = (!has_freight).then(|| harbour.load(0));
        harbour.enlist(0, 1);
        let contract = parcel.unwrap_or_else(|| harbour.load(0));
        if has_freight {
            harbour.order(1, Order::Leave);
        }
        harbour.go(0, terrain().island_in(contract.to).unwrap().mooring());
        let half = contract.pay(harbour.world().tick()) / 2;
        assert!(harbour.coins(0).abs_diff(half) <= 1);
        assert_eq!(harbour.coins(1), if has_freight { 0 } else { harbour.coins(0) });
    }
}

#[test]
fn a_hand_bails_amidships_and_fires_from_the_bow_without_hitting_their_own_boat() {
    let mut harbour = Harbour::new(2);
    harbour.enlist(0, 1);
    let mut water_after = |button| {
        harbour.edit(0, |boat: &mut Boat| boat.water = 0.9);
        harbour.play(1, holding(0.0, button), 3.0);
        harbour.seen::<Boat>(0).unwrap().water
    };
    assert!(water_after(Button::empty()) > water_after(Button::LEFT_TRIGGER) + 0.25);
    harbour.play(1, holding(1.0, Button::empty()), 1.0);
    harbour.edit(0, |boat: &mut Boat| boat.heading += std::f32::consts::PI);
    harbour.play(1, holding(0.0, Button::LEFT_TRIGGER), 0.45);
    let (_, shot) = harbour.world().iter::<Shot>().next().unwrap();
    assert!(shot.age_ticks > 3);
    harbour.assert_exact();
}

#[test]
fn a_hand_goes_ashore_and_comes_back_to_the_deck() {
    let mut harbour = Harbour::new(2);
    harbour.enlist(0, 1);
    harbour.go(0, harbour.dock.centre() + harbour.dock.dock().along(Dock::LENGTH + 2.5));
    for button in [Button::BOARD, Button::RESCUE] {
        harbour.press(1, Button::BOARD);
        assert_ne!(harbour.me(1), harbour.own(1));
        harbour.press(1, button);
        harbour.wait(3.0);
        assert!(harbour.me(1) == harbour.own(1) && harbour.seen::<Hand>(1).is_some());
    }
    harbour.assert_exact();
}

#[test]
fn only_its_crew_hears_a_crews_chat_and_a_flood_of_orders_is_refused() {
    let mut harbour = Harbour::new(3);
    harbour.enlist(0, 1);
    harbour.session.client_mut(1).send(&Talk::SayToCrew("psst".into())).unwrap();
    for _ in 0..10 {
        harbour.session.client_mut(2).send(&Order::Decline).unwrap();
    }
    harbour.wait(2.0);
    let heard = [0, 1, 2].map(|it| harbour.session.client_mut(it).take_messages::<Chat>().len());
    assert_eq!(
        (heard, harbour.session.client_mut(2).take_messages::<Notice>().len()),
        ([1, 1, 0], 4)
    );
}

#[test]
fn a_boat_that_an_admin_leaves_behind_keeps_its_hands() {
    let mut harbour = Harbour::new(2);
    harbour.enlist(0, 1);
    let (ship, admin) = (harbour.own(0), harbour.world().players().next().unwrap());
    harbour.world().control(admin, None);
    harbour.session.leave(0);
    harbour.wait(2.0);
    let hand = harbour.own(1);
    assert_eq!(harbour.world().parent(hand), Some(ship));
}

#[test]
fn a_hand_who_leaves_the_game_ashore_finds_their_own_boat_nearby_and_a_dock_has_one_freight() {
    let mut harbour = Harbour::new(2);
    harbour.enlist(0, 1);
    harbour.edit(0, |rig: &mut Rig| rig.hold = 2);
    harbour.load(0);
    harbour.press(0, Button::LOAD);
    assert!(harbour.seen::<Cargo>(0).unwrap().0.iter().map(Contract::is_freight).eq([true, false]));

    harbour.go(0, harbour.dock.centre() + harbour.dock.dock().along(Dock::LENGTH + 2.5));
    harbour.press(1, Button::BOARD);
    harbour.go(0, terrain().nearest_island(Point::new(5000.0, 0.0)).mooring());
    assert!(harbour.seen::<Purse>(1).is_some(), "their boat stays in view");
    harbour.session.leave(1);
    harbour.wait(2.0);
    let again = harbour.join(1);
    assert!(harbour.seen::<Boat>(again).unwrap().at.distance(harbour.dock.mooring()) < 40.0);
}
