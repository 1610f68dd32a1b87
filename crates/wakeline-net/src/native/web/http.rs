//! Answers browsers over HTTP: the page's files, `wakeline.json` with what the page needs to connect, and the
//! upgrade to a WebSocket.

use std::{
    net::SocketAddr,
    sync::Arc,
    time::{Duration, SystemTime},
};

use axum::{
    Extension, Router,
    extract::{State, WebSocketUpgrade},
    http::{HeaderMap, StatusCode, Uri, header, uri::Authority},
    response::{IntoResponse, Response},
    routing::get,
};
use data_encoding::HEXLOWER;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use percent_encoding::percent_decode_str;
use quinn_proto::rustls;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
    task::JoinHandle,
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;

use super::{files::INDEX, site::Website, stalls::Connections, websocket};
use crate::{
    error::Error,
    native::{
        peer::admission::Admission,
        quic::{
            config::{DATAGRAM_BYTES, HANDSHAKE_TIMEOUT, provider},
            runtime::runtime,
        },
    },
};

const MAX_REQUEST_BYTES: usize = 16 * 1024;
/// Enough for a few megabytes on a slow link.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(300);
const SOCKET_BUFFER_BYTES: usize = 2 * DATAGRAM_BYTES;

type Shared = State<(Arc<Website>, Admission)>;

pub(super) fn start(
    listener: std::net::TcpListener,
    site: Arc<Website>,
    admission: Admission,
) -> Result<JoinHandle<()>, Error> {
    let runtime = runtime()?;
    let _inside = runtime.enter();
    let builder = rustls::ServerConfig::builder_with_provider(provider().into())
        .with_safe_default_protocol_versions();
    let tls = builder
        .map_err(Error::system)?
        .with_no_client_auth()
        .with_cert_resolver(site.certificates.clone());
    let tls = site.certificates.is_real().then(|| TlsAcceptor::from(Arc::new(tls)));
    let routes = Router::new()
        .route("/wakeline.json", get(describe))
        .route("/wakeline", get(upgrade))
        .fallback_service(get(file).with_state((site.clone(), admission.clone())));
    Ok(runtime.spawn(accept(
        TcpListener::from_std(listener).map_err(Error::system)?,
        tls,
        routes.with_state((site, admission)),
    )))
}

async fn accept(listener: TcpListener, tls: Option<TlsAcceptor>, routes: Router) {
    // Dropping them ends them.
    let mut connections = Connections::default();
    loop {
        let Ok((stream, address)) = listener.accept().await else {
            // As when the process has no descriptors left.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        _ = stream.set_nodelay(true);
        let (tls, routes) = (tls.clone(), routes.clone().layer(Extension(address)));
        let answer = async move |stream| match tls {
            None => serve(stream, routes).await,
            Some(tls) => {
                if let Ok(Ok(stream)) = timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await {
                    serve(stream, routes).await;
                }
            }
        };
        connections.add(stream, answer).await;
    }
}

async fn serve(stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static, routes: Router) {
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HANDSHAKE_TIMEOUT)
        .max_buf_size(MAX_REQUEST_BYTES)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes));
    _ = timeout(CONNECTION_TIMEOUT, connection.with_upgrades()).await;
}

async fn describe(State((site, _)): Shared, headers: HeaderMap) -> impl IntoResponse {
    let port =
        shown_port(&headers, site.certificates.is_real()).filter(|_| site.origins.is_empty());
    let port = port.unwrap_or(site.port);
    let hashes = site.certificates.hashes(SystemTime::now());
    let hashes: Vec<_> =
        hashes.iter().map(|hash| format!("\"{}\"", HEXLOWER.encode(hash))).collect();
    // The page of a player who is sent here comes from another server.
    let origin =
        headers.get(header::ORIGIN).filter(|origin| site.origins.iter().any(|it| it == *origin));
    let sharing = origin.map(|origin| [(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone())]);
    (
        [(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-store")],
        sharing,
        format!(
            r#"{{"key":"{}","port":{},"certificates":[{}]}}"#,
            site.key,
            port,
            hashes.join(",")
        ),
    )
}

/// The port under which a router or a container shows both the page and WebTransport. A proxy shows only the page.
fn shown_port(headers: &HeaderMap, is_https: bool) -> Option<u16> {
    let host = Authority::try_from(headers.get(header::HOST)?.as_bytes()).ok()?;
    let is_proxied =
        ["forwarded", "x-forwarded-for"].iter().any(|&name| headers.contains_key(name));
    // A browser leaves out the usual port.
    host.port_u16().or((is_https && !is_proxied).then_some(443))
}

async fn upgrade(
    State((site, admission)): Shared,
    Extension(address): Extension<SocketAddr>,
    headers: HeaderMap,
    request: WebSocketUpgrade,
) -> Response {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    if !site.admits(&headers, host.unwrap_or_default()) {
        return (StatusCode::FORBIDDEN, "only this server's own page may connect").into_response();
    }
    let Some(permit) = admission.try_admit() else {
        return (StatusCode::SERVICE_UNAVAILABLE, "the server is full").into_response();
    };
    let limited = request.max_message_size(DATAGRAM_BYTES).max_frame_size(DATAGRAM_BYTES);
    let counted = site.connections.clone();
    limited.read_buffer_size(SOCKET_BUFFER_BYTES).write_buffer_size(0).on_upgrade(
        async move |socket| {
            websocket::serve(socket, address, admission.queue, permit).await;
            drop(counted);
        },
    )
}

/// Browsers must ask again for every file, so that no cache pairs an old client with a new server.
async fn file(State((site, _)): Shared, uri: Uri, request: HeaderMap) -> Response {
    let path = percent_decode_str(uri.path()).decode_utf8_lossy();
    let name = path.strip_prefix('/').filter(|name| !name.is_empty()).unwrap_or(INDEX);
    let Some(file) = site.files.get(name) else { return StatusCode::NOT_FOUND.into_response() };
    let headers = [
        (header::CONTENT_TYPE, file.media_type),
        (header::CACHE_CONTROL, "no-cache"),
        (header::ETAG, &file.etag),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    if request.get(header::IF_NONE_MATCH).is_some_and(|known| *known == *file.etag) {
        return (StatusCode::NOT_MODIFIED, headers).into_response();
    }
    (headers, file.bytes.clone()).into_response()
}

#[test]
fn a_page_on_the_usual_port_for_https_has_webtransport_there_too() {
    let port = |headers: &[(&'static str, &str)], is_https| {
        let pairs = headers
            .iter()
            .map(|&(name, value)| (header::HeaderName::from_static(name), value.parse().unwrap()));
        shown_port(&pairs.collect(), is_https)
    };
    assert_eq!(port(&[("host", "example.org")], true), Some(443));
    assert_eq!(port(&[("host", "example.org:99")], true), Some(99));
    assert_eq!(port(&[("host", "example.org")], false), None);
    assert_eq!(port(&[("host", "example.org"), ("x-forwarded-for", "192.0.2.1")], true), None);
}
