//! Says which generator grows a world's islands. A world keeps the one that it was made with.

use wakeline::Wire;

/// A global: how islands follow from the world's seed.
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Generator {
    /// Round islands, at most one in each square of a grid.
    First,
    /// Chains, clusters, atolls, reefs, and large islands with a neck.
    #[default]
    Second,
}

impl Generator {
    /// Its number in a saved world.
    pub fn version(self) -> u32 {
        self as u32 + 1
    }

    /// The one that has a number.
    pub fn with_version(version: u32) -> Option<Self> {
        [Self::First, Self::Second].into_iter().find(|it| it.version() == version)
    }
}
