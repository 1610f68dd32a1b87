//! The program as a script sees it. Every process stays on loopback, and ends by itself.

mod fleet;
mod identities;
mod kills;
mod operating;
mod options;
mod playing;
#[path = "../../../wakeline-net/tests/proxy/mod.rs"]
mod proxy;
mod released;
mod slow_link;
mod unattended;
mod user;
