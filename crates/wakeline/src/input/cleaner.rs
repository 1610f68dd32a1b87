//! Takes out of an input what no honest player could mean: floats that are not finite, and ids of unseen actors. It
//! works as the input is encoded, so a game's own type needs no code for it.

use super::{Input, axes::Axes};
use crate::{
    ids::NetId,
    wire::{self, BitWriter, Renames, Schema},
};

pub(crate) struct Cleaner {
    /// Most inputs have neither floats nor ids.
    is_needed: bool,
}

impl Cleaner {
    pub(crate) fn new(schema: &Schema, axes: &Axes) -> Self {
        let shape = schema.to_string();
        Self {
            is_needed: axes.has_rest()
                || ["f32", "f64", "NetId"].iter().any(|it| shape.contains(it)),
        }
    }

    /// Says whether the input, as it was given, names any actor.
    #[inline]
    pub(crate) fn clean<I: Input>(&self, input: &mut I, is_seen: impl Fn(NetId) -> bool) -> bool {
        if !self.is_needed {
            return false;
        }
        let (mut bytes, named) = encode(input, &[]);
        let unseen: Vec<_> = named.iter().copied().filter(|&id| !is_seen(id)).collect();
        if !unseen.is_empty() {
            (bytes, _) = encode(input, &unseen);
        }
        // A codec that was written by hand may refuse what it has been given in their place.
        *input = wire::from_bytes(&bytes).unwrap_or_default();
        !named.is_empty()
    }
}

/// Gives the bytes, and the ids that are left in them. The globals' id is one that resolves to nothing.
fn encode<I: Input>(input: &I, unseen: &[NetId]) -> (Vec<u8>, Vec<NetId>) {
    let known = unseen.iter().map(|id| [id.0, NetId::GLOBALS.0]).collect();
    let mut writer = BitWriter::new();
    writer.renames = Some(Renames { known, is_cleaning: true, ..Renames::default() }.into());
    input.encode(&mut writer);
    let renames = writer.renames.take().expect("a codec cannot reach them");
    (writer.into_bytes(), renames.unknown.into_iter().map(NetId).collect())
}
