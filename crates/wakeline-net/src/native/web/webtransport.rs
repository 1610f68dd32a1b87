//! Carries a browser's datagrams over WebTransport, which shares the host's QUIC port with desktops.

use std::{sync::Arc, time::Instant};

use axum::http::StatusCode;
use data_encoding::HEXLOWER;
use quinn_proto::{
    Connection, ConnectionError, Dir, ReadError, ServerConfig, StreamId,
    crypto::rustls::HandshakeData,
};
use web_transport_proto::{Capsule, ConnectRequest, ConnectResponse, Frame, Settings, VarInt};

use super::{
    certificates::CertificateResolver,
    request_stream::{Item, RequestStream},
    site::Website,
};
use crate::{
    connection::GOODBYE,
    error::Error,
    native::{
        identity::Identity,
        port::framing::{Ending, Framer, Framing, Plain, Status},
        quic::{
            config::{ALPN, server_config, transport},
            connection::QuicConnection,
        },
    },
};

const HTTP3: &[u8] = b"h3";
/// HTTP/3 needs a few streams, for its settings and one request.
const STREAMS: u32 = 4;
const H3_NO_ERROR: u32 = 0x100;
const STREAM_WINDOW_BYTES: u32 = 32 * 1024;

/// The settings of a QUIC port that takes both desktops and browsers.
pub(crate) fn quic_config(identity: &Identity, site: &Website) -> Result<ServerConfig, Error> {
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

pub(crate) fn framer(site: Arc<Website>) -> Framer {
    Arc::new(move |connection| {
        let handshake = connection.crypto_session().handshake_data();
        let handshake = handshake.and_then(|data| data.downcast::<HandshakeData>().ok());
        if handshake.is_none_or(|handshake| handshake.protocol.as_deref() != Some(HTTP3)) {
            return Box::new(Plain);
        }
        Box::new(WebTransport {
            site: site.clone(),
            has_sent_settings: false,
            stream: None,
            request: RequestStream::default(),
            is_open: false,
        })
    })
}

/// One session, on the first stream that the browser opens. Its other streams hold nothing that a game needs.
struct WebTransport {
    site: Arc<Website>,
    has_sent_settings: bool,
    stream: Option<StreamId>,
    request: RequestStream,
    is_open: bool,
}

impl Framing for WebTransport {
    fn poll(&mut self, connection: &mut Connection) -> Status {
        self.advance(connection).unwrap_or(Status::Ended(Ending::Lost))
    }

    /// The number of the session's stream.
    fn prefix(&self) -> &'static [u8] {
        &[0]
    }

    /// A session's reason must be text.
    fn say_farewell(&mut self, _: Instant, quic: &mut QuicConnection, code: u32, farewell: &[u8]) {
        let Some(stream) = self.stream.filter(|_| self.is_open) else { return };
        let (mut capsule, mut frame) = (Vec::new(), Vec::new());
        Capsule::CloseWebTransportSession { code, reason: HEXLOWER.encode(farewell) }
            .encode(&mut capsule);
        Frame::DATA.encode(&mut frame);
        VarInt::from_u32(capsule.len() as u32).encode(&mut frame);
        frame.extend(capsule);
        write(&mut quic.inner, stream, &frame);
        _ = quic.inner.send_stream(stream).finish();
    }

    fn closing_code(&self) -> u32 {
        H3_NO_ERROR
    }

    /// Firefox often closes the whole connection of a page that is left, and the session's own code is then lost.
    fn ending(&self, cause: &ConnectionError) -> Ending {
        match cause {
            ConnectionError::ApplicationClosed(close) if close.error_code == H3_NO_ERROR.into() => {
                Ending::Vanished
            }
            _ => Ending::Lost,
        }
    }
}

impl WebTransport {
    /// Gives nothing if the browser has broken the protocol, or ended its stream without a word.
    fn advance(&mut self, connection: &mut Connection) -> Option<Status> {
        if !self.has_sent_settings {
            self.has_sent_settings = true;
            let (mut settings, mut bytes) = (Settings::default(), Vec::new());
            settings.enable_webtransport(1);
            settings.encode(&mut bytes);
            let control = connection.streams().open(Dir::Uni)?;
            write(connection, control, &bytes)?;
        }
        self.stream = self.stream.or_else(|| connection.streams().accept(Dir::Bi));
        let Some(stream) = self.stream else { return Some(Status::Opening) };
        let has_ended = self.read(connection, stream);
        while let Some(item) = self.request.next().ok()? {
            match item {
                Item::Request(request) => self.answer(connection, stream, &request)?,
                Item::Close { code: GOODBYE, reason } => {
                    let goodbye = HEXLOWER.decode(reason.as_bytes()).unwrap_or_default();
                    return Some(Status::Ended(Ending::Left(goodbye)));
                }
                Item::Close { .. } => return None,
            }
        }
        (!has_ended).then_some(if self.is_open { Status::Open } else { Status::Opening })
    }

    /// Says whether the stream has ended.
    fn read(&mut self, connection: &mut Connection, stream: StreamId) -> bool {
        let mut stream = connection.recv_stream(stream);
        let Ok(mut chunks) = stream.read(true) else { return true };
        loop {
            match chunks.next(usize::MAX) {
                Ok(Some(chunk)) => self.request.push(&chunk.bytes),
                outcome => return !matches!(outcome, Err(ReadError::Blocked)),
            }
        }
    }

    /// A page that is refused is left to close the connection, since closing first would lose the answer.
    fn answer(
        &mut self,
        connection: &mut Connection,
        stream: StreamId,
        request: &ConnectRequest,
    ) -> Option<()> {
        self.is_open = self.site.admits(&request.headers, request.url.authority());
        let status = if self.is_open { StatusCode::OK } else { StatusCode::FORBIDDEN };
        let mut bytes = Vec::new();
        ConnectResponse::new(status).encode(&mut bytes).ok()?;
        write(connection, stream, &bytes)?;
        if !self.is_open {
            connection.send_stream(stream).finish().ok()?;
        }
        Some(())
    }
}

/// All that a host writes is small, so it gives up on a browser whose window has no room for it.
fn write(connection: &mut Connection, stream: StreamId, bytes: &[u8]) -> Option<()> {
    (connection.send_stream(stream).write(bytes).ok()? == bytes.len()).then_some(())
}
