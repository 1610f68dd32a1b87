//! Runs the commands that players use, and checks what they print.

use std::{net::UdpSocket, process::Stdio};

use wakeline::{Rules, Stick};
use wakeline_net::{Host, HostConfig};

use crate::user::{Server, User};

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
    user.fails(
        "soak --players 8 --seconds 30 --loss 90",
        "of 8 players could not join, or were disconnected",
    );
}

#[test]
fn bots_play_on_a_server_whose_identity_lasts() {
    let user = User::new();
    let server = user.serve("--bots 2");
    let second = user.serve("--seed 1");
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
    let closed = user.serve("--admin-key correct-horse");
    let open = user.serve("--allow-spectators");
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

#[test]
fn bots_say_what_their_bytes_were_for() {
    let user = User::new();
    let server = user.serve("--seed 1");
    let text = user.stdout(&format!("bots {} --count 2 --traffic --seconds 2", server.invite));
    let total = |name: &str| -> f64 {
        let row = text.lines().find(|line| line.starts_with(name)).expect(name);
        row.rsplit(' ').next().unwrap().parse().unwrap()
    };
    assert!(total("Captain") > 0.0 && total("all, with headers") > total("Boat"), "{text}");
}

#[test]
fn a_players_own_world_is_saved_unless_they_say_not_to() {
    let user = User::new();
    let seed = |options: &str| {
        let text = user.stdout(&format!("--no-window --bots 0 --seconds 0.2{options}"));
        text.split("seed is ").nth(1).unwrap().split('.').next().unwrap().to_owned()
    };
    let first = seed("");
    assert_eq!([seed(" --seed 7"), seed("")], ["7".into(), first.clone()]);
    assert!((0..3).any(|_| seed(" --no-save") != first));
    std::fs::write(user.0.path().join("worlds/autopilot/world.db"), "oops").unwrap();
    user.fails("--no-window --seconds 1", "autopilot: it is damaged");
}
