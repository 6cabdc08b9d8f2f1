//! A BoltDB file, and the log entries in it.
#![no_main]

use snaptool::cli::fuzzing::run;
use snaptool_fuzz::put;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    put("raft.db", file);
    run("log raft.db");
});
