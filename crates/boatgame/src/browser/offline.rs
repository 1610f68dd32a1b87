//! Starts a page's game against bots, in a world that the browser keeps.

use std::sync::Arc;

use anyhow::Result;
use boatgame_rules::{Controls, Setup, rules};
use wakeline::ServerConfig;
use wakeline_net::Game;
use web_sys::Storage;

use super::{storage, window};
use crate::stored_world::{Shelf, StoredWorld};

const WORLD: &str = "boatgame.world";
const BOTS: u32 = 12;

impl Shelf for Storage {
    fn get(&self, name: &str) -> Option<String> {
        self.get_item(name).ok().flatten()
    }

    fn set(&mut self, name: &str, text: &str) -> bool {
        self.set_item(name, text).is_ok()
    }
}

/// Each seed that the address asks for has a world of its own. One that cannot be opened is played unsaved.
pub fn start(name: &str) -> Result<(Game<Controls>, Option<StoredWorld<Storage>>)> {
    let query = window().location().search().unwrap_or_default();
    let asked: Option<u64> =
        query.split(['?', '&']).find_map(|pair| pair.strip_prefix("seed=")?.parse().ok());
    let mut seed = asked.unwrap_or((js_sys::Math::random() * 1e6) as u64);
    let place = asked.map_or(WORLD.into(), |seed| format!("{WORLD}-{seed}"));
    let mut setup = Setup { bots: BOTS, secret: crate::random_secret()?, ..Setup::default() };
    let opened = storage().and_then(|storage| {
        StoredWorld::open(storage, &place, seed, js_sys::Math::random().to_string())
    });
    let stored = match opened {
        Ok((stored, records)) => {
            seed = stored.seed();
            setup.generator = stored.generator();
            setup.load_world = Some(Arc::new(move || records.clone()));
            setup.save_queue = Some(stored.queue.clone());
            Some(stored)
        }
        Err(error) => {
            setup.save_warning =
                Some(format!("This game is not saved. Its world cannot be opened: {error:#}."));
            None
        }
    };
    Ok((Game::offline(rules(setup), ServerConfig::default().with_seed(seed), name)?, stored))
}
