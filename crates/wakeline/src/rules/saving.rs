//! What a game says about its saves: which of its server's state they hold, and what has become of the names and the
//! types in older ones.

use std::{
    any::{Any, TypeId},
    sync::Arc,
};

use super::{Rules, mistakes::RulesError};
use crate::{
    input::Input,
    replication::kinds::Kind,
    simulation::referee::Referee,
    stored::{error::FileError, fit::Renames},
    wire::{self, DecodeError, Schema, Wire},
    world::Element,
};

#[derive(Clone, Default)]
pub(crate) struct Saving {
    pub(crate) game: String,
    pub(crate) version: u32,
    pub(crate) tags: Option<Schema>,
    /// That of a chunk.
    pub(crate) ground: Option<Schema>,
    pub(crate) globals: Vec<TypeId>,
    pub(crate) server_only: Vec<Kind>,
    pub(crate) resources: Vec<SavedResource>,
    /// The server-only elements that no save holds.
    pub(crate) left_out: Vec<(TypeId, &'static str)>,
    /// Of every element and resource, with their modules.
    pub(crate) rust_names: Vec<(TypeId, &'static str)>,
    pub(crate) renames: Renames,
    pub(crate) migrations: Vec<Migration>,
}

#[derive(Clone)]
pub(crate) struct SavedResource {
    pub(crate) type_id: TypeId,
    pub(crate) schema: Schema,
    pub(crate) encode: fn(&dyn Any) -> Vec<u8>,
    pub(crate) decode: DecodeResource,
}

type DecodeResource = fn(&[u8]) -> Result<Box<dyn Any + Send>, DecodeError>;

type Convert = Arc<dyn Fn(&[u8]) -> Result<Vec<u8>, DecodeError> + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Migration {
    /// It is for saves from before this version of the rules.
    pub(crate) version: u32,
    pub(crate) old: Schema,
    pub(crate) new: Schema,
    pub(crate) convert: Convert,
}

impl<I: Input> Rules<I> {
    /// Registers a [server-only](Self::server_only) element that [saves](crate::Save) hold.
    pub fn saved_server_only<T: Element + Wire>(mut self) -> Self {
        self.saving.server_only.push(Kind::of::<T>());
        self.server_only::<T>()
    }

    /// Registers a [resource](Self::resource) that [saves](crate::Save) hold. One that a save lacks is as `make` gives it.
    pub fn saved_resource<T: Wire + Send + 'static>(
        mut self,
        make: impl Fn() -> T + Send + Sync + 'static,
    ) -> Self {
        self.saving.resources.push(SavedResource {
            type_id: TypeId::of::<T>(),
            schema: T::schema(),
            encode: |value| {
                wire::to_bytes::<T>(
                    value.downcast_ref().expect("a resource is filed under its own type"),
                )
            },
            decode: |bytes| Ok(Box::new(wire::from_bytes::<T>(bytes)?)),
        });
        self.resource(make)
    }

    /// Runs on the server in place of the [start hooks](Self::on_start) when its world comes from a save, as to make
    /// again what no save holds. It gets the version of the rules that made the save.
    pub fn on_load<R>(
        mut self,
        hook: impl Fn(&mut Referee<I>, u32) -> R + Send + Sync + 'static,
    ) -> Self {
        self.hooks.load.push(Arc::new(move |world, version| _ = hook(world, version)));
        self
    }

    /// Says that what older saves call `old` is now called `new`. `old` is a type, as in `"Ship"`; a field or a variant,
    /// as in `"Boat.hp"`; or a tag or a button, as in `"flags.SUNK"`. `new` is the last part alone, as in `"health"`.
    pub fn renamed(mut self, old: &str, new: &str) -> Self {
        let new = new.rsplit_once('.').map_or(new, |(_, part)| part);
        self.saving.renames.renamed.push((old.into(), new.into()));
        self
    }

    /// Says that a type, a field or a flag is gone, so that what older saves hold of it is dropped. Without this such a
    /// save is refused. Names are as for [`renamed`](Self::renamed), and `"input"` is the inputs that actors held.
    pub fn retired(mut self, name: &str) -> Self {
        self.saving.renames.retired.push(name.into());
        self
    }

    /// Converts an element, a global, a resource or the ground in the saves from before a `version` of the rules.
    /// `Old` has the name that the type had then, and its fields. `New` is the type that it became in that version. Several
    /// of these for one `Old` split it, and those for later versions go on from the result.
    ///
    /// ```
    /// use wakeline::{Rules, Stick, Wire};
    ///
    /// mod before_2 {
    ///     #[derive(wakeline::Wire)]
    ///     pub struct Purse { pub pounds: u32, pub pence: u8 }
    /// }
    ///
    /// #[derive(Wire, Clone)]
    /// struct Purse { pence: u64 }
    ///
    /// let rules = Rules::<Stick>::new("market", 2)
    ///     .container::<Purse>()
    ///     .migrate(2, |old: before_2::Purse| Purse { pence: u64::from(old.pounds) * 100 + u64::from(old.pence) });
    /// ```
    pub fn migrate<Old: Wire, New: Wire>(
        mut self,
        version: u32,
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        let convert: Convert =
            Arc::new(move |bytes| Ok(wire::to_bytes(&convert(wire::from_bytes(bytes)?))));
        self.saving.migrations.push(Migration {
            version,
            old: Old::schema(),
            new: New::schema(),
            convert,
        });
        self
    }
}

impl Saving {
    /// Adds what the rest of the rules say.
    pub(super) fn of<I>(rules: &Rules<I>) -> Self {
        let is_saved = |type_id| {
            rules
                .saving
                .server_only
                .iter()
                .any(|it| it.element.as_ref().is_some_and(|it| it.0 == type_id))
        };
        let left_out =
            rules.elements.iter().filter(|it| it.kind.is_none() && !is_saved(it.type_id));
        Self {
            game: rules.name.clone(),
            version: rules.version,
            tags: rules.tags.schema.clone(),
            ground: rules.ground.as_ref().map(|ground| (ground.chunk_schema)()),
            globals: rules
                .elements
                .iter()
                .filter(|it| it.restore.is_some())
                .map(|it| it.type_id)
                .collect(),
            left_out: left_out.map(|it| (it.type_id, it.rust_name)).collect(),
            rust_names: rules
                .elements
                .iter()
                .map(|it| (it.type_id, it.rust_name))
                .chain(rules.resources.iter().map(|it| (it.type_id, it.rust_name)))
                .collect(),
            ..rules.saving.clone()
        }
    }
}

impl From<RulesError> for FileError {
    fn from(mistake: RulesError) -> Self {
        Self::BadRules(mistake.to_string())
    }
}
