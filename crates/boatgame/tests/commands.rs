//! The program as a script sees it. Every process stays on loopback, and ends by itself.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    net::UdpSocket,
    process::{Child, Command, Output, Stdio},
    thread,
    time::Duration,
};

use serde_json::Value;
use tempfile::TempDir;
use wakeline::{Rules, Stick};
use wakeline_net::{Host, HostConfig};

struct User(TempDir);

impl User {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_boatgame"));
        command.args(line.split(' ')).env("BOATGAME_DATA_DIR", self.0.path());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    #[track_caller]
    fn stdout(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.stdout(&format!("{line} --json"))).unwrap()
    }

    #[track_caller]
    fn fails(&self, line: &str, expected: &str) {
        let output = self.run(line);
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1)
                && error.lines().count() == 1
                && error.contains(expected),
            "{error}"
        );
    }

    /// The last server's log, once it has this text. The limit only ends a test that has failed.
    #[track_caller]
    fn log_with(&self, text: &str) -> String {
        for _ in 0..3000 {
            let log = fs::read_to_string(self.0.path().join("server.log")).unwrap();
            if log.contains(text) {
                return log;
            }
            thread::sleep(Duration::from_millis(10));
        }
        panic!("the server never logged {text:?}");
    }

    fn serve(&self, options: &str) -> Server {
        let log = File::create(self.0.path().join("server.log")).unwrap();
        let mut command =
            self.command(&format!("server --listen 127.0.0.1:0 --seconds 60 {options}"));
        let mut process = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines().map(Result::unwrap);
        let address = lines.next().unwrap().strip_prefix("listening on ").unwrap().into();
        Server {
            process,
            address,
            invite: lines.next().unwrap().rsplit(' ').next().unwrap().into(),
        }
    }
}

struct Server {
    process: Child,
    address: String,
    invite: String,
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

#[test]
fn soak_is_exact_at_sea_and_ashore_at_the_origin_and_far_out() {
    for distance in [0, 1000] {
        let report = User::new().json(&format!(
            "soak --players 32 --rtt 150 --loss 5 --seconds 20 --distance-km {distance}"
        ));
        let count = |name: &str| report[name].as_u64().unwrap();
        assert_eq!(
            (count("mismatches"), count("desyncs"), count("connected")),
            (0, 0, 32),
            "{report}"
        );
        assert!(
            count("states_compared") > 500_000
                && count("corrections") > 100
                && count("cell_crossings") > 10,
            "{report}"
        );
        for name in ["shots", "ground_edits", "landings", "reboardings", "chunks_compared"] {
            assert!(count(name) > 0, "{report}");
        }
    }
}

#[test]
fn soak_repeats_with_its_seed_and_fails_if_it_compared_nothing() {
    let user = User::new();
    let hash = |seed| {
        user.json(&format!("soak --players 3 --seconds 3 --seed {seed}"))["world_hash"].clone()
    };
    assert_eq!(hash(5), hash(5));
    assert_ne!(hash(5), hash(6));
    user.fails("soak --players 1 --seconds 1 --loss 100", "nothing was compared");
}

#[test]
fn bots_play_on_a_server_whose_identity_lasts() {
    let user = User::new();
    let (server, second) = (user.serve("--bots 2"), user.serve("--seed 1"));
    let report = user.json(&format!("bots {} --count 5 --seconds 3", server.address));
    assert_eq!((&report["connected"], &report["desyncs"]), (&5.into(), &0.into()));
    assert!(
        report["checksums_verified"].as_u64() >= Some(5)
            && report["confirmed_ticks"].as_u64() > Some(0),
        "{report}"
    );
    assert_eq!(server.invite.split('/').nth(1), second.invite.split('/').nth(1));
}

#[test]
fn with_no_display_it_sails_in_plain_text() {
    let flag = if cfg!(target_os = "linux") { "--seed 1" } else { "--no-window" };
    let text = User::new().stdout(&format!("--seconds 3 {flag}"));
    for expected in
        ["boatgame join 127.0.0.1:", "@ you", "B/s down", "checksums verified, 0 desyncs"]
    {
        assert!(text.contains(expected) && !text.contains('\u{1b}'), "{text}");
    }
    assert_eq!(text.contains("no display"), cfg!(target_os = "linux"));
}

#[test]
fn each_way_of_failing_to_connect_is_one_sentence() {
    let user = User::new();
    let server = user.serve("--max-players 1");
    user.fails("join a:b", "not a valid address");
    user.fails("server --listen 127.0.0.1:99999", "not a valid address");
    user.fails(&format!("server --seconds 1 --listen {}", server.address), "already in use");
    user.fails(&format!("bots {} --count 2 --seconds 1", server.invite), "the server is full");

    let other = Host::start(
        Rules::<Stick>::new("boatgame", 0),
        HostConfig::default().with_listen("127.0.0.1:0"),
    )
    .unwrap();
    user.fails(&format!("join {} --seconds 1", other.invite().unwrap()), "different build");
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    user.fails(&format!("join {} --seconds 1", silent.local_addr().unwrap()), "no server answered");
}

#[test]
fn spectating_is_the_operators_to_allow_and_admins_need_the_key() {
    let user = User::new();
    let (closed, open) =
        (user.serve("--admin-key correct-horse"), user.serve("--allow-spectators"));
    let join = |server: &Server, options: &str| {
        format!("join {} --no-window --seconds 1 --spectate{options}", server.invite)
    };
    user.fails(&join(&closed, ""), "does not allow spectators");
    user.fails(&join(&closed, " --admin-key wrong-horse"), "not this server's admin key");
    user.fails(&join(&open, " --admin-key correct-horse"), "not this server's admin key");
    user.fails("server --listen 127.0.0.1:0 --seconds 1 --admin-key short", "from 8 to 64 bytes");
    for line in [join(&open, ""), join(&closed, " --admin-key correct-horse")] {
        assert!(user.stdout(&line).contains(" 0 desyncs"));
    }
    assert!(user.stdout("--no-window --spectate --bots 0 --seconds 2").contains("\n0 boats |"));
}

#[cfg(unix)]
#[test]
fn signals_end_a_server_cleanly() {
    for signal in ["-INT", "-TERM"] {
        let user = User::new();
        let mut server = user.serve("--bots 1");
        let mut guest =
            wakeline_net::join(boatgame_rules::rules(Default::default()), &server.invite).unwrap();
        guest.wait_until_joined().unwrap();
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill {signal} {}", server.process.id())])
                .status()
                .unwrap()
                .success()
        );
        let started = std::time::Instant::now();
        assert!(server.process.wait().unwrap().success() && started.elapsed().as_secs() < 30);
        let error = std::iter::repeat_with(|| guest.update(Default::default()))
            .find_map(Result::err)
            .unwrap();
        assert_eq!(error.to_string(), "the server shut down");
    }
}

#[test]
fn a_killed_player_rejoins_a_full_server_at_once_and_their_name_stays_plain_in_the_log() {
    let user = User::new();
    let server = user.serve("--max-players 1");
    let join = |seconds| {
        format!("join {} --no-window --seconds {seconds} --name A\u{1b}[2J\nda", server.invite)
    };
    let mut first = user.command(&join(60)).stdout(Stdio::null()).spawn().unwrap();
    user.log_with("joined");
    first.kill().and_then(|()| first.wait()).unwrap();
    assert!(user.stdout(&join(2)).contains(" 0 desyncs"));
    let log = user.log_with("is gone: the player left");
    assert!(
        log.contains("player 1 (\"A[2Jda\") logged in again") && !log.contains(['\u{1b}']),
        "{log}"
    );
}

#[test]
fn a_server_logs_its_load_under_light_bots() {
    let user = User::new();
    let server = user.serve("--stats 1");
    let report = user.json(&format!("bots {} --count 20 --light --seconds 4", server.invite));
    assert!(
        report["connected"] == 20 && report["checksums_verified"].as_u64() >= Some(8),
        "{report}"
    );
    let log = user.log_with("20 players;");
    let line = log.lines().rfind(|line| line.contains("20 players;")).unwrap();
    let down: u32 =
        line.split_once("each player ").unwrap().1.split(' ').next().unwrap().parse().unwrap();
    assert!((200..20_000).contains(&down), "{line}");
}
