//! A host's WebTransport against another implementation's client, on loopback.

use std::{
    fs,
    time::{Duration, Instant},
};

use data_encoding::HEXLOWER;
use wakeline::{Client, Disconnect, Rules, ServerEvent, Stick};
use wakeline_net::{Host, HostConfig, WebConfig};
use web_transport_quinn::{
    ClientBuilder, Session, SessionError, WebTransportError, proto::ConnectRequest,
};

/// The limit only ends a test that has failed.
const PATIENCE: Duration = Duration::from_secs(30);

/// The code with which a client closes when its player leaves.
const GOODBYE: u32 = 1;

fn rules() -> Rules<Stick> {
    Rules::new("empty", 1)
}

fn host() -> Host<Stick> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("index.html"), "").unwrap();
    let web = WebConfig::new(folder.path()).with_origin("https://friend.example");
    Host::start(rules(), HostConfig::default().with_listen("127.0.0.1:0").with_web(web)).unwrap()
}

async fn open(host: &Host<Stick>, origin: &'static str) -> Result<Session, String> {
    let client = ClientBuilder::new().dangerous().with_no_certificate_verification().unwrap();
    let url = format!("https://{}/wakeline", host.address().unwrap());
    let mut request = ConnectRequest::new(url.parse::<url::Url>().unwrap());
    request.headers.insert("origin", origin.parse().unwrap());
    client.connect(request).await.map_err(|error| error.to_string())
}

async fn play(session: &Session) -> (Client<Stick>, Instant) {
    let (mut client, start) = (Client::new(rules(), "Web").unwrap(), Instant::now());
    while client.stats().checksums_verified < 2 {
        assert!(start.elapsed() < PATIENCE);
        client.update(start.elapsed(), Stick::NEUTRAL);
        while let Some(datagram) = client.transmit() {
            session.send_datagram(datagram.to_vec().into()).unwrap();
        }
        let next = tokio::time::timeout(Duration::from_millis(10), session.read_datagram());
        if let Ok(datagram) = next.await {
            client.receive(start.elapsed(), &datagram.unwrap());
        }
    }
    (client, start)
}

#[tokio::test]
async fn a_page_plays_and_hears_why_the_server_has_closed() {
    let host = host();
    let session = open(&host, "https://friend.example").await.unwrap();
    let (mut client, start) = play(&session).await;
    let stopping = std::thread::spawn(|| drop(host));
    let cause = tokio::time::timeout(PATIENCE, session.closed()).await.unwrap();
    let SessionError::WebTransportError(WebTransportError::Closed(0, farewell)) = cause else {
        panic!("it ended with {cause}")
    };
    client.receive(start.elapsed(), &HEXLOWER.decode(farewell.as_bytes()).unwrap());
    assert_eq!(client.ended(), Some(&Disconnect::ShutDown));
    stopping.join().unwrap();
}

#[tokio::test]
async fn a_page_that_says_goodbye_has_left() {
    let host = host();
    let session = open(&host, "https://friend.example").await.unwrap();
    let (mut client, start) = play(&session).await;
    session.close(GOODBYE, HEXLOWER.encode(&client.leave()).as_bytes());
    while !matches!(host.poll_event(), Some(ServerEvent::Left { reason: Disconnect::Left, .. })) {
        assert!(start.elapsed() < PATIENCE);
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

#[tokio::test]
async fn a_strangers_page_is_refused() {
    let refusal = open(&host(), "https://stranger.example").await.err().unwrap();
    assert!(refusal.contains("403"), "{refusal}");
}
