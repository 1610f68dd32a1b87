//! The settings that a server's operator chooses, and their limits.

use std::time::Duration;

/// A server's own settings, on which clients need not agree.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ServerConfig {
    /// The world's seed. The default is 0.
    pub seed: u64,
    /// How many players can be in the game at once. The default is 256.
    pub max_players: usize,
    /// How long a silent player stays in the game, and their client keeps trying. It is from 1 s to a
    /// day, and 90 s by default.
    pub grace: Duration,
    /// The most payload that goes to each client in a second, from 2,000 to 10,000,000. The default is 96,000.
    ///
    /// A client whose view needs more loses its farthest cells. A cell that needs half of it by itself drops to snapshots.
    /// A client whose link carries less is sent less: see [`Client::link`](crate::Client::link).
    pub bytes_per_second: usize,
    /// How long an applicant waits for the game's [answer](crate::Rules::admit_later) before they are refused. It is at
    /// most 12 s, since a client gives up after 15, and 10 s by default.
    pub admission_timeout: Duration,
    /// How many applicants can wait for one at once. Any more are refused. The default is 256.
    pub max_applicants: usize,
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self {
            seed: 0,
            max_players: 256,
            grace: Duration::from_secs(90),
            bytes_per_second: 96_000,
            admission_timeout: Duration::from_secs(10),
            max_applicants: 256,
        }
    }
}

impl ServerConfig {
    /// Sets [`seed`](Self::seed).
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets [`max_players`](Self::max_players).
    #[must_use]
    pub fn with_max_players(self, max_players: usize) -> Self {
        Self { max_players, ..self }
    }

    /// Sets [`grace`](Self::grace).
    #[must_use]
    pub fn with_grace(self, grace: Duration) -> Self {
        Self { grace, ..self }
    }

    /// Sets [`bytes_per_second`](Self::bytes_per_second).
    #[must_use]
    pub fn with_bytes_per_second(self, bytes_per_second: usize) -> Self {
        Self { bytes_per_second, ..self }
    }

    /// Sets [`admission_timeout`](Self::admission_timeout).
    #[must_use]
    pub fn with_admission_timeout(self, admission_timeout: Duration) -> Self {
        Self { admission_timeout, ..self }
    }

    /// Sets [`max_applicants`](Self::max_applicants).
    #[must_use]
    pub fn with_max_applicants(self, max_applicants: usize) -> Self {
        Self { max_applicants, ..self }
    }

    pub(super) fn within_limits(self) -> Self {
        Self {
            admission_timeout: self.admission_timeout.min(Duration::from_secs(12)),
            grace: self.grace.clamp(Duration::from_secs(1), Duration::from_secs(86_400)),
            bytes_per_second: self.bytes_per_second.clamp(2000, 10_000_000),
            ..self
        }
    }
}
