//! A command in the raft log of each product, as `log` reads it: its caller, its targets and its secrets.
#![no_main]

use std::path::Path;

use snaptool::cli::fuzzing::{run, write_log};
use snaptool_fuzz::put;

/// Each tells whose log it is.
const FIRST_COMMANDS: [&[u8]; 3] = [
    b"\x02\x82\xaaDatacenter\xa0\xa5Token\xa0",
    b"\x04\x82\xa9AuthToken\xa0\xa6Region\xa0",
    b"\x0a\x05\x08\x02\x1a\x01k",
];

libfuzzer_sys::fuzz_target!(|command: &[u8]| {
    put("raft.db", b"");
    for first in FIRST_COMMANDS {
        write_log(Path::new("raft.db"), &[first, command, command]);
        ["log raft.db", "log raft.db --entries", "log raft.db --op delete --prefix a"]
            .into_iter()
            .for_each(run);
    }
});
