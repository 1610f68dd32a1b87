//! Chooses how a game connects: through the browser on wasm, and by QUIC everywhere else.

#[cfg(target_family = "wasm")]
pub(crate) use crate::browser::connector::Connector;
#[cfg(not(target_family = "wasm"))]
pub(crate) use crate::native::join::connector::Connector;
