//! Counts a client's bits by what they told, so that a developer can see where the bandwidth goes.

/// Bits received, by what they told. The rest of the payload is headers, checksums and repeats.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Traffic {
    /// Relayed inputs.
    pub inputs: u64,
    /// Corrections.
    pub corrections: u64,
    /// Actors that came, went or changed cells.
    pub actors: u64,
    /// Snapshots of crowds that are over the budget, and of what a slow link has no room for.
    pub snapshots: u64,
    /// Edits and chunks of the ground.
    pub ground: u64,
    /// Messages and effects.
    pub messages: u64,
    /// Ground and elements that were too large for the frames, and came beside them.
    pub parcels: u64,
}

impl Traffic {
    /// All of these together.
    pub fn total(&self) -> u64 {
        let Self { inputs, corrections, actors, snapshots, ground, messages, parcels } = self;
        inputs + corrections + actors + snapshots + ground + messages + parcels
    }
}
