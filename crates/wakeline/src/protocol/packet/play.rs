//! The packet that carries a player's inputs and commands up, and the report that answers it. Each packet repeats
//! the presses and commands that the server has not confirmed, so a lost one costs no round trip.

use std::num::NonZeroU8;

use smallvec::SmallVec;

use super::Up;
use crate::{
    input::{Input, LocalInputs},
    protocol::{counter::Low, loss::Loss},
    replication::{message::Command, moment::Lag},
    wire::{BitReader, BitWriter, DecodeError, Wire, unzigzag, zigzag},
};

pub(crate) type PacketNumber = Low<12>;
pub(crate) type SegmentNumber = Low<14>;

/// The most changes of input in one packet: over half a second's at the highest tick rate.
pub(crate) const MAX_CHANGES: usize = 128;
/// How many presses that came late can wait for ticks of their own. Any more join.
pub(crate) const MAX_LATE_PRESSES: usize = 16;
/// The most commands that a client may have unacknowledged.
pub(crate) const MAX_COMMANDS: usize = 8;

/// Each packet is followed by the [`Changes`] that the client still repeats.
pub(crate) struct Play {
    pub(crate) number: PacketNumber,
    pub(crate) ack: Ack,
    /// Counts the client's failed checksums. A change asks for a fresh baseline.
    pub(crate) desyncs: Low<2>,
    /// The client's tick, once it has a clock.
    pub(crate) tick: Option<Low<16>>,
    /// How far behind that tick the client shows the actors that are shown late, if there can be any.
    pub(crate) lag: Option<CoarseLag>,
    pub(crate) commands: Option<Commands>,
}

impl Play {
    pub(crate) fn write<I: Input>(
        &self,
        changes: Option<&Changes<I>>,
        seats: usize,
        writer: &mut BitWriter,
    ) {
        Up::Play.write(writer);
        let Self { number, ack: Ack { next, later, loss }, desyncs, tick, lag, ref commands } =
            *self;
        (number, next, tick, lag).encode(writer);
        let has_more =
            later.is_some() || loss.is_any() || desyncs != Low::of(0) || commands.is_some();
        writer.write_bool(has_more);
        if has_more {
            (later.map(Later), loss, desyncs).encode(writer);
            commands.encode(writer);
        }
        writer.write_bool(changes.is_some());
        if let Some(changes) = changes {
            changes.write(seats, writer);
        }
    }

    #[inline]
    pub(crate) fn read<I: Input>(
        mut reader: BitReader<'_>,
        seats: usize,
    ) -> Result<(Self, Option<Changes<I>>), DecodeError> {
        let (number, next, tick, lag) = Wire::decode(&mut reader)?;
        let (later, loss, desyncs, commands) = Wire::decode(&mut reader)
            .map(|more: Option<_>| more.unwrap_or((None::<Later>, Loss::None, Low::of(0), None)))?;
        let ack = Ack { next, later: later.map(|later| later.0), loss };
        let play = Self { number, ack, desyncs, tick, lag, commands };
        let changes = if reader.read_bool()? {
            Some(Changes::read(&mut reader, play.lag.is_some(), seats)?)
        } else {
            None
        };
        reader.finish()?;
        Ok((play, changes))
    }
}

#[derive(Wire)]
pub(crate) struct Commands {
    /// The number of the first in the list.
    pub(crate) first: Low<12>,
    #[wire(max_len = MAX_COMMANDS)]
    pub(crate) list: Vec<Aged<Command>>,
}

/// A command or a change of input.
#[derive(Wire)]
pub(crate) struct Aged<T> {
    /// How many ticks before the packet's it took effect.
    pub(crate) age: u32,
    /// For a command or a press in a game that shows actors late: by how many parts of a tick those were
    /// behind that tick on the screen. It is below zero if the client's clock has jumped back since.
    pub(crate) lag: Option<i16>,
    pub(crate) act: T,
}

/// A lag in the few bits that every packet can afford. They span the rules' cap, which is `most` parts of a tick.
#[derive(Wire, Clone, Copy)]
pub(crate) struct CoarseLag(#[wire(bits = 9)] u16);

impl CoarseLag {
    pub(crate) fn new(lag: Lag, most: i64) -> Self {
        let unit = Self::unit(most);
        Self(((lag.parts() + unit / 2) / unit).min(511) as u16)
    }

    pub(crate) fn get(self, most: i64) -> Lag {
        Lag::of_parts(i64::from(self.0) * Self::unit(most))
    }

    fn unit(most: i64) -> i64 {
        most / 511 + 1
    }
}

pub(crate) struct Changes<I> {
    /// The number of the first in the list.
    pub(crate) first: Low<12>,
    /// It is never empty.
    pub(crate) list: SmallVec<[Aged<LocalInputs<I>>; 8]>,
}

impl<I: Input> Changes<I> {
    fn write(&self, seats: usize, writer: &mut BitWriter) {
        self.first.encode(writer);
        writer.write_gamma(self.list.len() as u64 - 1);
        let mut last: Option<(u32, &LocalInputs<I>)> = None;
        for Aged { age, lag, act } in &self.list {
            match last.replace((*age, act)) {
                Some((last_age, base)) => {
                    // Mostly it is in the next tick.
                    writer.write_gamma(zigzag(i64::from(last_age) - i64::from(*age) - 1));
                    act.write(Some(base), seats, writer);
                }
                None => {
                    writer.write_gamma((*age).into());
                    act.write(None, seats, writer);
                }
            }
            // The reader knows from the input whether there is one.
            if let Some(lag) = lag {
                lag.encode(writer);
            }
        }
    }

    fn read(reader: &mut BitReader<'_>, has_lags: bool, seats: usize) -> Result<Self, DecodeError> {
        let (first, last) = (Low::decode(reader)?, reader.read_gamma()?);
        if last >= MAX_CHANGES as u64 {
            return Err(DecodeError::Invalid);
        }
        let mut list = SmallVec::<[Aged<LocalInputs<I>>; 8]>::new();
        for _ in 0..=last {
            let (age, act) = match list.last() {
                Some(last) => {
                    let age =
                        (i64::from(last.age) - 1).saturating_sub(unzigzag(reader.read_gamma()?));
                    let act = LocalInputs::read(Some(&last.act), seats, reader)?;
                    (u32::try_from(age).or(Err(DecodeError::Invalid))?, act)
                }
                None => (
                    u32::try_from(reader.read_gamma()?).or(Err(DecodeError::Invalid))?,
                    LocalInputs::read(None, seats, reader)?,
                ),
            };
            let lag = if has_lags && act.has_press() { Some(i16::decode(reader)?) } else { None };
            list.push(Aged { age, lag, act });
        }
        Ok(Self { first, list })
    }
}

#[derive(Wire)]
struct Later(#[wire(bits = 32)] u32);

#[derive(Clone, Copy)]
pub(crate) struct Ack {
    /// Every segment before this one has arrived.
    pub(crate) next: SegmentNumber,
    /// A bit for each of the 32 segments after it that has.
    pub(crate) later: Option<u32>,
    /// How many of the server's datagrams the client has lately missed.
    pub(crate) loss: Loss,
}

/// Answers the newest [`Play`].
#[derive(Wire, Clone, Copy)]
pub(crate) struct Report {
    pub(crate) number: PacketNumber,
    /// By how many ticks it came early. A packet with no tick counts as for tick zero.
    pub(crate) early_ticks: i64,
    /// How long it waited for this answer, in units of [`Report::DELAY_UNIT_MS`].
    pub(crate) ack_delay: u32,
    /// Whether a packet has gone missing since the last report.
    pub(crate) lossy: bool,
    /// How fast an overloaded server runs, in parts of [`Report::FULL_SPEED`].
    pub(crate) speed: Option<NonZeroU8>,
}

impl Report {
    pub(crate) const DELAY_UNIT_MS: u32 = 2;
    pub(crate) const FULL_SPEED: f64 = 256.0;
}
