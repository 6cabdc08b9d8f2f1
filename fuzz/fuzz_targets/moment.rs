//! A time as people type it.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| snaptool::cli::fuzzing::parse_moment(text));
