//! Opens the TCP port that serves a host's page, and closes it once the browsers have had their farewells.

use std::{
    net::{SocketAddr, TcpListener},
    sync::Arc,
};

use socket2::Type;
use tokio::task::JoinHandle;

use super::{http, site::Website};
use crate::{
    error::Error,
    native::{
        bind::bind,
        peer::admission::Admission,
        wait::{FAREWELL_TIMEOUT, wait_while},
    },
};

const PENDING_CONNECTIONS: i32 = 256;

pub(crate) fn listen(address: SocketAddr) -> Result<TcpListener, Error> {
    let socket = bind(address, Type::STREAM)?;
    socket.listen(PENDING_CONNECTIONS).map_err(Error::system)?;
    socket.set_nonblocking(true).map_err(Error::system)?;
    Ok(socket.into())
}

/// Dropping it closes the TCP port.
pub(crate) struct Page {
    pub(crate) scheme: &'static str,
    task: JoinHandle<()>,
    site: Arc<Website>,
}

impl Page {
    pub(crate) fn start(
        listener: TcpListener,
        site: Arc<Website>,
        admission: Admission,
    ) -> Result<Self, Error> {
        let scheme = if site.certificates.is_real() { "https" } else { "http" };
        Ok(Self { scheme, task: http::start(listener, site.clone(), admission)?, site })
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.task.abort();
        // The program may be about to exit, and each WebSocket has a farewell to send.
        wait_while(FAREWELL_TIMEOUT, || {
            !self.task.is_finished() || Arc::strong_count(&self.site.connections) > 1
        });
    }
}
