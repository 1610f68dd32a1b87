//! Makes JavaScript's objects and promises less wordy to use from Rust.

use std::time::Duration;

use js_sys::{Array, Object, Promise, Reflect};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::Window;

/// For each step of connecting: asking the server about itself, WebTransport, and WebSocket.
pub(super) const STEP_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) fn window() -> Window {
    web_sys::window().expect("a game joins from a page, and not from a worker")
}

pub(super) fn field(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

pub(super) fn object<const N: usize>(fields: [(&str, JsValue); N]) -> Object {
    let object = Object::new();
    for (name, value) in fields {
        _ = Reflect::set(&object, &name.into(), &value);
    }
    object
}

/// Fails if the promise has not settled in time.
pub(super) async fn within(time: Duration, promise: Promise) -> Result<JsValue, JsValue> {
    let alarm = Promise::new(&mut |_, reject| {
        _ = window().set_timeout_with_callback_and_timeout_and_arguments_0(
            &reject,
            time.as_millis() as i32,
        );
    });
    JsFuture::from(Promise::race(&Array::of2(&promise, &alarm))).await
}

/// Awaits a promise in the background, so that the browser does not log its failure as unhandled.
pub(super) fn ignore(promise: Promise) {
    wasm_bindgen_futures::spawn_local(async { _ = JsFuture::from(promise).await });
}
