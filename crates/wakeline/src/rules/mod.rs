//! Collects a game's rules: what its actors are made of, and what happens in a tick. [`Rules`] only gathers them. They
//! are checked and compiled into a [`Rulebook`](rulebook::Rulebook), which is what the rest of the library reads.

pub(crate) mod admission;
mod fingerprint;
pub(crate) mod hiding;
pub(crate) mod hooks;
pub(crate) mod messages;
pub(crate) mod mistakes;
pub(crate) mod rulebook;
pub(crate) mod saving;
mod space;
mod template;
pub(crate) mod timing;

use std::{
    any::{Any, TypeId, type_name},
    fmt,
    sync::Arc,
    time::Duration,
};

use hooks::Hooks;
use messages::MessageTypes;
use saving::Saving;

use crate::{
    flags::{FlagSet, all_bits, schema_of, to_bits},
    grid::Space,
    input::Input,
    replication::{
        audience::Audience,
        drawing::{Drawer, DrawerOf},
        kinds::Kind,
    },
    simulation::{
        interact::Interact,
        resources::ResourceType,
        step::{Step, step_all},
        tick::Tick,
    },
    warning::{Trap, Warnings},
    wire::{self, Schema, Wire},
    world::{
        ActorMap, Column, Element, Layout, World, ground::Ground, locator::Extras, owner::OwnedBy,
    },
};

type Update<I> = Arc<dyn Fn(&mut World, &Tick<'_, I>) + Send + Sync>;

/// One registered type of element.
#[derive(Clone)]
struct Registration<I> {
    type_id: TypeId,
    rust_name: &'static str,
    role: &'static str,
    /// Adds its column to a new world, which may track changes.
    install: fn(&mut World, bool),
    /// A server-only element has none.
    kind: Option<Kind>,
    update: Option<Update<I>>,
    /// For a global: sets it back to its default.
    restore: Option<fn(&mut World)>,
}

#[derive(Clone)]
struct GroundSettings {
    chunk_size: f32,
    reach: f32,
    /// Of a chunk and an edit.
    schema: Schema,
    chunk_schema: fn() -> Schema,
    layout: fn(Space, f32) -> Layout,
}

#[derive(Clone, Default)]
struct TagSettings {
    schema: Option<Schema>,
    all: u64,
    local: u64,
    controlled: u64,
}

/// Everything that the server and its clients must agree on, for a game whose input is `I`.
///
/// Each tick runs three phases. The library sends whatever the last two change.
///
/// | Phase | May change | Runs on |
/// |---|---|---|
/// | [`Step`] | one actor, from its own state and input | the server and every client that sees the actor |
/// | [`Interact`] | any actors | the server, and clients as a prediction |
/// | [`Referee`](crate::Referee) | anything | the server |
///
/// A mistake in the rules is reported when a server, a client or a simulation is made from them.
#[derive(Clone)]
#[must_use]
pub struct Rules<I> {
    name: String,
    version: u32,
    tick_rate: u32,
    ticks_per_frame: u32,
    /// The size of a cell, and how many cells a client sees on each side of its own.
    grid: Option<(f32, u32)>,
    wrap: Option<(u32, u32)>,
    extras: Extras,
    /// How many layers a client sees above and below its own.
    layer_radius: u32,
    local_seats: usize,
    teleport_distance: f32,
    /// What draws each type of element that has a test for teleports.
    teleports: Vec<(TypeId, &'static str, Arc<dyn Drawer>)>,
    elements: Vec<Registration<I>>,
    tags: TagSettings,
    ground: Option<GroundSettings>,
    shown_late: Vec<(TypeId, &'static str)>,
    secrets: Vec<(TypeId, &'static str, Audience)>,
    max_rewind: Duration,
    fixed: Vec<(Arc<dyn Any + Send + Sync>, Schema, u64)>,
    messages: MessageTypes<I>,
    interactions: Vec<fn(&mut Interact<'_, I>)>,
    hooks: Hooks<I>,
    resources: Vec<ResourceType>,
    saving: Saving,
    warnings: Warnings,
}

/// How far a viewpoint may stray outside its cell before the view follows, in cells.
pub(crate) const VIEW_HYSTERESIS: f32 = 0.125;

impl<I: Input> Rules<I> {
    /// Rules with nothing in them. Raise `version` whenever a step's results change. Builds also refuse each
    /// other if their types differ in a name, a field, or the order in which they are registered.
    pub fn new(name: &str, version: u32) -> Self {
        Self {
            name: name.into(),
            version,
            tick_rate: 60,
            ticks_per_frame: 3,
            grid: None,
            wrap: None,
            extras: Extras::default(),
            layer_radius: 0,
            local_seats: 1,
            teleport_distance: 16.0,
            elements: Vec::new(),
            tags: TagSettings::default(),
            ground: None,
            shown_late: Vec::new(),
            secrets: Vec::new(),
            max_rewind: Duration::from_millis(400),
            fixed: Vec::new(),
            messages: MessageTypes::default(),
            interactions: Vec::new(),
            hooks: Hooks::default(),
            resources: Vec::new(),
            saving: Saving::default(),
            warnings: Warnings::default(),
            teleports: Vec::new(),
        }
    }

    /// Ticks a second, from 1 to 240, and how many go in each frame to the clients, from 1 to 16.
    /// The default is 60 and 3: twenty frames a second.
    pub fn tick_rate(self, tick_rate: u32, ticks_per_frame: u32) -> Self {
        Self { tick_rate, ticks_per_frame, ..self }
    }

    /// Clients see at least this far from their actor, in metres, and nothing 2.5 times as far
    /// along an axis. With neither this nor [`grid`](Self::grid), all see all.
    pub fn view_distance(self, metres: f32) -> Self {
        self.grid(metres / (1.0 - VIEW_HYSTERESIS), 1)
    }

    /// Clients see their own cell, and `radius` cells on each side of it, from 1 to 8.
    pub fn grid(self, cell_size: f32, radius: u32) -> Self {
        Self { grid: Some((cell_size, radius)), ..self }
    }

    /// Makes the grid a world of `columns` by `rows` cells from the origin, with opposite edges joined.
    pub fn wrap(self, columns: u32, rows: u32) -> Self {
        Self { wrap: Some((columns, rows)), ..self }
    }

    /// An actor that moves further than this at once is drawn as a jump, not a glide. The default is 16 m.
    pub fn teleport_distance(self, metres: f32) -> Self {
        Self { teleport_distance: metres, ..self }
    }

    /// Has an actor drawn as a jump, not a glide, whenever its `T` changes in a way that passes a test, however
    /// short the move. The test gets the value before and the value after. It costs no bytes.
    ///
    /// ```
    /// # use wakeline::{Point, Rules, Stick, Wire};
    /// #[derive(Wire, Clone)]
    /// struct Body { #[wire(position)] at: Point, respawns: u8 }
    ///
    /// let rules = Rules::<Stick>::new("arena", 1)
    ///     .container::<Body>()
    ///     .teleport_when(|before: &Body, after| before.respawns != after.respawns);
    /// # wakeline::Simulation::new(rules, 0).unwrap();
    /// ```
    pub fn teleport_when<T: Element + Wire>(mut self, test: fn(&T, &T) -> bool) -> Self {
        self.teleports.push((
            TypeId::of::<T>(),
            type_name::<T>(),
            Arc::new(DrawerOf::Teleporting(test)),
        ));
        self
    }

    /// Registers an element with its update. Components update in the order of these calls.
    ///
    /// `update` is a plain function, so that it can depend on nothing but its arguments.
    pub fn component<T: Element + Wire>(self, update: fn(&mut T, &Step<'_, I>)) -> Self {
        // It keys random numbers, so it counts only what the fingerprint covers.
        let order = self.elements.iter().filter(|element| element.kind.is_some()).count() as u64;
        let update: Update<I> = Arc::new(move |world, tick| step_all(world, tick, order, update));
        self.replicate::<T>("component", Some(update), |world, tracked| {
            let mut column = Column::<T>::new(true, tracked);
            column.awake = Some(ActorMap::default());
            world.add_column(column);
        })
    }

    /// Registers an element that is only data. It costs nothing per tick.
    pub fn container<T: Element + Wire>(self) -> Self {
        self.replicate::<T>("container", None, |world, tracked| {
            world.add_column(Column::<T>::new(true, tracked));
        })
    }

    /// Registers a value that the world has one of, and that every client sees.
    pub fn global<T: Element + Wire + Default>(self) -> Self {
        let mut rules = self.replicate::<T>("global", None, |world, tracked| {
            let mut value = T::default();
            value.quantize();
            world.add_global(value, tracked);
        });
        let global = rules.elements.last_mut().expect("it was just registered");
        global.restore = Some(|world| *world.global_mut() = T::default());
        rules
    }

    /// Registers an element that never leaves the server, such as what an AI has in mind.
    /// An actor that has nothing else, and that no player controls, is sent to no client.
    pub fn server_only<T: Element>(mut self) -> Self {
        let install = |world: &mut World, _| {
            world.add_column(Column::<T>::new(false, false));
        };
        self.elements.push(Registration::of::<T>("server-only", install));
        self
    }

    /// Lets the server [give](crate::Referee::set_owner) a player any number of actors.
    pub fn owning(self) -> Self {
        self.built_in(DrawerOf::<OwnedBy>::Smooth)
    }

    /// Lets one client [control](crate::Referee::control_seat) so many actors, from 1 to 8, each with an
    /// [input](crate::Client::set_seat_input) of its own, as for players who share a screen. The default is 1.
    pub fn local_seats(self, seats: usize) -> Self {
        Self { local_seats: seats, ..self }
    }

    /// Keeps a registered component or container from all clients but the one that controls its actor, or while
    /// nobody does, its [owner](crate::Referee::set_owner)'s.
    /// Only other owner-only components can read it in Step.
    ///
    /// Others still get the actor and its input, so a secret that follows from the input alone is none. Keep that
    /// part of the input [`Private`](crate::input::Private).
    pub fn owner_only<T: Element + Wire>(mut self) -> Self {
        self.secrets.push((TypeId::of::<T>(), type_name::<T>(), Audience::Owner));
        self
    }

    /// Keeps a registered container from all clients but those in its actor's [group](crate::Referee::set_group).
    /// No step can read it.
    pub fn group_only<T: Element + Wire>(mut self) -> Self {
        self.secrets.push((TypeId::of::<T>(), type_name::<T>(), Audience::Group));
        self
    }

    /// Registers the game's tags. They replicate, except those in `local`, which each machine sets for itself.
    /// A game has one type of tags, so a second call replaces the first.
    pub fn tags<F: FlagSet>(mut self, local: F) -> Self {
        if self
            .tags
            .schema
            .as_ref()
            .is_some_and(|earlier| earlier.to_string() != schema_of::<F>().to_string())
        {
            self.warn_of_second("tags", "put all the tags in one type");
        }
        self.tags = TagSettings {
            schema: Some(schema_of::<F>()),
            all: all_bits::<F>(),
            local: to_bits(&local),
            ..self.tags
        };
        self
    }

    /// Has each client's [`View`](crate::View) keep this local tag on each actor that it controls.
    pub fn controlled_tag(mut self, tag: impl FlagSet) -> Self {
        self.tags.controlled = to_bits(&tag);
        self
    }

    /// Gives every phase data that never changes, such as a level. It costs no bytes,
    /// and builds whose data differ refuse each other.
    pub fn fixed<T: Wire + Send + Sync + 'static>(mut self, mut data: T) -> Self {
        data.quantize();
        let hash = xxhash_rust::xxh3::xxh3_64(&wire::to_bytes(&data));
        self.fixed.push((Arc::new(data), T::schema(), hash));
        self
    }

    /// Gives the world [ground](crate::ground), in chunks of `chunk_size` metres, which must divide the grid's cells.
    ///
    /// A step may read it for free within `reach` metres of where its actor was when the frame began,
    /// so allow for a frame's movement. A step that reads further is sent as a correction.
    /// A game has one type of ground, so a second call replaces the first.
    pub fn ground<G: Ground>(mut self, chunk_size: f32, reach: f32) -> Self {
        let schema = <(G, G::Edit)>::schema();
        if self
            .ground
            .as_ref()
            .is_some_and(|earlier| earlier.schema.to_string() != schema.to_string())
        {
            self.warn_of_second("ground", "put all that a chunk holds in one type");
        }
        Self {
            ground: Some(GroundSettings {
                chunk_size,
                reach,
                schema,
                chunk_schema: G::schema,
                layout: Layout::of::<G>,
            }),
            ..self
        }
    }

    /// Has clients show other actors that have a `T` as the server confirmed them, a moment ago, and
    /// not predict them. It suits what changes course too fast to guess, such as people on foot.
    /// The whole actor is late: all its elements, its tags, its effects, its arrival and its end.
    /// [`Interact::rewound_exact`] then judges a shot by what its shooter saw.
    ///
    /// A player's own actor, and what that is predicted to spawn, stay predicted. But if `T` is a
    /// container, as when an outside engine moves it, no step predicts it, so their `T` alone is shown late too.
    pub fn shown_late<T: Element + Wire>(mut self) -> Self {
        self.shown_late.push((TypeId::of::<T>(), type_name::<T>()));
        self
    }

    /// How far back a shot can be judged, up to 2 s. The default is 400 ms.
    pub fn max_rewind(self, max_rewind: Duration) -> Self {
        Self { max_rewind, ..self }
    }

    /// Adds to the phase in which actors affect each other, as in collisions.
    pub fn interact(mut self, interact: fn(&mut Interact<'_, I>)) -> Self {
        self.interactions.push(interact);
        self
    }

    /// Registers an element that the library keeps, unless that has been done.
    fn built_in<T: Element + Wire>(self, drawer: DrawerOf<T>) -> Self {
        if self.elements.iter().any(|element| element.type_id == TypeId::of::<T>()) {
            return self;
        }
        let mut rules = self.container::<T>();
        let kind = rules.elements.last_mut().and_then(|element| element.kind.as_mut());
        let kind = kind.expect("it was just registered");
        kind.is_built_in = true;
        kind.drawer = Some(Arc::new(drawer));
        rules
    }

    fn warn_of_second(&mut self, call: &'static str, advice: &str) {
        self.warnings.warn(Trap::CalledTwice(call), || {
            format!(
                "`Rules::{call}` was called with a second type, which replaced the first: {advice}"
            )
        });
    }

    fn replicate<T: Element + Wire>(
        mut self,
        role: &'static str,
        update: Option<Update<I>>,
        install: fn(&mut World, bool),
    ) -> Self {
        self.elements.push(Registration {
            kind: Some(Kind::of::<T>()),
            update,
            ..Registration::of::<T>(role, install)
        });
        self
    }
}

impl<I> Rules<I> {
    fn audience_of(&self, element: TypeId) -> Audience {
        let secret = self.secrets.iter().find(|(secret, ..)| *secret == element);
        secret.map_or(Audience::All, |&(.., audience)| audience)
    }

    fn is_shown_late(&self, element: TypeId) -> bool {
        self.shown_late.iter().any(|(shown_late, _)| *shown_late == element)
    }
}

impl<I> Registration<I> {
    fn of<T: Element>(role: &'static str, install: fn(&mut World, bool)) -> Self {
        Self {
            type_id: TypeId::of::<T>(),
            rust_name: type_name::<T>(),
            role,
            install,
            kind: None,
            update: None,
            restore: None,
        }
    }
}

impl<I> fmt::Debug for Rules<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rules")
            .field("name", &self.name)
            .field("version", &self.version)
            .finish_non_exhaustive()
    }
}
