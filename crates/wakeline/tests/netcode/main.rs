//! Servers and clients on the simulated network.

mod budget;
mod commands;
mod connection;
mod endurance;
mod exactness;
mod faults;
mod game;
mod golden;
mod ground;
mod hostile;
mod interest;
mod messages;
mod players;
mod prediction;
mod range;
mod reconnect;
mod reset;
mod rig;
mod secrets;
mod shots;
mod sleep;
