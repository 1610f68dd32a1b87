//! Accepts QUIC connections, and passes their datagrams to the tick loop.

use std::sync::Arc;

use quinn::{ConnectionError, Endpoint};
use tokio::time::timeout;

#[cfg(feature = "web")]
use crate::native::web::{site::Website, webtransport};
use crate::{
    connection::GOODBYE,
    native::{
        peer::{admission::Admission, receiver::PeerReceiver},
        quic::config::HANDSHAKE_TIMEOUT,
    },
};

#[derive(Clone)]
pub(super) struct Acceptor {
    pub(super) admission: Admission,
    /// Browsers' WebTransport comes to the same port, if the host serves a page.
    #[cfg(feature = "web")]
    pub(super) site: Option<Arc<Website>>,
}

pub(super) async fn accept(endpoint: Endpoint, acceptor: Acceptor) {
    while let Some(incoming) = endpoint.accept().await {
        // When permits run short, a forged source address must not hold one.
        if acceptor.admission.is_nearly_full() && !incoming.remote_address_validated() {
            _ = incoming.retry();
        } else if let Some(permit) = acceptor.admission.try_admit() {
            let acceptor = acceptor.clone();
            tokio::spawn(async move {
                if let Ok(Ok(connection)) = timeout(HANDSHAKE_TIMEOUT, incoming).await {
                    serve(connection, acceptor).await;
                }
                drop(permit);
            });
        } else {
            incoming.refuse();
        }
    }
}

async fn serve(connection: quinn::Connection, acceptor: Acceptor) {
    let queue = acceptor.admission.queue;
    #[cfg(feature = "web")]
    if let Some(site) = acceptor.site
        && webtransport::is_from_browser(&connection)
    {
        Box::pin(webtransport::serve(connection, site, queue)).await;
        return;
    }
    let Some(mut receiver) = PeerReceiver::open(queue, Arc::new(connection.clone())).await else {
        return;
    };
    let cause = loop {
        match connection.read_datagram().await {
            Ok(datagram) => receiver.receive(datagram),
            Err(cause) => break cause,
        }
    };
    let goodbye = match cause {
        ConnectionError::ApplicationClosed(close) if close.error_code == GOODBYE.into() => {
            Some(close.reason)
        }
        _ => None,
    };
    receiver.close(goodbye).await;
}
