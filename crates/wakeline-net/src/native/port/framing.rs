//! How the game's datagrams and farewells are carried on a QUIC connection: plainly for a desktop, or inside HTTP/3.

use std::{sync::Arc, time::Instant};

use quinn_proto::{Connection, ConnectionError};

use crate::{connection::GOODBYE, native::quic::connection::QuicConnection};

/// Picks the framing of a connection whose handshake is over.
pub(crate) type Framer = Arc<dyn Fn(&Connection) -> Box<dyn Framing> + Send + Sync>;

#[cfg_attr(not(feature = "web"), allow(dead_code, reason = "only browsers have them all"))]
pub(crate) enum Status {
    Opening,
    Open,
    Ended(Ending),
}

pub(crate) enum Ending {
    /// The client may come back.
    Lost,
    /// The player has left, with this goodbye.
    Left(Vec<u8>),
    /// The player has left, unless they are soon back on another connection.
    #[cfg_attr(not(feature = "web"), allow(dead_code, reason = "only browsers do so"))]
    Vanished,
}

pub(crate) trait Framing: Send {
    /// Called once the handshake is over, and then whenever a stream has news.
    fn poll(&mut self, connection: &mut Connection) -> Status;

    /// What goes before each datagram.
    fn prefix(&self) -> &'static [u8];

    fn say_farewell(&mut self, now: Instant, quic: &mut QuicConnection, code: u32, farewell: &[u8]);

    /// The code with which QUIC is closed when there is no more to say.
    fn closing_code(&self) -> u32;

    /// What it means that QUIC has ended so.
    fn ending(&self, cause: &ConnectionError) -> Ending;
}

pub(crate) struct Plain;

impl Framing for Plain {
    fn poll(&mut self, _: &mut Connection) -> Status {
        Status::Open
    }

    fn prefix(&self) -> &'static [u8] {
        &[]
    }

    fn say_farewell(
        &mut self,
        now: Instant,
        quic: &mut QuicConnection,
        code: u32,
        farewell: &[u8],
    ) {
        quic.close(now, code, farewell);
    }

    fn closing_code(&self) -> u32 {
        0
    }

    fn ending(&self, cause: &ConnectionError) -> Ending {
        match cause {
            ConnectionError::ApplicationClosed(close) if close.error_code == GOODBYE.into() => {
                Ending::Left(close.reason.to_vec())
            }
            _ => Ending::Lost,
        }
    }
}
