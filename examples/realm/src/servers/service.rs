//! Serves the ledger over HTTP to the realm's servers. Players never reach it.

use std::{
    net::SocketAddr,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result};
use axum::{
    Router,
    body::to_bytes,
    extract::{Request, State},
    http::{StatusCode, header::AUTHORIZATION},
    routing::post,
};
use sha2::{Digest, Sha256};
use tokio::{net::TcpListener, runtime::Runtime, task::spawn_blocking};
use wakeline::wire;

use super::{
    calls::{Call, MAX_BODY_BYTES, REFUSED, Verdict},
    ledger::Ledger,
};

/// The login service's settings.
#[derive(clap::Args)]
pub struct Options {
    /// The SQLite file
    #[arg(long)]
    database: PathBuf,
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1:0")]
    listen: SocketAddr,
    /// What the realm's servers know each other by
    #[arg(long, env = "REALM_TOKEN", hide_env_values = true)]
    token: String,
}

struct Shared {
    ledger: Mutex<Ledger>,
    authorization: String,
}

type Clerk<C> = fn(&mut Ledger, C, Duration) -> Result<Verdict<<C as Call>::Reply>>;

/// Prints its address, and serves for ever.
pub fn run(Options { database, listen, token }: Options) -> Result<()> {
    let ledger =
        Ledger::at(&database).with_context(|| format!("cannot use {}", database.display()))?;
    let shared = Shared { ledger: ledger.into(), authorization: format!("Bearer {token}") };
    let routes = Router::new()
        .merge(route(Ledger::login))
        .merge(route(Ledger::redeem))
        .merge(route(|ledger, call, _| ledger.open(call)))
        .merge(route(|ledger, call, _| ledger.commit(call)));
    Runtime::new()?.block_on(async {
        let listener = TcpListener::bind(listen)
            .await
            .with_context(|| format!("cannot listen on {listen}"))?;
        println!("{}", listener.local_addr()?);
        Ok(axum::serve(listener, routes.with_state(shared.into())).await?)
    })
}

fn route<C: Call>(answer: Clerk<C>) -> Router<Arc<Shared>> {
    let handle = async move |State(shared): State<Arc<Shared>>, request: Request| {
        // Hashes, so that the time which the comparison takes tells nothing of the token.
        let given = request.headers().get(AUTHORIZATION).map(Sha256::digest);
        if given != Some(Sha256::digest(&shared.authorization)) {
            return Err(StatusCode::UNAUTHORIZED);
        }
        let body = to_bytes(request.into_body(), MAX_BODY_BYTES).await;
        let body = body.or(Err(StatusCode::PAYLOAD_TOO_LARGE))?;
        let call = wire::from_bytes(&body).or(Err(StatusCode::BAD_REQUEST))?;
        let work = spawn_blocking(move || {
            let mut ledger = shared.ledger.lock().unwrap_or_else(PoisonError::into_inner);
            let verdict = answer(&mut ledger, call, SystemTime::UNIX_EPOCH.elapsed()?)?;
            anyhow::Ok(verdict.map(|it| wire::to_bytes(&it)).map_err(|reason| (REFUSED, reason)))
        });
        work.await.map_err(Into::into).flatten().map_err(|error| {
            eprintln!("{} failed: {error}", C::PATH);
            StatusCode::INTERNAL_SERVER_ERROR
        })
    };
    Router::new().route(C::PATH, post(handle))
}
