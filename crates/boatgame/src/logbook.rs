//! What a session came to, for the lines that close it.

use std::fmt;

use boatgame_rules::{Boat, Controls, Health, Purse};
use wakeline::{Client, ClientStats, Point};
use web_time::Instant;

use crate::meter::Rates;

pub struct Logbook {
    start: Instant,
    first: ClientStats,
    last: ClientStats,
    position: Option<Point>,
    /// The way from a wreck back to a dock is not sailed.
    was_down: bool,
    metres: f64,
    purse: Purse,
}

impl Logbook {
    pub fn new(stats: ClientStats) -> Self {
        Self {
            start: Instant::now(),
            first: stats,
            last: stats,
            position: None,
            was_down: false,
            metres: 0.0,
            purse: Purse::default(),
        }
    }

    /// It goes by the confirmed world, so it counts what the server agrees to.
    pub fn update(&mut self, client: &Client<Controls>) {
        let view = client.confirmed();
        let position = view.me().and_then(|me| view.get::<Boat>(me)).map(|boat| boat.at);
        let way = self.position.zip(position).map(|(from, to)| from.distance(to));
        self.metres += f64::from(way.filter(|_| !self.was_down).unwrap_or(0.0));
        self.was_down =
            view.me().and_then(|me| view.get::<Health>(me)).is_some_and(|it| !it.is_alive());
        self.purse = view.me().and_then(|me| view.get(me)).copied().unwrap_or(self.purse);
        (self.position, self.last) = (position, client.stats());
    }
}

impl fmt::Display for Logbook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (last, time) = (&self.last, self.start.elapsed());
        let Rates { bytes_down, bytes_up, corrections } = Rates::between(&self.first, last, time);
        write!(
            f,
            "Sailed {:.0} m in {:.0} s, at {bytes_down:.0} B/s down, {bytes_up:.0} B/s up and {corrections:.1} corrections a second.\n\
             {} deliveries, for {} coins.\n\
             {} ticks confirmed, {} checksums verified, {} desyncs.",
            self.metres,
            time.as_secs_f64(),
            self.purse.deliveries,
            self.purse.earned,
            last.confirmed_ticks,
            last.checksums_verified,
            last.desyncs,
        )
    }
}
