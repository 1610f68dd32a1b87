//! Carries datagrams over the browser's WebTransport. The bindings are here because `web-sys` has them only
//! behind an unstable flag.

use bytes::Bytes;
use data_encoding::HEXLOWER;
use js_sys::{Array, Function, Object, Promise, Reflect, Uint8Array};
use tokio::sync::mpsc::Sender;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{
    ReadableStream, ReadableStreamDefaultReader, WritableStream, WritableStreamDefaultWriter,
};
use web_time::Instant;

use super::{
    description::Description,
    farewell::Farewell,
    js::{STEP_TIMEOUT, field, ignore, object, within},
};
use crate::connection::{Connection, ConnectionEvent, GOODBYE, MAX_CONNECTION_EVENTS, Transport};

/// How many datagrams can wait to go. Any more are lost.
const MAX_UNSENT: f64 = 64.0;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    type WebTransport;

    #[wasm_bindgen(constructor, catch)]
    fn new(url: &str, options: &Object) -> Result<WebTransport, JsValue>;

    #[wasm_bindgen(method, getter)]
    fn ready(this: &WebTransport) -> Promise;

    #[wasm_bindgen(method, getter)]
    fn closed(this: &WebTransport) -> Promise;

    #[wasm_bindgen(method, catch)]
    fn close(this: &WebTransport, info: &Object) -> Result<(), JsValue>;
}

/// Dropping it closes the session.
struct Session(WebTransport);

impl Drop for Session {
    fn drop(&mut self) {
        _ = self.0.close(&Object::new());
    }
}

struct Datagrams {
    session: Session,
    writer: WritableStreamDefaultWriter,
}

impl Connection for Datagrams {
    fn send(&self, datagram: Bytes) {
        if self.writer.desired_size().is_ok_and(|room| room.is_some_and(|room| room > -MAX_UNSENT))
        {
            ignore(self.writer.write_with_chunk(&Uint8Array::from(&*datagram)));
        }
    }

    fn leave(&self, goodbye: &[u8]) {
        let reason = HEXLOWER.encode(goodbye);
        _ = self
            .session
            .0
            .close(&object([("closeCode", GOODBYE.into()), ("reason", reason.into())]));
    }

    fn transport(&self) -> Transport {
        Transport::WebTransport
    }
}

/// Passes events on while the connection lasts, and gives the last one. It fails only if it could not connect.
pub(super) async fn run(
    server: &Description,
    events: &Sender<ConnectionEvent>,
) -> Result<ConnectionEvent, JsValue> {
    let hash = |hash: &Vec<u8>| {
        object([("algorithm", "sha-256".into()), ("value", Uint8Array::from(&**hash).into())])
    };
    let hashes: Array = server.certificates.iter().map(hash).collect();
    let options = if hashes.length() == 0 {
        Object::new()
    } else {
        object([("serverCertificateHashes", hashes.into())])
    };
    let url = format!("https://{}:{}/wakeline", server.base.hostname(), server.port);
    let session = Session(WebTransport::new(&url, &options)?);
    let (closed, datagrams) = (session.0.closed(), field(&session.0, "datagrams"));
    ignore(closed.clone());
    within(STEP_TIMEOUT, session.0.ready()).await?;

    // By default a browser holds only one each way, and takes the next only between two drawn frames. At a few frames a
    // second it would lose those that come, and fall ever further behind with those that go. Each setting has two names.
    for name in [
        "incomingHighWaterMark",
        "incomingMaxBufferedDatagrams",
        "outgoingHighWaterMark",
        "outgoingMaxBufferedDatagrams",
    ] {
        _ = Reflect::set(&datagrams, &name.into(), &MAX_CONNECTION_EVENTS.into());
    }
    let writable = match field(&datagrams, "createWritable").dyn_into::<Function>() {
        Ok(create) => create.call0(&datagrams)?,
        Err(_) => field(&datagrams, "writable"),
    };
    let writer = writable.dyn_into::<WritableStream>()?.get_writer()?;
    let reader = ReadableStreamDefaultReader::new(
        &field(&datagrams, "readable").dyn_into::<ReadableStream>()?,
    )?;
    let _farewell = Farewell::on_leaving({
        let raw = session.0.clone();
        move || _ = raw.close(&object([("closeCode", GOODBYE.into())]))
    })?;
    _ = events
        .send(ConnectionEvent::Connected(Box::new(Datagrams { session, writer }), server.key))
        .await;

    // Firefox leaves a read pending when the session closes.
    spawn_local({
        let (closed, reader) = (closed.clone(), reader.clone());
        async move {
            _ = JsFuture::from(closed).await;
            ignore(reader.cancel());
        }
    });
    while let Ok(Ok(bytes)) = JsFuture::from(reader.read())
        .await
        .map(|read| field(&read, "value").dyn_into::<Uint8Array>())
    {
        _ = events.try_send(ConnectionEvent::Datagram(Instant::now(), bytes.to_vec().into()));
    }
    let close = within(STEP_TIMEOUT, closed).await.unwrap_or_default();
    let farewell =
        HEXLOWER.decode(field(&close, "reason").as_string().unwrap_or_default().as_bytes());
    Ok(ConnectionEvent::from_close(
        field(&close, "closeCode").as_f64().unwrap_or(0.0) as u64,
        farewell.unwrap_or_default().into(),
    ))
}
