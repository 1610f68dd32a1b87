//! Writes an open world's changes, and keeps the world if its folder is removed or changed under the server.

use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result, ensure};
use boatgame_rules::Records;
use file_id::{FileId, get_file_id};
use rusqlite::{Connection, config::DbConfig};

use super::{
    files::{self, DATABASE},
    lock::{LOCK, Lock},
    tables::{self, Header, Volume},
};

pub struct Store {
    pub(super) disk: Disk,
    /// All of the world, in memory and compressed, for when the disk's copy is gone.
    spare: Connection,
    /// What has happened to the folder since it was opened.
    mishap: Option<String>,
}

pub(super) struct Disk {
    folder: PathBuf,
    volume: Volume,
    pub(super) database: Connection,
    lock: Lock,
    /// The file as this server last left it.
    stamp: Option<(FileId, Option<SystemTime>)>,
}

impl Disk {
    pub(super) fn new(
        folder: &Path,
        volume: Volume,
        database: Connection,
        mut lock: Lock,
    ) -> Result<Self> {
        ensure!(!database.is_readonly(rusqlite::MAIN_DB)?, files::NOT_OURS);
        lock.sign()?;
        tables::prepare_to_write(&database, volume)?;
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        let mut disk = Self { folder: folder.into(), volume, database, lock, stamp: None };
        disk.stamp = disk.read_stamp();
        Ok(disk)
    }

    /// The time shows a file that was copied over. Only a local Unix disk has it settled once a write returns.
    fn read_stamp(&self) -> Option<(FileId, Option<SystemTime>)> {
        let path = self.folder.join(DATABASE);
        let modified = fs::metadata(&path).ok()?.modified().ok();
        Some((
            get_file_id(&path).ok()?,
            modified.filter(|_| cfg!(unix) && self.volume == Volume::Local),
        ))
    }

    fn write(&mut self, changes: &Records) -> Result<()> {
        let outcome = tables::write(&mut self.database, changes);
        // A file that took this one's place meanwhile must still be noticed.
        let id = |stamp: &Option<(FileId, _)>| stamp.map(|(id, _)| id);
        let stamp = self.read_stamp();
        if id(&stamp) == id(&self.stamp) {
            self.stamp = stamp;
        }
        outcome
    }
}

impl Store {
    pub(super) fn new(disk: Disk, header: &Header, records: &Records) -> Result<Self> {
        let mut spare = Connection::open_in_memory()?;
        tables::create(&spare, header)?;
        tables::write(&mut spare, records)?;
        Ok(Self { disk, spare, mishap: None })
    }

    pub fn folder(&self) -> &Path {
        &self.disk.folder
    }

    pub(super) fn mishap(&self) -> Option<&str> {
        self.mishap.as_deref()
    }

    /// All of the changes reach the disk, or none. With none, it still checks that the world is there.
    pub(super) fn save(&mut self, changes: &Records) -> Result<()> {
        let outcome = self.write(changes).map_err(files::explained);
        outcome.with_context(|| format!("cannot save the world in {}", self.folder().display()))
    }

    fn write(&mut self, changes: &Records) -> Result<()> {
        if *changes != Records::default() {
            tables::write(&mut self.spare, changes)?;
            self.keep_a_place()?;
            self.disk.write(changes)?;
        }
        self.keep_a_place()
    }

    fn keep_a_place(&mut self) -> Result<()> {
        let disk = &mut self.disk;
        let has_file = disk.read_stamp() == disk.stamp;
        if has_file && disk.lock.is_held() {
            return Ok(());
        }
        let folder = disk.folder.display().to_string();
        let mishap = if has_file && disk.lock.restore().is_ok() {
            format!(
                "{LOCK} was deleted from {folder} while the world was open; it was made again, and the world is whole"
            )
        } else {
            let what = if has_file {
                "its lock was lost"
            } else {
                "its file was removed, moved or replaced"
            };
            self.move_aside().map_err(files::explained).map_err(|cause| {
                anyhow::anyhow!("{what}, and it cannot be kept beside its folder: {cause}")
            })?;
            format!(
                "the world is no longer saved in {folder}, because {what} while it was open; all of it is now in {}, which opens with --world",
                self.folder().display()
            )
        };
        tracing::error!("{mishap}");
        self.mishap = Some(mishap);
        Ok(())
    }

    /// What is in the old folder may be another server's by now, so nothing more is written there.
    fn move_aside(&mut self) -> Result<()> {
        self.disk.database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        let old = std::path::absolute(self.folder())?;
        let name = old.file_name().unwrap_or("world".as_ref()).display();
        let mut folders =
            (1..).map(|number| old.with_file_name(format!("{name}-rescued-{number}")));
        let folder =
            folders.find(|it| !it.join(DATABASE).exists()).expect("the numbers do not end");
        files::copy(&self.spare, &folder)?;
        self.disk =
            Disk::new(&folder, self.disk.volume, files::connect(&folder)?, Lock::take(&folder)?)?;
        Ok(())
    }
}
