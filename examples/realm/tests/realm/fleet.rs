//! The lobby and the worlds against a stand-in for Agones, which follows its documents for the allocator's and the
//! sidecar's REST APIs.

use std::{
    ffi::OsString,
    sync::{Arc, Mutex},
};

use axum::{Router, extract::State, http::StatusCode, routing::post};
use realm::{game::WORLDS, servers::launch::Process};
use serde_json::{Value, json};
use tokio::{net::TcpListener, runtime::Runtime};

use crate::{eventually, program, traveller};

#[derive(Default)]
struct GameServer {
    fleet: String,
    state: &'static str,
    port: Option<u16>,
    health_checks: u32,
}

type Shared = Arc<Mutex<GameServer>>;

/// The first selector that a server matches decides.
async fn allocate(State(servers): State<[Shared; 2]>, body: String) -> (StatusCode, String) {
    let request: Value = serde_json::from_str(&body).unwrap();
    assert_eq!(request["namespace"], "games");
    for selector in request["gameServerSelectors"].as_array().unwrap() {
        for mut server in servers.iter().map(|it| it.lock().unwrap()) {
            if selector["matchLabels"] == json!({ "agones.dev/fleet": server.fleet })
                && selector["gameServerState"].as_str().unwrap_or("READY") == server.state
                && let Some(port) = server.port
            {
                server.state = "ALLOCATED";
                let ports = json!([{ "name": "game", "port": port }]);
                let reply = json!({ "gameServerName": server.fleet, "ports": ports, "address": "localhost", "nodeName": "node" });
                return (StatusCode::OK, reply.to_string());
            }
        }
    }
    (
        StatusCode::TOO_MANY_REQUESTS,
        json!({ "code": 8, "message": "no server is available" }).to_string(),
    )
}

fn sidecar(server: Shared) -> Router {
    let ready = async |State(it): State<Shared>| it.lock().unwrap().state = "READY";
    let health = async |State(it): State<Shared>| it.lock().unwrap().health_checks += 1;
    Router::new().route("/ready", post(ready)).route("/health", post(health)).with_state(server)
}

#[test]
fn the_lobby_sends_players_where_the_allocator_says() {
    let (folder, runtime) = (tempfile::tempdir().unwrap(), Runtime::new().unwrap());
    let serve = |routes: Router| {
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let port = listener.local_addr().unwrap().port();
        runtime.spawn(axum::serve(listener, routes).into_future());
        port.to_string()
    };
    let start = |token, arguments: &[&str]| {
        Process::start(program(), token, &Vec::from_iter(arguments.iter().map(OsString::from)))
            .unwrap()
    };
    let file = |name| folder.path().join(name).to_str().unwrap().to_owned();
    let servers = WORLDS.map(|world| {
        Arc::new(Mutex::new(GameServer {
            fleet: format!("realm-{world}"),
            ..GameServer::default()
        }))
    });
    let routes = Router::new().route("/gameserverallocation", post(allocate));
    let allocator = format!("http://127.0.0.1:{}", serve(routes.with_state(servers.clone())));
    let service = start("token", &["service", "--database", &file("ledger")]);
    let url = &format!("http://{}", service.address);
    let key = &file("key");
    let lobby = |token| {
        start(
            token,
            &[
                "lobby",
                "--service",
                url,
                "--identity",
                key,
                "--allocator",
                &allocator,
                "--namespace",
                "games",
            ],
        )
    };
    let (lobby, stranger) = (lobby("token"), lobby("guess"));
    let worlds = [0, 1].map(|index| {
        let port = serve(sidecar(servers[index].clone()));
        start(
            "token",
            &[
                "world",
                WORLDS[index],
                "--service",
                url,
                "--lobby",
                &lobby.address,
                "--sidecar",
                &port,
            ],
        )
    });

    let refusal = |lobby: &Process, text| {
        let mut traveller = traveller(&lobby.address.parse().unwrap());
        eventually(|| traveller.frame().is_err_and(|it| it.to_string().contains(text)));
    };
    refusal(&stranger, "could not check your login");
    refusal(&lobby, "the world `north` has no server yet");
    for (server, world) in servers.iter().zip(&worlds) {
        server.lock().unwrap().port = world.address.split([':', '/']).nth(1).unwrap().parse().ok();
    }
    let mut traveller = traveller(&lobby.address.parse().unwrap());
    eventually(|| {
        traveller
            .frame()
            .ok()
            .flatten()
            .is_some_and(|it| it.trips >= 2 && it.world == "north" && it.coins > 0)
    });
    assert!(traveller.game().unwrap().invite().unwrap().address().starts_with("localhost:"));
    let manifests = include_str!("../../agones.yaml");
    for server in servers.iter().map(|it| it.lock().unwrap()) {
        assert!(server.state == "ALLOCATED" && server.health_checks > 0);
        assert!(manifests.contains(&format!("kind: Fleet\nmetadata:\n  name: {}\n", server.fleet)));
    }
}
