//! Carries datagrams over the browser's WebSocket, where WebTransport fails. Each binary message is a datagram.

use bytes::Bytes;
use js_sys::{Promise, Uint8Array};
use tokio::sync::mpsc::Sender;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{BinaryType, MessageEvent, Url, WebSocket};
use web_time::Instant;

use super::{
    farewell::Farewell,
    js::{STEP_TIMEOUT, field, within},
};
use crate::{
    connection::{Connection, ConnectionEvent, GOODBYE, Transport, WEBSOCKET_CODES},
    key::ServerKey,
};

/// With more than this waiting to go, a datagram is lost, as it would be on any full link.
const MAX_UNSENT_BYTES: u32 = 16 * 1024;

/// Dropping it closes the socket.
struct Socket(WebSocket);

impl Drop for Socket {
    fn drop(&mut self) {
        _ = self.0.close();
    }
}

impl Connection for Socket {
    fn send(&self, datagram: Bytes) {
        if self.0.ready_state() == WebSocket::OPEN && self.0.buffered_amount() < MAX_UNSENT_BYTES {
            _ = self.0.send_with_u8_array(&datagram);
        }
    }

    fn leave(&self, goodbye: &[u8]) {
        self.send(Bytes::copy_from_slice(goodbye));
        _ = self.0.close_with_code(WEBSOCKET_CODES + GOODBYE as u16);
    }

    fn transport(&self) -> Transport {
        if self.0.url().starts_with("wss:") {
            Transport::SecureWebSocket
        } else {
            Transport::PlainWebSocket
        }
    }
}

/// Passes events on while the connection lasts, and gives the last one. It fails only if it could not connect.
pub(super) async fn run(
    base: &Url,
    key: ServerKey,
    events: &Sender<ConnectionEvent>,
) -> Result<ConnectionEvent, JsValue> {
    let url = Url::new_with_base("wakeline", &base.href())?;
    url.set_protocol(&url.protocol().replace("http", "ws"));
    let socket = Socket(WebSocket::new(&url.href())?);
    let raw = socket.0.clone();
    raw.set_binary_type(BinaryType::Arraybuffer);
    let closed = Promise::new(&mut |resolve, _| raw.set_onclose(Some(&resolve)));
    let opened = Promise::new(&mut |resolve, reject| {
        raw.set_onopen(Some(&resolve));
        raw.set_onerror(Some(&reject));
    });
    within(STEP_TIMEOUT, opened).await?;

    let _farewell = Farewell::on_leaving({
        let raw = raw.clone();
        move || _ = raw.close_with_code(WEBSOCKET_CODES + GOODBYE as u16)
    })?;
    let sender = events.clone();
    let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        _ = sender.try_send(ConnectionEvent::Datagram(
            Instant::now(),
            Uint8Array::new(&event.data()).to_vec().into(),
        ));
    });
    raw.set_onmessage(Some(on_message.as_ref().unchecked_ref()));
    _ = events.send(ConnectionEvent::Connected(Box::new(socket), key)).await;
    let close = JsFuture::from(closed).await.unwrap_or_default();
    raw.set_onmessage(None);
    let code = (field(&close, "code").as_f64().unwrap_or(0.0) as u64)
        .saturating_sub(WEBSOCKET_CODES.into());
    Ok(ConnectionEvent::from_close(code, Bytes::new()))
}
