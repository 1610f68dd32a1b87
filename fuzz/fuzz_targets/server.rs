//! Nothing that reaches a server may panic it.

#![no_main]

use wakeline_fuzz::{Victim, play};

libfuzzer_sys::fuzz_target!(|script: &[u8]| play(Victim::Server, script));
