//! Runs the whole realm on loopback, each server in a process of its own.

use std::{
    ffi::OsString,
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use wakeline_net::{Invite, PlayerSecret};

use crate::game::WORLDS;

/// One server. Dropping it kills it.
pub struct Process {
    command: Command,
    child: Child,
    /// What it printed once it had started: its address, or its invite.
    pub address: String,
}

impl Process {
    /// Waits until it listens.
    pub fn start(program: &Path, token: &str, arguments: &[OsString]) -> Result<Self> {
        let mut command = Command::new(program);
        command.args(arguments).env("REALM_TOKEN", token).stdout(Stdio::piped());
        let mut process = Self { child: command.spawn()?, command, address: String::new() };
        process.read_address()?;
        let address = process.address.split('/').next().unwrap_or_default();
        process.command.args(["--listen", address]);
        Ok(process)
    }

    fn read_address(&mut self) -> Result<()> {
        let output = self.child.stdout.take().context("it has no output")?;
        self.address = BufReader::new(output).lines().next().transpose()?.unwrap_or_default();
        ensure!(!self.address.is_empty(), "a server did not start");
        Ok(())
    }

    /// Its id in the system.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Whether it has ended.
    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Ends it at once, with no chance to save.
    pub fn kill(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }

    /// Kills it, and starts it again at the same address.
    pub fn restart(&mut self) -> Result<()> {
        self.kill();
        self.child = self.command.spawn()?;
        self.read_address()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A running realm.
pub struct Realm {
    /// The login service, the lobby, and then each world.
    pub processes: Vec<Process>,
    /// What players join with.
    pub lobby: Invite,
}

impl Realm {
    /// It keeps its files in `folder`. With the folder of a `page` it takes browsers too.
    pub fn start(program: &Path, folder: &Path, page: Option<&Path>) -> Result<Self> {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let token = PlayerSecret::generate()?.to_text();
        let flag = |name: &str, value: OsString| vec![format!("--{name}").into(), value];
        let start = |role: &str, flags: &[Vec<OsString>]| {
            Process::start(program, &token, &[vec![role.into()], flags.concat()].concat())
        };
        let service = start("service", &[flag("database", folder.join("realm.sqlite").into())])?;
        let mut common = flag("service", format!("http://{}", service.address).into());
        common.extend(page.into_iter().flat_map(|page| flag("page", page.into())));
        let front =
            start("lobby", &[common.clone(), flag("identity", folder.join("lobby.key").into())])?;
        let lobby: Invite = front.address.parse()?;
        let origin = page.map(|_| flag("origin", format!("http://{}", lobby.address()).into()));
        common
            .extend([flag("lobby", lobby.to_string().into()), origin.unwrap_or_default()].concat());
        let mut processes = vec![service, front];
        for world in WORLDS {
            processes.push(start("world", &[vec![world.into()], common.clone()])?);
        }
        Ok(Self { processes, lobby })
    }
}
