//! What it means for state to replicate, whoever sends it and whenever: how each kind of state is encoded, tracked
//! and drawn, who may know it, and where its actor is. It knows no packets and no rules.

pub(crate) mod actor;
pub(crate) mod audience;
pub(crate) mod cause;
pub(crate) mod codec;
pub(crate) mod drawing;
pub(crate) mod fading;
pub(crate) mod fingerprint;
mod flags;
pub(crate) mod held_input;
pub(crate) mod history;
pub(crate) mod inspect;
pub(crate) mod kinds;

pub(crate) mod message;
pub(crate) mod mismatch;
pub(crate) mod moment;
pub(crate) mod tracking;
pub(crate) mod trail;
