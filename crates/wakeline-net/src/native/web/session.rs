//! One browser's WebTransport session.

use std::sync::Arc;

use axum::http::StatusCode;
use bytes::Bytes;
use data_encoding::HEXLOWER;
use quinn::{Connection, crypto::rustls::HandshakeData};
use tokio::time::timeout;
use web_transport_quinn::{Request, Session, SessionError, WebTransportError};

use super::{HTTP3, Site};
use crate::{
    line::{CRASHED, GOODBYE},
    native::{inlet::Inlet, listen::HANDSHAKE_TIMEOUT, outlet::Outlet, quic, tick_loop::Door},
};

impl Outlet for Session {
    fn send(&self, datagram: Bytes) {
        _ = self.send_datagram(datagram);
    }

    fn lost_packets(&self) -> u64 {
        quinn::Connection::stats(self).path.lost_packets
    }

    /// A session's reason must be text.
    fn close(&self, farewell: &[u8]) {
        let _inside = quic::runtime().map(|runtime| runtime.enter());
        self.close(0, HEXLOWER.encode(farewell).as_bytes());
    }

    fn abort(&self) {
        let _inside = quic::runtime().map(|runtime| runtime.enter());
        self.close(CRASHED, &[]);
    }

    fn room(&self) -> usize {
        self.datagram_send_buffer_space()
    }
}

pub(in crate::native) fn is_from_browser(connection: &Connection) -> bool {
    let handshake =
        connection.handshake_data().and_then(|data| data.downcast::<HandshakeData>().ok());
    handshake.is_some_and(|handshake| handshake.protocol.as_deref() == Some(HTTP3))
}

pub(in crate::native) async fn serve_session(
    connection: Connection,
    site: Arc<Site>,
    door: Door,
) -> Option<()> {
    let session = timeout(HANDSHAKE_TIMEOUT, open(connection, &site)).await.ok()??;
    let (mut inlet, _visitor) =
        (Inlet::open(door, Arc::new(session.clone())).await?, site.visitors.clone());
    let cause = loop {
        match session.read_datagram().await {
            Ok(datagram) => inlet.take(datagram),
            Err(cause) => break cause,
        }
    };
    inlet
        .close(matches!(
            cause,
            SessionError::WebTransportError(WebTransportError::Closed(GOODBYE, _))
        ))
        .await;
    Some(())
}

async fn open(connection: Connection, site: &Site) -> Option<Session> {
    let request = Request::accept(connection.clone()).await.ok()?;
    if site.admits(&request.headers, request.url.authority()) {
        return request.ok().await.ok();
    }
    request.reject(StatusCode::FORBIDDEN).await.ok()?;
    // Closing first would lose the answer.
    connection.closed().await;
    None
}
