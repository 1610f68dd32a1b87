//! The program as a script sees it. Every process stays on loopback, and ends by itself.

mod fleet;
mod kills;
mod operating;
mod playing;
mod released;
mod user;
