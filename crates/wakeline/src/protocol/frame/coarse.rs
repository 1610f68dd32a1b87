//! A coarse snapshot: what has changed of one actor since a client last heard of it. It names the actor by its id and
//! needs no seat, so a client can be sent as few of them as its link carries.

use std::sync::Arc;

use super::Choice;
use crate::{
    ids::{KindId, NetId},
    math::Area,
    protocol::{
        parcel::{ParcelId, ParcelStore},
        unary::unary,
    },
    replication::{
        audience::Audience,
        kinds::{Kind, Kinds},
    },
    wire::{BitReader, BitWriter, DecodeError, Wire},
    world::{ActorId, World},
};

/// How the client hears of the actor from now on.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// By more of these. It stands still between them.
    Coarse,
    /// The same, but a client that lacks the actor ignores this, because some of its values are yet to come.
    Partial,
    /// By a block of its own. It joins the end of the list of the actors that the client follows.
    Followed,
    /// By its scope's block.
    Seat { seat: Choice, is_loose: bool },
}

unary! { Code { Coarse, Partial, Followed, Seat } }

/// One kind's value.
pub(crate) enum Value {
    /// As the kind's codec writes it.
    Whole(Arc<BitWriter>),
    /// A parcel has it as it once was, and perhaps a change brings that up to date.
    Parcel(ParcelId, Option<BitWriter>),
}

/// Most snapshots have just these.
fn is_usual(kind: &Kind) -> bool {
    kind.is_component && kind.audience == Audience::All
}

pub(super) fn write_head(actor: NetId, place: Place, writer: &mut BitWriter) {
    actor.encode(writer);
    match place {
        Place::Coarse => Code::Coarse.write(writer),
        Place::Partial => Code::Partial.write(writer),
        Place::Followed => Code::Followed.write(writer),
        Place::Seat { seat, is_loose } => {
            Code::Seat.write(writer);
            seat.write(writer);
            writer.write_bool(is_loose);
        }
    }
}

pub(super) fn read_head(
    seats: usize,
    reader: &mut BitReader<'_>,
) -> Result<(NetId, Place), DecodeError> {
    let actor = NetId::decode(reader)?;
    let place = match Code::read(reader)? {
        Code::Coarse => Place::Coarse,
        Code::Partial => Place::Partial,
        Code::Followed => Place::Followed,
        Code::Seat => {
            Place::Seat { seat: Choice::read(seats, reader)?, is_loose: reader.read_bool()? }
        }
    };
    Ok((actor, place))
}

/// `values` are in the order of their kinds.
pub(crate) fn write_values(kinds: &Kinds, values: &[(KindId, Value)], writer: &mut BitWriter) {
    let whole = values.iter().map(|(id, value)| matches!(value, Value::Whole(_)).then_some(*id));
    let has_usual = whole.eq(kinds.iter().filter(|kind| is_usual(kind)).map(|kind| Some(kind.id)));
    writer.write_bool(has_usual);
    if !has_usual {
        writer.write_bool(!values.is_empty());
    }
    let mut next = 0;
    for (id, value) in values {
        if !has_usual {
            for kind in next..=id.0 {
                writer.write_bool(kind == id.0);
            }
            writer.write_bool(matches!(value, Value::Parcel(..)));
        }
        next = id.0 + 1;
        match value {
            Value::Whole(bits) => writer.append(bits),
            Value::Parcel(parcel, change) => {
                (*parcel, change.is_some()).encode(writer);
                if let Some(change) = change {
                    writer.append(change);
                }
            }
        }
    }
    if !has_usual && !values.is_empty() {
        for _ in next..kinds.len() {
            writer.write_bool(false);
        }
    }
}

/// Points in a whole value are relative to `area`.
pub(crate) fn read_values(
    kinds: &Kinds,
    (world, actor): (&mut World, ActorId),
    area: Option<Area>,
    parcels: &ParcelStore,
    reader: &mut BitReader<'_>,
    bits: &mut [u64],
) -> Result<(), DecodeError> {
    let has_usual = reader.read_bool()?;
    if !has_usual && !reader.read_bool()? {
        return Ok(());
    }
    for kind in kinds.iter() {
        let is_included = if has_usual { is_usual(kind) } else { reader.read_bool()? };
        if !is_included {
            continue;
        }
        if !has_usual && reader.read_bool()? {
            let (parcel, has_change) = Wire::decode(reader)?;
            kind.codec.read(world, actor, &mut BitReader::new(parcels.get(parcel)?))?;
            if has_change {
                kind.codec.read_change(world, actor, reader)?;
            }
        } else {
            reader.area = area;
            kind.read(world, actor, reader, bits)?;
            reader.area = None;
        }
    }
    Ok(())
}
