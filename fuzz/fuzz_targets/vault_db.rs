//! Vault's `vault.db`, read as a snapshot.
#![no_main]

use snaptool::cli::fuzzing::run;
use snaptool_fuzz::put;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    put("vault.db", file);
    run("inspect vault.db");
});
