//! Shows and edits any element through its schema.

use super::Rulebook;
use crate::{
    ActorId, NetId, Wire, World,
    wire::{BitReader, Schema, Value},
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

/// An admin's change. It names one field, so that the others do not go back to how the admin saw them.
#[derive(Wire)]
pub(crate) struct FieldEdit {
    actor: NetId,
    kind: usize,
    /// Without one it is the whole element.
    field: Option<usize>,
    bytes: Vec<u8>,
}

fn schema_of(element: &Schema, field: Option<usize>) -> Option<&Schema> {
    match (element, field) {
        (_, None) => Some(element),
        (Schema::Plain(inner), _) => schema_of(inner, field),
        (Schema::Struct { fields, .. }, Some(field)) => Some(&fields.get(field)?.schema),
        _ => None,
    }
}

impl<I> Rulebook<I> {
    pub(crate) fn inspect(&self, world: &World, actor: ActorId) -> Vec<Inspected> {
        let inspect = |(kind, schema): (usize, &Schema)| {
            let bytes = self.kinds[kind].bytes(world, actor)?;
            Some(Inspected { element: schema.name(), value: Value::from_bytes(schema, &bytes) })
        };
        self.schemas().filter_map(inspect).collect()
    }

    pub(crate) fn plan_field_edit(
        &self,
        world: &World,
        actor: ActorId,
        element: &str,
        field: Option<usize>,
        value: &Value,
    ) -> Option<FieldEdit> {
        let (kind, schema) = self.schemas().find(|&(kind, schema)| {
            schema.name() == element && self.kinds[kind].is_on(world, actor)
        })?;
        let bytes = value.to_bytes(schema_of(schema, field)?)?;
        Some(FieldEdit { actor: world.net_id(actor)?, kind, field, bytes })
    }

    /// Gives nothing if the edit makes no sense, and then changes nothing.
    pub(crate) fn edit_field(&self, world: &mut World, edit: &FieldEdit) -> Option<()> {
        let (actor, (_, schema)) =
            world.resolve(edit.actor).zip(self.schemas().find(|(kind, _)| *kind == edit.kind))?;
        let mut value = Value::from_bytes(schema, &self.kinds[edit.kind].bytes(world, actor)?)?;
        let part = match (&mut value, edit.field) {
            (Value::Fields(fields), Some(field)) => &mut fields.get_mut(field)?.1,
            (whole, _) => whole,
        };
        *part = Value::from_bytes(schema_of(schema, edit.field)?, &edit.bytes)?;
        let present =
            Value::Option(Some(value.into())).to_bytes(&Schema::Option(schema.clone().into()))?;
        self.kinds[edit.kind].read(world, actor, &mut BitReader::new(&present)).ok()?;
        world.wake(actor);
        Some(())
    }
}
