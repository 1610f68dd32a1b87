//! Someone at a terminal, with a home folder of their own.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Command, Output, Stdio},
    thread,
    time::Duration,
};

use boatgame_rules::{Controls, Greeting, Setup, rules};
use serde_json::Value;
use tempfile::TempDir;
use wakeline_net::{Error, Game, JoinConfig, PlayerSecret};

pub struct User(pub TempDir);

impl User {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_boatgame"));
        command
            .args(line.split(' '))
            .env("BOATGAME_DATA_DIR", self.0.path())
            .current_dir(self.0.path());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    pub fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    #[track_caller]
    pub fn stdout(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.stdout(&format!("{line} --json"))).unwrap()
    }

    #[track_caller]
    pub fn fails(&self, line: &str, expected: &str) {
        let output = self.run(line);
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1)
                && error.lines().count() == 1
                && error.contains(expected),
            "{error}"
        );
    }

    /// The last server's log, once it has this text.
    #[track_caller]
    pub fn log_with(&self, text: &str) -> String {
        eventually(|| {
            fs::read_to_string(self.0.path().join("server.log"))
                .ok()
                .filter(|log| log.contains(text))
        })
    }

    pub fn serve(&self, options: &str) -> Server {
        self.start(self.command(&format!("server --listen 127.0.0.1:0 --seconds 120 {options}")))
    }

    pub fn start(&self, command: Command) -> Server {
        self.start_logging_to(
            command,
            File::create(self.0.path().join("server.log")).unwrap().into(),
        )
    }

    pub fn start_logging_to(&self, mut command: Command, log: Stdio) -> Server {
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut next = || lines.next().unwrap_or_else(|| panic!("{}", self.log_with(""))).unwrap();
        let address = next().strip_prefix("listening on ").unwrap().into();
        let invite = next().rsplit(' ').next().unwrap().into();
        let _ = std::iter::repeat_with(next).find(|line| line.contains(" saved"));
        Server { process, address, invite, lines }
    }
}

pub struct Server {
    pub process: Child,
    pub address: String,
    pub invite: String,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Server {
    /// The first line of its answer on the console.
    pub fn ask(&mut self, line: &str) -> String {
        writeln!(self.process.stdin.as_ref().unwrap(), "{line}").unwrap();
        self.lines.next().unwrap().unwrap()
    }

    pub fn join(
        &self,
        secret: &PlayerSecret,
        name: &str,
        greeting: &Greeting,
    ) -> Result<Game<Controls>, Error> {
        let config = JoinConfig::default().with_name(name).with_secret(secret.clone());
        let mut game = Game::join(rules(Setup::default()), &self.invite.parse()?, config)?;
        game.client_mut().set_greeting(greeting).unwrap();
        game.wait_until_joined().map(|()| game)
    }

    #[cfg(unix)]
    pub fn stop_by(&mut self, signal: &str) {
        assert!(self.signal(signal).success());
    }

    #[cfg(unix)]
    pub fn signal(&mut self, signal: &str) -> std::process::ExitStatus {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill {signal} {}", self.process.id())])
                .status()
                .unwrap()
                .success()
        );
        eventually(|| self.process.try_wait().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// The limit only ends a test that has failed.
#[track_caller]
pub fn eventually<T>(mut check: impl FnMut() -> Option<T>) -> T {
    (0..6000)
        .find_map(|_| {
            check().or_else(|| {
                thread::sleep(Duration::from_millis(10));
                None
            })
        })
        .expect("it never happened")
}

pub fn why_it_ends(game: &mut Game<Controls>) -> String {
    eventually(|| game.update(Controls::default()).err()).to_string()
}
