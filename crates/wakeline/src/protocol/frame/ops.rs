//! The last part of a frame: operations that change what one client watches and has. They apply in order, after the
//! frame's ticks.

use std::borrow::Cow;

use super::{
    Choice,
    coarse::{self, Place},
    traffic::Traffic,
};
use crate::{
    grid::Cell,
    ids::{KindId, MessageId, NetId},
    limits::MAX_EFFECT_BYTES,
    protocol::{counter::Low, parcel::ParcelId},
    replication::cause::Origin,
    wire::{BitReader, BitWriter, DecodeError, Wire},
    world::location::Address,
};

/// The most presses that one frame tells of.
pub(crate) const MAX_PRESSES_TOLD: usize = 32;

/// A `scope` is a place in the client's list of the scopes that it watches.
pub(crate) enum Op<'a> {
    /// An actor that the client has takes a new seat. It was one of the departures from another scope.
    Crossed {
        scope: Choice,
        from: Choice,
        departure: Choice,
    },
    /// An actor that existed before takes a new seat. The [actor](super::actor) follows.
    Arrived {
        scope: Choice,
    },
    /// The actors of a seat and of those below it follow, each with a bit for [more](write_more).
    Baseline {
        scope: Choice,
        seat: Choice,
    },
    /// A scope joins the list, with so many empty seats. Its cell goes as a delta from the `previous` that was watched.
    /// In a game with instances or layers, its [plane](write_plane) follows.
    Watch {
        cell: Option<Cell>,
        previous: Cell,
        seats: usize,
    },
    /// A scope leaves the list.
    Unwatch {
        scope: Choice,
    },
    /// The low bits of the hash of all that the client has.
    Checksum(u32),
    /// The actor that the client controls, and whether its player is an admin. The actor of each further local seat
    /// that the rules have follows.
    Control {
        actor: Option<NetId>,
        is_admin: bool,
    },
    /// Every seat will come again, as the client asked.
    Heal,
    /// How many of the client's commands have been applied.
    Commanded(u64),
    /// Empty seats go in front of the others, for a baseline to fill.
    Extend {
        scope: Choice,
        seats: usize,
    },
    /// As `Arrived`, for an actor that is new.
    Spawned {
        scope: Choice,
    },
    /// An actor takes a new seat that stays empty for now, because the actor comes by coarse snapshots or is followed.
    Skipped {
        scope: Choice,
    },
    /// What the controlled actor spawned in this frame, or lately if the frame is fresh.
    Caused(Vec<Spawn>),
    Effect(Raised),
    /// An effect of a loose actor's step, which the actor's controller has raised itself.
    LooseEffect(Raised),
    /// The client's change of input with this number has been applied. Any press before it has been too, or is lost.
    Pressed {
        number: Low<12>,
        ticks_ago: u32,
    },
    /// The client gave one of the commands that raised this frame's effects.
    Gave {
        index: u64,
        number: u64,
    },
    /// The group-only elements of a seat's actor follow, because the client is in its group.
    Secrets {
        scope: Choice,
        seat: Choice,
    },
    /// A chunk of the ground, compressed.
    Chunk {
        cell: Cell,
        packed: Cow<'a, [u8]>,
    },
    /// The client no longer hears of a region of the ground.
    Forget {
        region: Option<Cell>,
    },
    /// [Snapshots](super::snapshots) of the scope's loose actors follow.
    Snapshots {
        scope: Choice,
    },
    /// The [values](super::coarse) of an actor in the scope follow. It leaves any place that it had.
    Coarse {
        scope: Choice,
        actor: NetId,
        place: Place,
    },
    /// An actor that is coarse or followed is no longer in view.
    Gone {
        actor: NetId,
        is_destroyed: bool,
    },
    /// A scope is watched coarsely from now on, and its actors give up their seats. Or it is watched exactly again,
    /// with so many empty seats.
    Detail {
        scope: Choice,
        seats: Option<usize>,
    },
    /// A parcel will bring a chunk as it is now, so the client keeps the edits to it meanwhile.
    Expect {
        cell: Cell,
    },
    /// That parcel has arrived.
    Install {
        cell: Cell,
        parcel: ParcelId,
    },
    /// The client keeps what it had of these regions before this fresh frame, except some chunks.
    Keep {
        regions: Vec<Option<Cell>>,
        except: Vec<Cell>,
    },
    /// Whether the client's ground may be behind, because it gets only the edits near the actors that it follows.
    GroundLags(bool),
    /// So many bytes that mean nothing. They try whether the link would carry a coarse scope's events.
    Probe(usize),
    /// About how many bytes of ground, elements and baselines are still to come.
    Loading(u32),
    /// A checksum for a client that does not have all its view exactly.
    PartChecksum(PartChecksum),
    /// A [revision](super::codebook::Revision) of the codebook follows.
    Revise,
}

/// It covers the actors that the client follows, and what else it says.
pub(crate) struct PartChecksum {
    pub(crate) hash: u32,
    /// Whether it covers each scope.
    pub(crate) scopes: Vec<bool>,
    pub(crate) has_ground: bool,
    /// Whether every actor in view has been named since the last fresh frame, exactly or not.
    pub(crate) has_named_all: bool,
}

/// An effect that clients could not raise themselves.
#[derive(Wire)]
pub(crate) struct Raised {
    pub(crate) ticks_ago: u32,
    pub(crate) actor: NetId,
    /// A command goes by its place among those that raised this frame's effects, which tells nobody who gave it.
    pub(crate) origin: Origin,
    pub(crate) message_type: MessageId,
    #[wire(max_len = MAX_EFFECT_BYTES)]
    pub(crate) bytes: Vec<u8>,
}

#[derive(Wire, Clone)]
pub(crate) struct Spawn {
    pub(crate) ticks_ago: u32,
    pub(crate) origin: Origin,
    /// The kind of its first element.
    pub(crate) kind: KindId,
    pub(crate) actor: NetId,
}

/// Each goes as `Some`, and `None` ends the frame.
#[derive(Wire, Clone, Copy)]
enum Code {
    Crossed,
    Arrived,
    Baseline,
    Watch,
    Unwatch,
    Checksum,
    Control,
    Coarse,
    Commanded,
    Extend,
    Spawned,
    Skipped,
    Caused,
    Effect,
    Chunk,
    Forget,
    Snapshots,
    LooseEffect,
    Pressed,
    Gave,
    Rare(Rare),
}

/// These share one code, so that they do not lengthen the others.
#[derive(Wire, Clone, Copy)]
enum Rare {
    Heal,
    Secrets,
    Gone,
    Detail,
    Expect,
    Install,
    Loading,
    PartChecksum,
    Keep,
    GroundLags,
    Probe,
    Revise,
}

impl Code {
    #[inline]
    fn write(self, writer: &mut BitWriter) {
        Some(self).encode(writer);
    }

    fn counter(self, traffic: &mut Traffic) -> Option<&mut u64> {
        match self {
            Self::Crossed
            | Self::Arrived
            | Self::Spawned
            | Self::Skipped
            | Self::Baseline
            | Self::Extend
            | Self::Caused
            | Self::Rare(Rare::Secrets) => Some(&mut traffic.actors),
            Self::Chunk
            | Self::Forget
            | Self::Rare(Rare::Expect)
            | Self::Rare(Rare::Install)
            | Self::Rare(Rare::Keep)
            | Self::Rare(Rare::GroundLags) => Some(&mut traffic.ground),
            Self::Pressed | Self::Rare(Rare::Revise) => Some(&mut traffic.inputs),
            Self::Commanded | Self::Gave | Self::Effect | Self::LooseEffect => {
                Some(&mut traffic.messages)
            }
            Self::Snapshots | Self::Coarse | Self::Rare(Rare::Gone) => Some(&mut traffic.snapshots),
            Self::Watch
            | Self::Unwatch
            | Self::Checksum
            | Self::Control
            | Self::Rare(Rare::Heal)
            | Self::Rare(Rare::Detail)
            | Self::Rare(Rare::Loading)
            | Self::Rare(Rare::Probe)
            | Self::Rare(Rare::PartChecksum) => None,
        }
    }
}

/// What a client has watched so far, which an operation's indices refer to.
pub(crate) trait Watched {
    fn scopes(&self) -> usize;
    fn seats(&self, scope: usize) -> usize;
    /// How many actors have left the scope in this frame.
    fn departures(&self, scope: usize) -> usize;
    /// The cell that it began to watch last.
    fn last_cell(&self) -> Cell;
}

/// What operations are applied to.
pub(crate) trait Target {
    fn watched(&self) -> &impl Watched;

    /// It reads whatever follows the operation.
    fn apply(&mut self, op: Op<'_>, reader: &mut BitReader<'_>) -> Result<(), DecodeError>;
}

impl Op<'_> {
    #[inline]
    pub(crate) fn write(&self, writer: &mut BitWriter) {
        let mut begin = |code: Code, choices: &[Choice]| {
            code.write(writer);
            for choice in choices {
                choice.write(writer);
            }
        };
        match *self {
            Self::Crossed { scope, from, departure } => {
                begin(Code::Crossed, &[scope, from, departure])
            }
            Self::Arrived { scope } => begin(Code::Arrived, &[scope]),
            Self::Baseline { scope, seat } => begin(Code::Baseline, &[scope, seat]),
            Self::Watch { cell, previous, seats } => {
                begin(Code::Watch, &[]);
                cell.encode_delta(&Some(previous), writer);
                seats.encode(writer);
            }
            Self::Unwatch { scope } => begin(Code::Unwatch, &[scope]),
            Self::Checksum(hash) => {
                begin(Code::Checksum, &[]);
                writer.write_bits(hash.into(), 32);
            }
            Self::Control { actor, is_admin } => {
                begin(Code::Control, &[]);
                (actor, is_admin).encode(writer);
            }
            Self::Heal => begin(Code::Rare(Rare::Heal), &[]),
            Self::Revise => begin(Code::Rare(Rare::Revise), &[]),
            Self::Commanded(count) => {
                begin(Code::Commanded, &[]);
                count.encode(writer);
            }
            Self::Extend { scope, seats } => {
                begin(Code::Extend, &[scope]);
                seats.encode(writer);
            }
            Self::Spawned { scope } => begin(Code::Spawned, &[scope]),
            Self::Skipped { scope } => begin(Code::Skipped, &[scope]),
            Self::Caused(ref spawns) => {
                begin(Code::Caused, &[]);
                spawns.encode(writer);
            }
            Self::LooseEffect(ref raised) => {
                begin(Code::LooseEffect, &[]);
                raised.encode(writer);
            }
            Self::Pressed { number, ticks_ago } => {
                begin(Code::Pressed, &[]);
                (number, ticks_ago).encode(writer);
            }
            Self::Gave { index, number } => {
                begin(Code::Gave, &[]);
                (index, number).encode(writer);
            }
            Self::Secrets { scope, seat } => begin(Code::Rare(Rare::Secrets), &[scope, seat]),
            Self::Effect(ref raised) => {
                begin(Code::Effect, &[]);
                raised.encode(writer);
            }
            Self::Chunk { cell, ref packed } => {
                begin(Code::Chunk, &[]);
                (cell, packed.len()).encode(writer);
                writer.write_bytes(packed);
            }
            Self::Forget { region } => {
                begin(Code::Forget, &[]);
                region.encode(writer);
            }
            Self::Snapshots { scope } => begin(Code::Snapshots, &[scope]),
            Self::Coarse { scope, actor, place } => {
                begin(Code::Coarse, &[scope]);
                coarse::write_head(actor, place, writer);
            }
            Self::Gone { actor, is_destroyed } => {
                begin(Code::Rare(Rare::Gone), &[]);
                (actor, is_destroyed).encode(writer);
            }
            Self::Detail { scope, seats } => {
                begin(Code::Rare(Rare::Detail), &[scope]);
                seats.encode(writer);
            }
            Self::Expect { cell } => {
                begin(Code::Rare(Rare::Expect), &[]);
                cell.encode(writer);
            }
            Self::Install { cell, parcel } => {
                begin(Code::Rare(Rare::Install), &[]);
                (cell, parcel).encode(writer);
            }
            Self::Keep { ref regions, ref except } => {
                begin(Code::Rare(Rare::Keep), &[]);
                regions.encode(writer);
                except.encode(writer);
            }
            Self::GroundLags(lags) => {
                begin(Code::Rare(Rare::GroundLags), &[]);
                lags.encode(writer);
            }
            Self::Probe(bytes) => {
                begin(Code::Rare(Rare::Probe), &[]);
                vec![u8::MAX; bytes].encode(writer);
            }
            Self::Loading(bytes) => {
                begin(Code::Rare(Rare::Loading), &[]);
                bytes.encode(writer);
            }
            Self::PartChecksum(PartChecksum { hash, ref scopes, has_ground, has_named_all }) => {
                begin(Code::Rare(Rare::PartChecksum), &[]);
                writer.write_bits(hash.into(), 32);
                for &bit in scopes.iter().chain(&[has_ground, has_named_all]) {
                    writer.write_bool(bit);
                }
            }
        }
    }

    fn read(
        code: Code,
        watched: &impl Watched,
        reader: &mut BitReader<'_>,
    ) -> Result<Self, DecodeError> {
        let scope = |reader: &mut BitReader<'_>| Choice::read(watched.scopes(), reader);
        Ok(match code {
            Code::Crossed => {
                let (scope, from) = (scope(reader)?, scope(reader)?);
                Self::Crossed {
                    scope,
                    from,
                    departure: Choice::read(watched.departures(from.index), reader)?,
                }
            }
            Code::Arrived => Self::Arrived { scope: scope(reader)? },
            Code::Baseline => {
                let scope = scope(reader)?;
                Self::Baseline { scope, seat: Choice::read(watched.seats(scope.index), reader)? }
            }
            Code::Watch => {
                let previous = watched.last_cell();
                let mut cell = Some(previous);
                cell.decode_delta(reader)?;
                Self::Watch { cell, previous, seats: Wire::decode(reader)? }
            }
            Code::Unwatch => Self::Unwatch { scope: scope(reader)? },
            Code::Checksum => Self::Checksum(reader.read_bits(32)? as u32),
            Code::Control => {
                Self::Control { actor: Wire::decode(reader)?, is_admin: Wire::decode(reader)? }
            }
            Code::Rare(Rare::Heal) => Self::Heal,
            Code::Rare(Rare::Revise) => Self::Revise,
            Code::Commanded => Self::Commanded(Wire::decode(reader)?),
            Code::Extend => Self::Extend { scope: scope(reader)?, seats: Wire::decode(reader)? },
            Code::Spawned => Self::Spawned { scope: scope(reader)? },
            Code::Skipped => Self::Skipped { scope: scope(reader)? },
            Code::Caused => Self::Caused(Wire::decode(reader)?),
            Code::LooseEffect => Self::LooseEffect(Wire::decode(reader)?),
            Code::Pressed => {
                Self::Pressed { number: Wire::decode(reader)?, ticks_ago: Wire::decode(reader)? }
            }
            Code::Gave => {
                Self::Gave { index: Wire::decode(reader)?, number: Wire::decode(reader)? }
            }
            Code::Rare(Rare::Secrets) => {
                let scope = scope(reader)?;
                Self::Secrets { scope, seat: Choice::read(watched.seats(scope.index), reader)? }
            }
            Code::Effect => Self::Effect(Wire::decode(reader)?),
            Code::Chunk => {
                Self::Chunk { cell: Wire::decode(reader)?, packed: Vec::decode(reader)?.into() }
            }
            Code::Forget => Self::Forget { region: Wire::decode(reader)? },
            Code::Snapshots => Self::Snapshots { scope: scope(reader)? },
            Code::Coarse => {
                let scope = scope(reader)?;
                let (actor, place) = coarse::read_head(watched.seats(scope.index), reader)?;
                Self::Coarse { scope, actor, place }
            }
            Code::Rare(Rare::Gone) => {
                Self::Gone { actor: Wire::decode(reader)?, is_destroyed: Wire::decode(reader)? }
            }
            Code::Rare(Rare::Detail) => {
                Self::Detail { scope: scope(reader)?, seats: Wire::decode(reader)? }
            }
            Code::Rare(Rare::Expect) => Self::Expect { cell: Wire::decode(reader)? },
            Code::Rare(Rare::Install) => {
                Self::Install { cell: Wire::decode(reader)?, parcel: Wire::decode(reader)? }
            }
            Code::Rare(Rare::Keep) => {
                Self::Keep { regions: Wire::decode(reader)?, except: Wire::decode(reader)? }
            }
            Code::Rare(Rare::GroundLags) => Self::GroundLags(Wire::decode(reader)?),
            Code::Rare(Rare::Probe) => Self::Probe(Vec::<u8>::decode(reader)?.len()),
            Code::Rare(Rare::Loading) => Self::Loading(Wire::decode(reader)?),
            Code::Rare(Rare::PartChecksum) => Self::PartChecksum(PartChecksum {
                hash: reader.read_bits(32)? as u32,
                scopes: (0..watched.scopes())
                    .map(|_| reader.read_bool())
                    .collect::<Result<_, _>>()?,
                has_ground: reader.read_bool()?,
                has_named_all: reader.read_bool()?,
            }),
        })
    }
}

/// Writes a scope's realm and layer, as a delta from those of the `previous` that was watched.
pub(crate) fn write_plane(scope: Address, previous: Address, writer: &mut BitWriter) {
    (scope.realm, scope.layer).encode_delta(&(previous.realm, previous.layer), writer);
}

/// Makes the previous scope's realm and layer those that were written.
pub(crate) fn read_plane(
    scope: &mut Address,
    reader: &mut BitReader<'_>,
) -> Result<(), DecodeError> {
    let mut plane = (scope.realm, scope.layer);
    plane.decode_delta(reader)?;
    (scope.realm, scope.layer) = plane;
    Ok(())
}

/// Follows each actor of a baseline, and says whether the actor of the next seat down comes too.
#[inline]
pub(crate) fn write_more(more: bool, writer: &mut BitWriter) {
    writer.write_bool(more);
}

pub(crate) fn read_more(reader: &mut BitReader<'_>) -> Result<bool, DecodeError> {
    reader.read_bool()
}

#[inline]
pub(crate) fn write_end(writer: &mut BitWriter) {
    None::<Code>.encode(writer);
}

/// Reads the operations to their end, and applies each before it reads the next.
pub(crate) fn read_ops(
    reader: &mut BitReader<'_>,
    target: &mut impl Target,
    traffic: &mut Traffic,
) -> Result<(), DecodeError> {
    while let Some(code) = Option::<Code>::decode(reader)? {
        let before = reader.remaining();
        let op = Op::read(code, target.watched(), reader)?;
        target.apply(op, reader)?;
        if let Some(bits) = code.counter(traffic) {
            *bits += (before - reader.remaining()) as u64;
        }
    }
    Ok(())
}
