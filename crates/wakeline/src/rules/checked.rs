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
    Audience, Fingerprint, Rules, RulesError, Update,
    fingerprint::agreed_parts,
    kind::{ElementKind, Kind},
    marks::MarkKind,
    mistakes::check,
};
use crate::{
    ActorId, Input, Point, Wire, World,
    grid::{Cell, Space},
    ground::{Chunks, Layout},
    protocol::Mismatch,
    simulation::{Held, Membership, Unredacted},
    wire::{BitReader, BitWriter, DecodeError, Schema, bit_width},
    world::Column,
};

/// Held input and tags come before the elements.
pub(crate) const INPUT_KIND: usize = 0;
const FIRST_ELEMENT_KIND: usize = 2;

pub(crate) struct Rulebook<I> {
    rules: Rules<I>,
    /// Held input first, then tags, then the elements, then sleep.
    pub(crate) kinds: Vec<Arc<dyn Kind>>,
    /// The audience of each kind.
    pub(crate) audiences: Vec<Audience>,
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
        let mut audiences = vec![Audience::All; FIRST_ELEMENT_KIND];
        for element in &rules.elements {
            let Some((kind, _)) = &element.replicated else { continue };
            kinds.push(kind.clone());
            audiences.push(rules.audience_of(element.type_id));
            late.extend(is_late(&rules, element.type_id).then(|| kind.clone()));
            if let Some(update) = &element.update {
                components.push(kind.clone());
                updates.push(update.clone());
            }
        }
        kinds.push(Arc::new(MarkKind::SLEEP));
        audiences.push(Audience::All);
        let ground = rules.ground.as_ref().map(|ground| {
            let chunks = space.and_then(|space| space.divided(ground.chunk_size));
            Arc::new((ground.layout)(chunks.unwrap_or(Space::new(ground.chunk_size)), ground.reach))
        });
        let (parts, texts): (Vec<_>, Vec<_>) = agreed_parts(&rules, space).into_iter().unzip();
        let fingerprint = Fingerprint::of(&texts);
        let view_radius = rules.grid.map_or(0, |(_, radius)| radius);
        Ok(Arc::new(Self {
            rules,
            kinds,
            audiences,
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
        let mut world = World::networked(
            self.rules.tags.all,
            !self.rules.tags.all | self.rules.tags.local,
            tracked,
        );
        world.chunks = Chunks::new(self.ground.clone());
        world.add_column(Column::<Held<I>>::new(true, false));
        world.add_column(Column::<Unredacted<I>>::new(false, false));
        world.add_column(Column::<Membership>::new(false, false));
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

    /// Whether a kind is a component that the actor has.
    pub(crate) fn steps(&self, kind: usize, world: &World, actor: ActorId) -> bool {
        self.is_component(&self.kinds[kind]) && self.kinds[kind].is_on(world, actor)
    }

    pub(crate) fn is_component(&self, kind: &Arc<dyn Kind>) -> bool {
        self.components.iter().any(|component| Arc::ptr_eq(component, kind))
    }

    /// The kinds that an audience gets, with their indices.
    #[inline]
    pub(crate) fn kinds_of(&self, audience: Audience) -> impl Iterator<Item = (usize, &dyn Kind)> {
        let all = self.kinds.iter().zip(&self.audiences).enumerate();
        all.filter(move |(_, (_, of))| **of == audience).map(|(index, (kind, _))| (index, &**kind))
    }

    #[inline]
    pub(crate) fn has_secrets(&self, audience: Audience) -> bool {
        self.rules.narrowed.iter().any(|(.., of)| *of == audience)
    }

    /// The narrow audiences that have an element.
    #[inline]
    pub(crate) fn narrow_audiences(&self) -> impl Iterator<Item = Audience> {
        Audience::NARROW.into_iter().filter(|&audience| self.has_secrets(audience))
    }

    pub(crate) fn restore_globals(&self, world: &mut World) {
        self.rules
            .elements
            .iter()
            .filter_map(|element| element.restore)
            .for_each(|restore| restore(world));
    }

    /// Gives the corrections that make an actor's components and sleep right, whatever a client has.
    pub(crate) fn overwrite(
        &self,
        world: &World,
        actor: ActorId,
        scratch: &mut BitWriter,
        mut sink: impl FnMut(usize, &BitWriter),
    ) {
        for (index, kind) in self.kinds.iter().enumerate() {
            let steps = self.steps(index, world, actor);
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

    /// The first thing in which another build's fingerprint differs from this one's.
    pub(crate) fn first_difference(&self, other: &Fingerprint) -> Option<&str> {
        let index = self.fingerprint.first_difference(other)?;
        Some(self.parts.get(index).map_or("the rules", |part| part))
    }

    /// Where the actor is: the first position among its elements.
    pub(crate) fn position(&self, world: &World, actor: ActorId) -> Option<Point> {
        self.kinds.iter().find_map(|kind| kind.position(world, actor))
    }

    pub(crate) fn offset(&self, from: Point, to: Point) -> [f32; 2] {
        self.space.map_or(to - from, |space| space.offset(from, to))
    }

    /// Writes an actor's id, and all that every client knows of it.
    pub(crate) fn write_actor(&self, world: &World, actor: ActorId, writer: &mut BitWriter) {
        world
            .net_id(actor)
            .expect("the world came from rules, and the actor exists")
            .encode(writer);
        self.write_kinds(world, actor, Audience::All, writer);
    }

    pub(crate) fn write_kinds(
        &self,
        world: &World,
        actor: ActorId,
        audience: Audience,
        writer: &mut BitWriter,
    ) {
        self.kinds_of(audience).for_each(|(_, kind)| kind.write(world, actor, writer));
    }

    /// Overwrites what [`write_kinds`](Self::write_kinds) wrote, and says what that changed first.
    pub(crate) fn read_kinds(
        &self,
        world: &mut World,
        actor: ActorId,
        audience: Audience,
        reader: &mut BitReader<'_>,
    ) -> Result<Option<(usize, &'static str)>, DecodeError> {
        self.kinds_of(audience).try_fold(None, |first, (index, kind)| {
            Ok(first.or(kind.read(world, actor, reader)?.map(|field| (index, field))))
        })
    }

    /// The first element and field in which a client's actor differs from the server's, but for secrets that it lacks.
    pub(crate) fn compare(
        &self,
        client: (&World, ActorId),
        server: (&World, ActorId),
    ) -> Option<Mismatch> {
        let kinds = self.kinds.iter().zip(&self.audiences);
        let (kind, field) = kinds
            .filter(|(kind, audience)| {
                **audience == Audience::All || kind.is_on(client.0, client.1)
            })
            .find_map(|(kind, _)| Some((kind, kind.compare(client, server)?)))?;
        Some(Mismatch { actor: client.0.net_id(client.1)?, element: kind.name(), field })
    }

    /// A checksum is the sum of these, so the order of actors does not matter. Having no secrets adds nothing.
    pub(crate) fn hash_actor(
        &self,
        world: &World,
        actor: ActorId,
        audience: Audience,
        scratch: &mut BitWriter,
    ) -> u64 {
        let has_any = || self.kinds_of(audience).any(|(_, kind)| kind.is_on(world, actor));
        let Some(net_id) = world.net_id(actor).filter(|_| audience == Audience::All || has_any())
        else {
            return 0;
        };
        scratch.clear();
        net_id.encode(scratch);
        self.write_kinds(world, actor, audience, scratch);
        xxh3_64(scratch.finish())
    }

    /// The hash of the ground, and of the actors that `counts` picks.
    pub(crate) fn hash_world(&self, world: &World, counts: impl Fn(ActorId) -> bool) -> u64 {
        let (mut scratch, mut sum) = (BitWriter::new(), world.chunks.hash_all());
        for audience in self.narrow_audiences().chain([Audience::All]) {
            for actor in world.actors_and_globals().filter(|&actor| counts(actor)) {
                sum = sum.wrapping_add(self.hash_actor(world, actor, audience, &mut scratch));
            }
        }
        sum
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
