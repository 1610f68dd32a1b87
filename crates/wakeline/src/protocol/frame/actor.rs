//! A whole actor in a frame, for a client that did not have it: its id, its public state, and then the secrets that
//! this client may know. The public part is the same for every client, so the server can write it once.

use crate::{
    ids::NetId,
    math::Area,
    replication::{
        actor::{self, FirstChange},
        audience::Audience,
        kinds::Kinds,
    },
    wire::{BitReader, BitWriter, DecodeError, Wire},
    world::{ActorId, World},
};

/// Points are encoded relative to `area`, which is that of the actor's scope.
pub(crate) fn write_public(
    kinds: &Kinds,
    world: &World,
    actor: ActorId,
    area: Option<Area>,
    is_loose: bool,
    writer: &mut BitWriter,
) {
    world.net_id(actor).expect("a seated actor exists").encode(writer);
    writer.area = area;
    actor::write(kinds, world, actor, Audience::All, writer);
    writer.area = None;
    writer.write_bool(is_loose);
}

/// Writes what follows [`write_public`]: the secrets of each audience that `includes` the client.
#[inline]
pub(crate) fn write_secrets(
    kinds: &Kinds,
    world: &World,
    actor: ActorId,
    includes: impl Fn(Audience) -> bool,
    writer: &mut BitWriter,
) {
    for audience in kinds.secret_audiences() {
        let is_included = includes(audience);
        writer.write_bool(is_included);
        if is_included {
            actor::write(kinds, world, actor, audience, writer);
        }
    }
}

/// The id comes first, so that the reader can find or make the actor for [`read_state`].
pub(crate) fn read_id(reader: &mut BitReader<'_>) -> Result<NetId, DecodeError> {
    NetId::decode(reader)
}

/// What [`read_state`] found.
pub(crate) struct ReadActor {
    pub(crate) first_change: FirstChange,
    pub(crate) is_loose: bool,
}

/// Overwrites an actor with its public state and its secrets. Secrets that were not sent are removed.
pub(crate) fn read_state(
    kinds: &Kinds,
    world: &mut World,
    actor: ActorId,
    area: Option<Area>,
    reader: &mut BitReader<'_>,
    bits: &mut [u64],
) -> Result<ReadActor, DecodeError> {
    reader.area = area;
    let mut first_change = actor::read(kinds, world, actor, Audience::All, reader, bits)?;
    reader.area = None;
    let is_loose = reader.read_bool()?;
    for audience in kinds.secret_audiences() {
        let change = if reader.read_bool()? {
            actor::read(kinds, world, actor, audience, reader, bits)?
        } else {
            actor::remove_secrets(kinds, world, actor, audience)
        };
        first_change = first_change.or(change);
    }
    Ok(ReadActor { first_change, is_loose })
}
