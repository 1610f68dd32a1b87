//! Serves `/metrics` in Prometheus' text format, and `/healthz`.

use std::{
    collections::VecDeque,
    convert::Infallible,
    net::{SocketAddr, TcpListener},
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use hyper::{Method, Response, StatusCode, header, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{task::JoinHandle, time};

use super::monitor::{Monitor, Reading};

/// Past this the oldest is closed. An answer takes no time, so that one is idle.
const MAX_CONNECTIONS: usize = 64;
const MAX_REQUEST_BYTES: usize = 16 * 1024;
const TIMEOUT: Duration = Duration::from_secs(3);

/// Gives the address with its real port. It serves until the process ends.
pub fn serve(address: &str, monitor: Monitor) -> Result<SocketAddr> {
    let wanted = wakeline_net::listen_address(address)?;
    // Not every system takes IPv4 on `[::]`, or has IPv6.
    let any = SocketAddr::from(([0; 4], wanted.port()));
    let bound = TcpListener::bind(if wanted.ip().is_unspecified() && !address.contains("::") {
        any
    } else {
        wanted
    });
    let listener = bound.with_context(|| format!("cannot serve metrics on {wanted}"))?;
    listener.set_nonblocking(true)?;
    let address = listener.local_addr()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    thread::Builder::new()
        .name("metrics".into())
        .spawn(move || runtime.block_on(accept(listener, monitor)))?;
    Ok(address)
}

async fn accept(listener: tokio::net::TcpListener, monitor: Monitor) {
    let mut connections = VecDeque::<JoinHandle<_>>::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let monitor = monitor.clone();
        let service = service_fn(move |request| {
            std::future::ready(Ok::<_, Infallible>(answer(
                request.method(),
                request.uri().path(),
                &monitor.read(),
            )))
        });
        let connection = http1::Builder::new()
            .keep_alive(false)
            .max_buf_size(MAX_REQUEST_BYTES)
            .serve_connection(TokioIo::new(stream), service);
        connections.retain(|task| !task.is_finished());
        if connections.len() == MAX_CONNECTIONS
            && let Some(oldest) = connections.pop_front()
        {
            oldest.abort();
        }
        connections.push_back(tokio::spawn(time::timeout(TIMEOUT, connection)));
        // So that a request is answered before a flood behind it makes it the oldest.
        tokio::task::yield_now().await;
    }
}

fn answer(method: &Method, path: &str, reading: &Reading) -> Response<String> {
    let (status, text) = match path {
        _ if ![Method::GET, Method::HEAD].contains(method) => {
            (StatusCode::METHOD_NOT_ALLOWED, "only GET\n".into())
        }
        "/metrics" => (StatusCode::OK, exposition(reading)),
        "/healthz" if reading.is_healthy() => (StatusCode::OK, "ok\n".into()),
        "/healthz" => (StatusCode::SERVICE_UNAVAILABLE, "the tick loop is not running\n".into()),
        _ => (StatusCode::NOT_FOUND, "try /metrics or /healthz\n".into()),
    };
    let mut response = Response::new(text);
    *response.status_mut() = status;
    response.headers_mut().insert(
        header::CONTENT_TYPE,
        header::HeaderValue::from_static("text/plain; version=0.0.4; charset=utf-8"),
    );
    response
}

fn exposition(Reading { stats, is_save_failing, .. }: &Reading) -> String {
    let figures = [
        ("players", "Players in the game, with those who are away.", stats.server.players as u64),
        (
            "speed_percent",
            "How fast the game runs; below 100 it is overloaded.",
            stats.server.speed_percent.into(),
        ),
        (
            "slow_links",
            "Players who are sent less, because their links cannot carry more.",
            stats.server.slow_links as u64,
        ),
        ("save_failing", "1 while the world cannot be saved.", u64::from(*is_save_failing)),
        ("late_ticks_total", "Ticks that ended after the next was due.", stats.late_ticks),
        ("sent_bytes_total", "UDP bytes sent, with headers.", stats.sent.bytes),
        ("received_bytes_total", "UDP bytes received, with headers.", stats.received.bytes),
        ("sent_packets_total", "UDP packets sent.", stats.sent.packets),
        ("received_packets_total", "UDP packets received.", stats.received.packets),
        ("lost_packets_total", "Packets sent that were lost.", stats.lost_packets),
        ("corrections_total", "Changes that clients could not work out.", stats.server.corrections),
        ("desyncs_total", "Failed checksums that clients reported.", stats.server.desyncs),
    ];
    let heading = |name: &str, help: &str, kind: &str| {
        format!("# HELP boatgame_{name} {help}\n# TYPE boatgame_{name} {kind}\n")
    };
    let mut text = String::new();
    for (name, help, value) in figures {
        text += &heading(name, help, if name.ends_with("_total") { "counter" } else { "gauge" });
        text += &format!("boatgame_{name} {value}\n");
    }
    text += &heading("tick_seconds", "How long ticks take.", "histogram");
    // These fall on the edges of the host's own buckets.
    for limit in (7..=16).map(|power| Duration::from_micros(1 << power)) {
        text += &format!(
            "boatgame_tick_seconds_bucket{{le=\"{}\"}} {}\n",
            limit.as_secs_f64(),
            stats.ticks_within(limit)
        );
    }
    let sum = stats.busy.as_secs_f64();
    let count = stats.ticks;
    text + &format!(
        "boatgame_tick_seconds_bucket{{le=\"+Inf\"}} {count}\nboatgame_tick_seconds_sum {sum}\nboatgame_tick_seconds_count {count}\n"
    )
}

#[test]
fn health_fails_while_the_tick_loop_is_stuck() {
    let host =
        wakeline_net::Host::start(boatgame_rules::rules(Default::default()), Default::default())
            .unwrap();
    let monitor = Monitor::default();
    let becomes = |status| {
        (0..3000).any(|_| {
            thread::sleep(Duration::from_millis(10));
            monitor.record(host.stats(), false);
            answer(&Method::GET, "/healthz", &monitor.read()).status() == status
        })
    };
    assert!(becomes(StatusCode::OK));
    let stuck = host.server();
    assert!(becomes(StatusCode::SERVICE_UNAVAILABLE));
    drop(stuck);
    assert!(becomes(StatusCode::OK));
}
