//! The `identity` command, which carries a player's secret to another machine or to a browser, and back.

use std::io::{self, BufRead, IsTerminal, Read, Write};

use anyhow::{Context, Result, bail};
use wakeline_net::PlayerSecret;

use super::{
    cli::{IdentityCommand, Shared, Whose},
    profile::Profiles,
};
use crate::NO_IDENTITY;

const MAX_INPUT_BYTES: u64 = 4096;

pub fn run(command: &IdentityCommand, shared: &Shared) -> Result<()> {
    let mut out = io::stdout();
    match command {
        IdentityCommand::List => {
            let profiles = Profiles::open(shared)?;
            for name in profiles.names() {
                writeln!(out, "{name:?}")?;
            }
            for key in profiles.orphans() {
                let name = key.with_extension("name");
                writeln!(
                    out,
                    "{} has no name of its own; write one in {}",
                    key.display(),
                    name.display()
                )?;
            }
        }
        IdentityCommand::Export(whose) => {
            let profiles = Profiles::open(shared)?;
            let name = name_of(whose, &profiles)?;
            let secret = profiles.get(&name)?;
            let secret = secret.with_context(|| {
                format!("{name:?} has no identity here; `boatgame identity list` gives the names")
            })?;
            writeln!(out, "{}", secret.to_text())?;
        }
        IdentityCommand::Import(whose) => {
            let secret = read_secret()?;
            let profiles = Profiles::open(shared)?;
            let name = name_of(whose, &profiles)?;
            let kept = profiles.import(&name, &secret)?;
            let note = kept.map(|kept| format!(" The old one is kept as {kept:?}."));
            writeln!(out, "{name:?} now has that identity.{}", note.unwrap_or_default())?;
        }
    }
    Ok(())
}

fn name_of(Whose { name }: &Whose, profiles: &Profiles) -> Result<String> {
    match (name, &Vec::from_iter(profiles.names())[..]) {
        (Some(name), _) => Ok(name.clone()),
        (None, []) => Ok(String::new()),
        (None, &[only]) => Ok(only.into()),
        (None, names) => bail!("say whose with --name; the names here are {names:?}"),
    }
}

fn read_secret() -> Result<PlayerSecret> {
    let (mut input, mut bytes) = (io::stdin().lock().take(MAX_INPUT_BYTES), Vec::new());
    if io::stdin().is_terminal() {
        write!(io::stderr(), "Paste the identity: ")?;
        input.read_until(b'\n', &mut bytes)?;
    } else {
        input.read_to_end(&mut bytes)?;
    }
    PlayerSecret::from_text(&encoding_rs::UTF_8.decode(&bytes).0).context(NO_IDENTITY)
}
