//! The entries in the free pages of a BoltDB file, and what `doctor` makes of a server with that log.
#![no_main]

use snaptool::cli::fuzzing::run;
use snaptool_fuzz::put;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    put("raft.db", file);
    ["log raft.db --free-pages", "doctor ."].into_iter().for_each(run);
});
