//! A host's page and WebSocket, on loopback. A real browser tries both transports in `.ci/browser`.

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    time::{Duration, Instant},
};

use tungstenite::{Message, WebSocket, client::IntoClientRequest};
use wakeline::{Client, Disconnect, Point, Rules, ServerConfig, Step, Stick, Wire};
use wakeline_net::{Game, Host, HostConfig, Transport, WebConfig};

#[derive(Wire, Clone, Default)]
struct Walker(#[wire(position)] Point);

fn rules() -> Rules<Stick> {
    Rules::new("walk", 1)
        .component(|me: &mut Walker, step: &Step<Stick>| me.0 += step.input().direction())
        .on_join(|world, player| world.spawn_for(player, Walker::default()))
}

fn host() -> Host<Stick> {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("page");
    fs::create_dir_all(folder.join("inner")).unwrap();
    for name in ["index.html", "game.js", "a b\u{e9}.txt", ".hidden", "inner/file", "../private"] {
        fs::write(folder.join(name), name).unwrap();
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink(home.path().join("private"), folder.join("link")).unwrap();
    let web = WebConfig::new(folder).with_origin("https://Friend.example/");
    let config = HostConfig::default().with_server(ServerConfig::default().with_max_players(2));
    Host::start(rules(), config.with_listen("127.0.0.1:0").with_web(web)).unwrap()
}

fn connect(host: &Host<Stick>) -> TcpStream {
    let stream = TcpStream::connect(host.address().unwrap()).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    stream
}

fn ask(host: &Host<Stick>, request: &str, headers: &str) -> String {
    let (mut stream, mut answer) = (connect(host), String::new());
    write!(stream, "{request} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{headers}\r\n")
        .unwrap();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

fn open_socket(host: &Host<Stick>, origin: &str) -> Result<WebSocket<TcpStream>, String> {
    let mut request =
        format!("ws://{}/wakeline", host.address().unwrap()).into_client_request().unwrap();
    request.headers_mut().insert("origin", origin.parse().unwrap());
    tungstenite::client(request, connect(host))
        .map(|(socket, _)| socket)
        .map_err(|error| error.to_string())
}

fn own_origin(host: &Host<Stick>) -> String {
    host.page_url().unwrap().trim_end_matches('/').into()
}

#[test]
fn it_serves_its_own_files_and_nothing_else() {
    let host = host();
    let page = ask(&host, "GET /?from=chat", "");
    assert!(
        page.contains("200 OK")
            && page.contains("text/html")
            && page.contains("no-cache")
            && page.ends_with("index.html")
    );
    let etag = page.lines().find_map(|line| line.strip_prefix("etag: ")).unwrap();
    assert!(ask(&host, "GET /", &format!("If-None-Match: {etag}\r\n")).contains("304"));
    assert!(ask(&host, "GET /game.js", &format!("If-None-Match: {etag}\r\n")).contains("200 OK"));
    for path in ["/.hidden", "/inner/file", "/../private", "/%2e%2e/private", "/link", "//game.js"]
    {
        assert!(ask(&host, &format!("GET {path}"), "").contains("404"), "{path}");
    }
    assert!(ask(&host, "GET /a%20b%C3%A9.txt", "").ends_with("a b\u{e9}.txt"));
    assert!(ask(&host, "POST /", "").contains("405"));
    let key = host.invite().unwrap().to_string().split_once('/').unwrap().1.to_owned();
    assert!(ask(&host, "GET /wakeline.json", "").contains(&key));
}

#[test]
fn a_folder_without_a_page_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let config =
        HostConfig::default().with_listen("127.0.0.1:0").with_web(WebConfig::new(folder.path()));
    assert!(Host::start(rules(), config).unwrap_err().to_string().contains("no index.html"));
}

#[test]
fn a_websocket_plays_beside_a_desktop_and_hears_the_server_stop() {
    let host = host();
    let mut desktop = wakeline_net::join(rules(), &host.invite().unwrap().to_string()).unwrap();
    let mut socket = open_socket(&host, &own_origin(&host)).unwrap();
    socket.get_ref().set_read_timeout(Some(Duration::from_millis(10))).unwrap();
    let (mut client, start, mut host) =
        (Client::new(rules(), "Web").unwrap(), Instant::now(), Some(host));
    let mut stopping = None;
    while client.ended().is_none() {
        assert!(start.elapsed() < Duration::from_secs(60));
        _ = desktop.update(Stick::NEUTRAL);
        client.update(start.elapsed(), Stick::new(1.0, 0.0));
        while let Some(datagram) = client.transmit() {
            _ = socket.send(Message::binary(datagram.to_vec()));
        }
        while let Ok(Message::Binary(datagram)) = socket.read() {
            client.receive(start.elapsed(), &datagram);
        }
        let has_walked =
            desktop.client().confirmed().iter::<Walker>().any(|(_, it)| it.0.x() > 30.0);
        if let Some(host) = host.take_if(|_| has_walked && client.stats().checksums_verified > 1) {
            assert_eq!(desktop.transport(), Some(Transport::Quic));
            stopping = Some(std::thread::spawn(|| drop(host)));
        }
    }
    assert_eq!((client.ended(), client.stats().desyncs), (Some(&Disconnect::ShutDown), 0));
    drop(socket);
    stopping.unwrap().join().unwrap();
}

#[test]
fn other_pages_and_oversized_messages_are_refused() {
    let host = host();
    assert!(open_socket(&host, "https://stranger.example").unwrap_err().contains("403"));
    let mut socket = open_socket(&host, "https://friend.example").unwrap();
    socket.send(Message::binary(vec![0; 1151])).unwrap();
    assert!(!matches!(socket.read(), Ok(Message::Binary(_))));
}

#[test]
fn a_ping_is_answered_and_the_socket_stays_open() {
    let host = host();
    let mut socket = open_socket(&host, &own_origin(&host)).unwrap();
    for text in ["one", "two"] {
        socket.send(Message::Ping(text.into())).unwrap();
        assert_eq!(socket.read().unwrap(), Message::Pong(text.into()));
    }
}

#[test]
fn idle_sockets_are_bounded_and_make_way_for_players() {
    let host = host();
    let mut idle = Vec::new();
    // Two players and 64 spare connections are kept.
    for count in 1..=140 {
        idle.push(open_socket(&host, &own_origin(&host)).unwrap());
        let ticks = host.stats().ticks;
        while count % 20 == 0 && host.stats().ticks < ticks + 3 {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
    let mut is_open = |index: usize| {
        idle[index].send(Message::Ping("".into())).and_then(|()| idle[index].read()).is_ok()
    };
    assert_eq!([0, 60, 80, 139].map(&mut is_open), [false, false, true, true]);
    wakeline_net::join(rules(), &host.invite().unwrap().to_string())
        .unwrap()
        .wait_until_joined()
        .unwrap();
}

#[test]
fn downloads_that_have_stopped_reading_make_way_for_a_new_one() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("index.html"), "the page").unwrap();
    fs::write(folder.path().join("large"), vec![0; 8 << 20]).unwrap();
    let config =
        HostConfig::default().with_listen("127.0.0.1:0").with_web(WebConfig::new(folder.path()));
    let host = Host::start(rules(), config).unwrap();
    let stalled = Vec::from_iter((0..260).map(|_| {
        let mut stream = connect(&host);
        stream.write_all(b"GET /large HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
        stream
    }));
    assert!(ask(&host, "GET /", "").ends_with("the page"));
    drop(stalled);
}

#[test]
fn an_offline_game_needs_no_host() {
    let (mut game, start) =
        (Game::offline(rules(), ServerConfig::default(), "Ada").unwrap(), Instant::now());
    while game.client().stats().checksums_verified < 2 {
        assert!(start.elapsed() < Duration::from_secs(60));
        game.frame(Stick::new(1.0, 0.0)).unwrap();
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(
        game.client().is_admin()
            && game.client().confirmed().iter::<Walker>().any(|(_, it)| it.0.x() > 30.0)
    );
}

#[test]
fn only_a_page_that_is_let_in_may_read_the_description_from_elsewhere() {
    let host = host();
    let answer = |origin| ask(&host, "GET /wakeline.json", &format!("Origin: {origin}\r\n"));
    assert!(
        answer("https://friend.example")
            .contains("access-control-allow-origin: https://friend.example\r\n")
    );
    assert!(!answer("https://stranger.example").contains("access-control"));
}

#[test]
fn an_applicant_has_an_address_and_is_not_admitted_once_their_socket_has_broken() {
    let (queue, asked) = std::sync::mpsc::channel();
    let slow =
        rules().admit_later(move |_, it, answer| queue.send((it.address(), answer)).unwrap());
    let page = tempfile::tempdir().unwrap();
    fs::write(page.path().join("index.html"), "").unwrap();
    let config =
        HostConfig::default().with_listen("127.0.0.1:0").with_web(WebConfig::new(page.path()));
    let host = Host::start(slow, config).unwrap();
    let mut socket = open_socket(&host, &own_origin(&host)).unwrap();
    let mut client = Client::new(rules(), "").unwrap();
    client.update(Duration::ZERO, Stick::NEUTRAL);
    socket.send(Message::binary(client.transmit().unwrap().to_vec())).unwrap();
    let (address, answer) = asked.recv_timeout(Duration::from_secs(30)).unwrap();
    assert_eq!(address, socket.get_ref().local_addr().ok());

    socket.get_ref().shutdown(std::net::Shutdown::Write).unwrap();
    while socket.read().is_ok() {}
    let wait_for_ticks = || {
        let until = host.server().world().tick() + 10;
        while host.server().world().tick() < until {
            std::thread::sleep(Duration::from_millis(5));
        }
    };
    wait_for_ticks();
    answer.admit(None, ());
    wait_for_ticks();
    assert_eq!(host.server().world().players().len(), 0);
}
