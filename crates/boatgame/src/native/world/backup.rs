//! Copies a world as it is at one moment, whether or not it is open.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};

use super::{
    files::{self, DATABASE, JOURNAL, LOG},
    lock, tables,
};

pub fn back_up(from: &Path, to: &Path) -> Result<()> {
    let had_folder = to.exists();
    let outcome = files::folder_of(from)
        .and_then(|from| {
            copy(from, to)?;
            #[cfg(unix)]
            keep_owner(from, to, !had_folder);
            Ok(())
        })
        .map_err(files::explained);
    if outcome.is_err() && !had_folder {
        _ = fs::remove_dir(to);
    }
    outcome.with_context(|| format!("cannot back up {} to {}", from.display(), to.display()))
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    ensure!(from.join(DATABASE).try_exists()?, "there is no world there");
    ensure!(!to.is_file(), "a file has that name; name a new folder");
    ensure!(
        [DATABASE, LOG, JOURNAL].iter().all(|name| !to.join(name).exists()),
        "there already is a world there; name a new folder"
    );
    fs::create_dir_all(to)?;
    let scratch = tempfile::tempdir_in(to)?;
    // SQLite writes beside a file even to read it, and a world is most in need of a backup when its disk is full or
    // has turned read-only. So one that is closed is read from a copy.
    let source = match lock::keep_closed(from) {
        Ok(_closed) => {
            for name in [DATABASE, LOG, JOURNAL].into_iter().filter(|name| from.join(name).exists())
            {
                let mut copy = tempfile::NamedTempFile::new_in(&scratch)?;
                std::io::copy(&mut fs::File::open(from.join(name))?, &mut copy)?;
                copy.persist(scratch.path().join(name))?;
            }
            scratch.path()
        }
        Err(_) => from,
    };
    let database = files::connect(source)?;
    tables::read(&database)?;
    files::copy(&database, to)
}

/// So that the server can open a backup that root has made. Nobody else may give a file away, or needs to.
#[cfg(unix)]
fn keep_owner(from: &Path, to: &Path, is_new_folder: bool) {
    use std::os::unix::fs::{MetadataExt, lchown};

    let Ok(original) = from.join(DATABASE).metadata() else { return };
    for path in [to.join(DATABASE)].into_iter().chain(is_new_folder.then(|| to.into())) {
        _ = lchown(path, Some(original.uid()), Some(original.gid()));
    }
}
