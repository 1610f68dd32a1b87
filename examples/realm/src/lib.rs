//! A realm of two worlds. Walkers carry coins along a road, through the gate at its end, and into the other world.
//!
//! Each account belongs to one world. Only that world can hand it on, and does so in the transaction that stores its own
//! save. So whichever process dies, each walker and each coin is in exactly one place.

pub mod game;
#[cfg(not(target_family = "wasm"))]
pub mod servers;
pub mod traveller;
