//! A frame: a block for each scope that the client watches, then what is for that client alone.
//!
//! The server and the client keep the same list of scopes, and the same seats in each, so both
//! are named by short indices. Seats change only between frames.

use super::packet::unary;
use crate::{
    NetId, PlayerId, Wire,
    grid::Cell,
    simulation::{MAX_EFFECT_BYTES, Moment},
    wire::{BitReader, BitWriter, DecodeError},
};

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
    /// Whether it stands in for a backlog.
    pub(crate) is_restart: bool,
}

/// One chunk's share of an edit to the ground.
#[derive(Wire)]
pub(crate) struct ChunkEdit {
    /// It applies as this tick of the frame ends.
    pub(crate) tick: usize,
    pub(crate) cell: Cell,
    /// Whether the chunk was untouched. If not, a client that lacks it waits for its state.
    pub(crate) is_first: bool,
    pub(crate) bytes: Vec<u8>,
}

/// An effect that clients could not raise themselves.
#[derive(Wire)]
pub(crate) struct Raised {
    pub(crate) ticks_ago: u32,
    pub(crate) cause: NetId,
    pub(crate) message_type: usize,
    #[wire(max_len = MAX_EFFECT_BYTES)]
    pub(crate) bytes: Vec<u8>,
}

/// Something that happened to one seat. Ticks count from the frame's first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    /// The input follows.
    Input {
        tick: usize,
    },
    /// The index of a kind follows, then a length in bits and the change.
    Corrected {
        tick: usize,
        moment: Moment,
    },
    /// The actor moved to another scope as the frame ended.
    Departed,
    Destroyed {
        tick: usize,
        moment: Moment,
    },
    /// From this frame on only its controller hears its events. The others get snapshots.
    Loosened,
}

/// What a block holds next.
pub(crate) enum Entry {
    /// An event, and its seat.
    Event(Event, usize),
    /// The rest is for [`read_table`](super::table::read_table).
    Table,
    End,
}

unary! {
    /// The commoner it is, the shorter its code.
    Code { End, Input, Corrected, Departed, Table, Destroyed, Loosened }
}

impl Entry {
    pub(crate) fn read(
        ticks: usize,
        seats: usize,
        reader: &mut BitReader<'_>,
    ) -> Result<Self, DecodeError> {
        let code = Code::read(reader)?;
        let mut half = || {
            let half = reader.read_choice(2 * ticks)?;
            Ok((half / 2, if half % 2 == 1 { Moment::AfterStep } else { Moment::BeforeStep }))
        };
        let event = match code {
            Code::End => return Ok(Self::End),
            Code::Table => return Ok(Self::Table),
            Code::Input => Event::Input { tick: reader.read_choice(ticks)? },
            Code::Corrected => half().map(|(tick, moment)| Event::Corrected { tick, moment })?,
            Code::Departed => Event::Departed,
            Code::Destroyed => half().map(|(tick, moment)| Event::Destroyed { tick, moment })?,
            Code::Loosened => Event::Loosened,
        };
        Ok(Self::Event(event, reader.read_choice(seats)?))
    }
}

impl Event {
    #[inline]
    pub(crate) fn write(self, ticks: usize, seat: usize, seats: usize, writer: &mut BitWriter) {
        let half = |tick: usize, moment| 2 * tick + usize::from(moment == Moment::AfterStep);
        let (code, when, choices) = match self {
            Self::Input { tick } => (Code::Input, tick, ticks),
            Self::Corrected { tick, moment } => (Code::Corrected, half(tick, moment), 2 * ticks),
            Self::Departed => (Code::Departed, 0, 1),
            Self::Destroyed { tick, moment } => (Code::Destroyed, half(tick, moment), 2 * ticks),
            Self::Loosened => (Code::Loosened, 0, 1),
        };
        code.write(writer);
        writer.write_choice(when, choices);
        writer.write_choice(seat, seats);
    }

    /// Sorts events into the order in which they apply. Step runs between phases 1 and 2.
    pub(crate) fn tick_and_phase(self) -> (usize, u8) {
        match self {
            Self::Input { tick } => (tick, 1),
            Self::Corrected { tick, moment } | Self::Destroyed { tick, moment } => {
                (tick, if moment == Moment::BeforeStep { 0 } else { 2 })
            }
            Self::Departed | Self::Loosened => (usize::MAX, 0),
        }
    }
}

/// One step of a frame's private part. Each goes as `Some`, and `None` ends the frame.
#[derive(Wire, Clone, Copy, Debug)]
pub(crate) enum Op {
    /// A known actor takes a new seat: the scope, the scope that it left, and which departure it was.
    Crossed,
    /// An actor takes a new seat: the scope, and the actor.
    Arrived,
    /// A scope, a seat, and the actors of that seat and those below it, each with a bit for "more".
    Baseline,
    /// A scope joins the list: its cell, if it has one, and its number of seats.
    Watch,
    /// A scope leaves the list.
    Unwatch,
    /// The low 32 bits of the hash of all that the client has.
    Checksum,
    /// The network id of the actor that the client controls, if any, and whether it is an admin.
    Control,
    /// Every seat will come again, as the client asked.
    Heal,
    /// How many of the client's commands have been applied.
    Commanded,
    /// Empty seats go in front of the others, for a baseline to fill: the scope, and how many.
    Extend,
    /// As `Arrived`, for an actor that is new.
    Spawned,
    /// An actor takes a new seat that stays empty for now, because the client lacks its ground: the scope.
    Skipped,
    /// The controlled actor spawned one: the kind of its first element, and its network id.
    Caused,
    /// A [`Raised`].
    Effect,
    /// A chunk of the ground: its cell, and its compressed state.
    Chunk,
    /// The client no longer hears of a region of the ground: its cell.
    Forget,
    /// A scope, and snapshots of its loose actors, each after a set bit.
    Snapshots,
}

impl Op {
    #[inline]
    pub(crate) fn write(self, writer: &mut BitWriter) {
        Some(self).encode(writer);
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
