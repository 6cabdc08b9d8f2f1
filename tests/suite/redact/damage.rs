//! Secrets stay masked in a damaged record, where they may stand anywhere.

use base64::{Engine, prelude::BASE64_STANDARD};
use bstr::ByteSlice;
use fastrand::Rng;
use rayon::prelude::*;
use serde_json::json;

use super::secrets_of;
use crate::support::{
    Desk, sample,
    state::{State, uuid},
};

/// A part of a secret that is long enough to be nothing else. It starts after what a masked ID shows.
const TELLING_PART: std::ops::Range<usize> = 9..36;

/// The IDs, and one line from inside each private key.
fn credentials(version: &str, state: &State) -> Vec<String> {
    let ids = secrets_of(version, state).into_iter().filter(|secret| secret.len() == 36);
    let mut credentials: Vec<String> = ids.map(|id| id[TELLING_PART].into()).collect();
    for provider in state.of_type(14) {
        credentials.push(provider["PrivateKey"].as_str().unwrap().lines().nth(1).unwrap()[10..40].into());
    }
    // Bytes that are no text are printed in base64, where a part can have any of three alignments.
    for part in credentials.clone() {
        credentials.extend((0..3).map(|start| BASE64_STANDARD.encode(&part[start..start + 24])));
    }
    credentials
}

/// The credentials that `decode` or `diff --details` show after a bit of the bare state is flipped.
fn shown_after_flip(state: &[u8], credentials: &[String], offset: usize, bit: u8) -> Vec<String> {
    let mut damaged = state.to_vec();
    damaged[offset] ^= 1 << bit;
    let desk = Desk::new();
    desk.put("sound", state).put("damaged", damaged);
    let mut shown = Vec::new();
    for command in ["decode damaged", "diff sound damaged --details --format json"] {
        let ran = desk.run(command);
        assert!(ran.code <= 2, "bit {bit} at {offset}, {command}: {}", ran.err);
        for credential in credentials.iter().filter(|part| ran.out.contains(*part) || ran.err.contains(*part))
        {
            shown.push(format!("bit {bit} at {offset}, {command}: {credential}"));
        }
    }
    shown
}

#[test]
fn the_flips_that_once_showed_a_token_and_a_key_show_neither() {
    let state = State::read(sample("v1.10.12/rich.snap"));
    let credentials = credentials("v1.10.12", &state);
    for (offset, bit) in [(54_173, 3), (138_078, 7)] {
        assert_eq!(shown_after_flip(&state.bare(), &credentials, offset, bit), [""; 0]);
    }
}

/// `SNAPTOOL_FLIPS` sets how many there are for each sample.
#[test]
fn no_flipped_bit_in_or_before_a_credential_s_record_shows_it() {
    let count: u64 = std::env::var("SNAPTOOL_FLIPS").map_or(20, |count| count.parse().unwrap());
    for version in ["v1.10.12", "v1.14.11"] {
        let state = State::read(sample(&format!("{version}/rich.snap")));
        let (bare, credentials) = (state.bare(), credentials(version, &state));
        // Most flips in a text change only that text, so these are the bytes that give a record its form.
        let mut offsets = Vec::new();
        for record in state.records.iter().filter(|record| [7, 13, 14, 17, 31, 38, 40].contains(&record[0])) {
            let start = bare.find(record).unwrap();
            let is_near_a_head =
                |at: &usize| record[at.saturating_sub(3)..=*at].iter().any(|byte| !byte.is_ascii_graphic());
            offsets.extend((0..record.len()).filter(is_near_a_head).map(|at| start + at));
        }
        let shown: Vec<String> = (0..count)
            .into_par_iter()
            .flat_map(|seed| {
                let mut rng = Rng::with_seed(seed);
                shown_after_flip(&bare, &credentials, offsets[rng.usize(..offsets.len())], rng.u8(..8))
            })
            .collect();
        assert_eq!(shown, [""; 0], "{version}");
    }
}

#[test]
fn a_record_that_does_not_fit_its_type_keeps_only_its_outline() {
    let state = State::new().token(1, 1, json!({"Description": "a-misplaced-secret", "Local": "yes"}));
    let desk = Desk::new();
    desk.put("a", state.archive());
    let data = &desk.run("decode a").lines()[0]["data"];
    assert_eq!((&data["Description"], &data["ModifyIndex"]), (&json!("<masked>"), &json!(1)));
    desk.run("decode a --show-secrets").says("a-misplaced-secret");
}

#[test]
fn redact_drops_a_record_whose_secret_is_under_a_damaged_name() {
    let provider =
        json!({"ID": "a", "IntermediateCert": "", "PrivateKdy": "the-signing-secret", "RootCert": ""});
    let desk = Desk::new();
    desk.put("a", State::new().add(14, provider).archive());
    desk.run("redact a -o b").exits(0).says("ConnectCAProviderState: 1 record");
    assert!(!State::read(desk.path("b")).bare().contains_str("the-signing-secret"));
}

#[test]
fn a_session_s_id_is_masked_in_a_tombstone_s_key() {
    let session = uuid(0xabcd_ef01);
    let state = State::new().add(5, json!({"Key": format!("semaphore/{session}"), "ModifyIndex": 5}));
    let desk = Desk::new();
    desk.put("a", state.archive()).put("empty", State::new().archive());
    for command in ["decode a", "diff empty a --details"] {
        assert!(!desk.run(command).says("semaphore/abcdef01-<masked>").out.contains(&session));
    }
    desk.run("decode a --show-secrets").says(&session);
}
