//! Nothing that reaches a client may panic it.

#![no_main]

use wakeline_fuzz::{Saboteur, play};

libfuzzer_sys::fuzz_target!(|script: &[u8]| play(Saboteur::default(), Saboteur(script)));
