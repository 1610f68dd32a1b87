use std::time::Duration;

use boatgame_rules::*;
use glam::Vec3;
use wakeline::{input::Aim, sim::Link};

use crate::harbour::{Harbour, holding, terrain};

fn map_of(harbour: &Harbour, player: usize) -> Option<TreasureMap> {
    harbour.seen::<Logbook>(player).unwrap().map
}

/// Puts a player on foot, 3 m west of a spot.
fn land(harbour: &mut Harbour, player: usize, spot: Spot) {
    let dock = terrain().island_at(spot.point).unwrap();
    harbour.go(
        player,
        dock.centre()
            + (dock.dock().along(13.0 - 5.0 * player as f32) + dock.dock().outward.perp() * 4.2),
    );
    harbour.press(player, Button::BOARD);
    let walker = harbour.me(player);
    harbour.world().get_mut::<Walker>(walker).unwrap().at = spot + Vec3::new(-3.0, 0.0, 1.0);
    harbour.wait(1.0);
}

fn dig_east(harbour: &mut Harbour, player: usize) {
    let mut controls = holding(0.0, Button::LEFT_TRIGGER);
    controls.aim_at(Some(Aim::new(0.0, -0.5)));
    harbour.play(player, controls, 0.6);
    harbour.wait(1.0);
}

fn carries(harbour: &mut Harbour, player: usize) -> bool {
    let walker = harbour.me(player);
    harbour.world().get::<Cargo>(walker).is_some_and(|cargo| cargo.chests() == 1)
}

#[test]
fn a_first_delivery_earns_a_map_whose_chest_is_dug_up_dropped_taken_and_sold_by_another() {
    let mut harbour = Harbour::new(2);
    let to = terrain().island_in(harbour.load(0).to).unwrap();
    harbour.go(0, to.mooring());
    let map = map_of(&harbour, 0).unwrap();
    assert!(
        map.spot.point.distance(to.mooring()) < 100.0
            && map.area.distance(map.spot.point) < TreasureMap::AREA_RADIUS
    );

    land(&mut harbour, 0, map.spot);
    assert!(!carries(&mut harbour, 0) && map_of(&harbour, 0).is_some());
    dig_east(&mut harbour, 0);
    assert!(carries(&mut harbour, 0) && map_of(&harbour, 0).is_none());

    harbour.press(0, Button::RESCUE);
    harbour.wait(3.0);
    let (_, (_, chest)) = harbour.world().query::<(&Flotsam, &Prop)>().next().unwrap();
    let at = chest.at;
    land(&mut harbour, 1, at + Vec3::X * 3.0);
    assert!(carries(&mut harbour, 1));
    let (thief, by_the_boat) = (harbour.me(1), harbour.seen::<Boat>(1).unwrap().at);
    harbour.world().get_mut::<Walker>(thief).unwrap().at = Spot::new(by_the_boat, 0.0);
    harbour.press(1, Button::BOARD);
    assert_eq!(
        (harbour.coins(1), harbour.world().resource::<Tally>().treasures),
        (map.worth.into(), 1)
    );
    harbour.assert_exact();
}

#[test]
fn a_map_costs_coins_at_a_dock_and_no_other_client_has_it_or_can_work_it_out() {
    let bought = |secret| {
        let setup = Setup { secret: [secret; 32], ..Setup::default() };
        let mut harbour = Harbour::with(2, setup, Link::new(Duration::from_millis(50)));
        assert_eq!(
            harbour.order(0, Order::BuyMap).unwrap(),
            "Your boat must be at a dock for that."
        );
        harbour.go(0, harbour.dock.mooring());
        assert_eq!(harbour.order(0, Order::BuyMap).unwrap(), "You have too few coins for that.");
        harbour.edit(0, |purse: &mut Purse| purse.coins = 45);
        harbour.enlist(0, 1);
        assert_eq!((harbour.order(0, Order::BuyMap), harbour.coins(0)), (None, 5));
        let mate = harbour.session.client(1).confirmed();
        assert!(mate.iter::<Logbook>().map(|(_, it)| it.map).eq([None]));
        map_of(&harbour, 0).unwrap().spot
    };
    assert!(bought(1) == bought(1) && bought(1) != bought(2));
}

#[test]
fn a_bottle_gives_its_finder_a_map() {
    let mut harbour = Harbour::new(1);
    harbour.edit(0, |logbook: &mut Logbook| logbook.maps = 1);
    let bottle = (0..20).find_map(|step| {
        harbour.go(0, wakeline::Point::new(f64::from(step) * 600.0, 0.0));
        let mut props = harbour.world().iter::<Prop>().map(|(_, prop)| prop);
        props.find(|prop| prop.kind == PropKind::Bottle).map(|prop| prop.at.point)
    });
    assert!(map_of(&harbour, 0).is_none());
    harbour.go(0, bottle.unwrap() + [4.0, 0.0]);
    assert!(map_of(&harbour, 0).is_some());
}

#[test]
fn one_who_is_down_unearths_nothing_and_no_shot_breaks_a_chest() {
    let mut harbour = Harbour::new(1);
    let to = terrain().island_in(harbour.load(0).to).unwrap();
    harbour.go(0, to.mooring());
    let at = map_of(&harbour, 0).unwrap().spot;
    land(&mut harbour, 0, at);
    harbour.press(0, Button::RESCUE);
    let stroke = Stroke { at, builds: false, generator: Generator::Second };
    (0..4).for_each(|_| {
        harbour.world().edit_ground::<Land>(at.point, Stroke::RADIUS, &stroke).unwrap()
    });
    harbour.wait(4.0);
    assert!(map_of(&harbour, 0).is_some());

    let (at, me) = (Spot::new(to.mooring(), 0.12), harbour.me(0));
    let world = harbour.world();
    let (chest, shooter) = (world.spawn(Prop::new(PropKind::Chest, at)), world.net_id(me).unwrap());
    let (at, velocity) = (at + Vec3::Z * 3.0, Vec3::Z * -40.0 + Vec3::X);
    world.spawn(Shot {
        at,
        velocity,
        shooter,
        ammo: Ammo::Ball,
        lag: 0.0,
        is_blunt: false,
        age_ticks: 0,
        has_landed: false,
    });
    harbour.wait(0.2);
    let chest = harbour.world().get::<Prop>(chest).unwrap();
    assert!(chest.strength == 100 && chest.velocity != Vec3::ZERO);
}
