//! Finds, opens and creates a world's SQLite file, and says in plain words why that failed.

use std::{
    fmt,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use rusqlite::{Connection, ErrorCode, OpenFlags, config::DbConfig};

use super::tables::Unreadable;

pub const DATABASE: &str = "world.db";
/// The latest save may be in one of these: the log on a machine's own disk, and the journal on a shared volume.
pub const LOG: &str = "world.db-wal";
pub const JOURNAL: &str = "world.db-journal";

/// The files belong to another user.
#[derive(Debug)]
pub struct NotOurs;

impl fmt::Display for NotOurs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("this user may not read and write its files; give them to the user that runs the server, as with `chown -R`")
    }
}

/// Where a world is kept when its folder is changed under its server: beside that folder, or else inside it.
pub fn rescue_folders(folder: &Path, number: u32) -> io::Result<[PathBuf; 2]> {
    let folder = std::path::absolute(folder)?;
    let name = folder.file_name().unwrap_or("world".as_ref()).display();
    Ok([
        folder.with_file_name(format!("{name}-rescued-{number}")),
        folder.join(format!("rescued-{number}")),
    ])
}

/// People also name a world by its file.
pub fn folder_of(path: &Path) -> Result<&Path> {
    if !path.is_file() {
        return Ok(path);
    }
    ensure!(
        path.ends_with(DATABASE),
        "that is a file, and a world is a folder with {DATABASE} in it"
    );
    Ok(path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new(".")))
}

pub fn connect(folder: &Path) -> Result<Connection> {
    // SQLite would discard the log of an empty file.
    ensure!(
        fs::metadata(folder.join(DATABASE))?.len() > 0,
        Unreadable::damaged("its file is empty")
    );
    let has_log = folder.join(LOG).exists();
    let path = std::path::absolute(folder.join(DATABASE))?;
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    // Or closing a world that was refused would move its log into its file.
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log)?;
    Ok(database)
}

/// The file appears whole or not at all, and private to its owner, because it holds the server's key.
pub fn create_whole(folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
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

/// Writes a database as a new world.
pub fn copy(database: &Connection, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    create_whole(to, |path| {
        let path = std::path::absolute(path)?;
        database.execute("VACUUM INTO ?", [path.to_str().context("the path is not UTF-8")?])?;
        Ok(())
    })
}

/// SQLite and the system each have several codes for the same few causes.
pub fn explained(error: anyhow::Error) -> anyhow::Error {
    let code = error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
    match (code, error.downcast_ref().map(io::Error::kind)) {
        (Some(ErrorCode::SystemIoFailure | ErrorCode::DiskFull), _)
        | (_, Some(io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)) => {
            anyhow!("the disk is full, or failing; make room, or use another")
        }
        (Some(ErrorCode::DatabaseBusy), _) => {
            anyhow!("another program has its file locked; close that program")
        }
        (_, Some(io::ErrorKind::ReadOnlyFilesystem)) => {
            anyhow!("the disk is read-only; use another")
        }
        (Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::PermissionDenied), _)
        | (_, Some(io::ErrorKind::PermissionDenied)) => anyhow::Error::msg(NotOurs),
        _ => error,
    }
}
