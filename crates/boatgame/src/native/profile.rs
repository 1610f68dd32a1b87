//! Keeps a secret for each name that plays from a data folder, by which servers recognise that player.

use std::{
    fs::{self, File},
    io,
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use wakeline::plain_text;
use wakeline_net::PlayerSecret;

use super::{cli::Shared, text_file};

pub const MAX_NAME_BYTES: usize = 32;
const MAX_PROFILES: usize = 1000;

/// The files `player-N.key` and `player-N.name`.
struct Profile {
    number: u32,
    /// A key that was copied here alone has none yet.
    name: Option<String>,
}

pub struct Profiles {
    folder: PathBuf,
    /// In order of number.
    all: Vec<Profile>,
    /// Games that start at once take turns. A folder that cannot be written needs no lock.
    _lock: Option<File>,
}

impl Profiles {
    pub fn open(shared: &Shared) -> Result<Self> {
        let folder = shared
            .data_file("players")
            .context("there is no data folder; name one with --data-dir")?;
        Self::read(folder.clone()).with_context(|| format!("cannot use {}", folder.display()))
    }

    fn read(folder: PathBuf) -> io::Result<Self> {
        fs::create_dir_all(&folder)?;
        let lock = File::create(folder.join("names.lock")).ok().filter(|lock| lock.lock().is_ok());
        let mut all = Vec::new();
        for entry in fs::read_dir(&folder)? {
            let path = entry?.path();
            let number = path.file_name().and_then(|it| {
                it.to_str()?.strip_prefix("player-")?.strip_suffix(".key")?.parse().ok()
            });
            let Some(number) = number else { continue };
            let name = match text_file::read(&path.with_extension("name")) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                text => Some(plain(&text?)),
            };
            all.push(Profile { number, name });
        }
        all.sort_by_key(|profile| profile.number);
        Ok(Self { folder, all, _lock: lock })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().filter(|it| !self.is_orphan(it)).filter_map(|it| it.name.as_deref())
    }

    pub fn get(&self, name: &str) -> Result<Option<PlayerSecret>> {
        let path = self.find(name).map(|number| self.path(number, "key"));
        Ok(path.map(|path| PlayerSecret::load_or_create(&path)).transpose()?)
    }

    pub fn get_or_create(mut self, name: &str) -> Result<PlayerSecret> {
        if self.find(name).is_none() {
            match self.all.iter().find(|it| it.name.is_none()) {
                Some(copied) => self.set_name(copied.number, name)?,
                None => self.add(name, &PlayerSecret::generate()?)?,
            }
            if self.orphans().next().is_some() {
                tracing::warn!(
                    "{name:?} is a new player; if you have played here before, see `boatgame identity list`"
                );
            }
        }
        Ok(self.get(name)?.expect("the name has a profile now"))
    }

    /// Lets a player keep their secret under a new name, unless that name has its own. From no name, it also takes
    /// a secret that has no name of its own.
    #[cfg(any(test, feature = "window"))]
    pub fn rename(mut self, from: &str, to: &str) -> Result<()> {
        let orphan = self.all.iter().find(|it| plain(from).is_empty() && self.is_orphan(it));
        match self.find(from).or(orphan.map(|it| it.number)) {
            Some(number) if self.find(to).is_none() && !plain(to).is_empty() => {
                self.set_name(number, to)
            }
            _ => Ok(()),
        }
    }

    /// Gives the name under which the old secret is kept, if there was another.
    pub fn import(mut self, name: &str, secret: &PlayerSecret) -> Result<Option<String>> {
        if self.get(name).is_ok_and(|old| old.is_some_and(|old| old.to_text() == secret.to_text()))
        {
            return Ok(None);
        }
        let old = self.find(name);
        self.add(name, secret)?;
        let Some(number) = old else { return Ok(None) };
        let kept = plain(&format!("Old {number}: {name}"));
        self.set_name(number, &kept)?;
        Ok(Some(kept))
    }

    /// The keys that no name leads to.
    pub fn orphans(&self) -> impl Iterator<Item = PathBuf> {
        self.all.iter().filter(|it| self.is_orphan(it)).map(|it| self.path(it.number, "key"))
    }

    /// The first release gave the lowest free number to whoever came, and noted their name. So where one name is on
    /// several, the highest is its own.
    fn find(&self, name: &str) -> Option<u32> {
        let name = plain(name);
        let last = |is_same: &dyn Fn(&str) -> bool| {
            self.all.iter().rfind(|it| it.name.as_deref().is_some_and(is_same))
        };
        let found =
            last(&|it| it == name).or_else(|| last(&|it| it.to_lowercase() == name.to_lowercase()));
        found.map(|profile| profile.number)
    }

    fn is_orphan(&self, profile: &Profile) -> bool {
        profile.name.as_ref().is_none_or(|name| self.find(name) != Some(profile.number))
    }

    /// The name is written first, so that a crash leaves no key for another name to take.
    fn add(&mut self, name: &str, secret: &PlayerSecret) -> Result<()> {
        ensure!(
            self.all.len() < MAX_PROFILES,
            "{} has {MAX_PROFILES} players; name another folder with --data-dir",
            self.folder.display()
        );
        let number = self.all.last().map_or(1, |last| last.number.saturating_add(1));
        self.all.push(Profile { number, name: None });
        self.set_name(number, name)?;
        Ok(secret.save_new(&self.path(number, "key"))?)
    }

    fn set_name(&mut self, number: u32, name: &str) -> Result<()> {
        let path = self.path(number, "name");
        text_file::write(&path, &plain(name))
            .with_context(|| format!("cannot use {}", path.display()))?;
        let profile = self.all.iter_mut().find(|it| it.number == number);
        profile.expect("only a profile is named").name = Some(plain(name));
        Ok(())
    }

    fn path(&self, number: u32, extension: &str) -> PathBuf {
        self.folder.join(format!("player-{number}.{extension}"))
    }
}

/// A name as a server takes it.
fn plain(name: &str) -> String {
    plain_text(name, MAX_NAME_BYTES)
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    /// As the first release left it. Each key is made of its number.
    fn folder(names: &[&str]) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        for (name, number) in names.iter().zip(1_u8..) {
            let path = |extension| folder.path().join(format!("player-{number}.{extension}"));
            fs::write(path("key"), [number; 32])
                .and(fs::write(path("name"), name))
                .and(fs::write(path("lock"), ""))
                .unwrap();
        }
        folder
    }

    fn open(folder: &TempDir) -> Profiles {
        Profiles::read(folder.path().into()).unwrap()
    }

    fn secret(folder: &TempDir, name: &str) -> String {
        open(folder).get_or_create(name).unwrap().to_text()
    }

    #[test]
    fn each_name_keeps_its_secret_in_any_order_and_a_new_one_gets_its_own() {
        let folder = folder(&["Ada", "Bea"]);
        let cy = secret(&folder, "Cy");
        let secrets = ["Bea", " ada\n", "Cy"].map(|name| secret(&folder, name));
        assert_eq!(secrets, ["02".repeat(32), "01".repeat(32), cy.clone()]);
        assert!(!secrets[..2].contains(&cy) && !secrets.contains(&secret(&folder, "")));
    }

    #[test]
    fn a_secret_that_a_second_player_had_taken_goes_back_to_the_name_in_the_settings() {
        let folder = folder(&["Bea", "Bea"]);
        assert_ne!(secret(&folder, "Cy"), "01".repeat(32));
        open(&folder).rename("", "Ada").unwrap();
        assert_eq!(
            ["Ada", "Bea"].map(|name| secret(&folder, name)),
            ["01".repeat(32), "02".repeat(32)]
        );
    }

    #[test]
    fn renaming_and_importing_lose_no_secret() {
        let folder = folder(&["", "Bea"]);
        open(&folder).rename("", "Ada").unwrap();
        open(&folder).rename("Ada", "Bea").unwrap();
        let new = PlayerSecret::generate().unwrap();
        let kept = open(&folder).import("Bea", &new).unwrap().unwrap();
        assert_eq!(open(&folder).import("Bea", &new).unwrap(), None);
        assert_eq!(
            ["Ada", &kept, "Bea"].map(|name| secret(&folder, name)),
            ["01".repeat(32), "02".repeat(32), new.to_text()]
        );
    }
}
