//! Saves a world between two ticks. The tick's thread only copies it, and any other can do the encoding.

mod belongings;
pub(crate) mod catalog;
pub(crate) mod file;
mod load;
mod past;
mod players;
pub(crate) mod upgrade;

use std::{fmt, sync::Arc};

use catalog::{Catalog, Home};
use file::{MAX_ACTORS, MAX_PLAYERS, SavedWorld, key_of_cell, keys_of};
use players::SavedPlayer;

use super::{Simulation, referee::Referee};
use crate::{
    input::Input,
    replication::history::History,
    rules::rulebook::Rulebook,
    stored::{error::FileError, record::WORLD},
    warning::Trap,
    wire,
    world::{ActorId, World},
};

/// A world as it was between two ticks, with its players. It can go to another thread, to be [encoded](Self::to_bytes) there.
///
/// It has all that replicates, and what [`Rules::saved_server_only`](crate::Rules::saved_server_only) and
/// [`saved_resource`](crate::Rules::saved_resource) name. Values are stored by name, so it outlives changes to the game's
/// types. It has the players' [keys](Referee::key), so keep it as private as those.
///
/// ```
/// use wakeline::{Rules, Simulation, Step, Stick, Wire};
///
/// #[derive(Wire, Clone)]
/// struct Tree { age: u32 }
///
/// let rules = Rules::new("wood", 1)
///     .component(|tree: &mut Tree, _: &Step<Stick>| tree.age += 1)
///     .on_start(|world| world.spawn(Tree { age: 0 }));
/// let mut game = Simulation::new(rules.clone(), 7).unwrap();
/// game.tick();
/// let bytes = game.save()?.to_bytes()?;
/// let loaded = Simulation::load(rules, &bytes)?;
/// assert_eq!(loaded.world().state_hash(), game.world().state_hash());
/// # Ok::<(), wakeline::FileError>(())
/// ```
pub struct Save<I> {
    rules: Arc<Rulebook<I>>,
    world: World,
    history: History,
    /// All that is not in those two.
    rest: SavedWorld,
}

impl<I: Input> Simulation<I> {
    /// Copies the world, for [`load`](Self::load) or [`Server::load`](crate::Server::load).
    pub fn save(&mut self) -> Result<Save<I>, FileError> {
        let Self { rules, referee, phases, .. } = self;
        if referee.round.is_over() || phases.has_commands() || referee.side_effects.has_edits() {
            return Err(FileError::Busy);
        }
        referee.warn_of_unsaved(None);
        let mut columns = Vec::new();
        for entry in Catalog::whole(rules).0 {
            let mut column = entry.empty_column();
            (column.keys.0, column.values) = match entry.home {
                Home::NextInput => {
                    let next = referee
                        .steering
                        .next()
                        .filter_map(|(actor, input)| Some((referee.net_id(actor)?, input)));
                    next.map(|(id, input)| (id.get(), wire::to_bytes(input).into())).unzip()
                }
                Home::Resource(index) => {
                    let resource = &rules.saving.resources[index];
                    (
                        vec![0],
                        vec![(resource.encode)(referee.resources.erased(resource.type_id)).into()],
                    )
                }
                _ => continue,
            };
            columns.extend(Some(column).filter(|column| !column.keys.is_empty()));
        }
        let players = referee.players().filter_map(|player| SavedPlayer::of(referee, player));
        let rest = SavedWorld {
            tick: referee.tick(),
            resets: referee.round.resets().into(),
            seed: referee.seed(),
            next_player: referee.players.next_id().get(),
            players: players.map(|player| wire::to_bytes(&player).into()).collect(),
            edited_chunks: referee.round.edited_chunks().map(key_of_cell).collect(),
            awake_cells: referee.round.awake_cells().map(key_of_cell).collect(),
            random: referee.round.random().state(),
            columns,
            ..SavedWorld::default()
        };
        Ok(Save {
            rules: rules.clone(),
            world: referee.world.clone(),
            history: phases.history().clone(),
            rest,
        })
    }
}

impl<I: Input> Save<I> {
    /// The last tick that ran.
    pub fn tick(&self) -> u64 {
        self.rest.tick
    }

    /// Encodes and compresses it. That takes far longer than the copy did, so for a large world do it on another thread.
    pub fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
        let Self { rules, world, history, rest } = self;
        if world.slots() > MAX_ACTORS || rest.players.len() > MAX_PLAYERS {
            return Err(FileError::TooLarge);
        }
        let catalog = Catalog::whole(rules);
        let mut columns = catalog.columns::<I>(world);
        for column in &mut columns {
            if let Some(&Home::Element { type_id, .. }) =
                catalog.find(&column.name).map(|entry| &entry.home)
            {
                column.updating = keys_of(world, world.updating(type_id).iter().copied());
            }
        }
        let (generations, vacant) = world.slot_table();
        WORLD.write(&SavedWorld {
            game: rules.saving.game.clone(),
            version: rules.saving.version.into(),
            last_actor: world.last_issued().get(),
            actors: keys_of(world, world.actors_and_globals()),
            columns: catalog.with_the_rest([columns, rest.columns.clone()].concat()),
            chunk_size: rules
                .ground
                .as_ref()
                .map_or(0, |layout| layout.space.cell_size().to_bits().into()),
            slots: world.actors_and_globals().map(|actor| actor.slot() as u64).collect(),
            generations: generations.into_iter().map(u64::from).collect(),
            vacant: vacant.into_iter().map(u64::from).collect(),
            tagged: world
                .tagged_by_bit()
                .map(|actors| keys_of(world, actors.iter().copied()))
                .collect(),
            past: past::write(rules, history, (world, rest.tick)),
            ..rest.clone()
        })
    }
}

impl<I: Input> Referee<I> {
    /// Names the server's state that a save leaves out: of some actors, or with none of the whole world.
    fn warn_of_unsaved(&mut self, actors: Option<&[ActorId]>) {
        let Self { rules, world, side_effects, .. } = self;
        // A game that has such a hook has thought of it.
        if !rules.hooks.load.is_empty() {
            return;
        }
        let is_there = |type_id| match actors {
            Some(actors) => actors.iter().any(|&actor| world.has_element(actor, type_id)),
            None => world.actors().any(|actor| world.has_element(actor, type_id)),
        };
        let elements = rules
            .saving
            .left_out
            .iter()
            .filter(|it| is_there(it.0))
            .map(|it| (it.1, "saved_server_only"));
        let is_saved =
            |type_id| rules.saving.resources.iter().any(|saved| saved.type_id == type_id);
        let resources =
            rules.resources.iter().filter(|it| actors.is_none() && !is_saved(it.type_id));
        for (name, call) in elements.chain(resources.map(|it| (it.rust_name, "saved_resource"))) {
            side_effects.warnings.warn(Trap::NotSaved(name), || {
                format!("saves leave `{name}` out: register it with `{call}`, or make it again in `on_load`")
            });
        }
    }
}

impl<I> fmt::Debug for Save<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Save").field("tick", &self.rest.tick).finish_non_exhaustive()
    }
}
