//! Treats all the kinds of one actor as a whole: to send it, to compare it with the server's, and to hash it.

use xxhash_rust::xxh3::xxh3_64;

use super::{
    audience::Audience,
    codec::write_removal,
    kinds::{Kind, Kinds},
    mismatch::Mismatch,
};
use crate::{
    ids::KindId,
    wire::{BitReader, BitWriter, DecodeError, Wire},
    world::{ActorId, World},
};

/// The first kind that a read changed, and the field in it.
pub(crate) type FirstChange = Option<(KindId, &'static str)>;

/// Writes each kind that has exactly this audience.
pub(crate) fn write(
    kinds: &Kinds,
    world: &World,
    actor: ActorId,
    audience: Audience,
    writer: &mut BitWriter,
) {
    let columns = world.columns_of(actor);
    for kind in kinds.of(audience) {
        if kind.is_missing_from(columns) {
            write_removal(writer);
        } else {
            kind.codec.write(world, actor, writer);
        }
    }
}

/// Overwrites the actor with what [`write`] wrote, and counts the `bits` of each kind.
pub(crate) fn read(
    kinds: &Kinds,
    world: &mut World,
    actor: ActorId,
    audience: Audience,
    reader: &mut BitReader<'_>,
    bits: &mut [u64],
) -> Result<FirstChange, DecodeError> {
    let mut first = None;
    for kind in kinds.of(audience) {
        let field = kind.read(world, actor, reader, bits)?;
        first = first.or(field.map(|field| (kind.id, field)));
    }
    Ok(first)
}

/// Takes away the actor's secrets of one audience.
pub(crate) fn remove_secrets(
    kinds: &Kinds,
    world: &mut World,
    actor: ActorId,
    audience: Audience,
) -> FirstChange {
    // A zero bit is an absent element, and a game has at most 128 kinds.
    read(kinds, world, actor, audience, &mut BitReader::new(&[0; 16]), &mut [0; 128])
        .expect("every secret is an element, which may be absent")
}

/// Gives the corrections that make an actor's components and sleep right, whatever a client has.
pub(crate) fn overwrite(
    kinds: &Kinds,
    world: &World,
    actor: ActorId,
    scratch: &mut BitWriter,
    mut sink: impl FnMut(KindId, &BitWriter),
) {
    for kind in kinds.iter() {
        let steps = kind.steps(world, actor);
        if steps {
            scratch.clear();
            write_removal(scratch);
            sink(kind.id, scratch);
        }
        if steps || kind.id == kinds.sleep() {
            scratch.clear();
            kind.codec.write(world, actor, scratch);
            sink(kind.id, scratch);
        }
    }
}

/// The first element and field in which a client's actor differs from the server's, but for secrets that it lacks.
pub(crate) fn compare<'a>(
    kinds: impl Iterator<Item = &'a Kind>,
    client: (&World, ActorId),
    server: (&World, ActorId),
) -> Option<Mismatch> {
    let columns = client.0.columns_of(client.1) | server.0.columns_of(server.1);
    let (kind, field) = kinds
        .filter(|kind| !kind.is_missing_from(columns))
        .filter(|kind| kind.audience == Audience::All || kind.codec.is_on(client.0, client.1))
        .find_map(|kind| Some((kind, kind.codec.compare(client, server)?)))?;
    Some(Mismatch { actor: client.0.net_id(client.1)?, element: kind.codec.name(), field })
}

/// A checksum is the sum of these hashes, so the order of actors does not matter. Having no secrets adds nothing.
pub(crate) fn hash(
    kinds: &Kinds,
    world: &World,
    actor: ActorId,
    audience: Audience,
    scratch: &mut BitWriter,
) -> u64 {
    let Some(net_id) = world.net_id(actor) else { return 0 };
    if audience != Audience::All && !kinds.of(audience).any(|kind| kind.codec.is_on(world, actor)) {
        return 0;
    }
    scratch.clear();
    net_id.encode(scratch);
    write(kinds, world, actor, audience, scratch);
    xxh3_64(scratch.finish())
}

/// The hash of the ground, and of all actors.
pub(crate) fn hash_world(kinds: &Kinds, world: &World) -> u64 {
    let mut scratch = BitWriter::new();
    let mut sum = world.chunks.hash_all();
    for audience in kinds.secret_audiences().chain([Audience::All]) {
        for actor in world.actors_and_globals() {
            sum = sum.wrapping_add(hash(kinds, world, actor, audience, &mut scratch));
        }
    }
    sum
}
