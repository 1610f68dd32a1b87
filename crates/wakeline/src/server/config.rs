/// A server's own settings, on which clients need not agree.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ServerConfig {
    /// The world's seed. The default is 0.
    pub seed: u64,
    /// How many players can be in the game at once. The default is 256.
    pub max_players: usize,
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self { seed: 0, max_players: 256 }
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
}
