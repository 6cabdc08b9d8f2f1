//! Vault's snapshots and its `vault.db`.

use std::{collections::BTreeMap, fs};

use serde_json::json;

use super::{VAULT, servers::Server};
use crate::support::{
    Desk, column, sample,
    state::{gzip, members, tar, untar, with},
};

const SEALED: &str = "SHA256SUMS.sealed";
pub const SNAPSHOT: &str = "sys/storage/raft/snapshot";

fn take_delimited<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let digits = bytes.split_off(..=bytes.iter().position(|byte| byte & 0x80 == 0).unwrap()).unwrap();
    let length = digits.iter().rev().fold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7f));
    bytes.split_off(..length).unwrap()
}

/// Each whole entry, by its key.
pub fn entries(archive: &[u8]) -> BTreeMap<String, Vec<u8>> {
    let members = untar(archive);
    let mut rest = &members["state.bin"][..];
    let mut entries = BTreeMap::new();
    while !rest.is_empty() {
        let start = rest;
        let key = take_delimited(&mut &take_delimited(&mut rest)[1..]);
        entries.insert(String::from_utf8(key.into()).unwrap(), start[..start.len() - rest.len()].to_vec());
    }
    entries
}

pub fn the_sample() -> Vec<u8> {
    fs::read(sample(&format!("{VAULT}.snap"))).unwrap()
}

/// The sample with these entries, and with another sealed member if one is given.
pub fn repacked(entries: &BTreeMap<String, Vec<u8>>, sealed: Option<&[u8]>) -> Vec<u8> {
    let old = untar(&the_sample());
    let state: Vec<u8> = entries.values().flatten().copied().collect();
    let meta = with(serde_json::from_slice(&old["meta.json"]).unwrap(), json!({"Size": state.len()}));
    let mut members = members(&meta, state);
    members.push((SEALED, sealed.unwrap_or(&old[SEALED]).to_vec()));
    gzip(&tar(&members))
}

fn codes(desk: &Desk, file: &str, exit_code: i32) -> Vec<String> {
    let report = desk.run(&format!("verify {file} --format json")).exits(exit_code).json();
    column(&report["results"][0]["findings"], "code")
}

#[test]
fn a_sealed_checksum_that_can_not_be_one_fails_verify() {
    let desk = Desk::new();
    assert_eq!(codes(&desk, &format!("@{VAULT}.snap"), 0), [""; 0]);
    let real = untar(&the_sample())[SEALED].clone();
    for sealed in [&b""[..], b"\x0a\x00", b"\x0a\x03abc", b"sealed", &real[..100]] {
        desk.put("a", repacked(&entries(&the_sample()), Some(sealed)));
        assert_eq!(codes(&desk, "a", 1), ["seal-invalid"], "{sealed:?}");
    }
}

#[test]
fn a_missing_core_entry_fails_verify() {
    for key in ["core/keyring", "core/seal-config", "core/hsm/barrier-unseal-keys", "core/mounts"] {
        let (desk, mut entries) = (Desk::new(), entries(&the_sample()));
        entries.remove(key).unwrap();
        desk.put("a", repacked(&entries, None)).run("verify a").exits(1).says("core-entry-missing").says(key);
    }
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_dead_server_s_vault_db_is_its_snapshot_and_another_vault_restores_it() {
    let Some(mut dead) = Server::vault() else { return };
    dead.put("sys/mounts/kv", json!({"type": "kv"}));
    dead.put("kv/large", json!({"value": "x".repeat(20_000)}));
    let saved = dead.call("GET", SNAPSHOT, &[]).unwrap();
    dead.kill();

    let desk = &dead.desk;
    assert_eq!(codes(desk, "data", 0), ["force-needed"]);
    for command in ["doctor data", "inspect data", "prune data --lease-prefix auth --dry-run"] {
        let ran = desk.run(command);
        let said = (ran.out + &ran.err).to_lowercase();
        assert!(!said.is_empty() && !said.contains("consul") && !said.contains("recover"), "{said}");
    }
    desk.run("doctor data").exits(0).says("1 voter");
    desk.put("copy.bin", desk.get("data/vault.db")).run("convert copy.bin -o out.snap").exits(0);
    let is_user_data = |(key, _): &(String, Vec<u8>)| key.starts_with("logical/");
    let (ours, theirs) = (entries(&desk.get("out.snap")), entries(&saved));
    assert!(theirs.keys().all(|key| ours.contains_key(key)));
    assert!(ours.into_iter().filter(is_user_data).eq(theirs.into_iter().filter(is_user_data)));
    let summary = &desk.json("inspect data")["snapshot"];
    assert_eq!(column(&summary["servers"], "id"), ["one"]);
    let meta: serde_json::Value = serde_json::from_slice(&untar(&saved)["meta.json"]).unwrap();
    assert_eq!(summary["term"], meta["Term"]);
    assert!(summary["index"].as_u64() >= meta["Index"].as_u64());

    let mut new = Server::vault().unwrap();
    let refusal = new.call("PUT", SNAPSHOT, &desk.get("out.snap")).unwrap_err();
    assert!(refusal.contains("snapshot-force"), "{refusal}");
    new.call("PUT", &format!("{SNAPSHOT}-force"), &desk.get("out.snap")).unwrap();
    new.unseal_with_keys_of(&dead);
    assert_eq!(new.get("kv/large")["data"]["value"].as_str().unwrap().len(), 20_000);

    let whole = desk.get("data/vault.db");
    desk.put("cut/vault.db", &whole[..5 * 4096]).run("verify cut").exits(1).says("another stopped server");
}
