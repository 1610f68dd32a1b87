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
const LOCK: &str = "names.lock";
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
    lock: Option<File>,
}

impl Profiles {
    pub fn open(shared: &Shared) -> Result<Self> {
        let folder = shared
            .data_file("players")
            .context("there is no data folder; name one with --data-dir")?;
        let name_in_settings = || {
            let settings: toml::Table =
                text_file::read(&shared.data_file("settings.toml")?).ok()?.parse().ok()?;
            Some(settings.get("name")?.as_str()?.into())
        };
        Self::upgraded(folder.clone(), name_in_settings)
            .with_context(|| format!("cannot use {}", folder.display()))
    }

    /// The first release kept a name that was given during play in the settings alone, and gave that player the first
    /// secret. So they keep it, and so does any other name that it had.
    fn upgraded(
        folder: PathBuf,
        name_in_settings: impl FnOnce() -> Option<String>,
    ) -> Result<Self> {
        let is_old = !folder.join(LOCK).exists();
        let mut profiles = Self::read(folder)?;
        let name = is_old
            .then(name_in_settings)
            .flatten()
            .filter(|name| !plain(name).is_empty() && profiles.find(name).is_none());
        if let (Some(name), Some(first), Some(_)) = (name, profiles.all.first(), &profiles.lock) {
            if profiles.is_orphan(first) || first.name.as_deref() == Some("") {
                profiles.set_name(first.number, &name)?;
            } else {
                let secret = PlayerSecret::load_or_create(&profiles.path(first.number, "key"))?;
                profiles.add(&name, &secret)?;
            }
        }
        Ok(profiles)
    }

    fn read(folder: PathBuf) -> io::Result<Self> {
        fs::create_dir_all(&folder)?;
        let lock = File::create(folder.join(LOCK)).ok().filter(|lock| lock.lock().is_ok());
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
        Ok(Self { folder, all, lock })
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

    /// Lets a player keep their secret under a new name. It says whether they do, which they cannot if that name has its own.
    #[cfg(any(test, feature = "window"))]
    pub fn rename(mut self, from: &str, to: &str) -> Result<bool> {
        match (self.find(from), self.find(to)) {
            (Some(own), Some(other)) if own != other => Ok(false),
            (Some(own), _) => self.set_name(own, to).map(|()| true),
            (None, other) => Ok(other.is_none()),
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
    fn the_name_in_the_first_releases_settings_keeps_its_secret_and_a_later_one_gets_none() {
        for (names, bea) in [(&["Bea", "Bea"][..], "02"), (&["", "Bea"], "02"), (&["Bea"], "01")] {
            let folder = folder(names);
            for name in ["Ada", "Cy"] {
                Profiles::upgraded(folder.path().into(), || Some(name.into())).unwrap();
            }
            let [ada, beas, cy] = ["Ada", "Bea", "Cy"].map(|name| secret(&folder, name));
            assert!(ada == "01".repeat(32) && beas == bea.repeat(32) && cy != ada, "{names:?}");
        }
    }

    #[test]
    fn renaming_and_importing_lose_no_secret() {
        let folder = folder(&["", "Bea"]);
        assert!(open(&folder).rename("", "Ada").unwrap());
        assert!(!open(&folder).rename("Ada", "Bea").unwrap());
        let new = PlayerSecret::generate().unwrap();
        let kept = open(&folder).import("Bea", &new).unwrap().unwrap();
        assert_eq!(open(&folder).import("Bea", &new).unwrap(), None);
        assert_eq!(
            ["Ada", &kept, "Bea"].map(|name| secret(&folder, name)),
            ["01".repeat(32), "02".repeat(32), new.to_text()]
        );
    }
}
