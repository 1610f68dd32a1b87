//! Connects a page to the server that served it, or to one that it was sent on to: by WebTransport, or else by WebSocket.

use tokio::sync::mpsc::{self, Receiver, Sender};
use wasm_bindgen_futures::spawn_local;

use super::{description::describe, websocket, webtransport};
use crate::{
    connection::{ConnectionEvent, MAX_CONNECTION_EVENTS},
    error::Error,
    invite::Invite,
    key::ServerKey,
};

#[derive(Clone, Default)]
pub(crate) struct Connector {
    /// With none it is the page's own server.
    invite: Option<Invite>,
    expected: Option<ServerKey>,
}

impl Connector {
    pub(crate) fn to(invite: Invite) -> Self {
        Self { expected: invite.key, invite: Some(invite) }
    }

    /// Makes later connections accept only this server.
    pub(crate) fn pin_server(&mut self, server: ServerKey) {
        self.expected = Some(server);
    }

    /// Connects in the background. The connection lasts until the game drops it.
    pub(crate) fn start(&self) -> Result<Receiver<ConnectionEvent>, Error> {
        let (sender, events) = mpsc::channel(MAX_CONNECTION_EVENTS);
        let connector = self.clone();
        spawn_local(async move {
            let last = connector.run(&sender).await.unwrap_or_else(ConnectionEvent::Failed);
            _ = sender.send(last).await;
        });
        Ok(events)
    }

    /// Passes events on while the connection lasts, and gives the last one.
    async fn run(&self, events: &Sender<ConnectionEvent>) -> Result<ConnectionEvent, Error> {
        let server = describe(self.invite.as_ref()).await?;
        let address = server.base.host();
        if self.expected.is_some_and(|expected| expected != server.key) {
            return Err(Error::WrongServer { address });
        }
        match webtransport::run(&server, events).await {
            Ok(last) => Ok(last),
            Err(_) => websocket::run(&server.base, server.key, events)
                .await
                .or(Err(Error::Unreachable { address })),
        }
    }
}
