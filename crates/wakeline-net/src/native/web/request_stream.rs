//! Reads the one HTTP/3 stream that a page opens: first its request for a session, and at last the session's close.

use web_transport_proto::{Capsule, CapsuleError, ConnectRequest, Frame};

/// How much of a frame, or of a capsule, can wait for its end. Headers may take 16 KiB.
pub(super) const MAX_WAITING_BYTES: usize = 20 * 1024;

#[derive(Debug)]
pub(super) enum Item {
    Request(Box<ConnectRequest>),
    Close { code: u32, reason: String },
}

#[derive(Debug)]
pub(super) struct Malformed;

/// Frames may be cut anywhere by packets, and the capsules inside them anywhere by frames.
#[derive(Default)]
pub(super) struct RequestStream {
    frames: Vec<u8>,
    capsules: Vec<u8>,
    has_request: bool,
}

impl RequestStream {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.frames.extend_from_slice(bytes);
    }

    /// Gives nothing if it needs more bytes.
    pub(super) fn next(&mut self) -> Result<Option<Item>, Malformed> {
        loop {
            if let Some(close) = self.next_close()? {
                return Ok(Some(close));
            }
            let mut rest = &self.frames[..];
            let Ok((kind, payload)) = Frame::read(&mut rest) else {
                let is_too_long = self.frames.len().max(self.capsules.len()) > MAX_WAITING_BYTES;
                return if is_too_long { Err(Malformed) } else { Ok(None) };
            };
            let len = payload.limit();
            let start = self.frames.len() - rest.len();
            let frame = Vec::from_iter(self.frames.drain(..start + len));
            if !self.has_request {
                self.has_request = true;
                let request = ConnectRequest::decode(&mut &frame[..]).or(Err(Malformed))?;
                return Ok(Some(Item::Request(request.into())));
            } else if kind == Frame::DATA {
                self.capsules.extend_from_slice(&frame[start..]);
            }
        }
    }

    fn next_close(&mut self) -> Result<Option<Item>, Malformed> {
        let mut rest = &self.capsules[..];
        let close = loop {
            let mut after = rest;
            let capsule = match Capsule::decode(&mut after) {
                Ok(capsule) => capsule,
                Err(CapsuleError::UnexpectedEnd | CapsuleError::VarInt(_)) => break None,
                Err(_) => return Err(Malformed),
            };
            rest = after;
            if let Capsule::CloseWebTransportSession { code, reason } = capsule {
                break Some(Item::Close { code, reason });
            }
        };
        self.capsules.drain(..self.capsules.len() - rest.len());
        Ok(close)
    }
}
