//! A world that follows a replay, tick by tick. It runs Step as a client does, and the records supply all else.

use std::{cell::RefCell, collections::BTreeMap, sync::Arc};

use super::format::{Changes, Clock, Participant, RecordedTick};
use crate::{
    ids::PlayerId,
    input::Input,
    replication::{actor, held_input::Held, mismatch::Mismatch},
    rules::rulebook::Rulebook,
    simulation::{
        save::{
            catalog::{Catalog, Home},
            file::{MAX_ACTORS, SavedWorld, actor_of_key, cell_of_key, id_of_key, keys_of},
            upgrade::check_counts,
        },
        side_effects::SideEffects,
        tick::Tick,
    },
    stored::{
        bytes::Keys,
        error::{FileError, damaged},
    },
    wire,
    world::World,
};

pub(crate) struct Playhead<I> {
    rules: Arc<Rulebook<I>>,
    pub(crate) catalog: Catalog,
    pub(crate) world: World,
    pub(crate) clock: Clock,
    pub(crate) players: BTreeMap<PlayerId, Participant>,
    side_effects: RefCell<SideEffects<I>>,
}

impl<I: Input> Playhead<I> {
    pub(crate) fn new(rules: Arc<Rulebook<I>>) -> Self {
        Self {
            catalog: Catalog::shared(&rules),
            world: rules.template.plain_world(),
            clock: Clock::default(),
            players: BTreeMap::new(),
            side_effects: RefCell::default(),
            rules,
        }
    }

    /// Becomes a keyframe, and gives one place in which it differed. The actors that are in both keep their handles.
    pub(crate) fn adopt(&mut self, keyframe: &SavedWorld) -> Result<Option<Mismatch>, FileError> {
        check_counts(keyframe)?;
        let mut world = self.rules.template.plain_world();
        spawn_all(&mut world, &keyframe.actors)?;
        self.catalog.fill::<I>(&mut world, &keyframe.columns)?;
        let player =
            |bytes: &_| wire::from_bytes(AsRef::as_ref(bytes)).map(|it: Participant| (it.id, it));
        self.players =
            keyframe.players.iter().map(player).collect::<Result<_, _>>().map_err(damaged)?;
        self.clock =
            Clock { tick: keyframe.tick, seed: keyframe.seed, resets: keyframe.resets as u32 };

        let mismatch = self.world.actors_and_globals().find_map(|actor| {
            let twin = world.resolve_with_globals(self.world.net_id(actor)?)?;
            actor::compare(self.rules.kinds.iter(), (&self.world, actor), (&world, twin))
        });
        let mut tick = RecordedTick::default();
        self.find_changes(&world, &mut tick);
        self.apply_changes(&tick)?;
        Ok(mismatch)
    }

    pub(crate) fn play(&mut self, tick: &RecordedTick) -> Result<(), FileError> {
        self.step(tick)?;
        self.apply_changes(tick)
    }

    /// Plays the part of a tick that follows from inputs and edits.
    pub(super) fn step(&mut self, tick: &RecordedTick) -> Result<(), FileError> {
        let Self { rules, world, clock, side_effects, .. } = self;
        clock.tick += 1;
        let mut steered = Vec::new();
        for (&key, input) in tick.steered.iter().zip(&tick.inputs) {
            let actor = world.resolve(id_of_key(key)?).ok_or(FileError::Damaged)?;
            Held::<I>::set(world, &rules.axes, actor, &wire::from_bytes(input).map_err(damaged)?);
            steered.push(actor);
        }
        Tick::new(rules, clock.tick, clock.seed, side_effects).step(world, |_| {});
        // The record has the effects, because an actor that was changed before Step has stepped wrongly here.
        *side_effects.get_mut() = SideEffects::default();
        for (cell, edit) in &tick.edits {
            world.chunks.apply_to(cell_of_key(*cell), edit, clock.seed);
        }
        steered.into_iter().for_each(|actor| Held::<I>::end_tick(world, actor));
        Ok(())
    }

    /// Adds to a tick all that would make this world another. It looks at every actor.
    pub(super) fn find_changes(&self, other: &World, tick: &mut RecordedTick) {
        let twin = |from: &World, to: &World, actor| to.resolve_with_globals(from.net_id(actor)?);
        let only_in = |from: &World, to| {
            keys_of(from, from.actors().filter(|&actor| twin(from, to, actor).is_none()))
        };
        (tick.destroyed, tick.spawned) = (only_in(&self.world, other), only_in(other, &self.world));
        for (index, entry) in self.catalog.0.iter().enumerate() {
            let keys = match (entry.kind, &entry.home) {
                (Some(kind), _) => {
                    let differs = |&actor: &_| match twin(other, &self.world, actor) {
                        Some(own) => self.rules.kinds[kind]
                            .codec
                            .compare((&self.world, own), (other, actor))
                            .is_some(),
                        None => other
                            .net_id(actor)
                            .is_some_and(|id| entry.get::<I>(other, id.get()).is_some()),
                    };
                    keys_of(other, other.actors_and_globals().filter(differs))
                }
                (None, Home::Ground) => {
                    let mut keys = [entry.keys(other), entry.keys(&self.world)].concat();
                    keys.retain(|&key| {
                        other.chunks.hash(cell_of_key(key))
                            != self.world.chunks.hash(cell_of_key(key))
                    });
                    keys.sort_unstable();
                    keys.dedup();
                    Keys(keys)
                }
                (None, _) => continue,
            };
            tick.change::<I>(&self.catalog, index, other, keys);
        }
    }

    pub(super) fn apply_changes(&mut self, tick: &RecordedTick) -> Result<(), FileError> {
        for &key in tick.destroyed.iter() {
            self.world.destroy(actor_of_key(&self.world, key)?);
        }
        spawn_all(&mut self.world, &tick.spawned)?;
        for Changes { entry, keys, values } in &tick.changes {
            let entry = usize::try_from(*entry)
                .ok()
                .and_then(|it| self.catalog.0.get(it))
                .ok_or(FileError::Damaged)?;
            for (&key, value) in keys.iter().zip(values) {
                entry.set::<I>(&mut self.world, key, value.as_deref())?;
            }
        }
        for (id, player) in &tick.players {
            match player {
                Some(bytes) => self
                    .players
                    .insert(PlayerId::numbered(*id), wire::from_bytes(bytes).map_err(damaged)?),
                None => self.players.remove(&PlayerId::numbered(*id)),
            };
        }
        if self.players.len() > MAX_ACTORS { Err(FileError::TooLarge) } else { Ok(()) }
    }
}

fn spawn_all(world: &mut World, keys: &Keys) -> Result<(), FileError> {
    if world.len() + keys.len() > MAX_ACTORS {
        return Err(FileError::TooLarge);
    }
    for &key in keys.iter() {
        if actor_of_key(world, key).is_ok() {
            return Err(FileError::Damaged);
        }
        world.spawn_as(id_of_key(key)?);
    }
    Ok(())
}
