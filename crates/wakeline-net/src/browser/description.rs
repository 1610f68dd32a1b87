//! Fetches `wakeline.json`, which tells a page its server's key and how to reach that server by WebTransport.

use data_encoding::HEXLOWER;
use js_sys::Array;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{RequestCache, RequestInit, Response, Url};

use super::js::{STEP_TIMEOUT, field, window, within};
use crate::{error::Error, invite::Invite, key::ServerKey};

/// What a server says of itself. The origin that it came from vouches for it.
pub(super) struct Description {
    /// What the server's routes are relative to.
    pub(super) base: Url,
    pub(super) key: ServerKey,
    pub(super) port: u16,
    pub(super) certificates: Vec<Vec<u8>>,
}

pub(super) async fn describe(invite: Option<&Invite>) -> Result<Description, Error> {
    let page = window().location();
    // A browser lets a secure page reach only secure servers.
    let base =
        invite.map_or(page.href(), |it| Ok(format!("{}//{}/", page.protocol()?, it.address())));
    let base = base.and_then(|base| Url::new(&base)).or(Err(Error::NoServer))?;
    let url = Url::new_with_base("wakeline.json", &base.href()).or(Err(Error::NoServer))?.href();
    let request = RequestInit::new();
    request.set_cache(RequestCache::NoStore);
    let answer = within(STEP_TIMEOUT, window().fetch_with_str_and_init(&url, &request)).await;
    // A proxy whose server is down answers with an error of its own.
    let response =
        answer.map(Response::unchecked_from_js).ok().filter(|response| response.status() < 500);
    let response = response.ok_or_else(|| Error::Unreachable { address: base.host() })?;
    let read = async {
        let json = JsFuture::from(response.json().ok()?).await.ok()?;
        let hashes = field(&json, "certificates").dyn_into::<Array>().ok()?;
        Some(Description {
            key: ServerKey::parse(&field(&json, "key").as_string()?)?,
            base,
            // A server behind a mapped port does not know which one it is reached at.
            port: invite.map(|it| it.port).or(field(&json, "port").as_f64().map(|it| it as u16))?,
            certificates: hashes
                .iter()
                .filter_map(|hash| HEXLOWER.decode(hash.as_string()?.as_bytes()).ok())
                .collect(),
        })
    };
    read.await.ok_or(Error::NoServer)
}
