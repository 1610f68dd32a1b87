//! Tells a game how its connection is doing, so that it can tell its player why the world looks as it does.

use std::time::Duration;

/// How a client's link is doing now. See [`Client::link`](crate::Client::link).
///
/// The default is a link that keeps up, with nothing to wait for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LinkStatus {
    /// About how many bytes a second the link brings from the server, with all headers, if that is what limits the game.
    pub down_limit: Option<u32>,
    /// The same, toward the server.
    pub up_limit: Option<u32>,
    /// By how much queues lengthen the round trip.
    pub queue_delay: Duration,
    /// Whether a datagram has gone missing in the last 10 seconds.
    pub is_lossy: bool,
    /// How many actors in view come by snapshots, because the link cannot carry all that they do, or has yet to bring
    /// something large. They are not [exact](crate::Client::is_exact).
    pub coarse_actors: usize,
    /// The ground, actors and large elements or messages that are on their way, if they take long enough to notice.
    pub loading: Option<Loading>,
}

/// How far a load has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loading {
    /// About how many bytes have come since it began.
    pub bytes_done: u64,
    /// About how many are still to come. It rises if more comes into view.
    pub bytes_left: u64,
}

impl Loading {
    /// The part that is done, from 0 to 1.
    pub fn fraction(self) -> f32 {
        self.bytes_done as f32 / (self.bytes_done + self.bytes_left).max(1) as f32
    }

    /// The load that follows `before`, once so many bytes are left.
    pub(super) fn after(before: Option<Self>, bytes_left: u64) -> Option<Self> {
        let bytes_done =
            before.map_or(0, |it| it.bytes_done + it.bytes_left.saturating_sub(bytes_left));
        (bytes_left > 0).then_some(Self { bytes_done, bytes_left })
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            bytes_done: self.bytes_done + other.bytes_done,
            bytes_left: self.bytes_left + other.bytes_left,
        }
    }
}
