//! Buries chests, hands out their maps, and gives a chest to whoever digs it up.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use sha2::{Digest, Sha256};
use wakeline::{ActorId, Point, Random, Referee, math};

use crate::{
    actors::{
        boarding::boat_of,
        boat::Boat,
        captain::Purse,
        cargo::{Cargo, Contract},
        controls::Controls,
        health::Health,
        logbook::{Logbook, TreasureMap},
        prop::Prop,
        puff::{Puff, PuffKind},
        walker::Walker,
    },
    interact::offers::{ADRIFT, dock_of},
    land::{chart::Chart, island::Island, plants::Plant, spot::Spot},
    server::{crews::Outcome, notices::inform, setup::Setup},
};

/// A chest is found once the ground is gone at this depth, within this many metres of its spot, by one who is so near.
const DEPTH: f32 = 0.6;
const LEEWAY: f32 = 1.2;
const DIGGING_DISTANCE: f32 = 8.0;
const BOTTLE_DISTANCE: f32 = 6.0;
const FIRST_WORTH: u16 = 90;
/// How many of the nearest islands a map may be of, and how many places are tried on one.
const ISLANDS: usize = 5;
const TRIES: u16 = 3000;

/// On a prop: it has a map in it.
#[derive(Clone)]
pub(crate) struct Bottle;

/// A resource: how many maps this server has drawn.
#[derive(Default)]
pub(crate) struct MapCount(u64);

/// Clients can work out every number of the world's, so these come from the server's secret.
fn secret_random(world: &mut Referee<Controls>) -> Random {
    let MapCount(count) = world.resource_mut();
    *count += 1;
    let hash = Sha256::new_with_prefix(count.to_le_bytes());
    let hash: [u8; 32] = hash.chain_update(world.resource::<Setup>().secret).finalize().into();
    Random::new(u64::from_le_bytes(hash.as_chunks().0[0]))
}

pub(crate) fn buy_map(world: &mut Referee<Controls>, own: ActorId) -> Outcome {
    let dock = dock_of(world, world.seed(), own).ok_or(ADRIFT)?;
    let coins = world.get::<Purse>(own).and_then(|it| it.coins.checked_sub(TreasureMap::PRICE));
    let coins = coins.ok_or("You have too few coins for that.")?;
    give_map(world, own, &dock, false).ok_or("No beach near here has anything left in it.")?;
    if let Some(purse) = world.get_mut::<Purse>(own) {
        purse.coins = coins;
    }
    inform(world, own, "The map shows a piece of coast. Find it on your sea chart.");
    Ok(())
}

/// A player's first map is a gift, and is of the beach beside the dock, so that it leads to a landing and a dig.
pub(crate) fn give_first_map(world: &mut Referee<Controls>, own: ActorId, dock: &Island) {
    if world.get::<Logbook>(own).is_some_and(|logbook| logbook.maps == 0) {
        give_map(world, own, dock, true);
    }
}

pub(crate) fn pick_up_bottles(world: &mut Referee<Controls>) {
    for bottle in world.actors_with::<Bottle>() {
        let Some(at) = world.get::<Prop>(bottle).map(|prop| prop.at.point) else { continue };
        let mut near = world.near::<Boat>(at, BOTTLE_DISTANCE).into_iter();
        // The first map is the gift.
        let wants = |it: &Logbook| it.map.is_none() && it.maps > 0;
        if let Some(finder) = near.find(|&boat| world.get::<Logbook>(boat).is_some_and(wants)) {
            world.destroy(bottle);
            let dock = Chart::of(world, world.seed()).terrain().nearest_island(at);
            if give_map(world, finder, &dock, false).is_some() {
                inform(world, finder, "There was a treasure map in that bottle!");
            }
        }
    }
}

fn give_map(
    world: &mut Referee<Controls>,
    own: ActorId,
    home: &Island,
    is_gift: bool,
) -> Option<()> {
    let mut random = secret_random(world);
    let chart = Chart::of(world, world.seed());
    let mut islands = chart.terrain().nearest_islands(home.centre(), 1 + ISLANDS);
    if !is_gift {
        islands.remove(0);
        islands.rotate_left(random.below(ISLANDS as u32) as usize);
    }
    let spot = islands.iter().find_map(|island| {
        let around = [(island.dock().root, 70.0), (Vec2::ZERO, island.reach())];
        let mut around = around.into_iter().skip(usize::from(!is_gift));
        around.find_map(|(middle, radius)| {
            let mut places = (0..TRIES).map(|_| middle + within_circle(&mut random) * radius);
            places.find_map(|at| hiding_place(&chart, island, at))
        })
    })?;
    let area = spot.point + within_circle(&mut random) * 0.8 * TreasureMap::AREA_RADIUS;
    let worth = (110.0 + spot.point.distance(home.mooring()) * random.between(0.15..0.3)) as u16;
    let logbook = world.get_mut::<Logbook>(own)?;
    logbook.maps = logbook.maps.saturating_add(1);
    let worth = if is_gift { FIRST_WORTH } else { worth };
    logbook.map = Some(TreasureMap { spot, area, home: home.region(), worth });
    Some(())
}

fn within_circle(random: &mut Random) -> Vec2 {
    Vec2::from(math::direction(random.between(0.0..TAU))) * random.fraction().sqrt()
}

/// The spot, if a place is on an untouched beach that can be dug, and that a boat can sail straight up to.
fn hiding_place(chart: &Chart, island: &Island, at: Vec2) -> Option<Spot> {
    if !(-12.0..-6.0).contains(&island.offshore(at)) {
        return None;
    }
    let (point, height) = (island.centre() + at, island.column(at).hill());
    let seaward = island.seaward(at);
    let is_free = Vec2::AXES.into_iter().all(|way| {
        !island.dock().protects(at + way * 6.0) && !island.dock().protects(at - way * 6.0)
    });
    let is_open =
        (4..12_u8).all(|step| chart.is_navigable(point + seaward * 5.0 * f32::from(step)));
    let [low, high] = [-3.0, 3.0].map(|it| [point.x() + it, point.y() + it].map(|it| it as i32));
    let is_bare =
        || Plant::within(island, low, high).all(|it| it.foot.truncate().distance(at) > 3.0);
    (height < 1.7 && is_free && is_open && !chart.is_dug_near(point, 4.0) && is_bare())
        .then(|| Spot::new(point, height))
}

/// Where a boat should make for, to land by a spot.
pub(crate) fn landfall(island: &Island, spot: Point) -> Point {
    let at = island.local(spot);
    let seaward = island.seaward(at);
    let mut places = (0..40_u8).map(|metres| seaward * f32::from(metres));
    spot + places.find(|&out| island.sea_room(at + out) > 5.0).unwrap_or(seaward * 20.0)
}

pub(crate) fn unearth(world: &mut Referee<Controls>, digger: ActorId) -> Option<()> {
    let own = boat_of(world, digger)?;
    let TreasureMap { spot, home, worth, .. } = world.get::<Logbook>(own)?.map?;
    let is_near = world.get::<Walker>(digger)?.at.point.distance(spot.point) < DIGGING_DISTANCE;
    // One who is down would take it with them to a dock.
    let is_up = world.get::<Health>(digger)?.is_alive();
    if !is_near || !is_up || world.get::<Cargo>(digger).is_some() {
        return None;
    }
    let mut field = Chart::of(world, world.seed()).field(spot.point);
    let around = [Vec3::ZERO, Vec3::X, Vec3::Y, -Vec3::X, -Vec3::Y];
    if around.into_iter().all(|way| field.is_land(spot + (way * LEEWAY - Vec3::Z * DEPTH))) {
        return None;
    }
    world.get_mut::<Logbook>(own)?.map = None;
    let chest = Contract::chest(home, worth, world.tick());
    world.insert(digger, Cargo(vec![chest]));
    world.effect(digger, &Puff { kind: PuffKind::Coins, at: spot });
    inform(world, own, "A chest! Carry it to your boat.");
    Some(())
}
