//! The table of all that replicates of an actor. Both ends number its rows alike, so a correction names what it
//! changes in a few bits.

use std::{any::TypeId, marker::PhantomData, ops::Index, slice, sync::Arc};

use super::{
    audience::Audience,
    codec::{Codec, ElementType},
    drawing::{Drawer, DrawerOf},
    flags::Flags,
    held_input::Held,
    tracking::Tracker,
};
use crate::{
    grid::Space,
    ids::KindId,
    input::Input,
    wire::{BitReader, DecodeError, Schema, Wire, bit_width},
    world::{
        ActorId, Element, World,
        locator::{Extras, Locator},
        positioned::{PositionOf, Positioned},
    },
};

/// One row of the table: the held input, the tags, one type of element, or sleep.
#[derive(Clone)]
pub(crate) struct Kind {
    pub(crate) id: KindId,
    pub(crate) audience: Audience,
    /// Whether it has an update, so that it changes without a word on the wire.
    pub(crate) is_component: bool,
    pub(crate) is_shown_late: bool,
    /// Whether it is an element that the library keeps: an actor's parent, instance or owner.
    pub(crate) is_built_in: bool,
    /// The type and the schema of one of the game's elements.
    pub(crate) element: Option<(TypeId, Schema)>,
    pub(crate) codec: Arc<dyn Codec>,
    pub(crate) tracker: Arc<dyn Tracker>,
    /// The input, the tags and sleep have nothing to blend, or to place an actor by.
    pub(crate) drawer: Option<Arc<dyn Drawer>>,
    positioned: Option<Arc<dyn Positioned>>,
    /// An element's bit in [`World::columns_of`]. The input, the tags and sleep have none.
    column: u128,
}

impl Kind {
    /// A public container of the type `T`. [`Kinds::new`] gives it its number.
    pub(crate) fn of<T: Element + Wire>() -> Self {
        let erased = Arc::new(ElementType::<T>(PhantomData));
        Self {
            element: Some((TypeId::of::<T>(), T::schema())),
            drawer: Some(Arc::new(DrawerOf::<T>::Smooth)),
            positioned: if T::HAS_POSITION {
                Some(Arc::new(PositionOf::<T>(PhantomData)))
            } else {
                None
            },
            ..Self::plain(erased)
        }
    }

    fn plain(erased: Arc<impl Codec + Tracker + 'static>) -> Self {
        Self {
            id: KindId::INPUT,
            audience: Audience::All,
            is_component: false,
            is_shown_late: false,
            is_built_in: false,
            element: None,
            codec: erased.clone(),
            tracker: erased,
            drawer: None,
            positioned: None,
            column: 0,
        }
    }

    /// Whether a game can see it in a view: it is an element, or the tags.
    pub(crate) fn is_drawn(&self) -> bool {
        self.element.is_some() || self.id == KindId::TAGS
    }

    pub(crate) fn has_position(&self) -> bool {
        self.positioned.is_some()
    }

    pub(crate) fn has_height(&self) -> bool {
        self.positioned.as_ref().is_some_and(|it| it.has_height())
    }

    /// Overwrites the actor's value, as [`Codec::read`] does, and adds what that took to its row of `bits`.
    #[inline]
    pub(crate) fn read(
        &self,
        world: &mut World,
        actor: ActorId,
        reader: &mut BitReader<'_>,
        bits: &mut [u64],
    ) -> Result<Option<&'static str>, DecodeError> {
        let before = reader.remaining();
        let field = self.codec.read(world, actor, reader)?;
        bits[self.id.0] += (before - reader.remaining()) as u64;
        Ok(field)
    }

    /// Whether it is an element that is not among an actor's [`columns`](World::columns_of). Most are not.
    #[inline]
    pub(crate) fn is_missing_from(&self, columns: u128) -> bool {
        self.column & !columns != 0
    }

    /// Whether this is a component that the actor has.
    #[inline]
    pub(crate) fn steps(&self, world: &World, actor: ActorId) -> bool {
        self.is_component && self.codec.is_on(world, actor)
    }
}

pub(crate) struct Kinds {
    /// The held input first, then the tags, then the elements in the order of registration, then sleep.
    all: Vec<Kind>,
    /// Few or none, and every step that reads another element looks here.
    secrets: Vec<(TypeId, Audience)>,
    /// The [columns](World::columns_of) of the components, and of the elements that are shown late.
    component_columns: u128,
    late_columns: u128,
}

impl Kinds {
    pub(crate) fn new<I: Input>(shared_tags: u64, elements: impl Iterator<Item = Kind>) -> Self {
        let mut all = vec![
            Kind { element: None, drawer: None, ..Kind::of::<Held<I>>() },
            Kind::plain(Arc::new(Flags::tags(bit_width(shared_tags)))),
        ];
        all.extend(elements);
        all.push(Kind::plain(Arc::new(Flags::SLEEP)));
        let mut secrets = Vec::new();
        for (index, kind) in all.iter_mut().enumerate() {
            kind.id = KindId(index);
            if kind.audience != Audience::All {
                let (type_id, _) = kind.element.as_ref().expect("only an element can be a secret");
                secrets.push((*type_id, kind.audience));
            }
        }
        Self { all, secrets, component_columns: 0, late_columns: 0 }
    }

    /// Learns where the elements are kept, which is the same in all of a game's worlds.
    pub(crate) fn with_columns_of(mut self, world: &World) -> Self {
        for kind in &mut self.all {
            kind.column = kind.element.as_ref().map_or(0, |it| world.column_bit(it.0));
        }
        self.component_columns = self.components().map(|kind| kind.column).sum();
        self.late_columns = self.shown_late().map(|kind| kind.column).sum();
        self
    }

    pub(crate) fn locator(
        &self,
        space: Option<Space>,
        teleport_distance: f32,
        extras: Extras,
    ) -> Locator {
        let positioned =
            self.iter().filter_map(|kind| Some((kind.positioned.clone()?, kind.is_component)));
        Locator::new(space, teleport_distance, positioned, extras)
    }

    /// Lists, in order, the actors that are drawn as a jump between two worlds.
    pub(crate) fn find_jumps(
        &self,
        locator: &Locator,
        before: &World,
        after: &World,
        jumped: &mut Vec<ActorId>,
    ) {
        jumped.clear();
        for drawer in self.drawers() {
            drawer.find_jumps(locator, before, after, jumped);
        }
        jumped.sort_unstable();
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    #[inline]
    pub(crate) fn iter(&self) -> slice::Iter<'_, Kind> {
        self.all.iter()
    }

    /// For a number that came from the network.
    pub(crate) fn get(&self, id: KindId) -> Option<&Kind> {
        self.all.get(id.0)
    }

    #[inline]
    pub(crate) fn sleep(&self) -> KindId {
        KindId(self.all.len() - 1)
    }

    pub(crate) fn id_of<T: 'static>(&self) -> Option<KindId> {
        let is_wanted = |(type_id, _): &(TypeId, Schema)| *type_id == TypeId::of::<T>();
        self.iter().find(|kind| kind.element.as_ref().is_some_and(is_wanted)).map(|kind| kind.id)
    }

    #[inline]
    pub(crate) fn components(&self) -> impl Iterator<Item = &Kind> {
        self.iter().filter(|kind| kind.is_component)
    }

    /// Whether Step may change an actor.
    pub(crate) fn steps(&self, world: &World, actor: ActorId) -> bool {
        !world.is_asleep(actor) && world.columns_of(actor) & self.component_columns != 0
    }

    #[inline]
    pub(crate) fn shown_late(&self) -> impl Iterator<Item = &Kind> {
        self.iter().filter(|kind| kind.is_shown_late)
    }

    #[inline]
    pub(crate) fn has_shown_late(&self) -> bool {
        self.late_columns != 0
    }

    /// Whether an actor has an element that is shown late.
    #[inline]
    pub(crate) fn is_shown_late(&self, world: &World, actor: ActorId) -> bool {
        self.has_shown_late() && world.columns_of(actor) & self.late_columns != 0
    }

    /// Whether an actor has server-only elements, and nothing that replicates.
    pub(crate) fn is_server_only(&self, world: &World, actor: ActorId) -> bool {
        world.has_unreplicated(actor)
            && world.shared_tag_bits(actor) == 0
            && !self.iter().any(|kind| {
                kind.element.is_some() && !kind.is_built_in && kind.codec.is_on(world, actor)
            })
    }

    pub(crate) fn drawers(&self) -> impl Iterator<Item = &dyn Drawer> {
        self.iter().filter_map(|kind| kind.drawer.as_deref())
    }

    /// The kinds that have exactly this audience.
    #[inline]
    pub(crate) fn of(&self, audience: Audience) -> impl Iterator<Item = &Kind> {
        self.iter().filter(move |kind| kind.audience == audience)
    }

    #[inline]
    pub(crate) fn audience_of(&self, element: TypeId) -> Audience {
        let secret = self.secrets.iter().find(|(type_id, _)| *type_id == element);
        secret.map_or(Audience::All, |&(_, audience)| audience)
    }

    #[inline]
    pub(crate) fn has_secrets(&self, audience: Audience) -> bool {
        self.secrets.iter().any(|&(_, of)| of == audience)
    }

    /// The audiences that some secret of this game has.
    #[inline]
    pub(crate) fn secret_audiences(&self) -> impl Iterator<Item = Audience> {
        Audience::SECRET.into_iter().filter(|&audience| self.has_secrets(audience))
    }
}

impl Index<KindId> for Kinds {
    type Output = Kind;

    #[inline]
    fn index(&self, id: KindId) -> &Kind {
        &self.all[id.0]
    }
}
