//! `bench restore` on a real Nomad.

use serde_json::{Value as Json, json};

use super::{NOMAD, first, nomad, nomad_archive, servers::nomad_binary, set};
use crate::support::{Desk, finish};

#[test]
fn a_restore_is_measured_on_nomad_and_a_poison_record_fails_it() {
    let Some(binary) = nomad_binary() else { return };
    let desk = Desk::new();
    let run = |line: &str| finish(desk.line(&format!("bench restore {line} --nomad")).arg(&binary), None);
    let ran = run(&format!("@{NOMAD}.snap --format json")).exits(0);
    let report = ran.json();
    assert_eq!((&report["nomad"], &report["consul"]), (&json!("1.11.3"), &Json::Null));
    assert!(report["results"][0]["peak_rss_bytes"].as_u64().unwrap() > 20 << 20);

    let mut poisoned = nomad();
    set(first(&mut poisoned, 3), json!(["ID"]), json!("x"));
    desk.put("a", nomad_archive(&poisoned)).put("old.json", ran.out);
    run("a --baseline old.json").exits(1).says("the server died").says("eval insert failed");
    run("a --mode put").exits(2).says("is for Consul");
    run("@v1.7.3/rich.snap").exits(2).says("a Consul snapshot");
}
