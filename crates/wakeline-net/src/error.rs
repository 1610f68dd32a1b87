//! The one error type of this crate. Each error reads as a sentence that a player can act on.

use std::{fmt, io, net::SocketAddr, path::PathBuf};

use wakeline::{Disconnect, FileError, RulesError};

/// Why hosting, joining or playing failed. It displays as one sentence for the player.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's sentence explains its fields")]
pub enum Error {
    #[error(transparent)]
    Rules(#[from] RulesError),
    #[error(transparent)]
    Disconnected(#[from] Disconnect),
    #[error("cannot go on from the save: {0}")]
    Save(#[source] FileError),
    #[error("{address:?} is not a valid address: {problem}")]
    #[non_exhaustive]
    BadAddress { address: String, problem: &'static str },
    #[error("the host {host:?} was not found; check its spelling")]
    #[non_exhaustive]
    UnknownHost { host: String },
    #[error("port {} is already in use; stop the program that has it, or listen on another", address.port())]
    #[non_exhaustive]
    PortInUse { address: SocketAddr },
    #[error("cannot listen on {address}: {cause}")]
    #[non_exhaustive]
    Listen { address: SocketAddr, cause: io::Error },
    #[error("no server answered at {address}; check that it is running, and that its port is open")]
    #[non_exhaustive]
    Unreachable { address: String },
    #[error(
        "the server at {address} does not have the expected key; if its identity has changed, ask its host for a new invite"
    )]
    #[non_exhaustive]
    WrongServer { address: String },
    #[error("this page was not served by a game server")]
    NoServer,
    #[error("the connection broke: {cause}")]
    #[non_exhaustive]
    Broken { cause: String },
    #[error("cannot use {}: {cause}", path.display())]
    #[non_exhaustive]
    File { path: PathBuf, cause: io::Error },
    #[error("the system would not start the network: {cause}")]
    #[non_exhaustive]
    System { cause: io::Error },
}

impl Error {
    pub(crate) fn system(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::System { cause: io::Error::other(cause) }
    }
}

/// The sentence again, because this is what a `main` that returns the error prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
