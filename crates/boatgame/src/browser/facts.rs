//! Writes how the game is going in the canvas's attributes, for a page that embeds it and for tests.

use boatgame_rules::{
    Boat, Cargo, Controls, Crew, Logbook, Purse, Racer, Terrain, Walker, next_stop, own_boat,
    vessel_of,
};
use wakeline::{View, math};
use wakeline_net::{Error, Game};
use web_sys::HtmlCanvasElement;

use crate::summary::Summary;

pub fn write(
    canvas: &HtmlCanvasElement,
    game: &Game<Controls>,
    summary: &Summary,
    failure: Option<&Error>,
) {
    let (view, stats) = (game.client().confirmed(), game.client().stats());
    let boat = view.me().and_then(|me| own_boat(&view, me));
    let facts = [
        ("data-transport", game.transport().map(|it| format!("{it:?}")).unwrap_or_default()),
        ("data-player", view.player().map(|it| it.to_string()).unwrap_or_default()),
        ("data-boats", view.iter::<Boat>().count().to_string()),
        ("data-on-foot", view.me().is_some_and(|me| view.get::<Walker>(me).is_some()).to_string()),
        (
            "data-cargo",
            boat.and_then(|boat| view.get::<Cargo>(boat)).map_or(0, |it| it.0.len()).to_string(),
        ),
        (
            "data-coins",
            boat.and_then(|boat| view.get::<Purse>(boat)).map_or(0, |it| it.coins).to_string(),
        ),
        (
            "data-hands",
            boat.and_then(|boat| view.get::<Crew>(vessel_of(&view, boat)))
                .map_or(0, |it| it.0.len())
                .to_string(),
        ),
        (
            "data-has-map",
            boat.and_then(|boat| view.get::<Logbook>(boat)?.map).is_some().to_string(),
        ),
        ("data-racing", boat.and_then(|boat| view.get::<Racer>(boat)).is_some().to_string()),
        ("data-compass", compass(&view).unwrap_or_default()),
        ("data-round-trip", stats.round_trip.as_millis().to_string()),
        ("data-message-bits", stats.traffic.messages.to_string()),
        ("data-log", summary.to_string()),
        ("data-failure", failure.map(ToString::to_string).unwrap_or_default()),
    ];
    for (name, fact) in &facts {
        _ = canvas.set_attribute(name, fact);
    }
}

/// Where the next dock or mark of a race is from the boat's bow: radians to the left, and metres.
fn compass(view: &View) -> Option<String> {
    let me = view.me()?;
    let boat = view.get::<Boat>(me)?;
    let dock =
        next_stop(&Terrain::of(view, view.seed()), boat.at, view.get::<Cargo>(me)?).mooring();
    let [x, y] = view.get::<Racer>(me).map_or(dock, |racer| racer.mark) - boat.at;
    Some(format!("{:.2} {:.0}", math::wrap_angle(math::atan2(y, x) - boat.heading), x.hypot(y)))
}
