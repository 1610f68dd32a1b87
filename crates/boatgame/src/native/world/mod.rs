//! Opens, creates and backs up a saved world. A world's folder holds one SQLite file, and a lock that keeps a second
//! server out.

mod saver;
mod tables;
#[cfg(test)]
mod tests;

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result, bail, ensure};
use boatgame_rules::{Records, WorldLoader};
use rusqlite::{Connection, ErrorCode, OpenFlags, config::DbConfig};
pub use saver::Saver;
use tables::Header;
use wakeline_net::Identity;

const DATABASE: &str = "world.db";
const LOG: &str = "world.db-wal";
const LOCK: &str = "world.lock";
const MAX_POOLED: u32 = 10_000;

#[derive(Debug)]
struct InUse;

impl std::fmt::Display for InUse {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("it is already open in another game or server")
    }
}

/// An open world.
pub struct World {
    pub seed: u64,
    pub identity: Identity,
    pub records: Records,
    pub store: Store,
}

/// Where an open world's changes are written.
pub struct Store {
    folder: PathBuf,
    database: Connection,
    _lock: File,
}

impl World {
    /// A folder with no world gets a new one. One that is refused is left as it is.
    pub fn open(folder: &Path, seed: Option<u64>) -> Result<Self> {
        let had_lock = folder.join(LOCK).exists();
        let outcome = lock(folder).and_then(|lock| {
            let world = Self::read(folder, seed, lock);
            if world.is_err() && !had_lock {
                _ = fs::remove_file(folder.join(LOCK));
            }
            world
        });
        outcome
            .map_err(explained)
            .with_context(|| format!("cannot open the world in {}", folder.display()))
    }

    /// The first of a folder's numbered worlds that nobody has open, and that can be read.
    pub fn open_any(pool: &Path, seed: Option<u64>) -> Result<Self> {
        for number in 1..=MAX_POOLED {
            match Self::open(&pool.join(format!("world-{number}")), seed) {
                // One bad world must not stop a fleet.
                Err(error) if is_unreadable(&error) => tracing::error!("{error:#}"),
                Err(error) if error.is::<InUse>() => {}
                outcome => return outcome,
            }
        }
        bail!("all {MAX_POOLED} worlds in {} are open", pool.display())
    }

    fn read(folder: &Path, seed: Option<u64>, lock: File) -> Result<Self> {
        if !folder.join(DATABASE).try_exists()? {
            ensure!(
                !folder.join(LOG).exists(),
                "it is damaged, because {DATABASE} is missing; put a backup in its folder's place"
            );
            let header = Header {
                seed: seed.unwrap_or_else(super::hosting::random_seed),
                identity: Identity::generate()?,
            };
            create_whole(folder, |path| tables::create(&Connection::open(path)?, &header))?;
        }
        let database = connect(folder)?;
        let (header, records) = tables::read(&database)?;
        if let Some(seed) = seed.filter(|&seed| seed != header.seed) {
            bail!(
                "its seed is {}, and not {seed}; leave the seed out, or name another folder",
                header.seed
            );
        }
        tables::prepare_to_write(&database)?;
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        let store = Store { folder: folder.into(), database, _lock: lock };
        Ok(Self { seed: header.seed, identity: header.identity, records, store })
    }
}

impl Store {
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// All of the changes reach the disk, or none.
    fn save(&mut self, changes: &Records) -> Result<()> {
        tables::write(&mut self.database, changes)
            .map_err(explained)
            .with_context(|| format!("cannot save the world in {}", self.folder.display()))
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

/// SQLite reports a full disk in several ways.
fn explained(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) {
        Some(ErrorCode::SystemIoFailure | ErrorCode::DiskFull) => {
            anyhow::anyhow!("the disk is full, or failing ({error})")
        }
        _ => error,
    }
}

/// Whether a world was refused for what it holds, and not for being out of reach.
pub fn is_unreadable(error: &anyhow::Error) -> bool {
    error.is::<tables::Unreadable>()
}

/// Copies a world as it is at one moment, whether or not it is open.
pub fn back_up(from: &Path, to: &Path) -> Result<()> {
    let copy = || {
        ensure!(from.join(DATABASE).try_exists()?, "there is no world there");
        ensure!(
            !to.join(DATABASE).exists() && !to.join(LOG).exists(),
            "there already is a world there; name a new folder"
        );
        let database = connect(from)?;
        tables::read(&database)?;
        fs::create_dir_all(to)?;
        create_whole(to, |path| {
            database.execute("VACUUM INTO ?", [path.to_str().context("the path is not UTF-8")?])?;
            Ok(())
        })
    };
    copy().with_context(|| format!("cannot back up {} to {}", from.display(), to.display()))
}

/// The system lets go of it when the process ends, however it does.
fn lock(folder: &Path) -> Result<File> {
    fs::create_dir_all(folder)?;
    let file = File::options().append(true).read(true).create(true).open(folder.join(LOCK))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => bail!(InUse),
        Err(TryLockError::Error(cause)) => Err(cause.into()),
    }
}

fn connect(folder: &Path) -> Result<Connection> {
    // SQLite would discard the log of an empty file.
    ensure!(
        fs::metadata(folder.join(DATABASE))?.len() > 0,
        tables::Unreadable::damaged("its file is empty")
    );
    let has_log = folder.join(LOG).exists();
    let path = std::path::absolute(folder.join(DATABASE))?;
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    // Or closing a world that was refused would move its log into its file.
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log)?;
    Ok(database)
}

/// The file appears whole or not at all, and private to its owner, because it holds the server's key.
fn create_whole(folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let file = tempfile::NamedTempFile::new_in(folder)?;
    fill(file.path())?;
    file.as_file().sync_all()?;
    file.persist_noclobber(folder.join(DATABASE)).map_err(|failure| failure.error)?;
    // Not every system can do this to a folder.
    if let Ok(folder) = File::open(folder) {
        _ = folder.sync_all();
    }
    Ok(())
}
