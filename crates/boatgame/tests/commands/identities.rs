//! Checks that each name on a machine is one player, here and wherever its identity is taken.

use std::{io::Write, process::Stdio};

use crate::user::{Server, User};

fn join(server: &Server, name: &str) -> String {
    format!("join {} --no-window --seconds 0.1 --name {name}", server.invite)
}

#[test]
fn a_ban_stays_with_its_name_and_goes_along_with_its_identity() {
    let (home, elsewhere) = (User::new(), User::new());
    let mut server = home.serve("--world w");
    home.stdout(&join(&server, "Ada"));
    home.log_with("is gone");
    assert_eq!(server.ask("ban ada"), "\"Ada\" was banned.");
    home.stdout(&join(&server, "Bea"));
    home.fails(&join(&server, "Ada"), "you are banned");
    assert_eq!(home.stdout("identity list"), "\"Ada\"\n\"Bea\"\n");
    home.fails("identity export", "say whose with --name");

    elsewhere.stdout(&join(&server, "Cy"));
    let import = |bytes: &[u8]| {
        let mut command = elsewhere.command("identity import");
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        process.stdin.take().unwrap().write_all(bytes).unwrap();
        String::from_utf8(process.wait_with_output().unwrap().stdout).unwrap()
    };
    assert_eq!(import(b"half of it"), "");
    // As PowerShell saves it.
    let text = format!("\u{feff}{}", home.stdout("identity export --name Ada"));
    let answer = import(&Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    assert_eq!(answer, "\"Cy\" now has that identity. The old one is kept as \"Old 1: Cy\".\n");
    elsewhere.fails(&join(&server, "Cy"), "you are banned");
}
