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
    GroundSettings, Rules, Update,
    kind::{ElementKind, Kind},
    marks::{SleepKind, TagsKind},
};
use crate::{
    ActorId, Input, NetId, Point, Wire, World,
    grid::{Cell, Space},
    ground::{Chunks, Layout},
    protocol::Mismatch,
    simulation::Held,
    wire::{BitReader, BitWriter, DecodeError, Schema, bit_width},
    world::{Column, MAX_ELEMENT_TYPES},
};

const MAX_MESSAGE_TYPES: usize = 64;
const MAX_FIXED_TYPES: usize = 16;
const MAX_REWIND: Duration = Duration::from_secs(2);
/// Held input and tags come before the elements.
const FIRST_ELEMENT_KIND: usize = 2;

/// A mistake in a game's [`Rules`], with what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the game's rules cannot be used: {0}")]
pub struct RulesError(String);

/// A hash of each thing that two builds must agree on, so that a refusal can say which differs.
#[derive(Wire, Clone, Debug, PartialEq)]
pub(crate) struct Fingerprint(#[wire(max_len = 224)] Vec<u32>);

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
            Arc::new(TagsKind { bits: bit_width(shared_tags) }),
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
        kinds.push(Arc::new(SleepKind));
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

/// Each thing that builds must agree on: its name in a refusal, and its content.
fn agreed_parts<I: Input>(rules: &Rules<I>, space: Option<Space>) -> Vec<(String, String)> {
    let grid =
        space.zip(rules.grid).map(|(space, (_, radius))| format!("{} {radius}", space.describe()));
    let tags = rules.tags.schema.as_ref().map(|schema| format!("{schema} {}", rules.tags.local));
    let mut parts = vec![
        (format!("the game's name (`{}` there)", rules.name), rules.name.clone()),
        (format!("the rules' version ({} there)", rules.version), rules.version.to_string()),
        ("the tick rate".into(), format!("{} {}", rules.tick_rate, rules.ticks_per_frame)),
        ("the grid".into(), grid.unwrap_or_default()),
        (
            "the ground".into(),
            rules
                .ground
                .as_ref()
                .map(|it| format!("{} {} {}", it.schema, it.chunk_size, it.reach))
                .unwrap_or_default(),
        ),
        ("the input".into(), I::schema().to_string()),
        ("the tags".into(), tags.unwrap_or_default()),
    ];
    let elements = rules.elements.iter().filter_map(|element| {
        let lateness =
            is_late(rules, element.type_id).then_some(1 + rules.max_rewind.as_millis() as u64);
        Some((element.role, &element.replicated.as_ref()?.1, lateness.unwrap_or(0)))
    });
    let fixed = rules.fixed.iter().map(|(_, schema, hash)| ("fixed data", schema, *hash));
    let messages = rules.messages.iter().map(|(_, schema)| ("message", schema, 0));
    parts.extend(elements.chain(fixed).chain(messages).map(|(role, schema, hash)| {
        (
            format!("the {role} `{}`, or its place in the rules", schema.name()),
            format!("{role} {schema} {hash}"),
        )
    }));
    // Last, so that a build with more parts than this one differs here.
    parts.push(("how many types the rules register".into(), parts.len().to_string()));
    parts
}

fn is_late<I>(rules: &Rules<I>, element: TypeId) -> bool {
    rules.late.iter().any(|(late, _)| *late == element)
}

fn check<I>(rules: &Rules<I>) -> Result<(), String> {
    let require = |holds: bool, problem: &str| if holds { Ok(()) } else { Err(problem.to_owned()) };
    require((1..=240).contains(&rules.tick_rate), "the tick rate must be from 1 to 240")?;
    require((1..=16).contains(&rules.ticks_per_frame), "a frame must have from 1 to 16 ticks")?;
    require(rules.ticks_per_frame <= rules.tick_rate, "there must be at least one frame a second")?;
    require(rules.teleport_distance > 0.0, "the teleport distance must be above zero")?;
    require(
        rules.grid.is_some() || rules.wrap.is_none(),
        "`wrap` needs a `grid` or a `view_distance`",
    )?;
    if let Some((cell_size, radius)) = rules.grid {
        require(
            Space::is_cell_size(cell_size),
            "the cell size or view distance must be from 1 m to 1,000 km",
        )?;
        require((1..=8).contains(&radius), "the grid's radius must be from 1 to 8 cells")?;
        let fits = |(columns, rows)| Space::new(cell_size).can_wrap(columns, rows);
        require(
            rules.wrap.is_none_or(fits),
            "`wrap` needs from one cell to a million kilometres each way",
        )?;
    }
    require(
        rules.tags.controlled & !rules.tags.local == 0,
        "the `controlled_tag` must be among the local ones given to `tags`",
    )?;
    if let Some(GroundSettings { chunk_size, reach, .. }) = rules.ground {
        require(
            Space::is_cell_size(chunk_size) && reach >= 0.0,
            "the ground needs chunks from 1 m to 1,000 km wide, and a reach of zero or more",
        )?;
        let fits = |(cell_size, _)| {
            Space::new(cell_size).divided(chunk_size).is_some()
                && reach + chunk_size / 2.0 < cell_size
        };
        require(
            rules.grid.is_none_or(fits),
            "the ground's chunk size must divide the `grid`'s cell size, and its reach plus half a chunk must be less than a cell",
        )?;
    }
    require(rules.max_rewind <= MAX_REWIND, "`max_rewind` can be at most 2 s")?;
    for (late, name) in &rules.late {
        let replicates = rules
            .elements
            .iter()
            .any(|element| element.type_id == *late && element.replicated.is_some());
        require(
            replicates,
            &format!("`{name}` is shown late, so register it with `component` or `container`"),
        )?;
    }
    // The held input takes one column.
    require(rules.elements.len() < MAX_ELEMENT_TYPES, "there can be at most 127 types of element")?;
    require(rules.messages.len() <= MAX_MESSAGE_TYPES, "there can be at most 64 types of message")?;
    require(rules.fixed.len() <= MAX_FIXED_TYPES, "there can be at most 16 types of fixed data")?;
    let elements =
        rules.elements.iter().map(|element| (element.type_id, element.rust_name.to_owned()));
    once_each(elements)?;
    once_each(rules.messages.iter().map(|(type_id, schema)| (*type_id, schema.name())))?;
    once_each(rules.fixed.iter().map(|(data, schema, _)| ((**data).type_id(), schema.name())))
}

fn once_each(types: impl Iterator<Item = (TypeId, String)>) -> Result<(), String> {
    let mut seen = Vec::new();
    for (type_id, name) in types {
        if seen.contains(&type_id) {
            return Err(format!("`{name}` is registered twice; register each type once"));
        }
        seen.push(type_id);
    }
    Ok(())
}
