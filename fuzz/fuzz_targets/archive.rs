//! Any container: gzip, zstd, tar, and the metadata and checksums in it.
#![no_main]

use snaptool::cli::fuzzing::run;
use snaptool_fuzz::put;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    put("file", file);
    ["verify file", "inspect file --compat", "repair file --allow-loss --dry-run"].into_iter().for_each(run);
});
