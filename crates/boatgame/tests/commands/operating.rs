//! Runs a dedicated server as an operator would, and checks how it is configured, watched and steered.

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
};

use boatgame_rules::{Chat, Controls, Greeting, Notice, Talk};
use wakeline_net::{Game, PlayerSecret};

use crate::user::{User, eventually, why_it_ends};

fn secret() -> PlayerSecret {
    PlayerSecret::generate().unwrap()
}

fn hears<M: wakeline::Wire + 'static>(game: &mut Game<Controls>) -> M {
    eventually(|| {
        game.update(Controls::default()).map(|()| game.client_mut().take_messages().pop()).unwrap()
    })
}

#[test]
fn flags_win_over_the_environment_and_that_over_a_file_from_windows() {
    let user = User::new();
    let text =
        "\u{feff}listen = '127.0.0.1:0'\r\nseed = 1\r\nseconds = 0.1\r\nlog_format = 'json'\r\n";
    fs::write(
        user.0.path().join("a.toml"),
        Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)),
    )
    .unwrap();
    for (variable, flag, seed) in [("", "", 1), ("2", "", 2), ("2", " --seed 3", 3)] {
        let output = user
            .command(&format!("server --config a.toml{flag}"))
            .env("BOATGAME_SEED", variable)
            .output()
            .unwrap();
        assert!(String::from_utf8(output.stdout).unwrap().contains(&format!("seed is {seed}.")));
        let log: serde_json::Value =
            serde_json::from_slice(output.stderr.split(|&byte| byte == b'\n').next().unwrap())
                .unwrap();
        assert!(log["level"].is_string() && log["message"].is_string());
    }
    let error = user
        .command("server --config a.toml")
        .env("BOATGAME_BOTS", "some")
        .output()
        .unwrap()
        .stderr;
    assert!(String::from_utf8(error).unwrap().contains("BOATGAME_BOTS has a bad value"));
    let output = user
        .command("server --config a.toml --worlds pool")
        .env("BOATGAME_WORLD", "w")
        .output()
        .unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("world-1"));
    fs::write(user.0.path().join("a.toml"), "seed = 1\nsed = 2").unwrap();
    user.fails(
        "server --config a.toml --listen 127.0.0.1:0",
        "a.toml: line 2: there is no key \"sed\"",
    );
    user.fails("server --config b.toml --listen 127.0.0.1:0", "b.toml");
}

#[test]
fn a_password_the_console_and_admins_keep_order_and_a_ban_outlasts_a_kill() {
    let user = User::new();
    let [ada, bo] = [secret(), secret()];
    let options = "--world w --password sesame --admin-key correct-horse --verbose";
    let mut server = user.serve(options);
    let knows = Greeting { password: Some("sesame".into()), ..Greeting::default() };
    user.fails(&format!("join {} --no-window --seconds 1", server.invite), "needs a password");
    user.fails(
        &format!("join {} --no-window --seconds 1 --password sesamo", server.invite),
        "not this server's password",
    );
    let mut guest = server.join(&bo, "Bo", &knows).unwrap();
    assert_eq!(server.ask("list"), "1 \"Bo\": 0 coins, 0 deliveries");
    assert_eq!(server.ask("say back in 5\r"), "Said.");
    assert_eq!(
        hears::<Chat>(&mut guest),
        Chat { name: None, text: "back in 5".into(), is_for_crew: false }
    );
    guest.client_mut().send(&Talk::Say("/kick 1".into())).unwrap();
    assert_eq!(hears::<Notice>(&mut guest).0, "only admins give commands");
    assert!(
        ["kick", "kick Cy", "unban 1", "sing"]
            .iter()
            .all(|line| server.ask(line).starts_with("Not done"))
    );
    server.ask("kick 1 no ramming");
    assert_eq!(why_it_ends(&mut guest), "you were kicked: no ramming");

    let mut guest = server.join(&bo, "Bo", &knows).unwrap();
    let mut admin = server
        .join(
            &ada,
            "Ada",
            &Greeting { admin_key: Some("correct-horse".into()), ..Greeting::default() },
        )
        .unwrap();
    admin.client_mut().send(&Talk::Say("/ban bo".into())).unwrap();
    assert_eq!(
        (&*hears::<Chat>(&mut admin).text, &*why_it_ends(&mut guest)),
        ("\"Bo\" was banned.", "you were banned")
    );
    assert_eq!(server.ask("save"), "Saved.");
    user.fails("server --listen 127.0.0.1:0 --seconds 1 --world w", "in w: it is already open");
    user.stdout("backup w copy");
    let log = user.log_with("banned");
    assert!(!log.contains("sesam") && !log.contains("horse"), "{log}");

    drop(server);
    for mut server in [user.serve(options), user.serve("--world copy")] {
        assert_eq!(
            server.join(&bo, "Not Bo", &knows).unwrap_err().to_string(),
            "you are banned from this server"
        );
        let ban = server.ask("bans");
        assert_eq!(
            server.ask(&format!("unban {}", ban.split(' ').next().unwrap())),
            "\"Bo\" may join again."
        );
        server.join(&bo, "Bo", &knows).unwrap();
        assert!(server.ask("status").contains("saved every second"));
    }
}

#[cfg(unix)]
#[test]
fn signals_save_tell_the_players_and_exit_cleanly() {
    use boatgame_rules::Boat;
    use wakeline::Stick;

    let user = User::new();
    let ada = secret();
    let mut last = None;
    for signal in ["-INT", "-TERM", "-TERM"] {
        let mut server = user.serve("--world w --seed 1");
        let mut game = server.join(&ada, "Ada", &Greeting::default()).unwrap();
        let mut boat = |stick| {
            game.update(Controls { stick, ..Controls::default() }).unwrap();
            let view = game.client().confirmed();
            view.get::<Boat>(view.me()?).cloned()
        };
        let start = eventually(|| boat(Stick::NEUTRAL)).at;
        assert!(last.is_none_or(|(before, seen): (wakeline::Point, wakeline::Point)| {
            start.distance(before) >= seen.distance(before)
        }));
        let seen =
            eventually(|| boat(Stick::new(0.0, -1.0)).filter(|boat| boat.at.distance(start) > 1.0))
                .at;
        server.stop_by(signal);
        assert_eq!(why_it_ends(&mut game), "the server shut down");
        assert!(last.replace((start, seen)).is_none_or(|(_, seen)| seen.distance(start) < 8.0));
    }
}

#[test]
fn metrics_count_the_players_and_name_none() {
    let user = User::new();
    let server = user.serve("--metrics 127.0.0.1:0");
    let log = user.log_with("/metrics\n");
    let address = log.split("http://").nth(1).unwrap().split('/').next().unwrap();
    let get = |path| {
        let mut stream = TcpStream::connect(address).unwrap();
        let mut answer = String::new();
        write!(stream, "GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n")
            .and_then(|()| stream.read_to_string(&mut answer))
            .unwrap();
        answer
    };
    let _silent = TcpStream::connect(address).unwrap();
    let _game = server.join(&secret(), "Zed\"} 1", &Greeting::default()).unwrap();
    let text =
        eventually(|| Some(get("/metrics")).filter(|text| text.contains("\nboatgame_players 1\n")));
    let figure = |name| {
        text.split(&format!("\nboatgame_{name} "))
            .nth(1)
            .unwrap()
            .lines()
            .next()
            .unwrap()
            .parse::<f64>()
            .unwrap()
    };
    assert!(
        figure("tick_seconds_count") > 0.0
            && figure("sent_bytes_total") > 1000.0
            && figure("desyncs_total") == 0.0
            && !text.contains("Zed")
    );
    assert!(
        get("/healthz").starts_with("HTTP/1.1 200") && get("/other").starts_with("HTTP/1.1 404")
    );
    user.fails(
        &format!("server --listen 127.0.0.1:0 --seconds 1 --metrics {address}"),
        "cannot serve metrics",
    );
}
