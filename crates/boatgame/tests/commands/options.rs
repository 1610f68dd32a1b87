//! Gives a server what people really type, as a flag, as a variable and in a file.

use std::fs;

use boatgame_rules::Greeting;
use serde_json::Value;
use wakeline_net::PlayerSecret;

use crate::user::User;

const BRIEF: &str = "server --listen 127.0.0.1:0 --seconds 0";

/// A command with an option from each source in turn.
fn from_each_source(
    user: &User,
    line: &str,
    option: &str,
    value: &str,
) -> [std::process::Command; 3] {
    let [mut flag, mut variable] = [user.command(line), user.command(line)];
    flag.args([&format!("--{option}"), value]);
    variable.env(format!("BOATGAME_{}", option.to_uppercase().replace('-', "_")), value);
    fs::write(user.0.path().join("a.toml"), format!("{option} = {value:?}")).unwrap();
    [flag, variable, user.command(&format!("{line} --config a.toml"))]
}

#[test]
fn a_password_with_a_line_end_lets_players_in() {
    let user = User::new();
    for command in from_each_source(
        &user,
        "server --listen 127.0.0.1:0 --seconds 120",
        "password",
        "sesame\r\n",
    ) {
        let server = user.start(command);
        let join = |password: &str| {
            let greeting = Greeting { password: Some(password.into()), ..Greeting::default() };
            server.join(&PlayerSecret::generate().unwrap(), "Ada", &greeting).is_ok()
        };
        assert_eq!([join("sesame"), join("other")], [true, false]);
    }
}

#[cfg(unix)]
#[test]
fn a_tilde_is_the_home_unless_a_world_is_already_in_a_folder_of_that_name() {
    let user = User::new();
    let home = user.0.path().join("home");
    let saved_in = || {
        from_each_source(&user, BRIEF, "world", "~/w\n").map(|mut command| {
            let text =
                String::from_utf8(command.env("HOME", &home).output().unwrap().stdout).unwrap();
            text.rsplit_once("saved in ").unwrap().1.trim_end().to_owned()
        })
    };
    assert_eq!(saved_in(), [(); 3].map(|()| format!("{}/w.", home.display())));
    assert!(!user.0.path().join("~").exists());
    fs::create_dir_all(user.0.path().join("~/old")).unwrap();
    let output =
        user.command(BRIEF).env("BOATGAME_WORLD", "~/old").env("HOME", &home).output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("saved in ~/old."));
}

#[test]
fn an_empty_variable_is_not_set_and_a_misspelt_one_is_named() {
    let user = User::new();
    let mut command = user.command(&format!("{BRIEF} --data-dir ."));
    for option in ["CONFIG", "DATA_DIR", "PASSWORD", "ADMIN_KEY", "SEED", "WORLD"] {
        command.env(format!("BOATGAME_{option}"), "");
    }
    let output = command.env("BOATGAME_PASWORD", "sesame").output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && !log.contains("sesame"), "{log}");
    assert!(
        log.contains(
            "\"BOATGAME_PASWORD\" is no option, and is ignored; did you mean BOATGAME_PASSWORD?"
        ),
        "{log}"
    );
    assert!(log.contains("BOATGAME_PASSWORD is empty, so it sets no password"), "{log}");
}

#[test]
fn a_flag_turns_off_a_switch_that_the_file_sets() {
    let user = User::new();
    fs::write(user.0.path().join("a.toml"), "no-web = true\nverbose = true").unwrap();
    let mentions_browsers =
        |flag| user.stdout(&format!("{BRIEF} --config a.toml{flag}")).contains("browser");
    assert_eq!(
        ["", " --no-web", " --no-web=false --verbose=no"].map(mentions_browsers),
        [false, false, true]
    );
}

#[test]
fn a_mistake_in_the_options_is_logged_as_json_whichever_source_asks_for_that() {
    let user = User::new();
    for mistake in ["--bots many", "--world w --worlds pool"] {
        for mut command in
            from_each_source(&user, &format!("{BRIEF} {mistake}"), "log-format", "json")
        {
            let output = command.env("BOATGAME_MAX_PLAYERS", "0").output().unwrap();
            let entry: Value = serde_json::from_slice(&output.stderr).unwrap();
            assert!(entry["level"] == "ERROR" && !output.status.success(), "{entry}");
        }
    }
}
