//! Makes a simulation from a save, with everything in the place and the order that it had.

use std::sync::Arc;

use super::{
    catalog::{Catalog, Home},
    file::{SavedWorld, actor_of_key, actors_of_keys, cell_of_key, id_of_key},
    past,
    players::SavedPlayer,
    upgrade::upgrade,
};
use crate::{
    ids::PlayerId,
    input::Input,
    math::Random,
    rules::{Rules, rulebook::Rulebook},
    simulation::{Simulation, phases::Phases, referee::Referee, round::Round, run_hooks},
    stored::{
        bytes::Keys,
        error::{FileError, damaged},
        record::WORLD,
    },
    wire,
    world::{ActorId, World},
};

impl<I: Input> Simulation<I> {
    /// Goes on from a [save](Self::save), bit for bit as the saved simulation would have. The rules'
    /// [load hooks](Rules::on_load) run in place of their start hooks.
    pub fn load(rules: Rules<I>, save: &[u8]) -> Result<Self, FileError> {
        let (mut simulation, version) = Self::restore(Rulebook::new(rules)?, save)?;
        simulation.run_load_hooks(version);
        Ok(simulation)
    }

    /// Puts the result of saving and loading in its own place, with no word to clients, who already have all of it.
    /// It is for tests, as a frame has just ended.
    pub(crate) fn reload(&mut self) -> Result<(), FileError> {
        let (mut loaded, version) = Self::restore(self.rules.clone(), &self.save()?.to_bytes()?)?;
        loaded.phases.flush_unobserved(&mut loaded.referee);
        loaded.report_changed_players(&mut ());
        *loaded.warnings() = std::mem::take(self.warnings());
        // Clients are told these estimates, and another datagram would meet other faults and bring other inputs.
        loaded.referee.world.chunks.pack_like(&self.referee.world.chunks);
        loaded.run_load_hooks(version);
        *self = loaded;
        Ok(())
    }

    fn run_load_hooks(&mut self, version: u32) {
        run_hooks(&self.rules.hooks.load, &mut self.referee, version);
    }

    /// It gives the version of the rules that made the save too.
    fn restore(rules: Arc<Rulebook<I>>, save: &[u8]) -> Result<(Self, u32), FileError> {
        let (mut saved, catalog) = (WORLD.read::<SavedWorld>(save)?, Catalog::whole(&rules));
        upgrade(&mut saved, &rules, &catalog)?;
        let (mut referee, mut phases) =
            (Referee::new(rules.clone(), saved.seed), Phases::new(&rules));
        let cells = |keys: &Keys| keys.iter().copied().map(cell_of_key).collect();
        let counts = (saved.tick, saved.resets as u32, saved.seed);
        referee.round = Round::loaded(
            counts,
            Random::new(saved.random),
            [&saved.edited_chunks, &saved.awake_cells].map(cells),
        );

        spawn_all(&mut referee.world, &saved)?;
        catalog.fill::<I>(&mut referee.world, &saved.columns)?;
        referee.world.check_parents().ok_or(FileError::Damaged)?;
        for (bit, keys) in saved.tagged.iter().enumerate() {
            let actors = actors_of_keys(&referee.world, keys)?;
            referee.world.arrange_tagged(bit, &actors);
        }
        for column in &saved.columns {
            let entry = catalog.find(&column.name).ok_or(FileError::Damaged)?;
            let values = column.keys.iter().zip(&column.values);
            match entry.home {
                Home::Element { type_id, .. } => {
                    let listed = actors_of_keys(&referee.world, &column.updating)?;
                    referee.world.arrange_updating(type_id, &listed);
                }
                Home::NextInput => {
                    for (&key, value) in values {
                        let actor = actor_of_key(&referee.world, key)?;
                        referee.steering.set(actor, wire::from_bytes(value).map_err(damaged)?);
                    }
                }
                Home::Resource(index) => {
                    let resource = &rules.saving.resources[index];
                    for (_, value) in values {
                        referee
                            .resources
                            .replace(resource.type_id, (resource.decode)(value).map_err(damaged)?);
                    }
                }
                _ => {}
            }
        }
        add_players(&mut referee, &saved)?;
        let actors: Vec<ActorId> = referee.actors().collect();
        referee.players.regroup(&referee.world, &actors);
        past::read(&rules, &saved.past, (&referee.world, saved.tick), phases.history_mut())?;
        Ok((Self { rules, referee, phases, recorder: None }, saved.version as u32))
    }
}

fn spawn_all(world: &mut World, saved: &SavedWorld) -> Result<(), FileError> {
    let narrow = |keys: &Keys| -> Result<Vec<u32>, _> {
        keys.iter().map(|&it| it.try_into().or(Err(FileError::Damaged))).collect()
    };
    let ids = saved.actors.iter().map(|&key| id_of_key(key)).collect::<Result<Vec<_>, _>>()?;
    let last = id_of_key(saved.last_actor)?;
    if ids.len() != saved.slots.len() || ids.iter().any(|&id| id > last) {
        return Err(FileError::Damaged);
    }
    let actors = Vec::from_iter(ids.into_iter().zip(narrow(&saved.slots)?));
    world.set_last_issued(last);
    world
        .spawn_in_slots(&actors, &narrow(&saved.generations)?, &narrow(&saved.vacant)?)
        .ok_or(FileError::Damaged)
}

fn add_players<I: Input>(world: &mut Referee<I>, saved: &SavedWorld) -> Result<(), FileError> {
    let next = PlayerId::numbered(saved.next_player);
    for bytes in &saved.players {
        let player: SavedPlayer = wire::from_bytes(bytes).map_err(damaged)?;
        player.check(world.rules.local_seats)?;
        if !(world.players.next_id()..next).contains(&player.id) {
            return Err(FileError::Damaged);
        }
        player.join(world);
    }
    world.players.skip_to(next);
    Ok(())
}
