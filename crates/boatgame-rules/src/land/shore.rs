//! The slopes that every coast has, whichever generator grew it.

/// How far out from the coast the sea floor can be seen, and how it falls.
pub(crate) const SHELF_WIDTH: f32 = 34.0;
pub(crate) const SHELF_SLOPE: f32 = 0.25;
const BEACH_WIDTH: f32 = 12.0;
const BEACH_SLOPE: f32 = 0.13;

/// The height of the beach so many metres inland, and of the level ground behind it.
pub(crate) fn beach(inland: f32) -> f32 {
    inland.min(BEACH_WIDTH) * BEACH_SLOPE
}
