//! Servers and clients on the simulated network.

mod connection;
mod exactness;
mod game;
mod hostile;
mod interest;
mod prediction;
