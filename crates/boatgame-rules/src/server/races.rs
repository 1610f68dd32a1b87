//! Lines boats up for a race, and ranks, pays and records those that finish.

use std::collections::BTreeMap;

use wakeline::{ActorId, Referee, grid::Cell, math};

use crate::{
    actors::{
        TICK_RATE,
        boat::{Boat, floats_at},
        cargo::Cargo,
        controls::Controls,
        health::Health,
        logbook::Logbook,
        racer::Racer,
        tag::Tag,
    },
    interact::offers::{ADRIFT, dock_of, open_race},
    land::{chart::Chart, course::Course},
    server::{
        ashore,
        crews::{self, Outcome},
        deliveries,
        notices::inform,
        payment::Earning,
        saves::{archive::Archive, records::RaceRecord},
        spawn,
        tally::Tally,
    },
};

const COUNTDOWN_TICKS: u64 = 10 * TICK_RATE;
/// A boat that has not finished by then is out.
const LONGEST_RACE_TICKS: u64 = 300 * TICK_RATE;
/// A finish pays a coin for so many metres of its island's reach, and so many more for each boat that it beats.
const REACH_PER_COIN: f32 = 6.0;
const COINS_PER_RIVAL: u32 = 15;

/// A resource: the races under way, by their course and their start.
#[derive(Default)]
pub(crate) struct Races(BTreeMap<(Cell, u64), Entries>);

#[derive(Default)]
struct Entries {
    /// By their starting places.
    boats: Vec<ActorId>,
    finished: u8,
}

/// A time in milliseconds, as minutes and seconds.
pub fn race_time(millis: u32) -> String {
    format!("{}:{:02}.{:03}", millis / 60_000, millis / 1000 % 60, millis % 1000)
}

/// Joins the race that is about to start nearby, or else starts one at the boat's dock.
pub(crate) fn enter(world: &mut Referee<Controls>, boat: ActorId) -> Outcome {
    let is_afloat = world.get::<Health>(boat).is_some_and(Health::is_alive);
    if !is_afloat || !world.has_all(boat, Tag::BOAT) || world.has_any(boat, Tag::MOORED) {
        return Err("Only a captain at the helm can race.");
    } else if world.has_any(boat, Tag::RACING) {
        return Err("You are already in a race.");
    }
    let (seed, tick) = (world.seed(), world.tick());
    let (island, starts_at) = open_race(world, seed, tick, boat)
        .or_else(|| Some((dock_of(world, seed, boat)?, tick + COUNTDOWN_TICKS)))
        .ok_or(ADRIFT)?;
    // The start may be far off, so it would be a way to move cargo. A bot's parcels are nobody's loss.
    let is_bot = ashore::is_bot(world, boat);
    let is_laden = |Cargo(all): &Cargo| all.iter().any(|it| !is_bot || it.is_chest());
    if world.get(boat).is_some_and(is_laden)
        && dock_of(world, seed, boat).is_none_or(|dock| dock.region() != island.region())
    {
        return Err("With cargo aboard, you must join at the dock.");
    }
    let water = world.get::<Boat>(boat).ok_or(ADRIFT)?.water;
    let entries = world.resource_mut::<Races>().0.entry((island.region(), starts_at)).or_default();
    // One that has retired and comes back counts once.
    let place = entries.boats.iter().position(|&it| it == boat).unwrap_or(entries.boats.len());
    if place == usize::from(Course::PLACES) {
        return Err("That race is full.");
    } else if place == entries.boats.len() {
        entries.boats.push(boat);
    }
    let course = Course::round(&island);
    let (mut at, way) = course.starting_place(place as u8);
    if !floats_at(&Chart::of(world, seed), at) {
        at = spawn::free_water(world, at, f32::MIN);
    }
    world.insert(boat, Boat { at, heading: math::atan2(way.y, way.x), water, ..Boat::default() });
    let racer = Racer { course: island.region(), starts_at, rounded: 0, mark: course.marks()[0] };
    world.insert(boat, racer);
    world.tag(boat, Tag::RACING);
    world.wake(boat);
    let news = match world.resource::<Archive>().race_record(island.region()) {
        Some(RaceRecord { name, millis }) => {
            format!("The record is {}, by {name}.", race_time(*millis))
        }
        None => "Nobody has set a record here yet.".into(),
    };
    inform(world, boat, &news);
    Ok(())
}

/// Takes a boat out of its race, if it is in one.
pub(crate) fn retire(world: &mut Referee<Controls>, boat: ActorId) -> Option<Racer> {
    let racer = world.remove::<Racer>(boat)?;
    world.untag(boat, Tag::RACING);
    Some(racer)
}

pub(crate) fn end_old_races(world: &mut Referee<Controls>) {
    let tick = world.tick();
    let is_old = |starts_at: u64| tick.saturating_sub(starts_at) > LONGEST_RACE_TICKS;
    let late = world.iter::<Racer>().filter(|(_, racer)| is_old(racer.starts_at));
    for boat in Vec::from_iter(late.map(|(boat, _)| boat)) {
        retire(world, boat);
        inform(world, boat, "The race is over.");
    }
    world.resource_mut::<Races>().0.retain(|&(_, starts_at), _| !is_old(starts_at));
}

/// Call it in the order of the boats' times.
pub(crate) fn finish(world: &mut Referee<Controls>, boat: ActorId, millis: u32) -> Option<()> {
    let Racer { course, starts_at, .. } = retire(world, boat)?;
    let entries = world.resource_mut::<Races>().0.get_mut(&(course, starts_at))?;
    entries.finished += 1;
    let (place, started) = (entries.finished, entries.boats.len() as u8);
    world.resource_mut::<Tally>().races_finished += 1;

    let logbook = world.get_mut::<Logbook>(boat)?;
    let before = logbook.best_time(course);
    logbook.races = logbook.races.saturating_add(1);
    logbook.best_times.retain(|&(raced, _)| raced != course);
    logbook.best_times.drain(..(logbook.best_times.len() + 1).saturating_sub(Logbook::MOST_TIMES));
    logbook.best_times.push((course, before.map_or(millis, |best| best.min(millis))));
    let record = RaceRecord { name: crews::name_of(world, boat), millis };
    let is_record =
        !ashore::is_bot(world, boat) && world.resource_mut::<Archive>().record_race(course, record);

    let island = Chart::of(world, world.seed()).terrain().island_in(course)?;
    let coins = (island.reach() / REACH_PER_COIN) as u32
        + COINS_PER_RIVAL * u32::from(started.saturating_sub(place));
    let is_best = before.is_some_and(|best| millis < best);
    let prize = Earning::Prize { place, started, millis, is_best, is_record };
    deliveries::share(world, boat, coins, prize);
    Some(())
}
