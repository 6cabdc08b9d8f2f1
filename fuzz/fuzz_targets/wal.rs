//! A segment of raft-wal, and the log entries in it.
#![no_main]

use snaptool::cli::fuzzing::run;
use snaptool_fuzz::put;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    put("segment.wal", file);
    ["log segment.wal", "log segment.wal --entries"].into_iter().for_each(run);
});
