//! No patch may panic a collection, and what one leaves must be reachable by a patch again.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| wakeline_fuzz::check_patch(bytes));
