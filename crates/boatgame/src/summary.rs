//! Totals what a player did and what the connection cost, for the summary that is shown when a game ends.

use std::fmt;

use boatgame_rules::{Boat, Controls, Health, Purse};
use wakeline::{Client, ClientStats, Point};
use web_time::Instant;

use crate::meter::Rates;

pub struct Summary {
    start: Instant,
    first: ClientStats,
    last: ClientStats,
    position: Option<Point>,
    /// The way from a wreck back to a dock is not sailed.
    was_down: bool,
    metres: f64,
    purse: Purse,
}

impl Summary {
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
        if let Some((from, to)) = self.position.zip(position)
            && !self.was_down
        {
            self.metres += f64::from(from.distance(to));
        }
        self.was_down =
            view.me().and_then(|me| view.get::<Health>(me)).is_some_and(|it| !it.is_alive());
        if let Some(purse) = view.me().and_then(|me| view.get::<Purse>(me)) {
            self.purse = *purse;
        }
        self.position = position;
        self.last = client.stats();
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let last = &self.last;
        let time = self.start.elapsed();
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
