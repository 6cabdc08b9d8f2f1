//! Records of Consul's and Nomad's, through every reader of their bodies.
#![no_main]

use snaptool::cli::fuzzing::run;
use snaptool_fuzz::{CONSUL_HEADER, NOMAD_START, put};

libfuzzer_sys::fuzz_target!(|records: &[u8]| {
    put("state", &[CONSUL_HEADER, records].concat());
    [
        "decode state",
        "doctor state",
        "inspect state",
        "prune state --before-index 999 --dry-run",
        "redact state -o out --force",
    ]
    .into_iter()
    .for_each(run);
    put("state", &[NOMAD_START, records].concat());
    ["decode state", "inspect state", "stale state"].into_iter().for_each(run);
});
