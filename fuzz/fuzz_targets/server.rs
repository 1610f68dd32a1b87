//! Nothing that reaches a server may panic it.

#![no_main]

use wakeline_fuzz::{Saboteur, play};

libfuzzer_sys::fuzz_target!(|script: &[u8]| play(Saboteur(script), Saboteur::default()));
