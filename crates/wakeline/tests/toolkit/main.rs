//! The parts that are of use without a network.

mod grid;
mod input;
mod math;
mod patches;
mod released_derives;
mod resources;
mod simulation;
mod stable_vec;
mod wire;
mod wire_golden;
mod wire_hostile;
mod world;
