//! Chooses the secret by which servers recognise this player. Games that run at once under different names each get
//! their own, so that one does not replace another.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::Path,
    sync::OnceLock,
    thread,
};

use anyhow::{Context, Result, bail};
use wakeline_net::PlayerSecret;

const MAX_PROFILES: u32 = 64;

/// The secret of the first profile that is free, or is in use under this same name.
/// A process keeps the one that it first got, so that a change of name is no change of player.
pub fn claim(folder: &Path, name: &str) -> Result<PlayerSecret> {
    static CLAIMED: OnceLock<PlayerSecret> = OnceLock::new();
    if let Some(secret) = CLAIMED.get() {
        return Ok(secret.clone());
    }
    for number in 1..=MAX_PROFILES {
        let path = folder.join(format!("player-{number}.key"));
        let secret = PlayerSecret::load_or_create(&path)?;
        if hold(&path, name).with_context(|| format!("cannot use {}", path.display()))? {
            return Ok(CLAIMED.get_or_init(|| secret).clone());
        }
    }
    bail!(
        "{MAX_PROFILES} games are already running from {}; name another folder with --data-dir",
        folder.display()
    )
}

/// Locks a profile until the process ends, however it does.
fn hold(path: &Path, name: &str) -> io::Result<bool> {
    let lock = File::create(path.with_extension("lock"))?;
    let holder = path.with_extension("name");
    match lock.try_lock() {
        Ok(()) => fs::write(holder, name)?,
        Err(TryLockError::WouldBlock)
            if fs::read(holder).is_ok_and(|held| held == name.as_bytes()) => {}
        Err(TryLockError::WouldBlock) => return Ok(false),
        Err(TryLockError::Error(cause)) => return Err(cause),
    }
    // A game that this one replaces lets go in a moment.
    thread::Builder::new().name("profile".into()).spawn(move || {
        _ = lock.lock();
        std::mem::forget(lock);
    })?;
    Ok(true)
}
