//! No save may panic its reader, and one that opens must play and save again.

#![no_main]

libfuzzer_sys::fuzz_target!(|script: &[u8]| wakeline_fuzz::check_save(script));
