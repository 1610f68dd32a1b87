//! Says goodbye when a page is closed or left. A page's code is not dropped then, so the server would keep the
//! player's seat for its whole grace.

use wasm_bindgen::prelude::*;

use super::js::window;

const EVENT: &str = "pagehide";

/// It listens until it is dropped.
pub(super) struct Farewell(Closure<dyn Fn()>);

impl Farewell {
    pub(super) fn on_leaving(leave: impl Fn() + 'static) -> Result<Self, JsValue> {
        let listener = Closure::<dyn Fn()>::new(leave);
        window().add_event_listener_with_callback(EVENT, listener.as_ref().unchecked_ref())?;
        Ok(Self(listener))
    }
}

impl Drop for Farewell {
    fn drop(&mut self) {
        _ = window().remove_event_listener_with_callback(EVENT, self.0.as_ref().unchecked_ref());
    }
}
