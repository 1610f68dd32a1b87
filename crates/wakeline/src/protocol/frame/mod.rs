//! The format of a frame, which is all that one client learns of a few ticks. It has four parts, in this order:
//!
//! 1. a [`Header`], and in a game that hides actors, the scopes that are [lost from sight](write_lost);
//! 2. a [`block`] of events for each scope that the client watches exactly, and for each actor that it follows;
//! 3. the [`edits`] to the ground that it has;
//! 4. [operations](ops), which change what it watches and has.
//!
//! The server and the client keep the same list of scopes, and the same seats in each, so both
//! are named by short indices. Seats change only between frames.

pub(crate) mod actor;
pub(crate) mod block;
pub(crate) mod change;
pub(crate) mod coarse;
pub(crate) mod codebook;
pub(crate) mod edits;
pub(crate) mod ops;
pub(crate) mod snapshots;
mod span;
pub(crate) mod traffic;

use std::time::Duration;

use crate::{
    ids::PlayerId,
    wire::{BitReader, BitWriter, DecodeError, Wire},
};

/// For how long after a fresh frame a client keeps the actors that do not step, unless it learns that they have gone.
/// Until then the server need only name those that have not changed.
pub(crate) const STILL_ACTORS_KEPT: Duration = Duration::from_secs(300);

/// Opens a frame that depends on no earlier one.
#[derive(Wire)]
pub(crate) struct Fresh {
    /// The frame's last tick.
    #[wire(bits = 48)]
    pub(crate) tick: u64,
    pub(crate) seed: u64,
    pub(crate) player: PlayerId,
    /// How often the world has been reset.
    pub(crate) resets: u32,
    /// Whether the frame stands in for a backlog.
    pub(crate) is_restart: bool,
}

#[derive(Wire)]
pub(crate) enum Header {
    Plain,
    /// The player's groups have changed, so the client drops all groups' secrets as the frame begins.
    Ungrouped,
    /// Such a frame has no blocks and no edits.
    Fresh(Fresh),
}

/// Writes a scope that leaves the list as the frame begins, along with its actors, or with none the end of those.
pub(crate) fn write_lost(scope: Option<Choice>, writer: &mut BitWriter) {
    writer.write_bool(scope.is_some());
    if let Some(scope) = scope {
        scope.write(writer);
    }
}

pub(crate) fn read_lost(
    scopes: usize,
    reader: &mut BitReader<'_>,
) -> Result<Option<usize>, DecodeError> {
    reader.read_bool()?.then(|| Ok(Choice::read(scopes, reader)?.index)).transpose()
}

/// Checks that only the stream's padding of zeros follows the operations.
pub(crate) fn read_padding(frame: &mut BitReader<'_>) -> Result<(), DecodeError> {
    while frame.remaining() > 0 {
        if frame.read_bits(frame.remaining().min(56) as u32)? != 0 {
            return Err(DecodeError::Trailing);
        }
    }
    Ok(())
}

/// One of a number of things that both ends have counted alike. It takes only the bits that tell so many apart.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub(crate) index: usize,
    pub(crate) of: usize,
}

impl Choice {
    #[inline]
    fn write(self, writer: &mut BitWriter) {
        debug_assert!(self.index < self.of, "choice {} of {}", self.index, self.of);
        writer.write_choice(self.index, self.of);
    }

    #[inline]
    fn read(of: usize, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        Ok(Self { index: reader.read_choice(of)?, of })
    }
}

/// Takes seats out as both ends do: highest first, each filled from the end.
/// `moved` hears of each occupant's new seat.
pub(crate) fn vacate<T>(
    seats: &mut Vec<T>,
    vacated: &mut Vec<usize>,
    mut moved: impl FnMut(&T, usize),
) {
    vacated.sort_unstable();
    vacated.dedup();
    while let Some(seat) = vacated.pop() {
        seats.swap_remove(seat);
        if let Some(occupant) = seats.get(seat) {
            moved(occupant, seat);
        }
    }
}
