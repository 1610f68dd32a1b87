//! The settings with which a player joins a server.

use crate::secret::PlayerSecret;

pub(super) const DEFAULT_NAME: &str = "Player";

/// How to join.
#[derive(Clone, Debug)]
#[must_use]
pub struct JoinConfig {
    pub(super) name: String,
    #[cfg(not(target_family = "wasm"))]
    pub(super) known_servers: Option<std::path::PathBuf>,
    pub(super) secret: Option<PlayerSecret>,
    pub(super) is_light: bool,
}

impl Default for JoinConfig {
    fn default() -> Self {
        Self {
            name: DEFAULT_NAME.into(),
            #[cfg(not(target_family = "wasm"))]
            known_servers: None,
            secret: None,
            is_light: false,
        }
    }
}

impl JoinConfig {
    /// Sets the player's name.
    pub fn with_name(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Sets the secret by which servers know this player, so that a new game takes over from one that was
    /// killed. Without one, each game is a new player.
    pub fn with_secret(self, secret: PlayerSecret) -> Self {
        Self { secret: Some(secret), ..self }
    }

    /// Joins with a [light](wakeline::Client::light) client, for a load test.
    pub fn light(self) -> Self {
        Self { is_light: true, ..self }
    }

    /// Keeps servers' keys in a file, so that a bare address must lead to the same server as last
    /// time. Without it, every join by a bare address is a first use, and is logged as a warning.
    #[cfg(not(target_family = "wasm"))]
    pub fn with_known_servers(self, path: impl Into<std::path::PathBuf>) -> Self {
        Self { known_servers: Some(path.into()), ..self }
    }
}
