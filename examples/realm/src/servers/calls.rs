//! What the lobby and the worlds ask of the login service.

#![allow(missing_docs, reason = "each type's comment explains its fields")]

use std::{thread, time::Duration};

use anyhow::{Result, anyhow, ensure};
use axum::http::StatusCode;
use wakeline::{PlayerKey, Wire, wire};

pub(super) const MAX_BODY_BYTES: usize = 64 << 20;
/// The body of an answer with this status is the reason.
pub(super) const REFUSED: StatusCode = StatusCode::CONFLICT;
const RETRY_INTERVAL: Duration = Duration::from_millis(200);

/// A save or a ticket. It is empty where there is none yet.
#[derive(Wire, Clone, Debug, Default, PartialEq)]
pub struct Bytes(#[wire(max_len = 67108864)] pub Vec<u8>);

/// An answer, or why the service refuses, as a sentence for the player or the operator.
pub type Verdict<T> = Result<T, String>;

pub trait Call: Wire + Send + 'static {
    const PATH: &str;
    type Reply: Wire + Send;
}

/// The lobby asks where the player with a key belongs. A new key gets a new account.
#[derive(Wire)]
pub struct Login(pub PlayerKey);

/// The world that an account belongs to, where that last was, and a ticket for it.
#[derive(Wire, Debug)]
pub struct Pass {
    pub world: String,
    pub invite: String,
    pub ticket: Bytes,
}

/// A process takes a world over, and gets its last save. No earlier process can write after that.
#[derive(Wire)]
pub struct Open(pub String);

/// One process's right to a world.
#[derive(Wire, Clone, Debug)]
pub struct Lease {
    pub world: String,
    pub epoch: i64,
}

/// A world uses a ticket up, and gets the account with the actors that it last had outside a world's save.
#[derive(Wire)]
pub struct Redeem(pub Lease, pub Bytes);

/// A world stores its save and, at once, the actors of the players who have left it. One that is sent again changes nothing.
#[derive(Wire, Clone)]
pub struct Commit {
    pub lease: Lease,
    pub serial: i64,
    pub invite: String,
    pub save: Bytes,
    pub departures: Vec<Departure>,
}

/// An account's actors, and the world that it now belongs to.
#[derive(Wire, Clone)]
pub struct Departure {
    pub account: i64,
    pub actors: Bytes,
    pub world: String,
}

impl Call for Login {
    const PATH: &str = "/login";
    type Reply = Pass;
}

impl Call for Open {
    const PATH: &str = "/open";
    type Reply = (Lease, Bytes);
}

impl Call for Redeem {
    const PATH: &str = "/redeem";
    type Reply = (i64, Bytes);
}

impl Call for Commit {
    const PATH: &str = "/commit";
    type Reply = ();
}

/// How a server reaches the login service.
#[derive(clap::Args, Clone)]
pub struct Service {
    /// The login service's URL
    #[arg(long)]
    service: String,
    /// What the realm's servers know each other by
    #[arg(long, env = "REALM_TOKEN", hide_env_values = true)]
    token: String,
}

impl Service {
    /// After an error, nobody knows whether the service did it.
    pub(super) fn call<C: Call>(&self, call: &C) -> Result<Verdict<C::Reply>> {
        let request = super::http_client().post(format!("{}{}", self.service, C::PATH));
        let request = request.header("authorization", format!("Bearer {}", self.token));
        let mut response =
            request.config().http_status_as_error(false).build().send(wire::to_bytes(call))?;
        let body = response.body_mut().with_config().limit(MAX_BODY_BYTES as u64).read_to_vec()?;
        if response.status() == REFUSED {
            return Ok(Err(String::from_utf8(body)?));
        }
        ensure!(response.status().is_success(), "it answered {}", response.status());
        Ok(Ok(wire::from_bytes(&body)?))
    }

    /// Asks until the service answers. A refusal is the error.
    pub(super) fn insist<C: Call>(&self, call: &C) -> Result<C::Reply> {
        let mut has_said = false;
        loop {
            match self.call(call) {
                Ok(verdict) => return verdict.map_err(|reason| anyhow!(reason)),
                Err(error) if !has_said => eprintln!("waiting for the login service: {error}"),
                Err(_) => {}
            }
            has_said = true;
            thread::sleep(RETRY_INTERVAL);
        }
    }
}
