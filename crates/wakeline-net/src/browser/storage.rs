//! Keeps a player's secret between visits to a page, which has no files.

use std::io;

use wasm_bindgen::JsValue;

use super::js::window;
use crate::{error::Error, secret::PlayerSecret};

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
            return Self::from_text(&text).ok_or_else(|| failed(Self::DAMAGED));
        }
        let secret = Self::generate()?;
        storage.set_item(name, &secret.to_text()).map_err(refused)?;
        Ok(secret)
    }
}
