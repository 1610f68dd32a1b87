//! Joins a server from a page, where the only sockets and storage are the browser's.

pub(crate) mod connector;
mod description;
mod farewell;
mod js;
mod storage;
mod websocket;
mod webtransport;
