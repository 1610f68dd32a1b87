//! Writes an open world's changes, and keeps the world if its folder is removed or changed under the server.

use std::{
    fs, io,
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
    pub(super) has_moved: bool,
}

pub(super) struct Disk {
    folder: PathBuf,
    volume: Volume,
    pub(super) database: Connection,
    lock: Lock,
    /// The file as this server last left it.
    stamp: Stamp,
}

/// Which file has the name, if any does, and when it was written.
type Stamp = Option<(FileId, Option<SystemTime>)>;

impl Disk {
    pub(super) fn new(
        folder: &Path,
        volume: Volume,
        database: Connection,
        mut lock: Lock,
    ) -> Result<Self> {
        ensure!(!database.is_readonly(rusqlite::MAIN_DB)?, files::NotOurs);
        lock.sign()?;
        tables::prepare_to_write(&database, volume)?;
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        let mut disk = Self { folder: folder.into(), volume, database, lock, stamp: None };
        disk.stamp = disk.read_stamp()?;
        Ok(disk)
    }

    /// The time shows a file that was copied over. Only a local Unix disk has it settled once a write returns.
    fn read_stamp(&self) -> io::Result<Stamp> {
        let path = self.folder.join(DATABASE);
        let has_time = cfg!(unix) && self.volume == Volume::Local;
        match fs::metadata(&path)
            .and_then(|it| Ok((get_file_id(&path)?, it.modified().ok().filter(|_| has_time))))
        {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound
                        | io::ErrorKind::NotADirectory
                        | io::ErrorKind::StaleNetworkFileHandle
                ) =>
            {
                Ok(None)
            }
            stamp => stamp.map(Some),
        }
    }

    fn has_same_id(&self, stamp: Stamp) -> bool {
        stamp.map(|(id, _)| id) == self.stamp.map(|(id, _)| id)
    }

    fn write(&mut self, changes: &Records) -> Result<()> {
        let outcome = tables::write(&mut self.database, changes);
        // A file that took this one's place meanwhile must still be noticed.
        let stamp = self.read_stamp()?;
        if self.has_same_id(stamp) {
            self.stamp = stamp;
        }
        outcome
    }

    /// A file that was only touched still holds what `spare` does.
    fn has_own_file(&mut self, spare: &Connection) -> Result<bool> {
        let stamp = self.read_stamp()?;
        if stamp != self.stamp && self.has_same_id(stamp) {
            let ((header, records), found) = (
                tables::read(spare)?,
                files::connect(&self.folder).and_then(|it| tables::read(&it)),
            );
            if found.is_ok_and(|it| it.0.identity.key() == header.identity.key() && it.1 == records)
            {
                self.stamp = stamp;
            }
        }
        Ok(stamp == self.stamp)
    }
}

impl Store {
    pub(super) fn new(disk: Disk, header: &Header, records: &Records) -> Result<Self> {
        let mut spare = Connection::open_in_memory()?;
        tables::create(&spare, header)?;
        tables::write(&mut spare, records)?;
        Ok(Self { disk, spare, mishap: None, has_moved: false })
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
        self.keep_a_place()?;
        if *changes != Records::default() {
            tables::write(&mut self.spare, changes)?;
            self.disk.write(changes)?;
            self.keep_a_place()?;
        }
        Ok(())
    }

    fn keep_a_place(&mut self) -> Result<()> {
        let disk = &mut self.disk;
        let has_file = disk.has_own_file(&self.spare)?;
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
            self.has_moved = true;
            self.move_aside().map_err(files::explained).map_err(|cause| {
                anyhow::anyhow!(
                    "{what}, and it cannot be kept beside or inside its folder: {cause}"
                )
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
        let mut all = (1..).map(|number| files::rescue_folders(self.folder(), number));
        let is_taken = |pair: &[PathBuf; 2]| pair.iter().any(|it| it.join(DATABASE).exists());
        let [beside, inside] =
            all.find(|pair| !pair.as_ref().is_ok_and(is_taken)).expect("the numbers do not end")?;
        let copy = |folder: PathBuf| files::copy(&self.spare, &folder).map(|()| folder);
        let folder = copy(beside).or_else(|_| copy(inside))?;
        self.disk =
            Disk::new(&folder, self.disk.volume, files::connect(&folder)?, Lock::take(&folder)?)?;
        Ok(())
    }
}
