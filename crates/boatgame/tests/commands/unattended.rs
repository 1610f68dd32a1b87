//! Leaves a server alone with what goes wrong around it: a log that nobody reads, a lost folder, idle connections and
//! a restart.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::Stdio,
    time::Duration,
};

use crate::user::User;

#[cfg(unix)]
#[test]
fn a_log_that_nobody_reads_stops_no_tick_and_no_stop() {
    use std::os::{fd::OwnedFd, unix::net::UnixStream};

    use boatgame_rules::{Controls, Greeting};
    use wakeline_net::PlayerSecret;

    // Full from the start, as a terminal is after Ctrl-S.
    let (_reader, mut log) = UnixStream::pair().unwrap();
    log.set_nonblocking(true).unwrap();
    while log.write(b"x").is_ok() {}
    log.set_nonblocking(false).unwrap();
    let user = User::new();
    let mut server = user.start_logging_to(
        user.command("server --listen 127.0.0.1:0 --seconds 120 --world w"),
        OwnedFd::from(log).into(),
    );
    let mut game =
        server.join(&PlayerSecret::generate().unwrap(), "Ada", &Greeting::default()).unwrap();
    crate::user::eventually(|| {
        game.update(Controls::default()).unwrap();
        (game.client().stats().confirmed_ticks > 30).then_some(())
    });
    assert_eq!(server.ask("save"), "Saved.");
    server.stop_by("-TERM");
}

#[cfg(unix)]
#[test]
fn a_server_whose_folder_is_deleted_says_so_keeps_the_world_and_fails() {
    let user = User::new();
    let mut server = user.serve("--world w --seed 77");
    std::fs::remove_dir_all(user.0.path().join("w")).unwrap();
    user.log_with("w-rescued-1");
    assert!(server.ask("save").starts_with("The world's folder was changed"));
    assert_eq!(server.signal("-TERM").code(), Some(1));
    assert!(user.log_with("\nerror: the world is no longer saved in w,").contains("ERROR"));
    assert!(
        user.stdout("server --listen 127.0.0.1:0 --seconds 0 --world w-rescued-1")
            .contains("seed is 77")
    );
}

#[test]
fn idle_connections_make_way_for_a_health_check() {
    let user = User::new();
    let _server = user.serve("--metrics 127.0.0.1:0");
    let log = user.log_with("/metrics\n");
    let address = log.split("http://").nth(1).unwrap().split('/').next().unwrap();
    let idle = Vec::from_iter((0..100).map(|_| TcpStream::connect(address).unwrap()));
    let (mut check, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    check.write_all(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    check.read_to_string(&mut answer).unwrap();
    // Had it waited for the first 64 to time out, this one would be gone too.
    idle[60].set_read_timeout(Some(Duration::from_millis(1))).unwrap();
    assert!(answer.starts_with("HTTP/1.1 ") && (&idle[60]).read(&mut [0]).is_err());
}

#[test]
fn a_player_comes_back_by_themselves_after_a_kill_and_after_a_clean_restart() {
    let user = User::new();
    let mut server = user.serve("--world w");
    let join = format!("join {} --no-window --seconds 120 --name Ada", server.invite);
    let mut player = user.command(&join).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(player.stdout.take().unwrap()).lines().map(Result::unwrap);
    let again = format!("server --listen {} --seconds 120 --world w", server.address);
    for is_clean in [false, true] {
        assert!(lines.any(|line| line.contains("B/s down")));
        if is_clean {
            #[cfg(unix)]
            server.stop_by("-TERM");
        }
        drop(server);
        server = user.start(user.command(&again));
        assert!(lines.any(|line| line == "The server is back."));
        assert!(server.ask("list").contains("\"Ada\""));
    }
    player.kill().and_then(|()| player.wait()).unwrap();
}
