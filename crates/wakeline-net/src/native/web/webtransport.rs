//! Carries a browser's datagrams over WebTransport, which shares the host's QUIC port with desktops.

use std::{sync::Arc, time::Duration};

use axum::http::StatusCode;
use bytes::Bytes;
use data_encoding::HEXLOWER;
use quinn::{Connection, ConnectionError, VarInt, crypto::rustls::HandshakeData};
use tokio::time::{sleep, timeout};
use web_transport_quinn::{Request, Session, SessionError, WebTransportError};

use super::{certificates::CertificateResolver, site::Website};
use crate::{
    connection::{CRASHED, GOODBYE},
    error::Error,
    native::{
        identity::Identity,
        peer::{queue::PeerQueue, receiver::PeerReceiver, sender::PeerSender},
        quic::{
            config::{ALPN, HANDSHAKE_TIMEOUT, server_config, transport},
            runtime::runtime,
        },
    },
};

const HTTP3: &[u8] = b"h3";
/// HTTP/3 needs a few streams, for its settings and one request.
const STREAMS: u32 = 4;
const H3_NO_ERROR: VarInt = VarInt::from_u32(0x100);
/// A page that reconnects closes its old connection too. This is time for it to take its seat over the new one.
const HANDOVER: Duration = Duration::from_secs(5);
const STREAM_WINDOW_BYTES: u32 = 32 * 1024;

/// The settings of a QUIC port that takes both desktops and browsers.
pub(crate) fn quic_config(
    identity: &Identity,
    site: &Website,
) -> Result<quinn::ServerConfig, Error> {
    let mut transport = transport();
    transport
        .max_concurrent_bidi_streams(STREAMS.into())
        .max_concurrent_uni_streams(STREAMS.into())
        .stream_receive_window(STREAM_WINDOW_BYTES.into())
        .receive_window(STREAM_WINDOW_BYTES.into());
    let resolver = CertificateResolver {
        desktops: identity.certify()?.into(),
        browsers: site.certificates.clone(),
    };
    server_config(Arc::new(resolver), &[ALPN, HTTP3], transport)
}

impl PeerSender for Session {
    fn send(&self, datagram: Bytes) {
        _ = self.send_datagram(datagram);
    }

    fn lost_packets(&self) -> u64 {
        quinn::Connection::stats(self).path.lost_packets
    }

    /// A session's reason must be text.
    fn close(&self, farewell: &[u8]) {
        let _inside = runtime().map(|runtime| runtime.enter());
        self.close(0, HEXLOWER.encode(farewell).as_bytes());
    }

    fn abort(&self) {
        let _inside = runtime().map(|runtime| runtime.enter());
        self.close(CRASHED, &[]);
    }

    fn room(&self) -> usize {
        self.datagram_send_buffer_space()
    }
}

pub(crate) fn is_from_browser(connection: &Connection) -> bool {
    let handshake =
        connection.handshake_data().and_then(|data| data.downcast::<HandshakeData>().ok());
    handshake.is_some_and(|handshake| handshake.protocol.as_deref() == Some(HTTP3))
}

pub(crate) async fn serve(connection: Connection, site: Arc<Website>, queue: PeerQueue) {
    let Ok(Some(session)) = timeout(HANDSHAKE_TIMEOUT, open(connection, &site)).await else {
        return;
    };
    let Some(mut receiver) = PeerReceiver::open(queue, Arc::new(session.clone())).await else {
        return;
    };
    let _counted = site.connections.clone();
    let cause = loop {
        match session.read_datagram().await {
            Ok(datagram) => receiver.receive(datagram),
            Err(cause) => break cause,
        }
    };
    let goodbye = match cause {
        SessionError::WebTransportError(WebTransportError::Closed(GOODBYE, reason)) => {
            Some(HEXLOWER.decode(reason.as_bytes()).unwrap_or_default().into())
        }
        // Firefox often closes the whole connection of a page that is left, and the session's own code is then lost.
        SessionError::ConnectionError(ConnectionError::ApplicationClosed(close))
            if close.error_code == H3_NO_ERROR =>
        {
            sleep(HANDOVER).await;
            Some(Bytes::new())
        }
        _ => None,
    };
    receiver.close(goodbye).await;
}

async fn open(connection: Connection, site: &Website) -> Option<Session> {
    let request = Request::accept(connection.clone()).await.ok()?;
    if site.admits(&request.headers, request.url.authority()) {
        return request.ok().await.ok();
    }
    request.reject(StatusCode::FORBIDDEN).await.ok()?;
    // Closing first would lose the answer.
    connection.closed().await;
    None
}
