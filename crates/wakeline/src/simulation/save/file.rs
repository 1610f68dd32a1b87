//! What a save holds, part by part. A keyframe of a replay and a save of one player are the same, with parts left empty.

use crate::{
    grid::Cell,
    ids::NetId,
    stored::{
        bytes::{Blob, Keys, plain},
        error::FileError,
        shape::Shape,
    },
    world::{ActorId, World},
};

pub(crate) const MAX_ACTORS: usize = 1 << 22;
pub(crate) const MAX_PLAYERS: usize = 1 << 16;
/// The highest tick, and id of an actor or a player. It leaves the protocol's 48 bits of tick room to go on.
pub(crate) const MAX_COUNTER: u64 = 1 << 47;

plain! {
    struct SavedWorld {
        game: String,
        version: u64,
        tick: u64,
        resets: u64,
        seed: u64,
        random: u64,
        last_actor: u64,
        next_player: u64,
        /// Ids, from that of the globals on.
        actors: Keys,
        columns: Vec<Column>,
        /// The bits of an `f32`.
        chunk_size: u64,
        /// Each is the encoding of a `SavedPlayer`, or in a keyframe of a `Participant`.
        players: Vec<Blob>,
        /// Each actor's slot, then the slots' generations, and the vacant ones.
        slots: Keys,
        generations: Keys,
        vacant: Keys,
        tagged: Vec<Keys>,
        edited_chunks: Keys,
        awake_cells: Keys,
        /// The last ticks, oldest first, as far back as a shot can be judged.
        past: Vec<PastTick>,
    }
}

plain! {
    /// All the values of one type.
    struct Column {
        name: String,
        shape: Shape,
        /// For each value: the id of its actor, the cell of its chunk, or 0 for a resource.
        keys: Keys,
        values: Vec<Blob>,
        /// For a component: the actors that are listed as updating.
        updating: Keys,
    }
}

plain! {
    /// The actors that were shown late as one tick left them.
    struct PastTick {
        actors: Keys,
        columns: Vec<Column>,
    }
}

pub(crate) fn key_of_cell(Cell { x, y }: Cell) -> u64 {
    u64::from(x as u32) << 32 | u64::from(y as u32)
}

pub(crate) fn cell_of_key(key: u64) -> Cell {
    Cell { x: (key >> 32) as i32, y: key as i32 }
}

pub(crate) fn keys_of(world: &World, actors: impl IntoIterator<Item = ActorId>) -> Keys {
    actors.into_iter().filter_map(|actor| world.net_id(actor)).map(NetId::get).collect()
}

pub(crate) fn id_of_key(key: u64) -> Result<NetId, FileError> {
    key.try_into().ok().filter(|_| key <= MAX_COUNTER).map(NetId).ok_or(FileError::Damaged)
}

pub(crate) fn actor_of_key(world: &World, key: u64) -> Result<ActorId, FileError> {
    world.resolve_with_globals(id_of_key(key)?).ok_or(FileError::Damaged)
}

pub(crate) fn actors_of_keys(world: &World, keys: &Keys) -> Result<Vec<ActorId>, FileError> {
    keys.iter().map(|&key| actor_of_key(world, key)).collect()
}
