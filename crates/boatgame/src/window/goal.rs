//! Works out where the player should go next, for the compass, the chart and the marks in the scene.

use boatgame_rules::{
    Cargo, Course, Logbook, MOORING_RADIUS, Racer, TICK_RATE, Terrain, TreasureMap, Walker,
    freight_to_unload, next_stop, own_boat, race_time, ship_of, vessel_of,
};
use wakeline::{Point, View};

/// The compass heeds a treasure within this many metres.
const TREASURE_CALL: f32 = 700.0;

pub struct Goal {
    pub at: Point,
    pub words: String,
    /// The radius of the ring on the water that marks it, if one does.
    pub ring: Option<f32>,
    /// Whether a shaft of light stands on it.
    pub shines: bool,
}

/// The player's treasure map, if they have one.
pub fn treasure_map(view: &View) -> Option<TreasureMap> {
    view.get::<Logbook>(own_boat(view, view.me()?)?)?.map
}

/// A player who has no boat has none.
pub fn goal(view: &View) -> Option<Goal> {
    let me = view.me()?;
    let own = own_boat(view, me)?;
    let (vessel, ship) = (vessel_of(view, own), ship_of(view, own)?);
    let (logbook, cargo) = (view.get::<Logbook>(own)?, view.get::<Cargo>(vessel)?);
    let walker = view.get::<Walker>(me);
    let here = walker.map_or(ship.at, |walker| walker.at.point);
    let toward = |at: Point, what: &str, ring, shines| {
        Some(Goal { at, words: format!("{what}, {:.0} m", at.distance(here)), ring, shines })
    };
    if let Some(racer) = view.get::<Racer>(vessel) {
        let what = match racer.rounded + 1 {
            Course::MARKS.. => "To the finish".into(),
            next => format!("Buoy {next} of {}", Course::MARKS - 1),
        };
        let clock =
            race_time((view.tick().saturating_sub(racer.starts_at) * 1000 / TICK_RATE) as u32);
        // Thousandths would only flicker.
        let what = format!("{}   {what}", &clock[..clock.len() - 2]);
        return toward(racer.mark, &what, Some(Course::MARK_RADIUS), true);
    } else if walker.is_some() && view.get::<Cargo>(me).is_some() {
        return toward(ship.at, "Carry the chest to your boat", None, true);
    }
    // One who sails away from a treasure has chosen something else.
    let is_near = |map: &TreasureMap| map.area.distance(here) < TREASURE_CALL;
    if let Some(map) =
        logbook.map.filter(is_near).filter(|_| cargo.0.is_empty() || walker.is_some())
    {
        // Only a player's first treasure is pointed out.
        return if logbook.maps == 1 {
            let what =
                if walker.is_some() { "Dig at the red cross" } else { "Land by the treasure" };
            toward(map.spot.point, what, None, true)
        } else if map.area.distance(here) > TreasureMap::AREA_RADIUS {
            toward(map.area, "To the treasure's waters", None, false)
        } else {
            let words = "Find the coast on your map".into();
            Some(Goal { at: map.area, words, ring: None, shines: false })
        };
    } else if walker.is_some() {
        return toward(ship.at, "Your boat", None, false);
    }
    let stop = next_stop(&Terrain::of(view, view.seed()), ship.at, cargo);
    let what = if cargo.0.is_empty() { "Fetch cargo at" } else { "Deliver to" };
    let mut goal =
        toward(stop.mooring(), &format!("{what} {}", stop.name()), Some(MOORING_RADIUS), true)?;
    if let Some((_, crates)) = freight_to_unload(view, view.seed(), vessel) {
        goal.words = format!("Hands, unload! Crates left: {crates}");
    } else if stop.mooring().distance(here) < MOORING_RADIUS {
        goal.words =
            if cargo.0.is_empty() { "Slow down and load cargo" } else { "Slow down to deliver" }
                .into();
    }
    Some(goal)
}
