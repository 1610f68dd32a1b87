//! The names that released versions gave to scripts and operators. Each must keep working, and more may be added.

use std::{
    ffi::OsString,
    fs,
    io::{Read, Write},
    net::TcpStream,
};

use serde_json::Value;

use crate::user::{User, eventually};

// A flag that takes a value ends in `=`.
const EVERY_COMMAND: &str = "--seconds= --data-dir= --verbose -v --log-format= --help -h";
const PLAYER: &str = "--name= --no-window --spectate";
const HOST: &str = "--listen= --bots= --world= --seed= --max-players= --harbour-size= --allow-spectators \
    --password= --admin-key= --web-dir= --no-web --tls-cert= --tls-key= --web-origin=";
const SOAK: &str = "--seed= --players= --bots= --rtt= --jitter= --loss= --distance-km= --json";

/// The keys of a server's `--config` file. Each is also a variable, as `max-players` is `BOATGAME_MAX_PLAYERS`.
const SERVER_OPTIONS: &str = "listen bots metrics worlds stats world seed max-players harbour-size allow-spectators \
    password admin-key web-dir no-web tls-cert tls-key web-origin seconds data-dir verbose log-format";
/// A server that stops as soon as it has started.
const BRIEF_SERVER: &str = "server --listen 127.0.0.1:0 --seconds 0";

/// The flags that a help text lists, spelled as in the constants above.
fn flags_in(help: &str) -> Vec<String> {
    let mut flags = Vec::new();
    for line in help.lines().map(str::trim_start).filter(|line| line.starts_with('-')) {
        let spellings = line.split("  ").next().unwrap();
        let suffix = if spellings.contains(" <") { "=" } else { "" };
        for flag in spellings.split([',', ' ']).filter(|word| word.starts_with('-')) {
            flags.push(format!("{flag}{suffix}"));
        }
    }
    flags
}

/// Text that is not Unicode, which no option takes.
fn garbage() -> OsString {
    #[cfg(unix)]
    return std::os::unix::ffi::OsStringExt::from_vec(vec![0xff]);
    #[cfg(windows)]
    return std::os::windows::ffi::OsStringExt::from_wide(&[0xd800]);
}

/// The text with `N` in place of each run of digits.
fn without_numbers(text: &str) -> String {
    let mut shape = text.replace(|character: char| character.is_ascii_digit(), "N");
    while shape.contains("NN") {
        shape = shape.replace("NN", "N");
    }
    shape
}

#[track_caller]
fn assert_fields(object: &Value, names: &str, has_type: fn(&Value) -> bool) {
    for name in names.split_whitespace() {
        assert!(has_type(&object[name]), "`{name}` is missing or has another type in {object}");
    }
}

fn get(address: &str, path: &str) -> String {
    let mut stream = TcpStream::connect(address).unwrap();
    write!(stream, "GET {path} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n").unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

#[test]
fn subcommands_keep_their_flags_and_arguments() {
    let user = User::new();
    let commands: [(&str, usize, &[&str]); 6] = [
        ("", 0, &[PLAYER, HOST, "--no-save --version -V"]),
        ("join ", 1, &[PLAYER, "--password= --admin-key="]),
        ("server ", 0, &[HOST, "--config= --metrics= --worlds= --stats="]),
        ("backup ", 2, &[]),
        ("bots ", 1, &["--password= --count= --light --json"]),
        ("soak ", 0, &[SOAK]),
    ];
    for (command, required_arguments, groups) in commands {
        let help = user.stdout(&format!("{command}-h"));
        let listed = flags_in(&help);
        for flag in groups.iter().chain([&EVERY_COMMAND]).flat_map(|it| it.split_whitespace()) {
            assert!(listed.iter().any(|it| it == flag), "`boatgame {command}` has lost {flag}");
        }
        let usage = help.lines().find(|line| line.starts_with("Usage:")).unwrap();
        assert_eq!(usage.matches('<').count(), required_arguments, "{usage}");
    }
    assert!(user.stdout("help soak").contains("--players"));
}

#[test]
fn each_variable_is_read() {
    let user = User::new();
    for option in SERVER_OPTIONS.split_whitespace() {
        let variable = format!("BOATGAME_{}", option.to_uppercase().replace('-', "_"));
        let is_secret = ["password", "admin-key"].contains(&option);
        let bad_value = if is_secret { "x".repeat(65).into() } else { garbage() };
        let output = user.command(BRIEF_SERVER).env(&variable, bad_value).output().unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(error.starts_with(&format!("error: {variable} ")), "{variable}: {error}");
    }

    let output = user.command(BRIEF_SERVER).env("BOATGAME_CONFIG", "absent.toml").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot use absent.toml"));

    // A player's own game reads these as well.
    let help = user.stdout("-h");
    let words = Vec::from_iter(help.split([' ', '\n', '=', ']']));
    for variable in ["BOATGAME_DATA_DIR", "BOATGAME_PASSWORD", "BOATGAME_ADMIN_KEY"] {
        assert!(words.contains(&variable), "{variable}: {help}");
    }
}

#[test]
fn each_key_of_a_config_file_is_read_in_both_spellings() {
    let user = User::new();
    for option in SERVER_OPTIONS.split_whitespace() {
        let mut spellings = vec![option.to_owned(), option.replace('-', "_")];
        spellings.dedup();
        for key in spellings {
            // No option takes a table, and an unknown key gets another error.
            fs::write(user.0.path().join("a.toml"), format!("{key} = {{}}")).unwrap();
            user.fails(
                &format!("{BRIEF_SERVER} --config a.toml"),
                &format!("`{key}` has a bad value"),
            );
        }
    }
}

#[test]
fn soak_keeps_its_json_fields_and_its_summary() {
    let user = User::new();
    let soak = "soak --players 2 --bots 0 --seconds 1 --log-format text";
    let report = user.json(soak);
    let counts = "states_compared chunks_compared mismatches desyncs checksums_verified corrections \
        cell_crossings shots landings reboardings ground_edits deliveries connected";
    assert_fields(&report, counts, Value::is_u64);
    assert_fields(&report, "crewed_deliveries treasures races_finished", Value::is_u64);
    assert_fields(&report, "world_hash", Value::is_string);

    let summary = "N players, through N corrections and N cell crossings\n\
        N deliveries, N landings, N reboardings, N shots and N edits of the ground\n\
        N states and N chunks compared, N mismatches\n\
        N checksums verified, N desyncs\n\
        world hash ";
    let text = user.stdout(soak);
    assert!(without_numbers(&text).contains(summary), "{text}");
}

#[test]
fn a_server_keeps_its_log_fields_routes_and_metrics() {
    let user = User::new();
    fs::create_dir(user.0.path().join("page")).unwrap();
    fs::write(user.0.path().join("page/index.html"), "the page").unwrap();
    let server = user.serve("--metrics 127.0.0.1:0 --web-dir page --log-format json");

    let log = user.log_with("/metrics\"");
    let line = log.lines().find(|line| line.contains("metrics are at http://")).unwrap();
    let entry: Value = serde_json::from_str(line).unwrap();
    assert_fields(&entry, "timestamp level message target", Value::is_string);
    let address = line.split("http://").nth(1).unwrap().split('/').next().unwrap();

    eventually(|| get(address, "/healthz").starts_with("HTTP/1.1 200").then_some(()));
    let metrics = get(address, "/metrics");
    let gauges = "players speed_percent save_failing";
    let counters = "late_ticks_total sent_bytes_total received_bytes_total sent_packets_total \
        received_packets_total lost_packets_total corrections_total desyncs_total";
    let mut expected = vec!["# TYPE boatgame_tick_seconds histogram".to_owned()];
    for (kind, names) in [("gauge", gauges), ("counter", counters)] {
        for name in names.split_whitespace() {
            expected.push(format!("# TYPE boatgame_{name} {kind}"));
            expected.push(format!("boatgame_{name} "));
        }
    }
    for series in ["bucket{le=\"+Inf\"}", "sum", "count"] {
        expected.push(format!("boatgame_tick_seconds_{series} "));
    }
    for start in expected {
        assert!(metrics.lines().any(|line| line.starts_with(&start)), "{start}\n{metrics}");
    }

    for path in ["/", "/index.html"] {
        assert!(get(&server.address, path).ends_with("\r\n\r\nthe page"), "{path}");
    }
    let response = get(&server.address, "/wakeline.json");
    let site: Value = serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap();
    assert_fields(&site, "key", Value::is_string);
    assert_fields(&site, "port", Value::is_u64);
    assert_fields(&site, "certificates", Value::is_array);
    // The WebSocket's route refuses a plain request, where an unknown path is not found.
    assert!(get(&server.address, "/wakeline").starts_with("HTTP/1.1 400"));
    assert!(get(&server.address, "/other").starts_with("HTTP/1.1 404"));
}

#[test]
fn clients_keep_their_json_fields_and_closing_summaries() {
    let user = User::new();
    let server = user.serve("--seed 1");
    let bots = format!("bots {} --count 1 --seconds 0.1", server.invite);
    let counts = "connected desyncs checksums_verified confirmed_ticks";
    assert_fields(&user.json(&bots), counts, Value::is_u64);

    let join = format!("join {} --no-window --seconds 0.1", server.invite);
    let of_bots =
        "N of N connected: N checksums verified, N desyncs, at least N ticks confirmed by each.\n";
    let of_player = "Sailed N m in N s, at N B/s down, N B/s up and N.N corrections a second.\n\
        N deliveries, for N coins.\n\
        N ticks confirmed, N checksums verified, N desyncs.\n";
    for (command, summary) in [(bots, of_bots), (join, of_player)] {
        let text = user.stdout(&command);
        assert!(without_numbers(&text).contains(summary), "{text}");
    }
}
