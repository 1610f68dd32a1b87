//! A stand-in for Agones' sidecar, which takes only the requests that its REST API documents.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::mpsc,
    thread,
};

use serde_json::{Value, json};
use wakeline_net::PlayerSecret;

use crate::user::{User, eventually};

/// Gives the request's path and body.
fn answer(stream: &TcpStream, is_starting: bool) -> (String, Value) {
    let mut reader = BufReader::new(stream);
    let mut head = String::new();
    while reader.read_line(&mut head).unwrap() > 2 {}
    let head = head.to_lowercase();
    let mut body =
        vec![
            0;
            head.split("content-length: ").nth(1).unwrap().lines().next().unwrap().parse().unwrap()
        ];
    reader.read_exact(&mut body).unwrap();
    let (body, words): (Value, _) =
        (serde_json::from_slice(&body).unwrap(), Vec::from_iter(head.split(' ')));
    let has_only = |keys: &[&str]| {
        body.as_object()
            .unwrap()
            .iter()
            .all(|(key, value)| keys.contains(&&**key) && value.is_string())
    };
    let is_documented = match words[..2] {
        ["post", "/ready" | "/health" | "/allocate" | "/shutdown"] => has_only(&[]),
        ["put", "/metadata/annotation"] => has_only(&["key", "value"]),
        ["patch", "/v1beta1/counters/players"] => has_only(&["count", "capacity", "countDiff"]),
        _ => false,
    };
    assert!(is_documented && head.contains("content-type: application/json"), "{head}{body}");
    let status = if is_starting { "503 Service Unavailable" } else { "200 OK" };
    write!(
        reader.get_mut(),
        "HTTP/1.1 {status}\r\nContent-Length: 2\r\nConnection: close\r\n\r\n{{}}"
    )
    .unwrap();
    (words[1].into(), body)
}

#[test]
fn a_server_waits_for_its_sidecar_and_reports_its_whole_life() {
    let user = User::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (sender, calls) = mpsc::channel();
    let mut command =
        user.command("server --listen 127.0.0.1:0 --seconds 120 --worlds pool --max-players 9");
    command.env("AGONES_SDK_HTTP_PORT", listener.local_addr().unwrap().port().to_string());
    thread::spawn(move || {
        // The first caller is cut off, and the next is refused.
        for (number, stream) in listener.incoming().enumerate().skip(1) {
            _ = sender.send(answer(&stream.unwrap(), number == 1));
        }
    });
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut server = user.start(command);
    let next = || eventually(|| calls.try_recv().ok().filter(|(path, _)| path != "/health"));
    let counter = "/v1beta1/counters/players";
    let key = server.invite.rsplit('/').next().unwrap();
    assert_eq!(
        [next().1, next().1],
        [json!({"key": "world", "value": "world-1"}), json!({"key": "key", "value": key})]
    );
    let count = |count| (counter.into(), json!({"count": count, "capacity": "9"}));
    assert_eq!((&*next().0, next()), ("/ready", count("0")));
    let game = server.join(&PlayerSecret::generate().unwrap(), "Ada", &Default::default()).unwrap();
    assert_eq!((&*next().0, next()), ("/allocate", count("1")));
    drop(game);
    assert_eq!((&*next().0, next()), ("/ready", count("0")));
    assert_eq!(eventually(|| calls.try_recv().ok()).0, "/health");
    user.log_with("will keep trying");
    #[cfg(unix)]
    {
        server.stop_by("-TERM");
        assert_eq!(next().0, "/shutdown");
    }
}
