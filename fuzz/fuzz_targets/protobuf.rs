//! A protobuf message as the body of each Consul type that has one, and as Vault's entries.
#![no_main]

use snaptool::cli::fuzzing::run;
use snaptool_fuzz::{CONSUL_HEADER, VAULT_START, put};

libfuzzer_sys::fuzz_target!(|message: &[u8]| {
    let length = (message.len() as u32).to_be_bytes();
    let records =
        [35, 38, 40, 42, 69].map(|record_type: u8| [&[record_type, 0xdb][..], &length, message].concat());
    put("state", &[CONSUL_HEADER, &records.concat()].concat());
    ["decode state", "doctor state", "redact state -o out --force"].into_iter().for_each(run);
    put("state", &[VAULT_START, message].concat());
    ["decode state", "inspect state"].into_iter().for_each(run);
});
