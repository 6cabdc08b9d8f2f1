//! An inventory in any form, against a small catalog.
#![no_main]

use snaptool::cli::fuzzing::run;
use snaptool_fuzz::put;

libfuzzer_sys::fuzz_target!(|inventory: &[u8]| {
    put("catalog", include_bytes!("../../testdata/v1.7.3/unrestorable-node-case.snap"));
    put("live", inventory);
    ["stale catalog --live live", "stale catalog --live pods=live --live-namespace a"]
        .into_iter()
        .for_each(run);
});
