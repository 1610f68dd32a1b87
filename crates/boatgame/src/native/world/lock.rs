//! Keeps a world to one server, and notices when that no longer holds.

use std::{
    fmt,
    fs::{File, TryLockError},
    hash::{BuildHasher, RandomState},
    io::{self, Seek, Write},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use file_id::{FileId, get_file_id};

pub const LOCK: &str = "world.lock";
const BACKUP_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub struct InUse;

impl fmt::Display for InUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it is already open in another game or server")
    }
}

/// The system lets go of it when the process ends, however it does.
pub struct Lock {
    path: PathBuf,
    file: File,
    id: FileId,
    /// What this server wrote in the file. A network volume can lose a lock, and then the next server writes its own.
    mark: String,
    /// The folder is locked too where it can be, so that deleting the file lets nobody in.
    _folder: Option<File>,
}

impl Lock {
    pub fn take(folder: &Path) -> Result<Self> {
        let _folder = match File::open(folder) {
            Ok(folder) if matches!(try_lock(&folder), Err(TryLockError::WouldBlock)) => {
                bail!(InUse)
            }
            folder => folder.ok(),
        };
        let path = folder.join(LOCK);
        let file = lock_file(&path)?;
        Ok(Self { id: get_file_id(&path)?, path, file, mark: String::new(), _folder })
    }

    /// Only once the world is known to be good, because one that is refused is left as it is.
    pub fn sign(&mut self) -> io::Result<()> {
        self.mark = format!("{:016x}\n", RandomState::new().hash_one(()));
        self.file.rewind()?;
        self.file.write_all(self.mark.as_bytes())?;
        self.file.set_len(self.mark.len() as u64)?;
        self.file.sync_data()
    }

    pub fn is_held(&mut self) -> bool {
        let mark = self.file.rewind().and_then(|()| io::read_to_string(&self.file));
        get_file_id(&self.path).is_ok_and(|id| id == self.id)
            && mark.is_ok_and(|mark| mark == self.mark)
    }

    /// Makes the file anew, if it is only that it was deleted.
    pub fn restore(&mut self) -> Result<()> {
        if self.path.exists() {
            bail!(InUse);
        }
        self.file = lock_file(&self.path)?;
        self.id = get_file_id(&self.path)?;
        Ok(self.sign()?)
    }
}

/// Keeps servers out of a world that none has open, and writes nothing. It fails with [`InUse`] if one has.
pub fn keep_closed(folder: &Path) -> Result<Vec<File>> {
    let files = Vec::from_iter([folder, &folder.join(LOCK)].into_iter().flat_map(File::open));
    if files.iter().any(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))) {
        bail!(InUse);
    }
    Ok(files)
}

/// Only a backup shares the lock, and only for a moment, so that is waited for.
fn try_lock(file: &File) -> Result<(), TryLockError> {
    let deadline = Instant::now() + BACKUP_PATIENCE;
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock)
                if Instant::now() < deadline && file.try_lock_shared().is_ok() =>
            {
                file.unlock().map_err(TryLockError::Error)?;
                thread::sleep(Duration::from_millis(20));
            }
            outcome => return outcome,
        }
    }
}

fn lock_file(path: &Path) -> Result<File> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    match try_lock(&file) {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => bail!(InUse),
        Err(TryLockError::Error(cause)) => Err(cause.into()),
    }
}
