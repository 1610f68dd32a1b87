//! Rules that have been checked, in the form that the rest of the library uses.

use std::{
    any::{TypeId, type_name},
    marker::PhantomData,
    ops::Deref,
    sync::Arc,
    time::Duration,
};

use xxhash_rust::xxh3::xxh3_64;

use super::{
    Fingerprint, Rules, RulesError, Update,
    fingerprint::agreed_parts,
    kind::{ElementKind, Kind},
    marks::MarkKind,
    mistakes::check,
};
use crate::{
    ActorId, Input, NetId, Point, Wire, World,
    grid::{Cell, Space},
    ground::{Chunks, Layout},
    protocol::Mismatch,
    simulation::Held,
    wire::{BitReader, BitWriter, DecodeError, Schema, bit_width},
    world::Column,
};

/// Held input and tags come before the elements.
const FIRST_ELEMENT_KIND: usize = 2;

pub(crate) struct Rulebook<I> {
    rules: Rules<I>,
    /// Held input first, then tags, then the elements, then sleep.
    pub(crate) kinds: Vec<Arc<dyn Kind>>,
    /// The kinds that are shown late.
    pub(crate) late: Vec<Arc<dyn Kind>>,
    pub(crate) ground: Option<Arc<Layout>>,
    /// The kinds that have an update, so that their actors change without a word on the wire.
    pub(crate) components: Vec<Arc<dyn Kind>>,
    pub(crate) updates: Vec<Update<I>>,
    pub(crate) space: Option<Space>,
    pub(crate) view_radius: u32,
    /// What each hash of the fingerprint covers.
    parts: Vec<String>,
    pub(crate) fingerprint: Fingerprint,
}

impl<I: Input> Rulebook<I> {
    pub(crate) fn new(rules: Rules<I>) -> Result<Arc<Self>, RulesError> {
        check(&rules).map_err(RulesError)?;
        let space = rules.grid.map(|(cell_size, _)| Space::new(cell_size));
        let space = space
            .map(|space| rules.wrap.map_or(space, |(columns, rows)| space.wrapping(columns, rows)));
        let shared_tags = rules.tags.all & !rules.tags.local;
        let mut kinds: Vec<Arc<dyn Kind>> = vec![
            Arc::new(ElementKind::<Held<I>>(PhantomData)),
            Arc::new(MarkKind::tags(bit_width(shared_tags))),
        ];
        let (mut components, mut updates, mut late) = (Vec::new(), Vec::new(), Vec::new());
        for element in &rules.elements {
            let Some((kind, _)) = &element.replicated else { continue };
            kinds.push(kind.clone());
            late.extend(is_late(&rules, element.type_id).then(|| kind.clone()));
            if let Some(update) = &element.update {
                components.push(kind.clone());
                updates.push(update.clone());
            }
        }
        kinds.push(Arc::new(MarkKind::SLEEP));
        let ground = rules.ground.as_ref().map(|ground| {
            let chunks = space.and_then(|space| space.divided(ground.chunk_size));
            Arc::new((ground.layout)(chunks.unwrap_or(Space::new(ground.chunk_size)), ground.reach))
        });
        let (parts, texts): (Vec<_>, Vec<_>) = agreed_parts(&rules, space).into_iter().unzip();
        let fingerprint =
            Fingerprint(texts.iter().map(|text| xxh3_64(text.as_bytes()) as u32).collect());
        let view_radius = rules.grid.map_or(0, |(_, radius)| radius);
        Ok(Arc::new(Self {
            rules,
            kinds,
            components,
            late,
            ground,
            updates,
            space,
            view_radius,
            parts,
            fingerprint,
        }))
    }

    pub(crate) fn new_world(&self, tracked: bool) -> World {
        // Bits that the rules do not name as shared never go on the wire.
        let mut world = World::networked(!self.rules.tags.all | self.rules.tags.local, tracked);
        world.chunks = Chunks::new(self.ground.clone());
        world.add_column(Column::<Held<I>>::new(true, false));
        self.rules.elements.iter().for_each(|element| (element.install)(&mut world, tracked));
        world
    }
}

impl<I> Rulebook<I> {
    pub(crate) fn ticks_per_second(&self) -> u32 {
        self.rules.tick_rate
    }

    pub(crate) fn tick_duration(&self) -> Duration {
        Duration::from_secs(1) / self.rules.tick_rate
    }

    pub(crate) fn frame_ticks(&self) -> usize {
        self.rules.ticks_per_frame as usize
    }

    pub(crate) fn is_teleport(&self, from: Point, to: Point) -> bool {
        let [x, y] = self.offset(from, to);
        (x * x + y * y).sqrt() > self.rules.teleport_distance
    }

    pub(crate) fn rewind_ticks(&self) -> u32 {
        (self.rules.max_rewind * self.rules.tick_rate).as_secs() as u32
    }

    /// A client also draws from its history, up to about half a second back.
    pub(crate) fn history_ticks(&self) -> usize {
        self.rewind_ticks().max(self.rules.tick_rate / 2) as usize
    }

    /// The cell of the grid that holds a chunk of the ground.
    pub(crate) fn region_of(&self, chunk: Cell) -> Option<Cell> {
        Some(self.space?.cell_of(self.ground.as_ref()?.space.centre(chunk)))
    }

    pub(crate) fn kind_of<T: 'static>(&self) -> Option<usize> {
        let mut replicated =
            self.rules.elements.iter().filter(|element| element.replicated.is_some());
        replicated
            .position(|element| element.type_id == TypeId::of::<T>())
            .map(|index| FIRST_ELEMENT_KIND + index)
    }

    /// The kind and schema of each element that replicates.
    pub(crate) fn schemas(&self) -> impl Iterator<Item = (usize, &Schema)> {
        (FIRST_ELEMENT_KIND..).zip(
            self.rules.elements.iter().filter_map(|element| Some(&element.replicated.as_ref()?.1)),
        )
    }

    /// Gives the corrections that make an actor's components and sleep right, whatever a client has.
    pub(crate) fn overwrite(
        &self,
        world: &World,
        actor: ActorId,
        scratch: &mut BitWriter,
        mut sink: impl FnMut(usize, &BitWriter),
    ) {
        let is_component =
            |kind| self.components.iter().any(|component| Arc::ptr_eq(component, kind));
        for (index, kind) in self.kinds.iter().enumerate() {
            let steps = is_component(kind) && kind.is_on(world, actor);
            if steps {
                // Once the element is removed, the next correction is a whole value and not a delta.
                scratch.clear();
                scratch.write_bool(false);
                sink(index, scratch);
            }
            if steps || index == self.kinds.len() - 1 {
                scratch.clear();
                kind.write(world, actor, scratch);
                sink(index, scratch);
            }
        }
    }

    pub(crate) fn local_tags(&self) -> u64 {
        self.rules.tags.local
    }

    pub(crate) fn controlled_tags(&self) -> u64 {
        self.rules.tags.controlled
    }

    #[track_caller]
    pub(crate) fn fixed_data<T: 'static>(&self) -> &T {
        let found = self.rules.fixed.iter().find_map(|(data, ..)| data.downcast_ref());
        let Some(data) = found else {
            panic!("`{}` is not in this game's rules: give it to `fixed`", type_name::<T>())
        };
        data
    }

    pub(crate) fn message_types(&self) -> usize {
        self.rules.messages.len()
    }

    #[track_caller]
    pub(crate) fn message_type<M: 'static>(&self) -> usize {
        let found =
            self.rules.messages.iter().position(|(type_id, _)| *type_id == TypeId::of::<M>());
        let Some(index) = found else {
            panic!("`{}` is not in this game's rules: register it with `message`", type_name::<M>())
        };
        index
    }

    /// The first thing in which another build's fingerprint differs from this one's.
    pub(crate) fn first_difference(&self, other: &Fingerprint) -> Option<&str> {
        let differs = |&index: &usize| other.0.get(index) != Some(&self.fingerprint.0[index]);
        (0..self.parts.len()).find(differs).map(|index| &*self.parts[index])
    }

    /// Where the actor is: the first position among its elements.
    pub(crate) fn position(&self, world: &World, actor: ActorId) -> Option<Point> {
        self.kinds.iter().find_map(|kind| kind.position(world, actor))
    }

    pub(crate) fn offset(&self, from: Point, to: Point) -> [f32; 2] {
        self.space.map_or(to - from, |space| space.offset(from, to))
    }

    /// Writes all that clients know of an actor.
    pub(crate) fn write_actor(&self, world: &World, actor: ActorId, writer: &mut BitWriter) {
        world
            .net_id(actor)
            .expect("the world came from rules, and the actor exists")
            .encode(writer);
        self.kinds.iter().for_each(|kind| kind.write(world, actor, writer));
    }

    /// Creates or overwrites the actor that was written, whose id has been read. For one that was here, it says what changed.
    pub(crate) fn read_actor(
        &self,
        world: &mut World,
        net_id: NetId,
        reader: &mut BitReader<'_>,
    ) -> Result<(ActorId, Option<Mismatch>), DecodeError> {
        let known = world.resolve(net_id);
        let (actor, mut mismatch) = (known.unwrap_or_else(|| world.spawn_as(net_id)), None);
        for kind in &self.kinds {
            if let Some(field) = kind.read(world, actor, reader)?.filter(|_| known.is_some()) {
                mismatch.get_or_insert_with(|| Mismatch {
                    actor: net_id,
                    element: kind.name(),
                    field,
                });
            }
        }
        Ok((actor, mismatch))
    }

    /// The first element and field in which two actors differ.
    pub(crate) fn compare(&self, a: (&World, ActorId), b: (&World, ActorId)) -> Option<Mismatch> {
        let (kind, field) = self.kinds.iter().find_map(|kind| Some((kind, kind.compare(a, b)?)))?;
        Some(Mismatch { actor: a.0.net_id(a.1)?, element: kind.name(), field })
    }

    /// A checksum is the sum of these, so the order of actors does not matter.
    pub(crate) fn hash_actor(&self, world: &World, actor: ActorId, scratch: &mut BitWriter) -> u64 {
        scratch.clear();
        self.write_actor(world, actor, scratch);
        xxh3_64(scratch.finish())
    }

    pub(crate) fn hash_world(&self, world: &World) -> u64 {
        let mut scratch = BitWriter::new();
        let hashes =
            world.actors_and_globals().map(|actor| self.hash_actor(world, actor, &mut scratch));
        hashes.fold(world.chunks.hash_all(), u64::wrapping_add)
    }
}

impl<I> Deref for Rulebook<I> {
    type Target = Rules<I>;

    fn deref(&self) -> &Rules<I> {
        &self.rules
    }
}

pub(super) fn is_late<I>(rules: &Rules<I>, element: TypeId) -> bool {
    rules.late.iter().any(|(late, _)| *late == element)
}
