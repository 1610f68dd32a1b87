//! The real `boatgame join` among 150 boats, behind a proxy that shapes its UDP packets.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::Stdio,
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

use wakeline::sim::Link;

use crate::{
    proxy::Proxy,
    user::{User, eventually},
};

/// What UDP and IPv4 add to what the proxy sees.
const HEADER_BYTES: u32 = 28;
const SLOW_NEWS: &str = "Slow connection";

fn fast() -> Link {
    Link::new(Duration::from_millis(100)).with_overhead(HEADER_BYTES)
}

fn number_before(text: &str, words: &str) -> f64 {
    text.split(words).next().unwrap().split_whitespace().next_back().unwrap().parse().unwrap()
}

fn metrics(user: &User) -> String {
    let log = user.log_with("/metrics");
    let address = log.split("http://").nth(1).unwrap().split('/').next().unwrap();
    let (mut stream, mut text) = (TcpStream::connect(address).unwrap(), String::new());
    stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut text).unwrap();
    text
}

#[test]
fn the_player_and_the_operator_are_told_of_a_slow_link() {
    let user = User::new();
    let server = user.serve("--bots 150 --harbour-size 200 --seed 1 --metrics 127.0.0.1:0");
    let proxy =
        Proxy::start(server.address.parse().unwrap(), fast().with_bandwidth(3000).with_queue(8000));
    let mut join = user
        .command(&format!("join {} --no-window --seconds 60", proxy.address))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(join.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with(SLOW_NEWS)));
    eventually(|| metrics(&user).contains("\nboatgame_slow_links 1\n").then_some(()));
    join.kill().and_then(|()| join.wait()).unwrap();
    assert_eq!(user.log_with("has a slow link").matches("slow link").count(), 1);
}

/// It measures real time, so only `.ci/full` runs it.
#[test]
#[ignore = "it takes over a minute, and needs a release build"]
fn the_table_holds_over_quic() {
    thread::scope(|scope| {
        for rate in [3000, 6000, 12_000] {
            for queue in [8000, 256_000] {
                scope.spawn(move || holds_the_table(rate, queue));
            }
        }
    });
}

fn holds_the_table(rate: u32, queue: u32) {
    const SECONDS: u64 = 70;
    let user = User::new();
    let server = user.serve("--bots 150 --harbour-size 200 --seed 1");
    let proxy = Proxy::start(
        server.address.parse().unwrap(),
        fast().with_bandwidth(rate).with_queue(queue),
    );
    let mut join = user
        .command(&format!("join {} --no-window --seconds {}", proxy.address, SECONDS + 10))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (lines, stdout) = (Arc::new(Mutex::new(Vec::new())), join.stdout.take().unwrap());
    let reader = thread::spawn({
        let lines = lines.clone();
        move || {
            for line in BufReader::new(stdout).lines() {
                lines.lock().unwrap().push((Instant::now(), line.unwrap()));
            }
        }
    });
    thread::sleep(Duration::from_secs(10));
    let (start, before, mut delays) = (Instant::now(), proxy.loads()[0], Vec::new());
    while start.elapsed().as_secs() < SECONDS - 10 {
        let [down, up] = proxy.loads();
        delays.push(down.queue_delay + up.queue_delay);
        thread::sleep(Duration::from_millis(10));
    }
    let sent = (proxy.loads()[0].sent_bytes - before.sent_bytes) as f64
        / start.elapsed().as_secs_f64()
        / f64::from(rate);
    proxy.set_link(fast());
    let recovered = Instant::now();
    assert!(join.wait().unwrap().success());
    reader.join().unwrap();

    let lines = lines.lock().unwrap();
    // The view fits the faster of these links most of the time.
    let last_news = lines.iter().rfind(|(_, line)| line.starts_with(SLOW_NEWS));
    assert!(last_news.is_some() || rate > 3000, "the view never outgrew the link");
    let last_news = last_news.map_or(recovered, |&(at, _)| at);
    // The news comes once a second.
    let recovery = last_news.saturating_duration_since(recovered) + Duration::from_secs(1);
    let summary = &lines.last().unwrap().1;
    let confirmed = number_before(summary, "ticks confirmed") / (60.0 * (SECONDS + 10) as f64);
    let checksums = number_before(summary, "checksums verified");
    delays.sort_unstable();
    let delay = delays[delays.len() * 95 / 100];
    println!(
        "at {rate} B/s with a queue of {queue}: {confirmed:.3} confirmed, {checksums} checksums, {sent:.2} sent, {delay:.0?} of queue, whole again within {recovery:.1?}"
    );
    assert!(
        confirmed >= 0.95 && checksums >= 0.9 * SECONDS as f64 && summary.ends_with(" 0 desyncs."),
        "{summary}"
    );
    assert!(sent <= 1.1 && delay.as_millis() <= 250 && recovery.as_secs_f32() <= 5.0);
}
