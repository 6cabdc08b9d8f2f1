//! A damaged state, through salvage and the mending of what is left.
#![no_main]

use snaptool::cli::fuzzing::run;
use snaptool_fuzz::{CONSUL_HEADER, put};

libfuzzer_sys::fuzz_target!(|records: &[u8]| {
    put("state", &[CONSUL_HEADER, records].concat());
    run("repair state --allow-loss --target 1.7.3 -o out --force");
});
