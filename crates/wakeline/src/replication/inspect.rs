//! Shows and edits any element through its schema, so that an inspector needs no code for a game's types.

use super::kinds::{Kind, Kinds};
use crate::{
    ids::{KindId, NetId},
    wire::{BitReader, Schema, Value, Wire},
    world::{ActorId, World},
};

/// One element of an actor, taken apart.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Inspected {
    /// The name of its type.
    pub element: String,
    /// Its value, unless a part of it has a codec of its own.
    pub value: Option<Value>,
}

pub(crate) fn inspect(kinds: &Kinds, world: &World, actor: ActorId) -> Vec<Inspected> {
    let inspect = |kind: &Kind| {
        let (_, schema) = kind.element.as_ref()?;
        let bytes = kind.codec.bytes(world, actor)?;
        Some(Inspected { element: schema.name(), value: Value::from_bytes(schema, &bytes) })
    };
    kinds.iter().filter_map(inspect).collect()
}

/// An admin's change. It names one field, so that the others do not go back to how the admin saw them.
#[derive(Wire)]
pub(crate) struct FieldEdit {
    actor: NetId,
    kind: KindId,
    /// Without a field the edit sets the whole element.
    field: Option<usize>,
    bytes: Vec<u8>,
}

impl FieldEdit {
    /// Gives nothing unless the actor has such an element and field, and the value fits.
    pub(crate) fn new(
        kinds: &Kinds,
        world: &World,
        actor: ActorId,
        element: &str,
        field: Option<usize>,
        value: &Value,
    ) -> Option<Self> {
        let (kind, schema) = kinds.iter().find_map(|kind| {
            let (_, schema) = kind.element.as_ref()?;
            (schema.name() == element && !kind.is_built_in && kind.codec.is_on(world, actor))
                .then_some((kind.id, schema))
        })?;
        let bytes = value.to_bytes(schema_of(schema, field)?)?;
        Some(Self { actor: world.net_id(actor)?, kind, field, bytes })
    }

    /// Gives nothing if the edit makes no sense, and then changes nothing.
    pub(crate) fn apply(&self, kinds: &Kinds, world: &mut World) -> Option<()> {
        let actor = world.resolve(self.actor)?;
        let kind = kinds.get(self.kind).filter(|kind| !kind.is_built_in)?;
        let (_, schema) = kind.element.as_ref()?;
        let mut value = Value::from_bytes(schema, &kind.codec.bytes(world, actor)?)?;
        let part = match (&mut value, self.field) {
            (Value::Fields(fields), Some(field)) => &mut fields.get_mut(field)?.1,
            (whole, _) => whole,
        };
        *part = Value::from_bytes(schema_of(schema, self.field)?, &self.bytes)?;
        let present =
            Value::Option(Some(value.into())).to_bytes(&Schema::Option(schema.clone().into()))?;
        kind.codec.read(world, actor, &mut BitReader::new(&present)).ok()?;
        world.wake(actor);
        Some(())
    }
}

fn schema_of(element: &Schema, field: Option<usize>) -> Option<&Schema> {
    match (element, field) {
        (_, None) => Some(element),
        (Schema::Plain(inner), _) => schema_of(inner, field),
        (Schema::Struct { fields, .. }, Some(field)) => Some(&fields.get(field)?.schema),
        _ => None,
    }
}
