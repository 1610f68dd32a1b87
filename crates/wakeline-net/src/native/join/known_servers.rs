//! The file of servers' keys that a player has seen, so that an address with no key must lead to the same
//! server as last time.

use std::{
    fs::{self, OpenOptions},
    io::{self, Read, Write},
    path::Path,
};

use crate::{error::Error, key::ServerKey};

/// The key last seen at `address`. The file has a line `host:port key` for each, and a later line wins.
pub(crate) fn recall(path: &Path, address: &str) -> Result<Option<ServerKey>, Error> {
    match fs::read(path) {
        Err(cause)
            if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        bytes => bytes
            .and_then(|bytes| find(&bytes, address))
            .map_err(|cause| Error::File { path: path.into(), cause }),
    }
}

fn find(file: &[u8], address: &str) -> io::Result<Option<ServerKey>> {
    let text = str::from_utf8(file).map_err(|_| io::Error::other("it is not UTF-8 text"))?;
    let lines = text.trim_start_matches('\u{feff}').lines().map(|line| line.split_whitespace());
    let Some(mut words) =
        lines.rev().find_map(|mut words| (words.next() == Some(address)).then_some(words))
    else {
        return Ok(None);
    };
    let damaged = || io::Error::other(format!("the key of {address} is damaged; remove its line"));
    words.next().and_then(ServerKey::parse).map(Some).ok_or_else(damaged)
}

/// Adds the key unless the file already has it for `address`, and says whether it did.
pub(crate) fn remember(path: &Path, address: &str, key: ServerKey) -> io::Result<bool> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut file = OpenOptions::new().read(true).append(true).create(true).open(path)?;
    file.lock()?;
    let mut known = Vec::new();
    file.read_to_end(&mut known)?;
    if find(&known, address).ok().flatten() == Some(key) {
        return Ok(false);
    }
    let break_line = if known.last().is_some_and(|&last| last != b'\n') { "\n" } else { "" };
    file.write_all(format!("{break_line}{address} {key}\n").as_bytes())?;
    Ok(true)
}
