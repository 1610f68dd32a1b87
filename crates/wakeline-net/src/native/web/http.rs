//! Answers browsers over HTTP: the page's files, `wakeline.json` with what the page needs to connect, and the
//! upgrade to a WebSocket.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use axum::{
    Router,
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
use quinn::rustls;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
    sync::Semaphore,
    task::{JoinHandle, JoinSet},
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;

use super::{files::INDEX, site::Website, websocket};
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

/// Any more wait to be accepted. A WebSocket no longer counts here, but among the game's connections.
const MAX_CONNECTIONS: usize = 256;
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
    // Dropping the set ends its connections.
    let mut connections = JoinSet::new();
    let permits = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(permit) = permits.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // As when the process has no descriptors left.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        _ = stream.set_nodelay(true);
        while connections.try_join_next().is_some() {}
        let (tls, routes) = (tls.clone(), routes.clone());
        connections.spawn(async move {
            match tls {
                None => serve(stream, routes).await,
                Some(tls) => {
                    if let Ok(Ok(stream)) = timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await {
                        serve(stream, routes).await;
                    }
                }
            }
            drop(permit);
        });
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
    // A router or a container may show both ports under another number. A proxy shows only the page.
    let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let port = host
        .and_then(|host| host.port_u16())
        .filter(|_| site.origins.is_empty())
        .unwrap_or(site.port);
    let hashes = site.certificates.hashes(SystemTime::now());
    let hashes: Vec<_> =
        hashes.iter().map(|hash| format!("\"{}\"", HEXLOWER.encode(hash))).collect();
    (
        [(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-store")],
        format!(
            r#"{{"key":"{}","port":{},"certificates":[{}]}}"#,
            site.key,
            port,
            hashes.join(",")
        ),
    )
}

async fn upgrade(
    State((site, admission)): Shared,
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
            websocket::serve(socket, admission.queue).await;
            drop((permit, counted));
        },
    )
}

/// Browsers must ask again for every file, so that no cache pairs an old client with a new server.
async fn file(State((site, _)): Shared, uri: Uri, request: HeaderMap) -> Response {
    let name = uri.path().strip_prefix('/').filter(|name| !name.is_empty()).unwrap_or(INDEX);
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
