//! Fetches `wakeline.json`, which tells a page its server's key and how to reach that server by WebTransport.

use data_encoding::HEXLOWER;
use js_sys::Array;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{RequestCache, RequestInit, Response};

use super::js::{STEP_TIMEOUT, field, window, within};
use crate::{error::Error, key::ServerKey};

/// What a server says of itself. The page's own origin vouches for it.
pub(super) struct Description {
    pub(super) key: ServerKey,
    pub(super) port: u16,
    pub(super) certificates: Vec<Vec<u8>>,
}

pub(super) async fn describe(address: &str) -> Result<Description, Error> {
    let request = RequestInit::new();
    request.set_cache(RequestCache::NoStore);
    let answer =
        within(STEP_TIMEOUT, window().fetch_with_str_and_init("wakeline.json", &request)).await;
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
