//! What a host needs of each client's connection, so that the tick loop need not know which transport carries it.

pub(super) mod admission;
pub(super) mod queue;
pub(super) mod receiver;
pub(super) mod sender;
