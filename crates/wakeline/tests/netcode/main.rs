//! Servers and clients on the simulated network.

mod connection;
mod exactness;
mod faults;
mod game;
mod ground;
mod hostile;
mod interest;
mod players;
mod prediction;
mod range;
mod shots;
mod sleep;
