//! Saves one player's actors, and loads them into any world of the game under new ids.

use rustc_hash::FxHashMap;

use super::{
    catalog::{Catalog, Home},
    file::{Column, MAX_COUNTER, SavedWorld, actor_of_key, id_of_key, keys_of},
    players::SavedPlayer,
    upgrade::upgrade,
};
use crate::{
    ids::{NetId, PlayerId},
    input::Input,
    rules::rulebook::Rulebook,
    simulation::referee::Referee,
    stored::{
        error::{FileError, damaged},
        record::PLAYER,
    },
    wire::{self, BitWriter, NewIds, Renames},
    world::{ActorId, World},
};

/// Inputs stay behind, and so does all that is not an actor's.
fn catalog<I: Input>(rules: &Rulebook<I>) -> Catalog {
    let mut catalog = Catalog::whole(rules);
    catalog
        .0
        .retain(|entry| matches!(entry.home, Home::Tags(_) | Home::Sleep | Home::Element { .. }));
    catalog
}

fn spawn_all<I: Input>(
    world: &mut World,
    catalog: &Catalog,
    saved: &SavedWorld,
) -> Result<Vec<ActorId>, FileError> {
    let mut spawn = |&key| match actor_of_key(world, key) {
        Ok(_) => Err(FileError::Damaged),
        Err(_) => Ok(world.spawn_as(id_of_key(key)?)),
    };
    let actors = saved.actors.iter().map(&mut spawn).collect::<Result<_, _>>()?;
    catalog.fill::<I>(world, &saved.columns)?;
    world.check_parents().ok_or(FileError::Damaged)?;
    Ok(actors)
}

impl<I: Input> Referee<I> {
    /// Saves the actors that would be destroyed if a player left: those that they control or own, and that no other
    /// player does. With them go the player's seats, groups and viewpoints, but no inputs. One that rides on an actor which
    /// is left behind is saved as if it had got off.
    ///
    /// A [leave hook](crate::Rules::on_leave) is the place to keep them for another day, or another server.
    pub fn save_player(&mut self, player: PlayerId) -> Result<Vec<u8>, FileError> {
        let record = SavedPlayer::of(self, player).ok_or(FileError::NoPlayer)?.without_login();
        let (catalog, own) = (catalog(&self.rules), self.actors_only_of(player));
        self.warn_of_unsaved(Some(&own));

        // In a world of their own, with what they ride on, so that destroying that sets them down where they are.
        let mut all =
            Vec::from_iter(own.iter().flat_map(|&actor| self.rules.locator.lineage(self, actor)));
        all.sort_unstable();
        all.dedup();
        let columns = catalog.columns_of::<I>(self, &all);
        let copy = SavedWorld {
            actors: keys_of(self, all.iter().copied()),
            columns,
            ..SavedWorld::default()
        };
        let mut world = self.rules.template.tracked_world();
        for (copy, original) in spawn_all::<I>(&mut world, &catalog, &copy)?.into_iter().zip(all) {
            if own.binary_search_by_key(&self.net_id(original), |&it| self.net_id(it)).is_err() {
                world.destroy(copy);
            }
        }

        PLAYER.write(&SavedWorld {
            game: self.rules.saving.game.clone(),
            version: self.rules.saving.version.into(),
            actors: keys_of(self, own),
            columns: catalog
                .with_the_rest(catalog.columns_of::<I>(&world, &Vec::from_iter(world.actors()))),
            players: vec![wire::to_bytes(&record).into()],
            ..SavedWorld::default()
        })
    }

    /// Spawns the actors of [`save_player`](Self::save_player) for a player, and gives them, oldest first. They get new
    /// ids, and so do their references to each other and to their player. A reference to any other actor or player
    /// then names nothing. If it fails, nothing has changed.
    pub fn load_player(
        &mut self,
        player: PlayerId,
        save: &[u8],
    ) -> Result<Vec<ActorId>, FileError> {
        self.players.get(player).ok_or(FileError::NoPlayer)?;
        let (mut saved, catalog) = (PLAYER.read::<SavedWorld>(save)?, catalog(&self.rules));
        let record: SavedPlayer =
            wire::from_bytes(saved.players.first().ok_or(FileError::Damaged)?).map_err(damaged)?;
        record.check(self.rules.local_seats)?;

        upgrade(&mut saved, &self.rules, &catalog)?;
        // The actors and the players that stayed behind get ids that are issued to none.
        let mut actors = NewIds { known: FxHashMap::default(), next: self.last_issued().get() + 1 };
        saved.actors.iter_mut().for_each(|key| *key = actors.of(*key));
        let players = NewIds {
            known: FxHashMap::from_iter([(record.id.get(), player.get())]),
            next: MAX_COUNTER,
        };
        let new_keys = actors.known.clone();
        let mut renames =
            Some(Box::new(Renames { moves: Some([actors, players]), ..Renames::default() }));
        for Column { name, keys, values, .. } in &mut saved.columns {
            for key in keys.iter_mut() {
                *key = *new_keys.get(key).ok_or(FileError::Damaged)?;
            }
            let Some(Home::Element { codec, .. }) = catalog.find(name).map(|it| &it.home) else {
                continue;
            };
            for value in values {
                let mut writer = BitWriter::new();
                writer.renames = renames;
                codec.recode(value, &mut writer).map_err(damaged)?;
                renames = writer.renames.take();
                *value = writer.into_bytes().into();
            }
        }
        let [actors, _] = renames.and_then(|it| it.moves).expect("each writer gives them back");
        let last = id_of_key(actors.next - 1)?;
        spawn_all::<I>(&mut self.rules.template.tracked_world(), &catalog, &saved)?;
        let actors = spawn_all::<I>(&mut self.world, &catalog, &saved)
            .expect("it has just loaded into an empty world");
        self.world.set_last_issued(last);
        self.players.regroup(&self.world, &actors);
        record.give_to(self, player, |id| {
            new_keys.get(&id.get()).and_then(|&key| id_of_key(key).ok()).unwrap_or(NetId::GLOBALS)
        });
        Ok(actors)
    }
}
