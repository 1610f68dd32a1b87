//! No frame may panic a client, whatever came before it.

#![no_main]

libfuzzer_sys::fuzz_target!(|frames: Vec<Vec<u8>>| wakeline_fuzz::feed_frames(&frames));
