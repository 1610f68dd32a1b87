//! Joining from a page: by WebTransport, or else by WebSocket.

mod js;
mod websocket;
mod webtransport;

use std::{io, time::Duration};

use data_encoding::HEXLOWER;
use js::{field, window, within};
use js_sys::Array;
use tokio::sync::mpsc::{self, Receiver, Sender};
use wakeline::{Input, Rules};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{RequestCache, RequestInit, Response};

use crate::{
    Error, Game, JoinConfig, PlayerSecret, ServerKey,
    line::{Delivery, Line, MAX_DELIVERIES},
};

/// For each step: asking the server about itself, WebTransport, and WebSocket.
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) type AnyLine = Box<dyn Line>;

impl<I: Input> Game<I> {
    /// Starts to join the server that served this page. If none did, [`frame`](Self::frame) gives [`Error::NoServer`].
    pub fn join_page(rules: Rules<I>, config: JoinConfig) -> Result<Self, Error> {
        Self::dial(rules, Dial { expected: None }, config)
    }
}

impl PlayerSecret {
    /// The secret that this site keeps under a name in the browser's local storage. A missing one is made.
    /// One that cannot be read is an error, and is left as it is.
    pub fn load_or_create_stored(name: &str) -> Result<Self, Error> {
        let failed =
            |problem: &str| Error::File { path: name.into(), cause: io::Error::other(problem) };
        let refused = |_| failed("the browser keeps nothing for this page");
        let storage =
            window().local_storage().and_then(|it| it.ok_or(JsValue::NULL)).map_err(refused)?;
        if let Some(text) = storage.get_item(name).map_err(refused)? {
            let bytes =
                HEXLOWER.decode(text.as_bytes()).ok().and_then(|bytes| bytes.try_into().ok());
            return bytes.map(Self).ok_or_else(|| failed(Self::DAMAGED));
        }
        let secret = Self::generate()?;
        storage.set_item(name, &HEXLOWER.encode(&secret.0)).map(|()| secret).map_err(refused)
    }
}

/// What a server says of itself. The page's own origin vouches for it.
struct Description {
    key: ServerKey,
    port: u16,
    certificates: Vec<Vec<u8>>,
}

#[derive(Clone)]
pub(crate) struct Dial {
    expected: Option<ServerKey>,
}

impl Dial {
    pub(crate) fn expect(&mut self, server: ServerKey) {
        self.expected = Some(server);
    }

    /// Connects in the background. The connection lasts until its line is dropped.
    pub(crate) fn start(&self) -> Result<Receiver<Delivery>, Error> {
        let ((sender, deliveries), dial) = (mpsc::channel(MAX_DELIVERIES), self.clone());
        spawn_local(async move {
            let last = dial.converse(&sender).await.unwrap_or_else(Delivery::Failed);
            _ = sender.send(last).await;
        });
        Ok(deliveries)
    }

    async fn converse(&self, deliveries: &Sender<Delivery>) -> Result<Delivery, Error> {
        let address = window().location().host().unwrap_or_default();
        let server = describe(&address).await?;
        if self.expected.is_some_and(|expected| expected != server.key) {
            return Err(Error::WrongServer { address });
        }
        match webtransport::converse(&server, deliveries).await {
            Ok(last) => Ok(last),
            Err(_) => websocket::converse(server.key, deliveries)
                .await
                .or(Err(Error::Unreachable { address })),
        }
    }
}

async fn describe(address: &str) -> Result<Description, Error> {
    let request = RequestInit::new();
    request.set_cache(RequestCache::NoStore);
    let answer =
        within(PATIENCE, window().fetch_with_str_and_init("wakeline.json", &request)).await;
    // A proxy whose server is down answers with an error of its own.
    let response =
        answer.map(Response::unchecked_from_js).ok().filter(|response| response.status() < 500);
    let response = response.ok_or_else(|| Error::Unreachable { address: address.into() })?;
    let read = async {
        let json = JsFuture::from(response.json().ok()?).await.ok()?;
        let hashes = field(&json, "certificates").dyn_into::<Array>().ok()?;
        Some(Description {
            key: ServerKey::parse(&field(&json, "key").as_string()?)?,
            port: field(&json, "port").as_f64()? as u16,
            certificates: hashes
                .iter()
                .filter_map(|hash| HEXLOWER.decode(hash.as_string()?.as_bytes()).ok())
                .collect(),
        })
    };
    read.await.ok_or(Error::NoServer)
}
