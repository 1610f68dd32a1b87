//! Opens or creates a saved world. A world's folder holds one SQLite file, and a lock that keeps a second server out.

mod backup;
mod files;
mod lock;
mod saver;
mod store;
mod tables;
#[cfg(test)]
mod tests;

use std::{
    fs,
    path::Path,
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result, bail, ensure};
pub use backup::back_up;
use boatgame_rules::{Generator, Records, WorldLoader};
use files::{DATABASE, JOURNAL, LOG};
use lock::{InUse, LOCK, Lock};
use rusqlite::Connection;
pub use saver::Saver;
use store::{Disk, Store};
use tables::{Header, Volume};
use wakeline_net::Identity;

const MAX_POOLED: u32 = 10_000;

/// An open world.
pub struct World {
    pub seed: u64,
    pub generator: Generator,
    pub identity: Identity,
    pub records: Records,
    pub store: Store,
}

impl World {
    /// A folder with no world gets a new one. One that is refused is left as it is.
    pub fn open(folder: &Path, seed: Option<u64>) -> Result<Self> {
        Self::open_on(Volume::Local, folder, seed)
    }

    /// The first of a folder's numbered worlds that nobody has open, and that can be opened.
    pub fn open_any(pool: &Path, seed: Option<u64>) -> Result<Self> {
        for number in 1..=MAX_POOLED {
            let folder = pool.join(format!("world-{number}"));
            let was_there = folder.exists();
            match Self::open_on(Volume::Shared, &folder, seed) {
                Err(error) if error.is::<InUse>() => {}
                // One bad world must not stop a fleet.
                Err(error) if was_there && is_one_worlds_trouble(&error) => {
                    tracing::error!("{error:#}")
                }
                outcome => return outcome,
            }
        }
        bail!("none of the {MAX_POOLED} worlds in {} is free", pool.display())
    }

    fn open_on(volume: Volume, path: &Path, seed: Option<u64>) -> Result<Self> {
        let open = || {
            let folder = files::folder_of(path)?;
            for rescued in
                files::rescue_folders(folder, 1)?.iter().filter(|it| it.join(DATABASE).exists())
            {
                tracing::error!(
                    "the world in {} was rescued to {}, which has its later play; open that, or delete it",
                    folder.display(),
                    rescued.display()
                );
            }
            let had_lock = folder.join(LOCK).exists();
            fs::create_dir_all(folder)?;
            let world = Self::read(volume, folder, seed, Lock::take(folder)?);
            if world.is_err() && !had_lock {
                _ = fs::remove_file(folder.join(LOCK));
            }
            world
        };
        open()
            .map_err(files::explained)
            .with_context(|| format!("cannot open the world in {}", path.display()))
    }

    fn read(volume: Volume, folder: &Path, seed: Option<u64>, lock: Lock) -> Result<Self> {
        if !folder.join(DATABASE).try_exists()? {
            ensure!(
                !folder.join(LOG).exists() && !folder.join(JOURNAL).exists(),
                "it is damaged, because {DATABASE} is missing; put a backup in its folder's place"
            );
            let header = Header {
                seed: seed.unwrap_or_else(super::hosting::random_seed),
                generator: Generator::default(),
                identity: Identity::generate()?,
            };
            files::create_whole(folder, |path| tables::create(&Connection::open(path)?, &header))?;
        }
        let database = files::connect(folder)?;
        let (header, records) = tables::read(&database)?;
        if let Some(seed) = seed.filter(|&seed| seed != header.seed) {
            bail!(
                "its seed is {}, and not {seed}; leave the seed out, or name another folder",
                header.seed
            );
        }
        let store = Store::new(Disk::new(folder, volume, database, lock)?, &header, &records)?;
        Ok(Self {
            seed: header.seed,
            generator: header.generator,
            identity: header.identity,
            records,
            store,
        })
    }
}

/// Hands a world's records to the one server that plays it, and keeps no copy.
pub fn loader(records: Records) -> WorldLoader {
    let records = Mutex::new(Some(records));
    Arc::new(move || {
        let records = records.lock().ok().and_then(|mut records| records.take());
        records.expect("only one server plays an open world")
    })
}

/// A full disk or a wrong seed would be the same for every world of a fleet.
fn is_one_worlds_trouble(error: &anyhow::Error) -> bool {
    is_unreadable(error) || error.is::<files::NotOurs>()
}

/// Whether a world was refused for what it holds, and not for being out of reach.
pub fn is_unreadable(error: &anyhow::Error) -> bool {
    error.is::<tables::Unreadable>()
}
