//! Lists all the types that a game's worlds can hold under the names that files give them, and gets and sets their values
//! as bytes.

use std::{any::TypeId, sync::Arc};

use super::file::{Column, actor_of_key, cell_of_key, key_of_cell, keys_of};
use crate::{
    ids::{KindId, NetId},
    input::Input,
    replication::{
        codec::Codec,
        held_input::{Held, Unredacted},
        kinds::Kind,
    },
    rules::{rulebook::Rulebook, saving::Saving},
    simulation::players::Membership,
    stored::{
        bytes::Blob,
        error::{FileError, damaged},
        shape::Shape,
    },
    wire::{self, BitReader, BitWriter, DecodeError, Schema, Wire, bit_width},
    world::{ActorId, World, attach::Parent, instance::InInstance, owner::OwnedBy},
};

/// The library's own columns have names that no type of a game can.
pub(super) const NEXT_INPUT: &str = "next input";

/// Where the values of one entry are.
#[derive(Clone)]
pub(crate) enum Home {
    Input,
    PrivateInput,
    /// The inputs that the next tick takes up. They are not in the world.
    NextInput,
    /// Those of these bits.
    Tags(u64),
    Sleep,
    Element {
        type_id: TypeId,
        codec: Arc<dyn Codec>,
        is_global: bool,
    },
    Ground,
    /// With its index among those that are saved.
    Resource(usize),
}

pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) shape: Shape,
    pub(crate) home: Home,
    /// What replicates of an actor has one.
    pub(crate) kind: Option<KindId>,
}

pub(crate) struct Catalog(pub(crate) Vec<Entry>);

impl Catalog {
    /// What clients can have: the input, the tags, the elements in the order of registration, sleep, and the ground.
    pub(crate) fn shared<I: Input>(rules: &Rulebook<I>) -> Self {
        Self::with_tags(rules, !rules.local_tags)
    }

    /// The same, and then what only the server has.
    pub(super) fn whole<I: Input>(rules: &Rulebook<I>) -> Self {
        let mut catalog = Self::with_tags(rules, u64::MAX);
        catalog.add("private input", &I::schema(), Home::PrivateInput, None);
        catalog.add(NEXT_INPUT, &I::schema(), Home::NextInput, None);
        for kind in [&Kind::of::<Membership>()].into_iter().chain(&rules.saving.server_only) {
            catalog.add_element(rules, kind, None);
        }
        for (index, resource) in rules.saving.resources.iter().enumerate() {
            catalog.add(&resource.schema.name(), &resource.schema, Home::Resource(index), None);
        }
        catalog.name_twins_by_path(&rules.saving);
        catalog
    }

    /// The order of two types of one name can change, and must not decide which gets whose values.
    fn name_twins_by_path(&mut self, saving: &Saving) {
        let names = Vec::from_iter(self.0.iter().map(|it| it.name.clone()));
        for (index, name) in names.iter().enumerate() {
            let type_id = match self.0[index].home {
                Home::Element { type_id, .. } => type_id,
                Home::Resource(index) => saving.resources[index].type_id,
                _ => continue,
            };
            if (name.contains('#') || names.contains(&format!("{name}#2")))
                && let Some(&(_, path)) = saving.rust_names.iter().find(|it| it.0 == type_id)
                && self.find(path).is_none()
            {
                self.0[index].name = path.into();
            }
        }
    }

    /// Adds an empty column for each type that has none. They show which names the rules had, which renaming depends on.
    pub(super) fn with_the_rest(&self, mut columns: Vec<Column>) -> Vec<Column> {
        for Entry { name, .. } in &self.0 {
            if columns.iter().all(|column| column.name != *name) {
                columns.push(Column { name: name.clone(), ..Column::default() });
            }
        }
        columns
    }

    fn with_tags<I: Input>(rules: &Rulebook<I>, mask: u64) -> Self {
        let mut catalog = Self(Vec::new());
        catalog.add("held input", &<(I, Option<I>)>::schema(), Home::Input, Some(KindId::INPUT));
        let mut flags = match &rules.saving.tags {
            Some(Schema::Flags(flags)) => flags.clone(),
            _ => Vec::new(),
        };
        flags.iter_mut().for_each(|flag| flag.1 &= mask);
        let all = flags.iter().fold(0, |all, flag| all | flag.1);
        catalog.add("the tags", &Schema::Flags(flags), Home::Tags(all), Some(KindId::TAGS));
        for kind in rules.kinds.iter() {
            catalog.add_element(rules, kind, Some(kind.id));
        }
        catalog.add("is asleep", &<()>::schema(), Home::Sleep, Some(rules.kinds.sleep()));
        if let Some(ground) = &rules.saving.ground {
            catalog.add(&ground.name(), ground, Home::Ground, None);
        }
        catalog
    }

    fn add_element<I>(&mut self, rules: &Rulebook<I>, kind: &Kind, id: Option<KindId>) {
        let Some((type_id, schema)) = &kind.element else { return };
        let own = [
            (TypeId::of::<Parent>(), "the parent"),
            (TypeId::of::<InInstance>(), "the instance"),
            (TypeId::of::<OwnedBy>(), "the owner"),
            (TypeId::of::<Membership>(), "the group"),
        ];
        let name =
            own.iter().find(|it| it.0 == *type_id).map_or_else(|| schema.name(), |it| it.1.into());
        let is_global = rules.saving.globals.contains(type_id);
        self.add(
            &name,
            schema,
            Home::Element { type_id: *type_id, codec: kind.codec.clone(), is_global },
            id,
        );
    }

    /// The second type of one name is `Name#2`.
    fn add(&mut self, name: &str, schema: &Schema, home: Home, kind: Option<KindId>) {
        let twins = self.0.iter().filter(|it| it.name.split('#').next() == Some(name)).count();
        let name = if twins == 0 { name.into() } else { format!("{name}#{}", twins + 1) };
        self.0.push(Entry { name, shape: Shape::of(schema), home, kind });
    }

    pub(super) fn find(&self, name: &str) -> Option<&Entry> {
        self.0.iter().find(|entry| entry.name == name)
    }

    /// The columns of a world that are not empty.
    pub(crate) fn columns<I: Input>(&self, world: &World) -> Vec<Column> {
        let columns = self.0.iter().map(|entry| entry.column::<I>(world, entry.keys(world)));
        columns.filter(|column| !column.keys.is_empty()).collect()
    }

    /// The same for some of its actors.
    pub(super) fn columns_of<I: Input>(&self, world: &World, actors: &[ActorId]) -> Vec<Column> {
        let keys = keys_of(world, actors.iter().copied());
        let entries = self.0.iter().filter(|entry| !matches!(entry.home, Home::Ground));
        let columns = entries.map(|entry| entry.column::<I>(world, keys.to_vec()));
        columns.filter(|column| !column.keys.is_empty()).collect()
    }

    /// Gives a world, which has the actors, the values of columns that are in today's shapes.
    pub(crate) fn fill<I: Input>(
        &self,
        world: &mut World,
        columns: &[Column],
    ) -> Result<(), FileError> {
        for column in columns {
            let entry =
                self.find(&column.name).filter(|_| column.keys.len() == column.values.len());
            let entry = entry.ok_or(FileError::Damaged)?;
            for (&key, value) in column.keys.iter().zip(&column.values) {
                entry.set::<I>(world, key, Some(value))?;
            }
        }
        Ok(())
    }
}

impl Entry {
    /// Whether a value of this entry can be under a key.
    pub(crate) fn takes(&self, key: u64) -> bool {
        match self.home {
            Home::Ground => true,
            Home::Resource(_) => key == 0,
            // An ordinary actor can have a value of a global's type too.
            Home::Element { is_global: true, .. } => key >= NetId::GLOBALS.get(),
            _ => key > NetId::GLOBALS.get(),
        }
    }

    /// The keys that may have a value, in the world's own order.
    pub(crate) fn keys(&self, world: &World) -> Vec<u64> {
        match &self.home {
            Home::Element { codec, .. } => keys_of(world, codec.actors(world).iter().copied()).0,
            Home::Ground => {
                let mut keys =
                    Vec::from_iter(world.chunks.iter().map(|(cell, _)| key_of_cell(cell)));
                keys.sort_unstable();
                keys
            }
            Home::NextInput | Home::Resource(_) => Vec::new(),
            _ => keys_of(world, world.actors()).0,
        }
    }

    pub(super) fn empty_column(&self) -> Column {
        Column { name: self.name.clone(), shape: self.shape.clone(), ..Column::default() }
    }

    fn column<I: Input>(&self, world: &World, keys: Vec<u64>) -> Column {
        let mut column = self.empty_column();
        (column.keys.0, column.values) =
            keys.into_iter().filter_map(|key| Some((key, self.get::<I>(world, key)?))).unzip();
        column
    }

    pub(crate) fn get<I: Input>(&self, world: &World, key: u64) -> Option<Blob> {
        let actor = || actor_of_key(world, key).ok();
        let bytes = match &self.home {
            Home::Input => {
                let Held::<I> { input, before } = world.get(actor()?).cloned()?;
                wire::to_bytes(&(input, before))
            }
            Home::PrivateInput => wire::to_bytes(&world.get::<Unredacted<I>>(actor()?)?.0),
            // As `Buttons` with no presses are, so that they are matched by name in the same way.
            &Home::Tags(all) => {
                let mut writer = BitWriter::new();
                writer.write_bits(
                    Some(world.tag_bits(actor()?) & all).filter(|&tags| tags != 0)?,
                    bit_width(all),
                );
                writer.write_bool(false);
                writer.into_bytes()
            }
            Home::Sleep => world.is_asleep(actor()?).then(Vec::new)?,
            Home::Element { codec, .. } => codec.bytes(world, actor()?)?,
            Home::Ground => world.chunks.encoded(cell_of_key(key))?,
            Home::NextInput | Home::Resource(_) => return None,
        };
        Some(bytes.into())
    }

    pub(crate) fn set<I: Input>(
        &self,
        world: &mut World,
        key: u64,
        bytes: Option<&[u8]>,
    ) -> Result<(), FileError> {
        fn put<T: Clone + Send + Sync + 'static>(
            world: &mut World,
            actor: ActorId,
            value: Option<T>,
        ) {
            match value {
                Some(value) => world.insert(actor, value),
                None => world.remove::<T>(actor),
            };
        }
        fn decode<T: Wire>(bytes: Option<&[u8]>) -> Result<Option<T>, FileError> {
            bytes.map(wire::from_bytes).transpose().map_err(damaged)
        }
        let actor = actor_of_key(world, key);
        match &self.home {
            _ if !self.takes(key) => return Err(FileError::Damaged),
            Home::Element { .. } if key == NetId::GLOBALS.get() && bytes.is_none() => {
                return Err(FileError::Damaged);
            }
            Home::Input => put(
                world,
                actor?,
                decode(bytes)?.map(|(input, before)| Held::<I> { input, before }),
            ),
            Home::PrivateInput => put(world, actor?, decode::<I>(bytes)?.map(Unredacted)),
            &Home::Tags(all) => {
                let read = |bytes| -> Result<_, DecodeError> {
                    BitReader::new(bytes).read_bits(bit_width(all))
                };
                world.set_tag_bits(actor?, bytes.map_or(Ok(0), read).map_err(damaged)? & all);
            }
            Home::Sleep => world.set_asleep(actor?, bytes.is_some()),
            Home::Element { codec, .. } => {
                codec.set_bytes(world, actor?, bytes).map_err(damaged)?
            }
            Home::Ground => world.chunks.set_encoded(cell_of_key(key), bytes).map_err(damaged)?,
            Home::NextInput | Home::Resource(_) => {}
        }
        Ok(())
    }
}
