//! Brief effects, such as smoke and spray, that clients show and that change nothing in the world.

use wakeline::Wire;

use crate::land::spot::Spot;

/// Something to see for a moment. Each client gets it once.
#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Puff {
    /// What it is of.
    pub kind: PuffKind,
    /// Where it is.
    pub at: Spot,
}

/// What a [`Puff`] is of.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum PuffKind {
    /// A cannon fired.
    Smoke,
    /// A shot fell in the sea.
    Spray,
    /// A shot fell on land.
    Dust,
    /// A shot struck someone or something.
    Hit,
    /// A prop broke.
    Splinters,
    /// A delivery was paid.
    Coins,
}
