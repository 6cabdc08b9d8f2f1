//! The `raft.db` that `recover` writes reads back the same, whatever the sizes of its entries.
#![no_main]

use std::path::Path;

use snaptool::cli::fuzzing::{read_log, write_log};
use snaptool_fuzz::put;

libfuzzer_sys::fuzz_target!(|sizes: &[u8]| {
    // Two bytes give an entry of up to four pages.
    let command = |size: &[u8]| vec![size[0]; usize::from(u16::from_le_bytes([size[0], size[1]]) % 16_384)];
    let commands: Vec<Vec<u8>> = sizes.chunks_exact(2).map(command).collect();
    put("raft.db", b"");
    write_log(Path::new("raft.db"), &commands.iter().map(Vec::as_slice).collect::<Vec<_>>());
    assert!(read_log(Path::new("raft.db")) == commands);
});
