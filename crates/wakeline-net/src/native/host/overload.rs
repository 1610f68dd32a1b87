//! Turns newcomers away from a server that cannot keep up, since each would slow it further for everyone.

use std::time::{Duration, Instant};

use wakeline::{Input, Server, ServerStats};

const REASON: &str = "the server is overloaded; try again in a while";
/// A server that is slower than this, for so long, has more than a passing stall.
const LEAST_SPEED_PERCENT: u8 = 95;
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Overload {
    is_refusing: bool,
    /// Since when the server's speed has called for the opposite.
    differs_since: Option<Instant>,
}

impl Overload {
    pub(super) fn watch<I: Input>(&mut self, now: Instant, server: &mut Server<I>) {
        match self.change(now, &server.stats()) {
            Some(true) => tracing::warn!("the server turns newcomers away until it keeps up again"),
            Some(false) => tracing::info!("the server keeps up again"),
            None => {}
        }
        self.refuse(server);
    }

    /// A reason that the game has given stays.
    fn refuse<I: Input>(&self, server: &mut Server<I>) {
        match (self.is_refusing, server.refusal()) {
            (true, None) => server.refuse_newcomers(Some(REASON)),
            (false, Some(REASON)) => server.refuse_newcomers(None),
            _ => {}
        }
    }

    /// Gives whether to refuse, when that changes. An empty server is not slow because of its players.
    fn change(&mut self, now: Instant, stats: &ServerStats) -> Option<bool> {
        let is_overloaded = stats.speed_percent < LEAST_SPEED_PERCENT && stats.players > 0;
        if is_overloaded == self.is_refusing {
            self.differs_since = None;
        } else if now - *self.differs_since.get_or_insert(now) >= PATIENCE {
            *self = Self { is_refusing: is_overloaded, differs_since: None };
            return Some(is_overloaded);
        }
        None
    }
}

#[test]
fn only_an_overload_that_lasts_turns_newcomers_away_and_only_a_recovery_that_lasts_ends_that() {
    let (start, mut overload, mut stats) =
        (Instant::now(), Overload::default(), ServerStats::default());
    let mut changes = Vec::new();
    let speeds = [50, 50, 50, 80, 80, 100, 94, 90, 90, 100, 90, 95, 100, 100, 100];
    for (second, speed) in (0..).zip(speeds) {
        (stats.speed_percent, stats.players) = (speed, usize::from(second >= 3));
        let change = overload.change(start + Duration::from_secs(second), &stats);
        changes.extend(change.map(|is_refusing| (second, is_refusing)));
    }
    assert_eq!(changes, [(8, true), (13, false)]);
}

#[test]
fn an_overload_leaves_the_games_own_refusal_alone() {
    let rules = wakeline::Rules::<wakeline::Stick>::new("empty", 1);
    let mut server = Server::new(rules, Default::default()).unwrap();
    let after = |is_refusing, server: &mut Server<_>| {
        Overload { is_refusing, differs_since: None }.refuse(server);
        server.refusal().map(String::from)
    };
    server.refuse_newcomers(Some("Closed."));
    assert_eq!(after(true, &mut server).as_deref(), Some("Closed."));
    assert_eq!(after(false, &mut server).as_deref(), Some("Closed."));
    server.refuse_newcomers(None);
    assert_eq!(after(true, &mut server).as_deref(), Some(REASON));
    assert_eq!(after(false, &mut server), None);
}
