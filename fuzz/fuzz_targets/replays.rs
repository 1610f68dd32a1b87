//! No replay may panic its player.

#![no_main]

libfuzzer_sys::fuzz_target!(|script: &[u8]| wakeline_fuzz::check_replay(script));
