//! Connects a page to the server that served it: by WebTransport, or else by WebSocket.

use tokio::sync::mpsc::{self, Receiver, Sender};
use wasm_bindgen_futures::spawn_local;

use super::{description::describe, js::window, websocket, webtransport};
use crate::{
    connection::{ConnectionEvent, MAX_CONNECTION_EVENTS},
    error::Error,
    key::ServerKey,
};

#[derive(Clone, Default)]
pub(crate) struct Connector {
    expected: Option<ServerKey>,
}

impl Connector {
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
        let address = window().location().host().unwrap_or_default();
        let server = describe(&address).await?;
        if self.expected.is_some_and(|expected| expected != server.key) {
            return Err(Error::WrongServer { address });
        }
        match webtransport::run(&server, events).await {
            Ok(last) => Ok(last),
            Err(_) => {
                websocket::run(server.key, events).await.or(Err(Error::Unreachable { address }))
            }
        }
    }
}
