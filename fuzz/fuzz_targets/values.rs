//! No bytes may panic a decoder, and what decodes must encode again.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| wakeline_fuzz::check_values(bytes));
